#include "core/feeds/side_files.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <sstream>

#include "core/base/guarded.h"
#include "core/base/numbers.h"
#include "core/model/model.h"
#include "core/tensor/files/input_file.h"

namespace onnxscope {
namespace {

using Settings = nlohmann::json;

// Calls `read` with the file's object, unless the path is empty. Any fault is put down to that file.
template <class Read>
void readSettings(const std::string& path, Read read) {
  if (path.empty()) return;
  const std::string text = orThrow(inFile(path, readTextFile(path)));
  try {
    // Python writes these for limits that are not set, and none of them matters here.
    std::string strict = text;
    for (const std::string word : {": -Infinity", ": Infinity", ": NaN"}) {
      for (size_t at = 0; (at = strict.find(word, at)) != std::string::npos;)
        strict.replace(at, word.size(), fmt::format(":{:>{}}", "0", word.size() - 1));
    }
    read(Settings::parse(strict));
  } catch (const Settings::exception& error) {
    const std::string_view words = error.what();
    refuse("{} cannot be read: {}", path, words.substr(words.find(']') + 2));
  }
}

// Null if it is missing.
const Settings& settingOf(const Settings& settings, const char* key) {
  static const Settings none;
  return settings.is_object() && settings.contains(key) ? settings[key] : none;
}

template <class T>
std::optional<T> valueOf(const Settings& settings, const char* key) {
  const Settings& value = settingOf(settings, key);
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

void readGeneration(const Settings& settings, GenerationConfig& config) {
  for (const char* key : {"bos_token_id", "decoder_start_token_id"}) {
    if (const auto token = valueOf<int64_t>(settings, key)) config.firstToken = token;
  }
  const Settings& last = settingOf(settings, "eos_token_id");
  if (!last.is_null())
    config.lastTokens = last.is_array() ? last.get<std::vector<int64_t>>() : std::vector{last.get<int64_t>()};
  config.padding = std::max<int64_t>(valueOf<int64_t>(settings, "pad_token_id").value_or(config.padding), 0);

  if (const auto token = valueOf<int64_t>(settings, "forced_bos_token_id")) config.forcedTokens[1] = *token;
  int64_t lastPosition = 0;
  const Settings& forced = settingOf(settings, "forced_decoder_ids");
  if (!forced.is_null()) config.forcedTokens.clear();
  for (const Settings& pair : forced) {
    lastPosition = pair.at(0).get<int32_t>();
    // Null leaves the choice to the model, as Whisper does with the language.
    if (!pair.at(1).is_null()) config.forcedTokens[lastPosition] = pair[1].get<int64_t>();
  }
  const auto plainText = valueOf<int64_t>(settings, "no_timestamps_token_id");
  const bool isForcedAlready = !config.forcedTokens.empty() && config.forcedTokens.rbegin()->second == plainText;
  if (plainText && !isForcedAlready && !valueOf<bool>(settings, "return_timestamps").value_or(false)) {
    const int64_t afterTask = valueOf<bool>(settings, "is_multilingual").value_or(false) ? 3 : 1;
    config.forcedTokens[std::max(lastPosition + 1, afterTask)] = *plainText;
  }
}

std::optional<std::array<double, 3>> channelsOf(const Settings& value) {
  if (value.is_null()) return {};
  if (value.is_array() && value.size() > 1) return value.get<std::array<double, 3>>();
  const double all = (value.is_array() ? value.at(0) : value).get<double>();
  return std::array{all, all, all};
}

// A size is one number, or an object with named sides.
int sideOf(const Settings& size, const char* key) {
  return std::max(size.is_number() ? size.get<int>() : valueOf<int>(size, key).value_or(0), 0);
}

void readImageSizes(const Settings& settings, ImagePreprocessing& image) {
  const Settings& size = settingOf(settings, "size");
  const Settings& crop = settingOf(settings, "crop_size");
  const bool resizes = valueOf<bool>(settings, "do_resize").value_or(true);
  const int shortest = resizes ? sideOf(size, "shortest_edge") : 0;
  const int longest = valueOf<int>(size, "longest_edge").value_or(valueOf<int>(settings, "max_size").value_or(0));
  if (!crop.is_null() && valueOf<bool>(settings, "do_center_crop").value_or(true)) {
    image.width = sideOf(crop, "width");
    image.height = sideOf(crop, "height");
    const int resized = shortest > 0 ? shortest : sideOf(size, "height");
    image.cropShare = std::min(1.0, resized > 0 ? 1.0 * std::min(image.width, image.height) / resized : 1);
  } else if (const auto share = valueOf<double>(settings, "crop_pct"); share && shortest > 0) {
    image.width = image.height = shortest;
    image.cropShare = std::clamp(*share, 0.0, 1.0);
  } else if (shortest > 0 && (longest > 0 || size.is_object())) {
    image.shortestSide = shortest;
    image.longestSide = longest;
  } else if (resizes) {
    image.width = sideOf(size, "width");
    image.height = sideOf(size, "height");
  }
}

Labels labelsIn(const Settings& settings) {
  const Settings& list = settings.contains("id2label") ? settings["id2label"] : settings;
  Labels labels;
  for (const auto& item : list.items()) {
    // Keras and torchvision's examples give a code and a name.
    const Settings& label = item.value().is_array() && !item.value().empty() ? item.value().back() : item.value();
    const auto index = numberFrom<int64_t>(item.key());
    if (index && label.is_string()) labels[*index] = label.get<std::string>();
  }
  return labels;
}

Labels labelsSplitAt(const std::string& text, char separator) {
  Labels labels;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, separator);) {
    part.erase(part.find_last_not_of(" \t\r\n") + 1);
    part.erase(0, part.find_first_not_of(" \t"));
    labels.emplace(std::ssize(labels), std::move(part));
  }
  while (!labels.empty() && labels.rbegin()->second.empty()) labels.erase(std::prev(labels.end()));
  return labels;
}

// As Python prints a dict of strings by index: {0: 'person', 1: "baker's yeast"}.
Labels labelsInPythonDict(std::string_view text) {
  Labels labels;
  for (size_t at = 0, colon = 0; (colon = text.find(": ", at)) != text.npos && colon + 2 < text.size();) {
    const size_t start = text.find_first_of("0123456789", at);
    const size_t end = text.find(text[colon + 2], colon + 3);
    const auto index = start < colon ? numberFrom<int64_t>(text.substr(start, colon - start)) : std::nullopt;
    if (!index || end == text.npos) return {};
    labels[*index] = text.substr(colon + 3, end - colon - 3);
    at = end + 1;
  }
  return labels;
}

Labels labelsInText(const std::string& text) {
  if (const Settings json = Settings::parse(text, nullptr, false); json.is_structured()) return labelsIn(json);
  if (Labels labels = text.starts_with('{') ? labelsInPythonDict(text) : Labels(); !labels.empty()) return labels;
  for (const char lineEnd : {'\n', '\r'}) {
    if (text.find(lineEnd) < text.find_last_not_of("\r\n")) return labelsSplitAt(text, lineEnd);
  }
  return labelsSplitAt(text, ',');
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
      image.mean = channelsOf(settingOf(settings, "image_mean"));
      image.deviation = channelsOf(settingOf(settings, "image_std"));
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

Result<Labels> labelsOf(const Model& model) {
  return guarded([&] {
    Labels labels;
    readSettings(sideFile(model, "config.json"), [&](const Settings& settings) {
      if (settings.contains("id2label")) labels = labelsIn(settings);
    });
    for (const auto& [key, value] : model.header().metadata) {
      const bool isOfLabels =
          key == "names" || key == "labels" || key == "classes" || key == "class_names" || key == "id2label";
      if (labels.empty() && isOfLabels) labels = labelsInText(value);
    }
    for (const char* name : {"labels.txt", "classes.txt", "imagenet_classes.txt", "synset.txt"}) {
      if (const std::string path = sideFile(model, name); labels.empty() && !path.empty())
        labels = orThrow(readLabels(path));
    }
    return labels;
  });
}

Result<Labels> readLabels(const std::string& path) {
  Result<Labels> labels = inFile(path, readTextFile(path)).map(labelsInText);
  if (labels && labels->empty()) return fail("{} holds no labels. Write one on each line", path);
  return labels;
}

}  // namespace onnxscope
