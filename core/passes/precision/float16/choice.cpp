#include "core/passes/precision/float16/choice.h"

#include <algorithm>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/base/lists.h"
#include "core/model/queries.h"
#include "core/ops/ops.h"
#include "core/passes/precision/casts.h"
#include "core/passes/precision/float16/masks.h"
#include "core/passes/precision/float32.h"
#include "core/passes/precision/weight_blocks.h"

namespace onnxscope::float16 {
namespace {

// Other inputs may give larger numbers than the samples did.
constexpr float largestMeasured = largestFloat16 / 4;
// Some processors take anything smaller for 0.
constexpr float leastNormal = 6.1e-5F;

// It looks up rows of a table of floats, or reads many of them.
bool readsWeights(const Model& model, const Node& node) {
  constexpr int64_t leastElementsOfWeight = 1024;
  const bool looksUp = ops::describe(node).slotOf(ops::Role::Indices).has_value();
  return std::ranges::any_of(node.inputs, [&](ValueId input) {
    const WeightPtr data = model.constant(input);
    return data && data->type() == ElementType::Float32 && (looksUp || data->count() >= leastElementsOfWeight);
  });
}

// A small error in what it reads becomes a large one in what it gives, or a wrong size.
bool needsExactInput(const Node& node, const Shapes& shapes) {
  const bool givesIntegers = node.output(0) && isWhole(shapes.of(node.output(0)).element);
  return (givesIntegers && ops::has(node, ops::Casts | ops::Orders)) ||
         ops::isAnyOf(node, {"Equal", "Floor", "Ceil", "Round", "Mod", "Sin", "Cos", "Range"});
}

// Marks the values that follow from integers and constants alone, as sizes and positions do.
void markCounted(const Model& model, const Shapes& shapes, GraphId graph, std::vector<bool>& isCounted) {
  const auto counts = [&](ValueId id) {
    return !id || isCounted[id.index] || model.constant(id) || isWhole(shapes.of(id).element);
  };
  for (const NodeId id : model.sortedNodes(graph)) {
    const Node& node = model.node(id);
    for (const GraphId subgraph : node.subgraphs()) markCounted(model, shapes, subgraph, isCounted);
    if (!node.subgraphs().empty() || readsWeights(model, node) || !std::ranges::all_of(node.inputs, counts)) continue;
    for (const ValueId output : node.outputs)
      if (output) isCounted[output.index] = true;
  }
}

}  // namespace

std::string_view reasonText(Reason reason) {
  switch (reason) {
    case Reason::Overflow: return "Kept in float32: near or past float16's range";
    case Reason::Norm: return "Kept in float32: norms, which square their input";
    case Reason::TinyConstant: return "Kept in float32: a constant is too small for float16";
    case Reason::Position: return "Kept in float32: sizes and positions, which must be exact";
    case Reason::Harm: return "Kept in float32: rounding there harms the outputs";
    case Reason::Refused: return "Kept in float32: the runtime refuses them in float16";
    case Reason::Between: return "Kept in float32: they would only add Casts";
  }
  return {};
}

std::vector<ValueId> valuesToMeasure(const Model& model, const Shapes& shapes) {
  return filtered(model.allValues(), [&](ValueId id) {
    const ValueShape& shape = shapes.of(id);
    return shape.kind == ValueKind::Tensor && shape.element == ElementType::Float32 && !model.storedData(id) &&
           !isInFunction(model, model.value(id).graph);
  });
}

void addRangesOfConstants(const Model& model, ValueRanges& ranges, const Progress& progress) {
  for (const ValueId id : model.allValues()) {
    const WeightPtr data = model.storedData(id) ? model.storedData(id) : constantOrFill(model, id);
    if (!data || data->type() != ElementType::Float32) continue;
    progress.report("Reading the weights", static_cast<double>(id.index) / model.valueSlots());
    forEachBlock(*data, 1, [&](int64_t, const Tensor& block) {
      throwIfCancelled(progress);
      ranges[id].add(block);
    });
  }
}

Choice::Choice(const Model& model, const Shapes& shapes, const ValueRanges& ranges)
    : model_(model), shapes_(shapes), idioms_(findIdioms(model, shapes)), isConvertible_(model.nodeSlots()) {
  for (const NodeId id : model.allNodes())
    isConvertible_[id.index] =
        canChangeFloatType(model, shapes, model.node(id), ElementType::Float32, ElementType::Float16);
  // A square overflows from 256 on, and ONNX Runtime's fusions throw on some norms that are spelled out in float16.
  for (const Idiom& idiom : idioms_.all)
    if (idiom.kind == IdiomKind::Normalization &&
        ops::describe(model.node(idiom.main)).category != ops::Category::Normalization)
      keep(idiom.main, Reason::Norm);
  keepWhatOverflows(ranges);
  keepPositions();
}

bool Choice::keep(NodeId node, Reason reason) {
  if (!node || !model_.contains(node) || reasons_.contains(node)) return false;
  bool hasChanged = false;
  for (const NodeId id : withWholeIdioms(idioms_, {node})) {
    if (!converts(id)) continue;
    reasons_[id] = reason;
    hasChanged = true;
  }
  return hasChanged;
}

bool Choice::keepAround(ValueId value, Reason reason) {
  bool hasChanged = keep(model_.producer(value), reason);
  for (const Use use : model_.uses(value)) hasChanged |= keep(use.node, reason);
  return hasChanged;
}

void Choice::keepWhatOverflows(const ValueRanges& ranges) {
  const std::vector<bool> isMask = valuesFeedingOnlySoftmax(model_);
  for (const ValueId id : model_.allValues()) {
    const auto found = ranges.find(id);
    if (found == ranges.end()) continue;
    const ValueRange& range = found->second;
    const WeightPtr constant = constantOrFill(model_, id);
    const float most = constant ? largestFloat16 : largestMeasured;
    const float least = isMask[id.index] ? -largestFloat16 : -most;
    if (range.hasNanOrPlusInfinity || range.most > most || range.least < least) keepAround(id, Reason::Overflow);
    if (constant && constant->count() == 1 && range.magnitude() > 0 && range.magnitude() < leastNormal)
      keepAround(id, Reason::TinyConstant);
  }
}

// float16 counts exactly only up to 2,048, which short samples would never show.
void Choice::keepPositions() {
  std::vector<bool> isCounted(model_.valueSlots());
  markCounted(model_, shapes_, model_.mainGraph().id, isCounted);
  std::vector<NodeId> pending;
  const auto follow = [&](ValueId input) {
    if (!isFloat32(input) || !isCounted[input.index] || model_.constant(input)) return false;
    pending.push_back(model_.producer(input));
    return true;
  };
  for (const NodeId id : model_.allNodes()) {
    const Node& node = model_.node(id);
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const bool setsSize =
          ops::describe(node).axes == ops::AxisRule::Resize && !ops::has(node, ops::Copies) && slot > 0;
      if (setsSize) follow(node.inputs[slot]);
      if (needsExactInput(node, shapes_) && follow(node.inputs[slot])) keep(id, Reason::Position);
    }
  }
  std::vector<bool> isVisited(model_.nodeSlots());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (isVisited[id.index]) continue;
    isVisited[id.index] = true;
    keep(id, Reason::Position);
    std::ranges::for_each(model_.node(id).inputs, follow);
  }
}

std::vector<NodeId> Choice::nodesToConvert() const {
  const auto gains = [&](NodeId id) {
    return ops::describe(model_.node(id)).category == ops::Category::Layer || readsWeights(model_, model_.node(id));
  };
  std::vector<NodeId> all = filtered(model_.allNodes(), [&](NodeId id) { return converts(id); });
  std::vector<NodeId> reached = filtered(all, gains);
  if (reached.empty()) return all;

  std::vector<bool> isReached(model_.nodeSlots());
  std::vector<bool> isFollowed(model_.valueSlots());
  for (const NodeId id : reached) isReached[id.index] = true;
  const auto reach = [&](NodeId id) {
    if (!converts(id) || isReached[id.index]) return;
    isReached[id.index] = true;
    reached.push_back(id);
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    const Node& node = model_.node(reached[i]);
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const ValueId value : *values) {
        if (!isFloat32(value) || isFollowed[value.index] || !converts(model_.producer(value))) continue;
        isFollowed[value.index] = true;
        reach(model_.producer(value));
        for (const Use use : model_.uses(value)) reach(use.node);
      }
    }
  }
  std::ranges::sort(reached);
  return reached;
}

std::map<Reason, std::vector<NodeId>> Choice::keptNodes() const {
  std::map<Reason, std::vector<NodeId>> kept;
  for (const auto& [id, reason] : reasons_) kept[reason].push_back(id);
  const std::vector<NodeId> converted = nodesToConvert();
  for (const NodeId id : model_.allNodes()) {
    const bool computes = !ops::has(model_.node(id), ops::ReadsOnlyShape);
    if (computes && converts(id) && !std::ranges::binary_search(converted, id)) kept[Reason::Between].push_back(id);
  }
  return kept;
}

}  // namespace onnxscope::float16
