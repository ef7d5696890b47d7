#include "core/feeds/feed_back.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/feeds/input_type.h"

namespace onnxscope {
namespace {

// What is left of a name without the words that say whether it is before or after the step.
// Empty when that is too little to pair by: "input_0" and "output_0" are no state.
std::string stemOf(std::string_view name) {
  static const std::set<std::string, std::less<>> tenses{"past",    "present", "old",   "new",     "prev",   "previous",
                                                         "next",    "in",      "input", "out",     "output", "init",
                                                         "initial", "final",   "last",  "updated", "cached"};
  std::vector<std::string> words = wordsOf(name);
  const auto pair = std::ranges::adjacent_find(words, [](const std::string& first, const std::string& second) {
    return first == "key" && second.starts_with("value");
  });
  if (pair != words.end()) words.erase(pair, pair + 2);
  std::erase_if(words, [](const std::string& word) { return tenses.contains(word); });
  const std::string stem = joined(words, "_");
  if (stem.find_first_not_of("0123456789_") != std::string::npos) return stem;
  return hasWord(name, {"past", "present"}) ? "cache_" + stem : "";
}

// Recurrent networks mark the step with one character: h0 and hn, state and stateN, r1i and r1o.
std::vector<std::string> inputStemsFor(const std::string& outputStem) {
  std::vector<std::string> stems{outputStem};
  std::string base = outputStem.substr(0, outputStem.size() - 1);
  if (base.ends_with('_')) base.pop_back();
  if (outputStem.ends_with('n')) stems.insert(stems.end(), {base, base + "_0"});
  if (outputStem.ends_with('o')) stems.insert(stems.end(), {base + "i", base + "_i"});
  return stems;
}

// Sizes are left out: a cache that was exported with a fixed length should be fed back, and then reported.
bool canFeed(const DeclaredType& output, const DeclaredType& input) {
  if (output.kind == ValueKind::Unknown) return true;
  const bool ranksAgree = !output.shape || !input.shape || output.shape->size() == input.shape->size();
  return output.kind == input.kind && output.element == input.element && ranksAgree;
}

// An export that gave its outputs no names still shows its cache: the output is an input with more appended.
ValueId inputExtendedBy(const Model& model, ValueId value) {
  bool isExtended = false;
  for (int steps = 0; steps < 8 && value && model.producer(value); ++steps) {
    const Node& node = model.node(model.producer(value));
    if (!node.is("Concat") && !node.is("Identity") && !node.is("Cast") && !node.is("Slice")) return {};
    isExtended |= node.is("Concat");
    value = node.input(0);
  }
  if (!isExtended || !value || !model.isGraphInput(value) || model.value(value).weight) return {};
  return std::ranges::count(patternOf(fedType(model, value)).value_or(Pattern()), anySize) > 0 ? value : ValueId{};
}

std::vector<FeedBack> pairedByGraph(const Model& model) {
  std::vector<FeedBack> pairs;
  std::set<ValueId> taken;
  for (const ValueId output : model.mainGraph().outputs) {
    const ValueId input = inputExtendedBy(model, output);
    if (input && canFeed(fedType(model, output), fedType(model, input)) && taken.insert(input).second)
      pairs.push_back({output, input});
  }
  return pairs;
}

// How a cache changed in the run: it is now `length` long, `added` more than before.
struct Growth {
  int64_t length = 0;
  int64_t added = 0;
};

std::optional<Growth> growthOf(const Dims& before, const Dims& after) {
  if (before.size() != after.size()) return std::nullopt;
  const auto [old, grown] = std::ranges::mismatch(before, after);
  return old != before.end() && *grown > *old ? std::optional(Growth{*grown, *grown - *old}) : std::nullopt;
}

// A mask over the cache is made as much longer as the cache grew, and positions count on.
Result<Tensor> advanced(const std::string& name, const Tensor& fed, Growth growth) {
  const int64_t width = fed.rank() > 0 ? fed.dims().back() : 1;
  const bool isMask = hasWord(name, {"mask"}) && width == growth.length && fed.rank() == 2;
  const bool isPositions = hasWord(name, {"position", "positions"}) && width == growth.added && isInteger(fed.type());
  if (!isMask && !isPositions) return fed;
  Dims dims = fed.dims();
  if (isMask) dims.back() += growth.added;
  std::vector<double> values;
  for (int64_t i = 0; i < fed.count(); ++i) {
    values.push_back(fed.number(i) + static_cast<double>(isMask ? 0 : growth.added));
    if (isMask && (i + 1) % width == 0) values.insert(values.end(), growth.added, values.back());
  }
  return Tensor::of(dims, values).cast(fed.type());
}

}  // namespace

std::vector<FeedBack> feedBacksOf(const Model& model) {
  std::multimap<std::string, ValueId> open;
  for (const ValueId input : model.feedInputs()) open.emplace(stemOf(model.value(input).name), input);
  std::vector<FeedBack> pairs;
  for (const ValueId output : model.mainGraph().outputs) {
    const std::string stem = stemOf(model.value(output).name);
    if (stem.empty() || model.isGraphInput(output)) continue;
    for (const std::string& wanted : inputStemsFor(stem)) {
      const auto [match, end] = open.equal_range(wanted);
      if (wanted.empty() || match == end || std::next(match) != end) continue;
      if (!canFeed(fedType(model, output), fedType(model, match->second))) continue;
      pairs.push_back({output, match->second});
      open.erase(match);
      break;
    }
  }
  return pairs.empty() ? pairedByGraph(model) : pairs;
}

Result<FeedPlan> withOutputsFedBack(const Model& model, FeedPlan plan, const NamedData& outputs) {
  std::set<std::string, std::less<>> fedBack;
  std::optional<Growth> growth;
  for (const auto& [output, input] : feedBacksOf(model)) {
    const auto result = outputs.find(model.value(output).name);
    if (result == outputs.end()) continue;
    const std::string& name = model.value(input).name;
    const Dims& dims = result->second.tensor.dims();
    if (!growth && plan.given.contains(name)) growth = growthOf(plan.given[name].tensor.dims(), dims);
    // A size that was set for the whole length is now that of the past alone.
    std::erase_if(plan.sizes,
                  [&](const auto& size) { return size.second > 1 && std::ranges::count(dims, size.second) > 0; });
    plan.given[name] = result->second;
    plan.origins[name] = "output " + result->first;
    plan.shapes.erase(name);
    fedBack.insert(name);
  }
  if (fedBack.empty()) return fail("No output is named like an input, as present.0.key is like past_key_values.0.key");
  for (auto& [name, datum] : plan.given) {
    if (!growth || fedBack.contains(name) || !datum.isTensor()) continue;
    const auto next = advanced(name, datum.tensor, *growth);
    if (!next) return fail(next.error());
    if (*next != datum.tensor) plan.origins[name] = "advanced a step";
    datum = *next;
  }
  return plan;
}

}  // namespace onnxscope
