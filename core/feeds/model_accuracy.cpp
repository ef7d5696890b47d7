#include "core/feeds/model_accuracy.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/feeds/input_type.h"

namespace onnxscope {
namespace {

bool holdsRealNumbers(const Datum& datum) {
  return datum.isTensor() && (isFloating(datum.tensor.type()) || isWhole(datum.tensor.type()));
}

// Only the name can tell scores of classes from an embedding of the same shape.
bool looksLikeClasses(std::string_view name, const Tensor& output) {
  if (isWhole(output.type())) return true;
  if (hasWord(name, {"embedding", "embeddings", "embeds", "hidden", "feature", "features", "pooler", "pooled",
                     "present", "state", "box", "boxes", "audio", "waveform"}))
    return false;
  return output.rank() == 2 || (output.rank() == 3 && hasWord(name, {"logit", "logits", "probs", "probabilities"}));
}

const Tensor* tokenMaskIn(const NamedData& feeds) {
  const auto mask = feeds.find("attention_mask");
  return mask != feeds.end() && mask->second.isTensor() ? &mask->second.tensor : nullptr;
}

}  // namespace

void ModelAccuracy::add(const NamedData& feeds, const NamedData& expected, const NamedData& actual) {
  for (const auto& [name, right] : expected) {
    if (!holdsRealNumbers(right)) continue;
    auto output = std::ranges::lower_bound(outputs_, name, {}, &Output::name);
    if (output == outputs_.end() || output->name != name) {
      output = outputs_.insert(output, {.name = name,
                                        .accuracy = Accuracy(looksLikeClasses(name, right.tensor)),
                                        .isFloating = isFloating(right.tensor.type())});
      hasFloating_ |= output->isFloating;
    }
    const auto other = actual.find(name);
    const bool isThere = other != actual.end() && holdsRealNumbers(other->second);
    output->accuracy.add(right.tensor, isThere ? other->second.tensor : Tensor(), tokenMaskIn(feeds));
  }
}

const ModelAccuracy::Output* ModelAccuracy::find(std::string_view name) const {
  const auto output = std::ranges::find(outputs_, name, &Output::name);
  return output == outputs_.end() ? nullptr : &*output;
}

bool ModelAccuracy::counts(const Output& output) const { return output.isFloating || !hasFloating_; }

const ModelAccuracy::Output& ModelAccuracy::worst() const {
  return *std::ranges::max_element(
      outputs_, {}, [&](const Output& output) { return counts(output) ? output.accuracy.total().noiseShare() : -1; });
}

double ModelAccuracy::snrDb() const { return empty() ? SignalAndNoise::mostDecibels : worst().accuracy.snrDb(); }

double ModelAccuracy::cosine() const {
  double least = 1;
  for (const Output& output : outputs_) {
    if (counts(output)) least = std::min(least, output.accuracy.cosine());
  }
  return least;
}

std::optional<double> ModelAccuracy::topClassAgreement() const {
  std::optional<double> least;
  for (const Output& output : outputs_) {
    if (const auto share = output.accuracy.topClassAgreement()) least = std::min(least.value_or(1), *share);
  }
  return least;
}

std::string ModelAccuracy::text() const {
  if (empty()) return "no output could be compared";
  std::string text = fmt::format("{}, cosine {}", decibelText(snrDb()), cosineText(cosine()));
  if (const auto share = topClassAgreement()) text += ", the same top class for " + shareText(*share);
  return text;
}

bool Quality::isReachedBy(const ModelAccuracy& accuracy) const {
  return !accuracy.empty() && (!cosine || accuracy.cosine() >= *cosine) && (!snrDb || accuracy.snrDb() >= *snrDb);
}

std::string Quality::text() const {
  std::vector<std::string> figures;
  if (cosine) figures.push_back(fmt::format("a cosine of {}", *cosine));
  if (snrDb) figures.push_back(fmt::format("{} dB", *snrDb));
  return listed(figures);
}

std::string decibelText(double snrDb) {
  if (snrDb >= SignalAndNoise::mostDecibels) return "exact";
  if (snrDb <= -SignalAndNoise::mostDecibels) return "NaN or Inf";
  return fmt::format("{:.1f} dB", snrDb);
}

std::string cosineText(double cosine) {
  const int nines = cosine < 1 ? static_cast<int>(-std::log10(1 - cosine)) : 0;
  return fmt::format("{:.{}f}", cosine, std::clamp(nines + 2, 3, 6));
}

std::string shareText(double share) { return fmt::format("{:.0f}%", share < 1 ? std::min(100 * share, 99.0) : 100.0); }

}  // namespace onnxscope
