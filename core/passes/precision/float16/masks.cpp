#include "core/passes/precision/float16/masks.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/guarded.h"
#include "core/model/editor.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/model_parts.h"
#include "core/passes/precision/casts.h"
#include "core/tensor/precision/value_range.h"

namespace onnxscope::float16 {
namespace {

constexpr float maskMagnitude = 10'000;

bool endsMask(const Node& node, int slot) {
  constexpr int maskOfAttention = 3;
  const bool castsToBool = ops::castTarget(node) == ElementType::Bool;
  return ops::isAnyOf(node, {"Softmax", "Equal", "IsInf", "IsNaN"}) || castsToBool ||
         ops::has(node, ops::Orders | ops::ReadsOnlyShape) || ops::roleOf(node, slot) == ops::Role::TypeOnly ||
         (node.is("Attention") && slot == maskOfAttention);
}

bool passesMaskOn(const Node& node) {
  return ops::has(node, ops::Copies | ops::Casts) ||
         ops::isAnyOf(node, {"Add", "Sub", "Mul", "Neg", "Where", "Min", "Max", "Clip", "Concat", "Trilu", "ScatterND",
                             "ScatterElements", "ReduceMax"});
}

void markMasksOf(const Model& model, GraphId graph, std::vector<bool>& isMask) {
  const auto mark = [&](ValueId value) {
    if (!value || model.isGraphOutput(value)) return;
    isMask[value.index] = std::ranges::all_of(model.uses(value), [&](Use use) {
      const Node& reader = model.node(use.node);
      const auto isMaskOrAbsent = [&](ValueId output) { return !output || isMask[output.index]; };
      return endsMask(reader, use.slot) ||
             (passesMaskOn(reader) && std::ranges::all_of(reader.outputs, isMaskOrAbsent));
    });
  };
  for (const NodeId id : model.sortedNodes(graph) | std::views::reverse) {
    std::ranges::for_each(model.node(id).outputs, mark);
    for (const GraphId subgraph : model.node(id).subgraphs()) markMasksOf(model, subgraph, isMask);
  }
  std::ranges::for_each(model.graph(graph).initializers, mark);
}

}  // namespace

std::vector<bool> valuesFeedingOnlySoftmax(const Model& model) {
  std::vector<bool> isMask(model.valueSlots());
  markMasksOf(model, model.mainGraph().id, isMask);
  return isMask;
}

ClampedMasks withClampedMasks(const ModelPtr& model) {
  constexpr int64_t mostElementsOfMask = 1 << 26;
  const std::vector<bool> isMask = valuesFeedingOnlySoftmax(*model);
  ModelEditor editor(model);
  int64_t count = 0;
  for (const ValueId id : model->allValues()) {
    const WeightPtr data = isMask[id.index] ? constantOrFill(*model, id) : nullptr;
    if (!data || data->type() != ElementType::Float32 || data->count() > mostElementsOfMask) continue;
    const Tensor numbers = orThrow(data->read());
    ValueRange range;
    range.add(numbers);
    if (range.magnitude() < largestFloat16) continue;
    Tensor clamped = numbers.clone();
    for (float& number : clamped.mutableAs<float>())
      if (std::isfinite(number)) number = std::clamp(number, -maskMagnitude, maskMagnitude);
    replaceStoredData(editor, id, Weight::of(std::move(clamped)));
    ++count;
  }
  return {count > 0 ? editor.finish() : model, count};
}

}  // namespace onnxscope::float16
