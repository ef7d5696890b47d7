// hasBoxes() and boxesOf() of readings.h, for the layouts that detectors are exported in.

#include <algorithm>
#include <cmath>

#include "app/services/readings.h"
#include "core/feeds/input_type.h"
#include "core/tensor/ranking.h"

namespace onnxscope::readings {
namespace {

// The last two axes of a tensor's first picture.
struct Table {
  std::vector<float> values;
  int64_t rows = 0;
  int64_t columns = 0;
  bool isTransposed = false;

  float at(int64_t row, int64_t column) const {
    return values[isTransposed ? column * rows + row : row * columns + column];
  }
  std::vector<float> part(int64_t row, int64_t firstColumn) const {
    std::vector<float> part;
    for (int64_t column = firstColumn; column < columns; ++column) part.push_back(at(row, column));
    return part;
  }
};

Table tableOf(const Tensor& tensor, int64_t rows, int64_t columns, bool isTransposed = false) {
  return {floatsOf(tensor, 0, rows * columns), rows, columns, isTransposed};
}

// The outputs that hold a detector's result. Only `boxes` is always there.
struct Detector {
  std::string boxes;
  std::string scores;   // One for each box.
  std::string classes;  // Likewise.
  std::string logits;   // For each box and class.
  int64_t count = 0;
  int64_t columns = 4;  // More, if the scores follow the coordinates.
  bool isTransposed = false;
};

bool isNumericOutput(const Datum& output) {
  return isFloating(output.tensor.type()) || isInteger(output.tensor.type());
}

// As DETR and torchvision give them.
std::optional<Detector> separateOutputs(const NamedData& outputs) {
  const auto holdsBoxes = [](const auto& output) {
    const Tensor& tensor = output.second.tensor;
    return isFloating(tensor.type()) && tensor.rank() >= 2 && tensor.rank() <= 3 && tensor.dims().back() == 4;
  };
  auto boxes = std::ranges::find_if(outputs, [&](const auto& output) {
    return holdsBoxes(output) && hasWord(output.first, {"box", "boxes", "bboxes"});
  });
  const bool isNamed = boxes != outputs.end();
  if (!isNamed) boxes = std::ranges::find_if(outputs, holdsBoxes);
  if (boxes == outputs.end()) return {};
  const Dims leading(boxes->second.tensor.dims().begin(), boxes->second.tensor.dims().end() - 1);
  if (leading.size() == 2 && leading[0] == 0) return {};
  Detector detector{.boxes = boxes->first, .count = leading.back()};
  for (const auto& [name, output] : outputs) {
    const Dims& dims = output.tensor.dims();
    if (name == detector.boxes || !isNumericOutput(output)) continue;
    const bool isOfClasses = isInteger(output.tensor.type()) || hasWord(name, {"class", "classes", "labels"});
    if (dims == leading) (isOfClasses ? detector.classes : detector.scores) = name;
    const bool hasClassAxis = dims.size() == leading.size() + 1 && dims.back() > 0 &&
                              std::equal(leading.begin(), leading.end(), dims.begin());
    if (hasClassAxis && (detector.logits.empty() || hasWord(name, {"logits", "scores"}))) detector.logits = name;
  }
  return isNamed || !detector.scores.empty() || !detector.logits.empty() ? std::optional(detector) : std::nullopt;
}

// As YOLO gives them: [1, boxes, 6], [1, boxes, 5 + classes] or [1, 4 + classes, boxes].
std::optional<Detector> singleOutput(const Subject& subject) {
  const Tensor& tensor = subject.tensor();
  if (!isFloating(tensor.type()) || tensor.rank() != 3 || tensor.count() == 0) return {};
  const int64_t rows = tensor.dims()[1];
  const int64_t columns = tensor.dims()[2];
  const Detector detector{.boxes = subject.output,
                          .count = std::max(rows, columns),
                          .columns = std::min(rows, columns),
                          .isTransposed = rows < columns};
  if (detector.columns < 5 || detector.count < 4 * detector.columns) return {};
  // Features have this shape too, but are no scores.
  const Table table = tableOf(tensor, detector.count, detector.columns, detector.isTransposed);
  for (int64_t row = 0; row < table.rows; ++row) {
    if (!(table.at(row, 4) >= 0 && table.at(row, 4) <= 1)) return {};
  }
  return detector;
}

std::optional<Detector> detectorOf(const Subject& subject) {
  if (!fedPicture(subject)) return {};
  const std::optional<Detector> detector = separateOutputs(subject.outputs);
  const auto isPart = [&](const Detector& found) {
    return std::ranges::count(std::array{found.boxes, found.scores, found.classes, found.logits}, subject.output) > 0;
  };
  return detector && isPart(*detector) ? detector : singleOutput(subject);
}

void takeBest(std::span<const float> scores, Box& box) {
  const auto best = std::ranges::max_element(scores);
  box.index = best - scores.begin();
  box.score = *best;
}

int64_t classIndexOf(float value) {
  return std::isfinite(value) ? static_cast<int64_t>(std::clamp(value, 0.0F, 1e9F)) : 0;
}

void scoreByLogits(const Table& logits, std::vector<Box>& boxes) {
  const bool areScores = std::ranges::all_of(logits.values, [](float value) { return value >= 0 && value <= 1; });
  // DETR has a last class for no object, which wins for most boxes. Its successors score each class by itself.
  int64_t empty = 0;
  for (int64_t row = 0; row < logits.rows; ++row)
    empty += rankScores(logits.part(row, 0), 1).front().index == logits.columns - 1 ? 1 : 0;
  const bool hasNoObject = !areScores && logits.columns > 1 && empty * 2 > logits.rows;
  for (int64_t row = 0; row < logits.rows; ++row) {
    const std::vector<Ranked> best = rankScores(logits.part(row, 0), 2);
    const Ranked& chosen = hasNoObject && best.front().index == logits.columns - 1 ? best.back() : best.front();
    boxes[row].index = chosen.index;
    boxes[row].score = areScores ? chosen.score : hasNoObject ? chosen.probability : 1 / (1 + std::exp(-chosen.score));
  }
}

// Gives each box its class and score, and returns how the detector is likely to write coordinates.
BoxFormat score(const Subject& subject, const Detector& detector, const Table& table, std::vector<Box>& boxes) {
  const auto column = [&](const std::string& name) {
    return floatsOf(subject.outputs.at(name).tensor, 0, detector.count);
  };
  if (table.columns == 4) {
    if (detector.scores.empty() && !detector.logits.empty()) {
      const Tensor& logits = subject.outputs.at(detector.logits).tensor;
      scoreByLogits(tableOf(logits, detector.count, logits.dims().back()), boxes);
    }
    const std::vector<float> scores = detector.scores.empty() ? std::vector<float>() : column(detector.scores);
    const std::vector<float> classes = detector.classes.empty() ? std::vector<float>() : column(detector.classes);
    for (size_t row = 0; row < scores.size(); ++row) boxes[row].score = scores[row];
    for (size_t row = 0; row < classes.size(); ++row) boxes[row].index = classIndexOf(classes[row]);
    if (hasWord(detector.boxes, {"detection"})) return BoxFormat::CornersYFirst;
    for (int64_t row = 0; row < table.rows; ++row) {
      if (table.at(row, 2) < table.at(row, 0) || table.at(row, 3) < table.at(row, 1)) return BoxFormat::Centre;
    }
    return BoxFormat::Corners;
  }
  bool endsInClass = table.columns == 6 && !table.isTransposed;
  for (int64_t row = 0; row < table.rows && endsInClass; ++row)
    endsInClass = table.at(row, 5) == std::floor(table.at(row, 5));
  const bool hasObjectness = !table.isTransposed && table.columns > 5;
  for (int64_t row = 0; row < table.rows; ++row) {
    if (endsInClass) {
      boxes[row].index = classIndexOf(table.at(row, 5));
      boxes[row].score = table.at(row, 4);
    } else {
      takeBest(table.part(row, hasObjectness ? 5 : 4), boxes[row]);
      if (hasObjectness) boxes[row].score *= table.at(row, 4);
    }
  }
  return endsInClass ? BoxFormat::Corners : BoxFormat::Centre;
}

void place(const Table& table, int64_t row, BoxFormat format, Box& box) {
  const std::array<double, 4> at{table.at(row, 0), table.at(row, 1), table.at(row, 2), table.at(row, 3)};
  std::array<double, 4> corners = at;
  if (format == BoxFormat::Centre)
    corners = {at[0] - at[2] / 2, at[1] - at[3] / 2, at[0] + at[2] / 2, at[1] + at[3] / 2};
  if (format == BoxFormat::CornerAndSize) corners = {at[0], at[1], at[0] + at[2], at[1] + at[3]};
  if (format == BoxFormat::CornersYFirst) corners = {at[1], at[0], at[3], at[2]};
  std::tie(box.left, box.top, box.right, box.bottom) = std::tuple_cat(corners);
}

// Intersection over union.
double overlapOf(const Box& first, const Box& second) {
  const auto area = [](const Box& box) {
    return std::max(box.right - box.left, 0.0) * std::max(box.bottom - box.top, 0.0);
  };
  const double shared = area({std::max(first.left, second.left), std::max(first.top, second.top),
                              std::min(first.right, second.right), std::min(first.bottom, second.bottom)});
  return shared / (area(first) + area(second) - shared);
}

}  // namespace

std::optional<BoxFormat> boxFormatNamed(std::string_view name) {
  const std::map<std::string_view, BoxFormat> formats{{"xyxy", BoxFormat::Corners},
                                                      {"cxcywh", BoxFormat::Centre},
                                                      {"xywh", BoxFormat::CornerAndSize},
                                                      {"yxyx", BoxFormat::CornersYFirst}};
  return formats.contains(name) ? std::optional(formats.at(name)) : std::nullopt;
}

bool hasBoxes(const Subject& subject) { return detectorOf(subject).has_value(); }

std::vector<Box> boxesOf(const Subject& subject, const BoxOptions& options) {
  const Detector detector = detectorOf(subject).value();
  const FedPicture picture = fedPicture(subject).value();
  const Table table =
      tableOf(subject.outputs.at(detector.boxes).tensor, detector.count, detector.columns, detector.isTransposed);
  std::vector<Box> boxes(table.rows);
  const BoxFormat likely = score(subject, detector, table, boxes);
  bool isInPixels = false;
  for (int64_t row = 0; row < table.rows; ++row) {
    place(table, row, options.format == BoxFormat::Likely ? likely : options.format, boxes[row]);
    isInPixels |= std::max(boxes[row].right, boxes[row].bottom) > 4;
  }
  std::erase_if(boxes, [&](const Box& box) {
    return !(box.score >= options.threshold) || !std::isfinite(box.left + box.top + box.right + box.bottom);
  });
  std::ranges::stable_sort(boxes, std::greater(), &Box::score);

  // A dense detector leaves it to its caller to drop the boxes that repeat a better one.
  constexpr int64_t mostSparse = 1000;
  constexpr size_t mostBoxes = 100;
  const bool isDense = table.rows > mostSparse || (table.columns > 4 && likely == BoxFormat::Centre);
  std::vector<Box> kept;
  for (Box& box : boxes) {
    if (isInPixels) {
      for (double* x : {&box.left, &box.right}) *x /= static_cast<double>(picture.width);
      for (double* y : {&box.top, &box.bottom}) *y /= static_cast<double>(picture.height);
    }
    const auto isRepeatOf = [&](const Box& better) {
      return better.index == box.index && overlapOf(better, box) > 0.5;
    };
    if (isDense && std::ranges::any_of(kept, isRepeatOf)) continue;
    box.label = subject.labelOf(box.index);
    kept.push_back(box);
    if (kept.size() == mostBoxes) break;
  }
  return kept;
}

}  // namespace onnxscope::readings
