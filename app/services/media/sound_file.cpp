#include <samplerate.h>
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <numeric>

#include "app/services/media/sound.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/feeds/input_type.h"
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

}  // namespace onnxscope
