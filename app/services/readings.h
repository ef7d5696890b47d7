#pragma once

#include "app/services/media/sound.h"
#include "core/feeds/side_files.h"

// An output as people read it. Of a batch, that is its first row.
namespace onnxscope::readings {

enum class View { Classes, Tokens, Boxes, Mask, Sound };

// "classes", "tokens" and so on.
std::string_view viewName(View view);
std::optional<View> viewNamed(std::string_view name);

// One output, with the rest of its run.
struct Subject {
  ModelPtr model;
  NamedData feeds;  // Those that the user gave.
  NamedData outputs;
  std::string output;
  Labels labels;

  const Tensor& tensor() const { return outputs.at(output).tensor; }
  // "class 7" if it has no label.
  std::string labelOf(int64_t index) const;
};

// The views that the output's type and shape allow.
std::vector<View> possibleViews(const Subject& subject);
// The one that the feeds, the names and the files beside the model suggest, if any.
std::optional<View> likelyView(const Subject& subject);

struct FedPicture {
  Tensor tensor;
  int64_t width = 0;
  int64_t height = 0;
  bool hasChannelsLast = false;
};

std::optional<FedPicture> fedPicture(const Subject& subject);

struct Choice {
  int64_t index = 0;
  std::string label;
  float score = 0;
  float probability = 0;  // The score itself where the scores are probabilities already, and otherwise by softmax.
};

std::vector<Choice> topClasses(const Subject& subject, size_t most);

struct Text {
  std::string text;          // Of the ids, or of the likeliest token at each position.
  std::vector<Choice> next;  // For logits: the likeliest tokens at the last position.
};

Result<Text> textOf(const Subject& subject, const Progress& progress = {});

enum class BoxFormat { Likely, Corners, Centre, CornerAndSize, CornersYFirst };

// Takes "xyxy", "cxcywh", "xywh" and "yxyx".
std::optional<BoxFormat> boxFormatNamed(std::string_view name);

// As shares of the picture's width and height.
struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
  int64_t index = 0;
  std::string label;
  float score = 1;
};

struct BoxOptions {
  double threshold = 0.5;
  BoxFormat format = BoxFormat::Likely;
};

// Whether the output holds boxes, or the scores or classes of another output's.
bool hasBoxes(const Subject& subject);
// The best first, and at most 100.
std::vector<Box> boxesOf(const Subject& subject, const BoxOptions& options);

struct Mask {
  int width = 0;
  int height = 0;
  std::vector<int32_t> classes;  // Of each pixel.
  std::vector<Choice> shares;    // The classes that occur, the largest first. The probability is the share of pixels.
};

Mask maskOf(const Subject& subject);

// At the rate that the files beside the model give, or else the usual one.
Result<Sound> soundOf(const Subject& subject);

}  // namespace onnxscope::readings
