#include "core/passes/precision/quantized/pairs.h"

#include <algorithm>
#include <cmath>

#include "core/base/guarded.h"
#include "core/model/queries.h"
#include "core/model/weight_data.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope::quantized {
namespace {

// It has scales by axis and by block, and every narrow type.
constexpr int64_t opsetOfPairs = 25;
constexpr size_t mostNodesInPair = 6;

std::optional<QuantizedPair> pairEndingInDequantize(const Model& model, const Node& last) {
  QuantizedPair pair{.integers = last.input(0), .scale = last.input(1), .zeroPoint = last.input(2), .nodes = {last.id}};
  // PyTorch casts the integers to the type that they have, and narrower ranges are written as a Clip.
  const Node* earlier = producerNode(model, pair.integers);
  while (earlier && ops::isAnyOf(*earlier, {"Cast", "Clip", "Identity"}) && pair.nodes.size() < mostNodesInPair) {
    pair.nodes.insert(pair.nodes.begin(), earlier->id);
    pair.integers = earlier->input(0);
    earlier = producerNode(model, pair.integers);
  }
  if (!pair.integers || !pair.scale) return std::nullopt;
  if (earlier && makesIntegers(*earlier) && earlier->output(0) == pair.integers && earlier->input(0)) {
    pair.nodes.insert(pair.nodes.begin(), earlier->id);
    pair.source = earlier->input(0);
    return pair;
  }
  const bool isStored = model.constant(pair.integers) && constantBehind(model, pair.scale) &&
                        (!pair.zeroPoint || constantBehind(model, pair.zeroPoint));
  return isStored ? std::optional(pair) : std::nullopt;
}

std::optional<QuantizedPair> pairEndingInProduct(const Model& model, const Node& last, size_t scaleSlot) {
  QuantizedPair pair{.scale = last.input(scaleSlot), .nodes = {last.id}};
  const WeightPtr scale = constantBehind(model, pair.scale);
  const Node* earlier = producerNode(model, last.input(1 - scaleSlot));
  if (earlier && earlier->is("Sub") && constantBehind(model, earlier->input(1))) {
    pair.nodes.insert(pair.nodes.begin(), earlier->id);
    pair.zeroPoint = earlier->input(1);
    earlier = producerNode(model, earlier->input(0));
  }
  if (!scale || !isFloating(scale->type()) || !earlier || !earlier->is("Cast") || !earlier->input(0))
    return std::nullopt;
  pair.nodes.insert(pair.nodes.begin(), earlier->id);
  pair.integers = earlier->input(0);
  const WeightPtr stored = model.constant(pair.integers);
  if (!stored || scale->dims().size() > stored->dims().size() || scale->count() > stored->count()) return std::nullopt;
  const bool isBias = stored->type() == ElementType::Int32 && stored->dims().size() == 1;
  return isBias || canHoldQuantizedWeight(*stored) ? std::optional(pair) : std::nullopt;
}

ElementType floatTypeOf(const Model& model, const QuantizedPair& pair) {
  const ElementType chosen =
      elementTypeFromNumber(model.node(pair.nodes.back()).intAttribute("output_dtype").value_or(0));
  const WeightPtr scale = constantBehind(model, pair.scale);
  return chosen != ElementType::Undefined ? chosen : scale ? scale->type() : ElementType::Float32;
}

class PairRemover {
 public:
  PairRemover(const ModelPtr& model, const Counterparts& counterparts, const Evaluator& evaluate)
      : model_(model), counterparts_(counterparts), evaluate_(evaluate), rewriter_(model) {}

  void remove(const QuantizedPair& pair) {
    if (!rewriter_.contains(pair.nodes.back())) return;
    ValueId& exact = exact_[{pair.key, pair.source ? ValueId{} : pair.scale}];
    if (!exact) exact = pair.source ? clampedSource(pair) : addWeight(pair);
    rewriter_.replace(pair.result, exact);
    replaced_.push_back(pair.result);
    if (const auto known = counterparts_.find(pair.key); known != counterparts_.end()) restoreBias(known->second);
  }

  ModelPtr finish() {
    for (const ValueId id : replaced_) rewriter_.prune(id);
    return rewriter_.finish();
  }

 private:
  void restoreBias(const Counterpart& counterpart) {
    const ValueId shifted = counterpart.shiftedBias;
    if (!counterpart.bias || !model_->contains(shifted) || rewriter_.uses(shifted).size() != 1) return;
    const Use use = rewriter_.uses(shifted).front();
    const std::string name = model_->value(shifted).name + "_float";
    rewriter_.setInput(use, rewriter_.addConstant(model_->mainGraph().id, name, counterpart.bias));
    replaced_.push_back(shifted);
  }

  ValueId addWeight(const QuantizedPair& pair) {
    const WeightPtr rounded = dequantizedWeight(evaluate_, model_, pair);
    const auto known = counterparts_.find(pair.key);
    const WeightPtr exact = known == counterparts_.end() || !known->second.weight ? rounded : known->second.weight;
    // It may lie in a file beside another model, which this one cannot name.
    const WeightPtr weight = derivedWeight(rounded->type(), rounded->dims(), [exact, type = rounded->type()] {
      return exact->read().and_then([&](const Tensor& values) { return values.cast(type); });
    });
    constexpr std::string_view suffix = "_quantized";
    std::string name = model_->value(pair.integers).name;
    if (name.ends_with(suffix) && !model_->isGraphOutput(pair.result)) {
      // The weight will be called what the result was.
      name.resize(name.size() - suffix.size());
      if (!model_->findValue(name))
        rewriter_.editor().value(pair.result).name = rewriter_.editor().freshValueName(name);
    }
    return rewriter_.addConstant(model_->mainGraph().id, name + "_float", weight);
  }

  ValueId clampedSource(const QuantizedPair& pair) {
    // An earlier pair may have been its source.
    const Node& quantize = rewriter_.node(pair.nodes.front());
    const ValueId source = quantize.input(0);
    const Clamp clamp = clampOf(*model_, pair, counterparts_);
    if (clamp == Clamp()) return source;

    // The source has the name of the activation's output, unless others read it too.
    const bool keepsName =
        rewriter_.producer(source) && rewriter_.uses(source).size() == 1 && !rewriter_.isOutput(source);
    const ValueId output = keepsName ? source : ValueId{};
    const ValueId input = keepsName ? rewriter_.detach(source) : source;
    NodeBuilder builder(rewriter_, quantize);
    if (clamp == Clamp{.low = 0}) return builder.add("Relu", {input}, {}, output);
    if (hasAttribute("Clip", builder.opset(), "min"))
      return builder.add("Clip", {input}, {Attribute::ofFloat("min", clamp.low), Attribute::ofFloat("max", clamp.high)},
                         output);
    const auto bound = [&](float value) {
      return builder.constant(orThrow(Tensor::of<float>({}, {value}).cast(floatTypeOf(*model_, pair))));
    };
    return builder.add("Clip", {input, bound(clamp.low), bound(clamp.high)}, {}, output);
  }

  const ModelPtr& model_;
  const Counterparts& counterparts_;
  const Evaluator& evaluate_;
  Rewriter rewriter_;
  std::map<std::pair<ValueId, ValueId>, ValueId> exact_;  // By key, and for weights by scale.
  std::vector<ValueId> replaced_;
};

void addNodesInOrder(const Model& model, GraphId graph, std::vector<NodeId>& nodes) {
  for (const NodeId id : model.sortedNodes(graph)) {
    for (const GraphId inner : model.node(id).subgraphs()) addNodesInOrder(model, inner, nodes);
    nodes.push_back(id);
  }
}

std::unordered_set<ValueId> keysOf(std::span<const RoundedTensor* const> roundings) {
  std::unordered_set<ValueId> keys;
  for (const RoundedTensor* rounding : roundings) {
    for (const auto* pairs : {&rounding->pairs, &rounding->followers}) {
      for (const QuantizedPair& pair : *pairs) keys.insert(pair.key);
    }
  }
  return keys;
}

}  // namespace

bool canHoldQuantizedWeight(const Weight& weight) {
  return isInteger(weight.type()) && bitWidth(weight.type()) <= 8 && weight.count() > 1;
}

std::vector<NodeId> nodesInRunningOrder(const Model& model) {
  std::vector<NodeId> nodes;
  addNodesInOrder(model, model.mainGraph().id, nodes);
  return nodes;
}

std::vector<QuantizedPair> findPairs(const PairForm& form) {
  const Model& model = *form.model;
  std::vector<QuantizedPair> pairs;
  for (const NodeId id : nodesInRunningOrder(model)) {
    const Node& node = model.node(id);
    std::optional<QuantizedPair> pair;
    if (ops::isDequantize(node)) pair = pairEndingInDequantize(model, node);
    for (size_t slot = 0; slot < 2 && !pair && node.is("Mul"); ++slot) pair = pairEndingInProduct(model, node, slot);
    if (!pair || !node.output(0)) continue;
    pair->key = form.keyOf(pair->integers);
    pair->result = node.output(0);
    pairs.push_back(std::move(*pair));
  }
  return pairs;
}

Result<std::vector<Datum>> evaluatePairNode(const Evaluator& evaluate, const Model& model, const Node& node,
                                            std::span<const Datum> inputs) {
  if (!ops::has(node, ops::Quantizes)) return evaluate(node, model.opsetOf(node), inputs);
  Node standard = node;
  standard.domain.clear();
  return evaluate(standard, opsetOfPairs, inputs);
}

WeightPtr dequantizedWeight(const Evaluator& evaluate, const ModelPtr& pairForm, const QuantizedPair& pair) {
  const WeightPtr integers = pairForm->constant(pair.integers);
  return derivedWeight(floatTypeOf(*pairForm, pair), integers->dims(), [=] {
    return guarded([&] {
      Datum latest;
      ValueId latestId;
      for (const NodeId id : pair.nodes) {
        const Node& node = pairForm->node(id);
        std::vector<Datum> inputs;
        for (const ValueId input : node.inputs) {
          const WeightPtr stored = constantBehind(*pairForm, input);
          inputs.push_back(input && input == latestId ? latest : stored ? orThrow(stored->read()) : Datum());
        }
        latest = orThrow(evaluatePairNode(evaluate, *pairForm, node, inputs)).at(0);
        latestId = node.output(0);
      }
      if (latest.tensor.dims() != integers->dims())
        refuse("the scales of {} do not fit it", pairForm->value(pair.integers).name);
      return latest.tensor;
    });
  });
}

ModelPtr withoutPairs(const Roundings& roundings, std::span<const RoundedTensor* const> taken,
                      const Counterparts& counterparts, const Evaluator& evaluate) {
  // Operators that none of these roundings touches keep their integer kernels.
  std::unordered_set<NodeId> rewritten;
  for (const ValueId key : keysOf(taken)) {
    for (const NodeId id : nodesOnIntegers(*roundings.converted, key)) rewritten.insert(id);
  }
  return withoutPairsInForm(pairFormOf(roundings.converted, &rewritten), taken, counterparts, evaluate);
}

ModelPtr withoutPairsInForm(const PairForm& form, std::span<const RoundedTensor* const> taken,
                            const Counterparts& counterparts, const Evaluator& evaluate) {
  const std::unordered_set<ValueId> keys = keysOf(taken);
  PairRemover remover(form.model, counterparts, evaluate);
  for (const QuantizedPair& pair : findPairs(form)) {
    if (keys.contains(pair.key)) remover.remove(pair);
  }
  return remover.finish();
}

}  // namespace onnxscope::quantized
