#include <algorithm>
#include <array>

#include "app/services/media/text.h"
#include "app/services/readings.h"
#include "core/base/guarded.h"
#include "core/feeds/input_type.h"
#include "core/tensor/ranking.h"
#include "core/tensor/statistics.h"
#include "providers/api/tensor_parts.h"

namespace onnxscope::readings {
namespace {

constexpr std::array<std::string_view, 5> viewNames{"classes", "tokens", "boxes", "mask", "sound"};
constexpr int64_t shortestPictureSide = 8;

// Without the batch axis and the axes of size 1.
Dims longAxesOf(const Tensor& tensor) {
  Dims dims(tensor.dims().begin() + (tensor.rank() > 1 ? 1 : 0), tensor.dims().end());
  std::erase(dims, 1);
  return dims;
}

int64_t countInFirstRow(const Tensor& tensor) {
  return tensor.rank() > 1 ? tensor.count() / tensor.dims()[0] : tensor.count();
}

// One picture's scores as [classes, height, width], or as [height, width, classes] if the picture was fed so.
struct MaskLayout {
  Dims dims;
  int classAxis = 0;

  int64_t classes() const { return dims[classAxis]; }
  int64_t height() const { return dims[classAxis == 0 ? 1 : 0]; }
  int64_t width() const { return dims[classAxis == 0 ? 2 : 1]; }
};

std::optional<MaskLayout> maskLayoutOf(const Subject& subject) {
  const Dims& dims = subject.tensor().dims();
  const std::optional<FedPicture> picture = fedPicture(subject);
  if (!picture || dims.size() < 2 || dims.size() > 4) return {};
  MaskLayout layout{{1, dims.end()[-2], dims.back()}};
  if (dims.size() == 4) layout = {{dims.begin() + 1, dims.end()}, picture->hasChannelsLast ? 2 : 0};
  constexpr int64_t longestSide = 16384;
  const auto [shorter, longer] = std::minmax({layout.height(), layout.width()});
  return shorter >= shortestPictureSide && longer <= longestSide ? std::optional(layout) : std::nullopt;
}

bool isLikelyMask(const Subject& subject, const MaskLayout& layout) {
  const FedPicture picture = *fedPicture(subject);
  const double stretch =
      static_cast<double>(layout.width() * picture.height) / static_cast<double>(layout.height() * picture.width);
  if (stretch < 0.9 || stretch > 1.1) return false;
  if (isWhole(subject.tensor().type())) return layout.classes() == 1;
  return hasWord(subject.output, {"mask", "masks", "seg", "segmentation", "logits"}) ||
         layout.classes() == std::ssize(subject.labels);
}

bool isLikelySound(const Subject& subject) {
  constexpr int64_t shortest = 2048;
  constexpr double loudest = 1.5;
  if (countInFirstRow(subject.tensor()) < shortest) return false;
  const Statistics statistics = statisticsOf(subject.tensor());
  const bool isNamed = hasWord(subject.output, {"audio", "wav", "waveform", "speech"});
  const bool hasRate = soundPreprocessingOf(*subject.model).value_or(SoundPreprocessing()).sampleRate.has_value();
  return (isNamed || hasRate) && statistics.min < 0 && std::max(-statistics.min, statistics.max) <= loudest;
}

bool isLikely(View view, const Subject& subject) {
  const Tensor& tensor = subject.tensor();
  const bool isOfScores = hasWord(subject.output, {"logits", "prob", "probs", "probabilities", "scores", "softmax"});
  switch (view) {
    case View::Boxes: return true;
    case View::Mask: return isLikelyMask(subject, *maskLayoutOf(subject));
    case View::Sound: return isLikelySound(subject);
    case View::Tokens:
      return isInteger(tensor.type())
                 ? hasWord(subject.output, {"ids", "tokens", "sequences"})
                 : isOfScores && tensor.rank() == 3 && tensor.dims().back() != std::ssize(subject.labels);
    case View::Classes: break;
  }
  const int64_t classes = countInFirstRow(tensor);
  if (hasWord(subject.output, {"embedding", "embeddings", "embeds", "features", "hidden", "pooler"})) return false;
  return isOfScores || classes == std::ssize(subject.labels) ||
         (fedPicture(subject) && (classes == 1000 || classes == 1001)) ||
         areProbabilities(floatsOf(tensor, 0, classes));
}

std::vector<Choice> choicesAmong(std::span<const float> scores, size_t most) {
  const bool areReady = areProbabilities(scores);
  std::vector<Choice> choices;
  for (const auto& [index, score, probability] : rankScores(scores, most))
    choices.push_back({.index = index, .score = score, .probability = areReady ? score : probability});
  return choices;
}

}  // namespace

std::string_view viewName(View view) { return viewNames.at(static_cast<size_t>(view)); }

std::optional<View> viewNamed(std::string_view name) {
  const auto* const found = std::ranges::find(viewNames, name);
  return found == viewNames.end() ? std::nullopt : std::optional(static_cast<View>(found - viewNames.begin()));
}

std::string Subject::labelOf(int64_t index) const {
  const auto label = labels.find(index);
  return label == labels.end() || label->second.empty() ? fmt::format("class {}", index) : label->second;
}

std::optional<FedPicture> fedPicture(const Subject& subject) {
  const auto isChannels = [](int64_t size) { return size == 1 || size == 3 || size == 4; };
  for (const auto& [name, feed] : subject.feeds) {
    const Dims& dims = feed.tensor.dims();
    if (dims.size() < 3 || dims.size() > 4 || feed.tensor.count() == 0 || feed.tensor.type() == ElementType::String)
      continue;
    const bool isLast = isChannels(dims.back());
    const FedPicture picture{feed.tensor, dims.end()[isLast ? -2 : -1], dims.end()[isLast ? -3 : -2], isLast};
    const int64_t channels = isLast ? dims.back() : dims.end()[-3];
    // [1, tokens, features] and a cache of three heads are no pictures.
    const bool isOther = (dims.size() == 3 && channels == 1) || hasWord(name, {"past", "cache", "mask", "state"});
    if (isChannels(channels) && !isOther && std::min(picture.width, picture.height) >= shortestPictureSide)
      return picture;
  }
  return {};
}

std::vector<View> possibleViews(const Subject& subject) {
  const Tensor& tensor = subject.tensor();
  std::vector<View> views;
  if (tensor.count() == 0 && hasBoxes(subject)) return {View::Boxes};
  if (tensor.count() == 0 || tensor.rank() == 0 || (!isFloating(tensor.type()) && !isWhole(tensor.type())))
    return views;
  const bool isRow = longAxesOf(tensor).size() == 1;
  constexpr int64_t fewestSamples = 256;
  if (hasBoxes(subject)) views.push_back(View::Boxes);
  if (views.empty() && maskLayoutOf(subject)) views.push_back(View::Mask);
  if (isRow && isFloating(tensor.type()) && countInFirstRow(tensor) >= fewestSamples && !fedPicture(subject))
    views.push_back(View::Sound);
  if (tensor.rank() <= 3 && tensor.type() != ElementType::Bool && hasTokenizer(*subject.model))
    views.push_back(View::Tokens);
  constexpr int64_t mostClasses = 1 << 20;
  if (isRow && countInFirstRow(tensor) <= mostClasses && (isFloating(tensor.type()) || bitWidth(tensor.type()) == 8))
    views.push_back(View::Classes);
  return views;
}

std::optional<View> likelyView(const Subject& subject) {
  // What comes of generated values means nothing.
  if (subject.feeds.empty()) return {};
  for (const View view : possibleViews(subject)) {
    if (isLikely(view, subject)) return view;
  }
  return {};
}

std::vector<Choice> topClasses(const Subject& subject, size_t most) {
  const int64_t count = countInFirstRow(subject.tensor());
  std::vector<Choice> choices = choicesAmong(floatsOf(subject.tensor(), 0, count), most);
  // TensorFlow's ImageNet models put a background class before the 1000.
  const int64_t shift = count == 1001 && subject.labels.size() == 1000 ? 1 : 0;
  for (Choice& choice : choices)
    choice.label = choice.index < shift ? "background" : subject.labelOf(choice.index - shift);
  return choices;
}

Result<Text> textOf(const Subject& subject, const Progress& progress) {
  return guarded([&] {
    const Tensor& all = subject.tensor();
    const Tensor row = all.rank() > 1 ? orThrow(partOf(all, 0, 0, 1)) : all;
    Text text;
    std::vector<int64_t> ids;
    std::set<int64_t> candidates;
    if (isInteger(row.type())) {
      ids = row.integers();
    } else {
      const std::vector<int32_t> best = bestIndices(row, row.rank() - 1);
      ids.assign(best.begin(), best.end());
      constexpr size_t mostCandidates = 10;
      text.next = choicesAmong(floatsOf(row, row.count() - row.dims().back(), row.dims().back()), mostCandidates);
      for (const Choice& choice : text.next) candidates.insert(choice.index);
    }
    Spelling spelling = orThrow(spell(*subject.model, {ids}, candidates, progress));
    text.text = spelling.texts.at(0);
    for (Choice& choice : text.next) choice.label = quotedPiece(spelling.pieces[choice.index]);
    return text;
  });
}

Mask maskOf(const Subject& subject) {
  const MaskLayout layout = maskLayoutOf(subject).value();
  const std::vector<float> values = floatsOf(subject.tensor(), 0, *elementCount(layout.dims));
  Mask mask{static_cast<int>(layout.width()), static_cast<int>(layout.height())};
  const bool isBinary = layout.classes() == 1 && !isInteger(subject.tensor().type());
  if (layout.classes() > 1) {
    mask.classes = bestIndices(Tensor::of(layout.dims, values), layout.classAxis);
  } else {
    const float threshold = std::ranges::min(values) < 0 ? 0 : 0.5;  // Of logits, or of probabilities.
    for (const float value : values)
      mask.classes.push_back(isBinary ? int{value > threshold} : static_cast<int32_t>(std::clamp(value, 0.0F, 1e9F)));
  }
  std::map<int32_t, int64_t> pixels;
  for (const int32_t index : mask.classes) ++pixels[index];
  for (const auto& [index, count] : pixels) {
    const std::string label = !isBinary ? subject.labelOf(index) : index == 0 ? "outside" : "inside";
    mask.shares.push_back({index, label, 0, static_cast<float>(count) / static_cast<float>(mask.classes.size())});
  }
  std::ranges::stable_sort(mask.shares, std::greater(), &Choice::probability);
  return mask;
}

Result<Sound> soundOf(const Subject& subject) {
  return soundPreprocessingOf(*subject.model).map([&](const SoundPreprocessing& settings) {
    return Sound{floatsOf(subject.tensor(), 0, countInFirstRow(subject.tensor())),
                 settings.sampleRate.value_or(Sound::usualRate)};
  });
}

}  // namespace onnxscope::readings
