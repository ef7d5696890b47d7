#include "core/passes/precision/roundings.h"

#include <algorithm>
#include <cmath>

#include "core/base/guarded.h"
#include "core/base/lists.h"
#include "core/idioms/idioms.h"
#include "core/model/lineage.h"
#include "core/model/queries.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/passes/precision/quantized/pairs.h"
#include "core/shapes/infer.h"
#include "core/tensor/rounding.h"

namespace onnxscope {
namespace {

bool computesOnIntegers(const Node& node) {
  if (!ops::isOfStandardOrRuntime(node)) return false;
  for (const char* part :
       {"QLinear", "Quantize", "Integer", "NBits", "Bnb4", "QGemm", "QAttention", "QEmbed", "QMoE"}) {
    if (node.opType.find(part) != std::string::npos) return true;
  }
  return ops::isDequantize(node);
}

class RoundingFinder {
 public:
  explicit RoundingFinder(Roundings& found)
      : found_(found),
        model_(*found.form.model),
        lineage_(lineageBetween(*found.converted, model_).value_or(Lineage())),
        order_(quantized::nodesInRunningOrder(model_)),
        positions_(model_.nodeSlots()) {
    for (int position = 0; position < std::ssize(order_); ++position) positions_[order_[position].index] = position;
  }

  void findQuantized() {
    std::unordered_map<ValueId, size_t> byKey;
    std::unordered_map<ValueId, std::pair<size_t, QuantizedPair>> byResult;
    for (QuantizedPair& pair : quantized::findPairs(found_.form)) {
      const auto earlier = byResult.find(sourceBeforeMoves(pair.source));
      const bool follows = earlier != byResult.end() && haveOneGrid(pair, earlier->second.second);
      const size_t index =
          follows ? earlier->second.first : byKey.try_emplace(pair.key, found_.all.size()).first->second;
      if (index == found_.all.size()) found_.all.push_back(roundingOf(pair));
      RoundedTensor& rounding = found_.all[index];
      addNodesOf(pair, rounding);
      byResult[pair.result] = {index, pair};
      std::vector<QuantizedPair>& list = follows ? rounding.followers : rounding.pairs;
      list.push_back(std::move(pair));
    }
    for (const NodeId id : model_.allNodes()) {
      const Node& node = model_.node(id);
      const bool isPaired = quantized::makesIntegers(node) || ops::isDequantize(node);
      if (computesOnIntegers(node) && (!isPaired || isInFunction(model_, node.graph)))
        found_.unknown.push_back(origin(id));
    }
  }

  void findHalves(const Progress& progress) {
    const Idioms idioms = findIdioms(model_, *found_.shapes, progress);
    std::unordered_map<const Idiom*, size_t> byIdiom;
    std::unordered_set<ValueId> weights;
    for (const NodeId id : order_) {
      const Node& node = model_.node(id);
      if (quantized::makesIntegers(node) || ops::isDequantize(node)) continue;
      for (const ValueId input : node.inputs) {
        if (isHalf(input) && model_.constant(input) && weights.insert(input).second) addHalfWeight(input, id);
      }
      if (addsNoRounding(node) || node.is("Constant") || !node.subgraphs().empty()) continue;
      if (node.is("Cast") && isHalf(node.input(0))) continue;
      for (const ValueId output : node.outputs) {
        if (!isHalf(output) || !found_.converted->contains(output)) continue;
        const Idiom* idiom = idioms.of(id);
        const size_t index = idiom ? byIdiom.try_emplace(idiom, found_.all.size()).first->second : found_.all.size();
        if (index == found_.all.size()) {
          RoundedTensor& added =
              found_.all.emplace_back(RoundedTensor{.key = output, .type = typeOf(output), .node = origin(id)});
          for (const NodeId member : idiom ? idiom->nodes : std::vector{id}) added.nodes.push_back(origin(member));
        }
        found_.all[index].halves.push_back(output);
      }
    }
  }

  void putInOrder() {
    const auto position = [&](const RoundedTensor& rounding) {
      int first = INT32_MAX;
      for (const Use& use : model_.uses(rounding.isHalf() ? rounding.halves.front() : rounding.pairs.front().result))
        first = std::min(first, positions_[use.node.index]);
      return first;
    };
    std::ranges::stable_sort(found_.all, {}, position);
    for (RoundedTensor& rounding : found_.all) {
      std::erase(rounding.nodes, NodeId{});
      sortUnique(rounding.nodes);
    }
  }

 private:
  NodeId origin(NodeId id) const { return found_.converted->contains(id) ? id : lineage_.nodes.origin(id); }
  ElementType typeOf(ValueId id) const { return found_.shapes->of(id).element; }
  bool isHalf(ValueId id) const { return id && isHalfType(typeOf(id)); }

  ValueId sourceBeforeMoves(ValueId source) const {
    constexpr int longestChain = 16;
    for (int step = 0; step < longestChain && model_.producer(source); ++step) {
      const Node& node = model_.node(model_.producer(source));
      if (!quantized::movesValues(node) || node.is("Concat")) break;
      source = node.input(0);
    }
    return source;
  }

  bool haveOneGrid(const QuantizedPair& a, const QuantizedPair& b) const {
    const auto areOneNumber = [&](ValueId first, ValueId second) {
      if (!first || !second) return first == second;
      const WeightPtr x = quantized::constantBehind(model_, first);
      const WeightPtr y = quantized::constantBehind(model_, second);
      return x && y && x->count() == 1 && y->count() == 1 && x->type() == y->type() &&
             orThrow(x->read()).number(0) == orThrow(y->read()).number(0);
    };
    return areOneNumber(a.scale, b.scale) && areOneNumber(a.zeroPoint, b.zeroPoint);
  }

  NodeId firstReaderOf(ValueId id) const {
    const auto uses = model_.uses(id);
    const auto first = std::ranges::min_element(uses, {}, [&](Use use) { return positions_[use.node.index]; });
    return first == uses.end() ? model_.producer(id) : first->node;
  }

  RoundedTensor roundingOf(const QuantizedPair& pair) const {
    const bool isWeight = !pair.source || quantized::constantBehind(model_, pair.source);
    const NodeId producer = isWeight ? firstReaderOf(pair.result) : model_.producer(pair.source);
    const WeightPtr stored = quantized::constantBehind(model_, pair.integers);
    return {.key = pair.key,
            .isWeight = isWeight,
            .type = stored ? stored->type() : typeOf(pair.integers),
            .node = origin(producer ? producer : pair.nodes.front())};
  }

  void addNodesOf(const QuantizedPair& pair, RoundedTensor& rounding) const {
    for (const NodeId id : pair.nodes) rounding.nodes.push_back(origin(id));
    if (pair.source) rounding.nodes.push_back(origin(model_.producer(pair.source)));
    for (const Use& use : model_.uses(pair.result)) {
      if (!ops::has(model_.node(use.node), ops::ReadsOnlyShape)) rounding.nodes.push_back(origin(use.node));
    }
  }

  void addHalfWeight(ValueId id, NodeId firstReader) {
    if (!found_.converted->contains(id)) return;
    RoundedTensor rounding{
        .key = id, .isWeight = true, .type = typeOf(id), .halves = {id}, .node = origin(firstReader)};
    for (const Use& use : model_.uses(id)) rounding.nodes.push_back(origin(use.node));
    found_.all.push_back(std::move(rounding));
  }

  Roundings& found_;
  const Model& model_;
  Lineage lineage_;
  std::vector<NodeId> order_;
  std::vector<int> positions_;
};

}  // namespace

bool isHalfType(ElementType type) { return type == ElementType::Float16 || type == ElementType::BFloat16; }

bool addsNoRounding(const Node& node) {
  return quantized::movesValues(node) || ops::isDequantize(node) ||
         ops::isAnyOf(node, {"Abs", "ConstantOfShape", "Max", "Min", "Neg", "Relu", "ScatterND", "Trilu", "Where"});
}

NarrowTypes narrowTypesOf(const Model& model) {
  NarrowTypes types;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    types.integers |= computesOnIntegers(node);
    if (!node.is("Cast") || !node.input(0)) continue;
    const ElementType to = ops::castTarget(node);
    types.halves |= isHalfType(to);
    const Node* producer = producerNode(model, node.input(0));
    const bool isGathered = producer && producer->is("Gather");
    const WeightPtr stored = quantized::constantBehind(model, isGathered ? producer->input(0) : node.input(0));
    types.integers |= isFloating(to) && stored && quantized::canHoldQuantizedWeight(*stored);
  }
  for (const ValueId id : model.allValues()) {
    const WeightPtr stored = model.storedData(id);
    types.halves |= isHalfType(stored ? stored->type() : model.value(id).declared.element);
  }
  return types;
}

Result<Roundings> findRoundings(const ModelPtr& converted, NarrowTypes wanted, const Progress& progress) {
  return guarded([&] {
    Roundings found{.converted = converted, .form = {converted}};
    if (wanted.integers) found.form = quantized::pairFormOf(converted);
    found.shapes = orThrow(inferShapes(*found.form.model, {}, progress));
    RoundingFinder finder(found);
    if (wanted.integers) finder.findQuantized();
    if (wanted.halves) finder.findHalves(progress);
    finder.putInOrder();
    return found;
  });
}

Clamp clampOf(const Model& pairForm, const QuantizedPair& pair, const Counterparts& counterparts) {
  if (const auto known = counterparts.find(pair.key); known != counterparts.end()) return known->second.clamp;
  const WeightPtr scale = quantized::constantBehind(pairForm, pair.scale);
  const WeightPtr zeroPoint = quantized::constantBehind(pairForm, pair.zeroPoint);
  const NodeId producer = pair.source ? pairForm.producer(pair.source) : NodeId{};
  if (!producer || !scale || scale->count() != 1 || (pair.zeroPoint && !zeroPoint)) return {};
  const Node& node = pairForm.node(producer);
  if (quantized::movesValues(node) || ops::isAnyOf(node, {"Abs", "Clip", "Constant", "Exp", "HardSigmoid", "Relu",
                                                          "Sigmoid", "Softmax", "Sqrt", "Tanh"}))
    return {};
  const NarrowRange grid = narrowRangeOf(zeroPoint ? zeroPoint->type() : ElementType::UInt8, orThrow(scale->read()),
                                         zeroPoint ? orThrow(zeroPoint->read()) : Tensor());
  const auto isAbout = [&](double end, double bound) { return std::abs(end - bound) <= grid.step; };
  if (isAbout(grid.low, -1) && isAbout(grid.high, 1)) return {-1, 1};
  if (grid.low != 0) return {};
  return isAbout(grid.high, 6) ? Clamp{0, 6} : Clamp{.low = 0};
}

}  // namespace onnxscope
