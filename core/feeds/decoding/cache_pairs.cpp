#include "core/feeds/decoding/cache_pairs.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/feeds/generation/operand_needs.h"
#include "core/feeds/input_type.h"
#include "core/model/traversal.h"

namespace onnxscope::decoding {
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

// The operands whose elements, or whose state, the value holds.
std::vector<ValueId> handedOnBy(const Node& node, ValueId value) {
  constexpr int initialHidden = 5;
  constexpr int initialCell = 6;
  if (isRecurrent(node)) return {node.input(value == node.output(2) ? initialCell : initialHidden)};
  if (node.is("Concat")) return {node.inputs.begin(), node.inputs.end()};
  const bool keepsFirst = movesElements(node) || node.is("Gather") || node.is("Slice") || node.is("Split") ||
                          node.is("ScatterND") || node.is("ScatterElements") || node.is("TensorScatter");
  return keepsFirst ? std::vector{node.input(0)} : std::vector<ValueId>();
}

std::set<ValueId> inputsHandedOnTo(const Model& model, ValueId output, bool onlyRecurrent) {
  std::set<ValueId> inputs;
  std::set<ValueId> seen{output};
  for (std::vector pending{std::pair(output, !onlyRecurrent)}; !pending.empty();) {
    const auto [value, counts] = pending.back();
    pending.pop_back();
    if (!model.producer(value)) {
      if (counts && value != output) inputs.insert(value);
      continue;
    }
    const Node& node = model.node(model.producer(value));
    // A recurrent operator's first output holds every step, and is no state.
    if (isRecurrent(node) && value == node.output(0)) continue;
    for (const ValueId source : handedOnBy(node, value)) {
      if (source && seen.insert(source).second) pending.emplace_back(source, counts || isRecurrent(node));
    }
  }
  return inputs;
}

template <class Agree>
bool axesAgree(const ValueShape& output, const ValueShape& input, Agree agree) {
  return output.element == input.element && output.shape && input.shape &&
         std::ranges::equal(*output.shape, *input.shape, agree);
}

std::vector<CachePair> unambiguousPairs(const std::vector<CachePair>& candidates) {
  std::map<ValueId, int> partners;
  for (const auto& [output, input] : candidates) {
    ++partners[output];
    ++partners[input];
  }
  std::vector<CachePair> pairs;
  for (const CachePair& pair : candidates) {
    if (partners[pair.output] == 1 && partners[pair.input] == 1) pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace

bool isRecurrent(const Node& node) { return node.is("LSTM") || node.is("GRU") || node.is("RNN"); }

std::vector<CachePair> pairsByFlow(const Model& model, const Shapes& symbolic, std::span<const ValueId> outputs,
                                   std::span<const ValueId> inputs, bool onlyRecurrent) {
  if (inputs.empty()) return {};
  const auto fitsAxis = [](const Dim& given, const Dim& taken) {
    return !given.expr.constant() || !taken.expr.constant() || given.expr.constant() == taken.expr.constant();
  };
  std::vector<CachePair> candidates;
  for (const ValueId output : outputs) {
    for (const ValueId input : inputsHandedOnTo(model, output, onlyRecurrent)) {
      if (std::ranges::count(inputs, input) > 0 && axesAgree(symbolic.of(output), symbolic.of(input), fitsAxis))
        candidates.push_back({output, input});
    }
  }
  return unambiguousPairs(candidates);
}

std::vector<CachePair> pairsByShape(const Model& model, const Shapes& symbolic, std::span<const ValueId> outputs,
                                    std::span<const ValueId> inputs) {
  const auto isSameAxis = [](const Dim& given, const Dim& taken) { return given.expr == taken.expr; };
  std::vector<CachePair> candidates;
  for (const ValueId output : outputs) {
    std::vector<bool> isNeeded;
    for (const ValueId input : inputs) {
      if (!symbolic.of(output).isComplete() || !axesAgree(symbolic.of(output), symbolic.of(input), isSameAxis))
        continue;
      if (isNeeded.empty()) isNeeded = nodesNeededFor(model, std::span<const ValueId>(&output, 1));
      if (std::ranges::any_of(model.uses(input), [&](const Use& use) -> bool { return isNeeded[use.node.index]; }))
        candidates.push_back({output, input});
    }
  }
  return unambiguousPairs(candidates);
}

std::optional<Extension> extensionIn(const Model& model, ValueId value) {
  constexpr int farthest = 8;
  std::optional<int64_t> axis;
  for (int steps = 0; steps < farthest && value && model.producer(value); ++steps) {
    const Node& node = model.node(model.producer(value));
    if (!node.is("Concat") && !node.is("Identity") && !node.is("Cast") && !node.is("Slice")) return {};
    if (node.is("Concat")) axis = node.intAttribute("axis");
    value = node.input(0);
  }
  if (!axis || !value || !model.isGraphInput(value) || model.value(value).weight) return {};
  return Extension{value, *axis};
}

std::vector<CachePair> pairsByName(const Model& encoder, const Model& decoder) {
  std::multimap<std::string, ValueId> open;
  for (const ValueId input : decoder.feedInputs()) open.emplace(stemOf(decoder.value(input).name), input);
  std::vector<CachePair> pairs;
  for (const ValueId output : encoder.mainGraph().outputs) {
    const std::string stem = stemOf(encoder.value(output).name);
    if (stem.empty() || encoder.isGraphInput(output)) continue;
    for (const std::string& wanted : inputStemsFor(stem)) {
      const auto [match, end] = open.equal_range(wanted);
      if (wanted.empty() || match == end || std::next(match) != end) continue;
      if (!canFeed(fedType(encoder, output), fedType(decoder, match->second))) continue;
      pairs.push_back({output, match->second});
      open.erase(match);
      break;
    }
  }
  return pairs;
}

std::vector<CachePair> cachePairsOf(const Model& model) {
  std::vector<CachePair> pairs = pairsByName(model, model);
  std::set<ValueId> taken;
  for (const auto& [output, input] : pairs) taken.insert({output, input});
  for (const ValueId output : model.mainGraph().outputs) {
    const std::optional<Extension> extension = extensionIn(model, output);
    if (!extension || taken.contains(output) || taken.contains(extension->input)) continue;
    const DeclaredType& type = fedType(model, extension->input);
    const bool canGrow = std::ranges::count(patternOf(type).value_or(Pattern()), anySize) > 0;
    if (!canGrow || !canFeed(fedType(model, output), type)) continue;
    taken.insert(extension->input);
    pairs.push_back({output, extension->input});
  }
  return pairs;
}

}  // namespace onnxscope::decoding
