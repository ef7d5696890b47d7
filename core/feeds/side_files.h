#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "core/base/result.h"
#include "core/model/ids.h"

// What the files beside a model, and its metadata, say about its inputs and outputs. A file that is missing says
// nothing, and one that is damaged is an error.
namespace onnxscope {

// Beside the model, or one folder up if the model is in a folder named "onnx", as on Hugging Face. Empty if there is
// no such file.
std::string sideFile(const Model& model, std::string_view name);

// From generation_config.json, or else config.json.
struct GenerationConfig {
  std::optional<int64_t> firstToken;
  std::vector<int64_t> lastTokens;
  std::map<int64_t, int64_t> forcedTokens;  // By position in a text that begins with firstToken.
  int64_t padding = 0;
};

Result<GenerationConfig> generationConfigOf(const Model& model);

// From preprocessor_config.json. What it leaves out is 0 or nothing.
struct ImagePreprocessing {
  int width = 0;
  int height = 0;
  int shortestSide = 0;  // In place of those two, where an image keeps its proportions.
  int longestSide = 0;
  double cropShare = 0;  // How much of its shorter side a crop of the image's centre keeps.
  bool bgr = false;
  std::optional<double> scale;  // Of levels that run to 255.
  std::optional<std::array<double, 3>> mean;
  std::optional<std::array<double, 3>> deviation;

  bool operator==(const ImagePreprocessing&) const = default;
};

Result<ImagePreprocessing> imagePreprocessingOf(const Model& model);

struct SoundPreprocessing {
  std::optional<int> sampleRate;  // Of the sound that it takes or makes.
  bool hasExtractor = false;      // preprocessor_config.json names a feature extractor for sound.
  std::optional<int64_t> mostSamples;
};

Result<SoundPreprocessing> soundPreprocessingOf(const Model& model);

using Labels = std::map<int64_t, std::string>;

// From id2label in config.json, the model's metadata, or a text file with a usual name such as labels.txt.
Result<Labels> labelsOf(const Model& model);
// A label on each line; or JSON with a list, an object by index, or id2label.
Result<Labels> readLabels(const std::string& path);

}  // namespace onnxscope
