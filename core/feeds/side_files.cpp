#include "core/feeds/side_files.h"

#include <algorithm>
#include <filesystem>

#include "core/base/numbers.h"
#include "core/feeds/settings.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

void readGeneration(const Settings& settings, GenerationConfig& config) {
  for (const char* key : {"bos_token_id", "decoder_start_token_id"}) {
    if (const auto token = valueOf<int64_t>(settings, key)) config.firstToken = token;
  }
  if (const auto last = listOf<int64_t>(settings, "eos_token_id"); !last.empty()) config.lastTokens = last;
  config.padding = std::max<int64_t>(valueOf<int64_t>(settings, "pad_token_id").value_or(config.padding), 0);

  if (const auto token = valueOf<int64_t>(settings, "forced_bos_token_id")) config.forcedTokens[1] = *token;
  int64_t lastPosition = 0;
  const Settings& forced = settingOf(settings, "forced_decoder_ids");
  if (!forced.is_null()) config.forcedTokens.clear();
  for (const Settings& pair : forced) {
    if (!pair.is_array() || pair.size() != 2) refuseSetting("forced_decoder_ids", pair, "a position with its token");
    lastPosition = settingAs<int32_t>(pair[0], "forced_decoder_ids");
    // Null leaves the choice to the model, as Whisper does with the language.
    if (!pair[1].is_null()) config.forcedTokens[lastPosition] = settingAs<int64_t>(pair[1], "forced_decoder_ids");
  }
  const auto plainText = valueOf<int64_t>(settings, "no_timestamps_token_id");
  const bool isForcedAlready = !config.forcedTokens.empty() && config.forcedTokens.rbegin()->second == plainText;
  if (plainText && !isForcedAlready && !valueOf<bool>(settings, "return_timestamps").value_or(false)) {
    const int64_t afterTask = valueOf<bool>(settings, "is_multilingual").value_or(false) ? 3 : 1;
    config.forcedTokens[std::max(lastPosition + 1, afterTask)] = *plainText;
  }
}

// A fourth number is for alpha, which is not normalised.
std::optional<std::array<double, 3>> channelsOf(const Settings& settings, const char* key) {
  const std::vector<double> values = listOf<double>(settings, key);
  if (values.empty()) return {};
  if (values.size() == 2) refuseSetting(key, settings[key], "one number or a list of three");
  return values.size() == 1 ? std::array{values[0], values[0], values[0]} : std::array{values[0], values[1], values[2]};
}

// A size is one number, a list of the height and the width, or an object with named sides. 0 if it lacks that side.
int sideOf(const Settings& settings, const char* key, const char* side) {
  const Settings& size = settingOf(settings, key);
  if (size.is_object() || size.is_null()) return std::max(valueOf<int>(size, side).value_or(0), 0);
  const std::vector<int> sides = listOf<int>(settings, key);
  if (sides.size() == 1) return std::max(sides[0], 0);
  if (sides.size() != 2) refuseSetting(key, size, "a height and a width");
  const std::string_view name = side;
  return name == "shortest_edge" ? 0 : std::max(sides[name == "height" ? 0 : 1], 0);
}

void readImageSizes(const Settings& settings, ImagePreprocessing& image) {
  const Settings& size = settingOf(settings, "size");
  const Settings& crop = settingOf(settings, "crop_size");
  const bool resizes = valueOf<bool>(settings, "do_resize").value_or(true);
  const int shortest = resizes ? sideOf(settings, "size", "shortest_edge") : 0;
  const int longest = valueOf<int>(size, "longest_edge").value_or(valueOf<int>(settings, "max_size").value_or(0));
  if (!crop.is_null() && valueOf<bool>(settings, "do_center_crop").value_or(true)) {
    image.width = sideOf(settings, "crop_size", "width");
    image.height = sideOf(settings, "crop_size", "height");
    const int resized = shortest > 0 ? shortest : sideOf(settings, "size", "height");
    image.cropShare = std::min(1.0, resized > 0 ? 1.0 * std::min(image.width, image.height) / resized : 1);
  } else if (const auto share = valueOf<double>(settings, "crop_pct"); share && shortest > 0) {
    image.width = image.height = shortest;
    image.cropShare = std::clamp(*share, 0.0, 1.0);
  } else if (shortest > 0 && (longest > 0 || size.is_object())) {
    image.shortestSide = shortest;
    image.longestSide = longest;
  } else if (resizes) {
    image.width = sideOf(settings, "size", "width");
    image.height = sideOf(settings, "size", "height");
  }
}

}  // namespace

std::string sideFile(const Model& model, std::string_view name) {
  namespace fs = std::filesystem;
  if (model.path().empty()) return {};
  std::error_code ignored;
  const fs::path folder = fs::absolute(model.path(), ignored).lexically_normal().parent_path();
  if (fs::is_regular_file(folder / name, ignored)) return folder / name;
  const fs::path above = folder.parent_path() / name;
  return folder.filename() == "onnx" && fs::is_regular_file(above, ignored) ? above.string() : "";
}

Result<GenerationConfig> generationConfigOf(const Model& model) {
  return guarded([&] {
    GenerationConfig config;
    for (const char* name : {"config.json", "generation_config.json"})
      readSettings(sideFile(model, name), [&](const Settings& settings) { readGeneration(settings, config); });
    return config;
  });
}

Result<ImagePreprocessing> imagePreprocessingOf(const Model& model) {
  return guarded([&] {
    ImagePreprocessing image;
    readSettings(sideFile(model, "preprocessor_config.json"), [&](const Settings& settings) {
      if (!settings.contains("size") && !settings.contains("image_mean")) return;
      readImageSizes(settings, image);
      image.bgr = valueOf<bool>(settings, "do_flip_channel_order").value_or(false);
      const bool rescales = valueOf<bool>(settings, "do_rescale").value_or(true);
      image.scale = rescales ? valueOf<double>(settings, "rescale_factor").value_or(1.0 / 255) : 1;
      if (!valueOf<bool>(settings, "do_normalize").value_or(true)) return;
      image.mean = channelsOf(settings, "image_mean");
      image.deviation = channelsOf(settings, "image_std");
      if (image.deviation && std::ranges::count(*image.deviation, 0) > 0)
        refuse("image_std has a 0, and pixels are divided by it");
    });
    return image;
  });
}

Result<SoundPreprocessing> soundPreprocessingOf(const Model& model) {
  return guarded([&] {
    SoundPreprocessing sound;
    const auto takeRate = [&sound](std::optional<int> rate) {
      if (rate > 0) sound.sampleRate = rate;
    };
    for (const auto& [key, value] : model.header().metadata) {
      if (key == "sample_rate" || key == "sampling_rate") takeRate(numberFrom<int>(value));
    }
    readSettings(sideFile(model, "config.json"),
                 [&](const Settings& settings) { takeRate(valueOf<int>(settings, "sampling_rate")); });
    // Where Piper keeps a voice's settings.
    readSettings(
        sideFile(model, std::filesystem::path(model.path()).filename().string() + ".json"),
        [&](const Settings& settings) { takeRate(valueOf<int>(settingOf(settings, "audio"), "sample_rate")); });
    readSettings(sideFile(model, "preprocessor_config.json"), [&](const Settings& settings) {
      takeRate(valueOf<int>(settings, "sampling_rate"));
      sound.hasExtractor = settings.contains("feature_extractor_type") && settings.contains("sampling_rate");
      sound.mostSamples = valueOf<int64_t>(settings, "n_samples");
    });
    return sound;
  });
}

}  // namespace onnxscope
