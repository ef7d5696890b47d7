#include "app/services/media/sound.h"

#include <algorithm>

#include "app/services/media/hugging_face.h"
#include "core/base/guarded.h"
#include "core/feeds/input_type.h"
#include "core/feeds/side_files.h"

namespace onnxscope {
namespace {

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
