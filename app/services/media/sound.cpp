#include "app/services/media/sound.h"

#include <samplerate.h>
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "app/services/media/hugging_face.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/feeds/input_type.h"
#include "core/feeds/side_files.h"
#include "core/platform/atomic_file.h"
#include "core/tensor/files/input_file.h"

namespace onnxscope {
namespace {

using SoundFile = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

// What libsndfile writes to, so that the real file can be replaced in one step.
struct SoundBuffer {
  std::string bytes;
  sf_count_t position = 0;

  static SF_VIRTUAL_IO callbacks() {
    static constexpr auto self = [](void* buffer) -> SoundBuffer& { return *static_cast<SoundBuffer*>(buffer); };
    return {.get_filelen = [](void* buffer) -> sf_count_t { return std::ssize(self(buffer).bytes); },
            .seek =
                [](sf_count_t offset, int whence, void* buffer) {
                  if (whence == SEEK_CUR) offset += self(buffer).position;
                  if (whence == SEEK_END) offset += std::ssize(self(buffer).bytes);
                  return self(buffer).position = offset;
                },
            .read = [](void*, sf_count_t, void*) -> sf_count_t { return 0; },
            .write =
                [](const void* data, sf_count_t count, void* buffer) {
                  auto& [bytes, position] = self(buffer);
                  bytes.resize(std::max<size_t>(bytes.size(), position + count));
                  std::memcpy(&bytes[position], data, count);
                  position += count;
                  return count;
                },
            .tell = [](void* buffer) { return self(buffer).position; }};
  }
};

void checkSampleRate(int rate) {
  if (rate < Sound::lowestRate || rate > Sound::highestRate)
    refuse("The sample rate must be from {} to {} Hz, and is {}", Sound::lowestRate, Sound::highestRate, rate);
}

// The one whose name tells, or else the first that holds floats.
ValueId soundInputOf(const Model& model) {
  ValueId first;
  for (const ValueId input : model.feedInputs()) {
    const bool isOfDecoder = hasWord(model.value(input).name, {"hidden", "past", "cache", "state"});
    if (!isFloating(fedType(model, input).element) || isOfDecoder) continue;
    if (hasWord(model.value(input).name, {"audio", "wave", "waveform", "wav", "speech", "features", "values", "mel"}))
      return input;
    if (!first) first = input;
  }
  if (!first)
    refuse("No input takes sound; the model takes {}. A decoder hears it through its encoder, when it decodes",
           inputNames(model));
  return first;
}

NamedData extractedFeatures(const Model& model, ValueId input, const Sound& sound, const Progress& progress) {
  progress.report("Making features of the sound");
  const auto samples = std::as_bytes(std::span(sound.samples));
  const HuggingFaceMessage reply =
      askHuggingFace(model, "extract", "preprocessor_config.json",
                     {.arrays = {reinterpret_cast<const char*>(samples.data()), samples.size()}}, progress);
  NamedData features;
  auto bytes = std::as_bytes(std::span(reply.arrays));
  for (const Json& array : reply.json.at("arrays")) {
    const ElementType type = elementTypeFromName(array.at("type").get<std::string>()).value_or(ElementType::Undefined);
    const Dims dims = array.at("shape");
    const size_t size = std::min<size_t>(elementCount(dims).value_or(0) * elementBytes(type), bytes.size());
    const Tensor tensor = orThrow(Tensor::fromPacked(type, dims, bytes.first(size)));
    bytes = bytes.subspan(size);
    // The features come first, whatever the model calls them. A mask may follow.
    const ValueId target = features.empty() ? input : findInput(model, array.at("name").get<std::string>());
    if (target) features[model.value(target).name] = orThrow(tensor.cast(elementTypeFor(fedType(model, target))));
  }
  return features;
}

// The samples lie along the last axis that is dynamic or long.
NamedData plainSamples(const Model& model, ValueId input, const Sound& sound) {
  const DeclaredType& type = fedType(model, input);
  Dims dims = patternOf(type).value_or(Pattern(2, anySize));
  const auto holdsSamples = [](int64_t size) { return size == anySize || size > 2; };
  const auto axis = std::find_if(dims.rbegin(), dims.rend(), holdsSamples);
  if (axis == dims.rend() ||
      std::ranges::count_if(dims, [](int64_t size) { return size > 2; }) > (*axis == anySize ? 0 : 1)) {
    refuse("{} is {}, which holds features and not samples. Put the model's preprocessor_config.json beside it",
           model.value(input).name, declaredTypeText(type));
  }
  std::ranges::fill(dims, 1);
  *axis = std::ssize(sound.samples);
  Tensor samples = orThrow(Tensor::fromPacked(ElementType::Float32, dims, std::as_bytes(std::span(sound.samples))));
  if (isInteger(type.element)) {
    for (float& sample : samples.mutableAs<float>()) sample = std::clamp(sample * 32768, -32768.0F, 32767.0F);
  }
  NamedData feeds{{model.value(input).name, orThrow(samples.cast(elementTypeFor(type)))}};
  for (const ValueId other : model.feedInputs()) {
    const std::string& name = model.value(other).name;
    const Dims single(patternOf(fedType(model, other)).value_or(Pattern()).size(), 1);
    if (single.size() <= 1 && hasWord(name, {"sr", "rate"}))
      feeds[name] = orThrow(Tensor::of<int64_t>(single, {sound.rate}).cast(elementTypeFor(fedType(model, other))));
  }
  return feeds;
}

}  // namespace

bool isSoundFile(const std::string& path) {
  return hasWord(std::filesystem::path(path).extension().string(), {"wav", "flac", "ogg"});
}

Result<Sound> readSound(const std::string& path) {
  return inFile(path, guarded([&] {
                  orThrow(InputFile::open(path));
                  SF_INFO info{};
                  const SoundFile file(sf_open(path.c_str(), SFM_READ, &info), sf_close);
                  if (!file) refuse("It is no sound that can be read: {}", sf_strerror(nullptr));
                  checkSampleRate(info.samplerate);
                  Sound sound{.rate = info.samplerate};
                  constexpr sf_count_t blockFrames = 4096;
                  std::vector<float> block(blockFrames * info.channels);
                  // The header's count of frames may be unknown, or untrue.
                  for (sf_count_t frames = 0; (frames = sf_readf_float(file.get(), block.data(), blockFrames)) > 0;) {
                    if ((info.frames != SF_COUNT_MAX && info.frames > Sound::mostSamples) ||
                        std::ssize(sound.samples) > Sound::mostSamples)
                      refuse("The sound is longer than the limit of {}", counted(Sound::mostSamples, "sample"));
                    for (auto frame = block.begin(); frame != block.begin() + frames * info.channels;
                         frame += info.channels)
                      sound.samples.push_back(std::accumulate(frame, frame + info.channels, 0.0F) /
                                              static_cast<float>(info.channels));
                  }
                  if (sf_error(file.get()) != SF_ERR_NO_ERROR)
                    refuse("The sound is damaged: {}", sf_strerror(file.get()));
                  if (sound.samples.empty()) refuse("The sound has no samples");
                  return sound;
                }));
}

Result<Sound> resampled(Sound sound, int rate) {
  if (sound.rate == rate) return sound;
  return guarded([&] {
    checkSampleRate(rate);
    const double length = std::ceil(sound.seconds() * rate);
    if (length > Sound::mostSamples)
      refuse("At {} Hz the sound is longer than the limit of {}", rate, counted(Sound::mostSamples, "sample"));
    Sound result{std::vector<float>(static_cast<size_t>(length)), rate};
    SRC_DATA job{.data_in = sound.samples.data(),
                 .data_out = result.samples.data(),
                 .input_frames = std::ssize(sound.samples),
                 .output_frames = std::ssize(result.samples),
                 .src_ratio = 1.0 * rate / sound.rate};
    if (const int error = src_simple(&job, SRC_SINC_MEDIUM_QUALITY, 1))
      refuse("The sound cannot be resampled: {}", src_strerror(error));
    result.samples.resize(job.output_frames_gen);
    return result;
  });
}

Result<> writeWav(const std::string& path, const Sound& sound) {
  return guarded([&] {
    checkSampleRate(sound.rate);
    SoundBuffer buffer;
    SF_VIRTUAL_IO callbacks = SoundBuffer::callbacks();
    SF_INFO info{.samplerate = sound.rate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    SoundFile file(sf_open_virtual(&callbacks, SFM_WRITE, &info, &buffer), sf_close);
    if (!file) refuse("{} cannot be written: {}", path, sf_strerror(nullptr));
    sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
    sf_writef_float(file.get(), sound.samples.data(), std::ssize(sound.samples));
    file.reset();  // Closing completes the header.
    orThrow(writeFile(path, buffer.bytes));
  });
}

Result<SoundFeeds> soundFeeds(const Model& model, ValueId input, const std::string& path, std::optional<int> rate,
                              const Progress& progress) {
  return guarded([&] {
    if (!input) input = soundInputOf(model);
    const SoundPreprocessing settings = orThrow(soundPreprocessingOf(model));
    if (settings.hasExtractor && rate && rate != settings.sampleRate)
      refuse("The model's feature extractor takes {} Hz, as its preprocessor_config.json says",
             settings.sampleRate.value_or(0));
    const Sound read = orThrow(readSound(path));
    const Sound sound = orThrow(resampled(read, rate.value_or(settings.sampleRate.value_or(Sound::usualRate))));
    SoundFeeds feeds{settings.hasExtractor ? extractedFeatures(model, input, sound, progress)
                                           : plainSamples(model, input, sound)};
    feeds.remark = fmt::format("Fed {:.1f} s of sound at {} Hz", sound.seconds(), sound.rate);
    if (read.rate != sound.rate) feeds.remark += fmt::format(", resampled from {} Hz", read.rate);
    if (!rate && !settings.sampleRate) feeds.remark += ". No file says which rate the model takes, so that is a guess";
    if (settings.hasExtractor && settings.mostSamples && std::ssize(sound.samples) > *settings.mostSamples)
      feeds.remark += fmt::format(". The model hears only the first {} s", *settings.mostSamples / sound.rate);
    feeds.remark += '.';
    return feeds;
  });
}

}  // namespace onnxscope
