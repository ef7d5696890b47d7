#include "core/diagnose/evidence/buffer_reuse.h"

#include <unordered_map>

#include "core/ops/ops.h"

namespace onnxscope {
namespace {

// The shape as the runtime sees it before a run; empty if it has a size with no name.
std::string plannedShape(const Examination& exam, ValueId id) {
  const ValueShape& inferred = exam.symbolic.of(id);
  if (inferred.kind != ValueKind::Tensor || !inferred.shape) return {};
  const auto& stored = exam.model.value(id).declared.shape;
  std::string key = std::to_string(bitWidth(inferred.element));
  for (size_t axis = 0; axis < inferred.shape->size(); ++axis) {
    const Expr& size = (*inferred.shape)[axis].expr;
    DeclaredDim dim = stored && stored->size() == inferred.shape->size() ? (*stored)[axis] : DeclaredDim{};
    if (size.constant()) dim = {.size = size.constant()};
    const Symbol* symbol = size.asSymbol() ? exam.symbolic.findSymbol(*size.asSymbol()) : nullptr;
    if (dim.name.empty() && symbol && !symbol->axes.empty()) dim.name = symbol->name;
    if (dim.size < 0 && dim.name.empty()) return {};
    key += dim.size >= 0 ? fmt::format(",{}", *dim.size) : fmt::format(",'{}'", dim.name);
  }
  return key;
}

// These return their input's buffer.
bool aliases(const Node& node) { return ops::has(node, ops::View); }

}  // namespace

std::optional<BufferClash> findBufferClash(const Examination& exam) {
  if (!exam.concrete || !exam.runtime.trustsStoredShapes) return {};
  const Model& model = exam.model;
  const auto countOf = [&](ValueId id) { return elementCount(exam.concrete->of(id).dims().value_or(Dims{-1})); };
  std::vector<ValueId> owners(model.valueSlots());  // The tensor for which a value's buffer was made.
  std::vector<size_t> readersLeft(model.valueSlots());
  std::unordered_map<std::string, std::vector<ValueId>> idle;
  for (const NodeId id : model.sortedNodes(model.mainGraph().id)) {
    const Node& node = model.node(id);
    for (const ValueId output : node.outputs) {
      if (!output || model.constant(output)) continue;
      ValueId& owner = owners[output.index];
      if (aliases(node)) {
        if (node.input(0)) owner = owners[node.input(0).index];
      } else if (const std::string shape = plannedShape(exam, output);
                 !shape.empty() && countOf(output) && !model.isGraphOutput(output)) {
        std::vector<ValueId>& buffers = idle[shape];
        owner = buffers.empty() ? output : buffers.back();
        if (countOf(owner) < countOf(output)) return BufferClash{owner, output};
        if (!buffers.empty()) buffers.pop_back();
      }
      if (owner) readersLeft[owner.index] += model.uses(output).size() + (model.isGraphOutput(output) ? 1 : 0);
    }
    for (const ValueId input : node.inputs) {
      const ValueId owner = input ? owners[input.index] : ValueId{};
      if (owner && --readersLeft[owner.index] == 0) idle[plannedShape(exam, owner)].push_back(owner);
    }
  }
  return {};
}

std::string clashText(const Examination& exam, const BufferClash& clash) {
  return fmt::format("{}, {}, would get the buffer of {}, {}", exam.model.value(clash.later).name,
                     shapeText(exam.concrete->of(clash.later)), exam.model.value(clash.earlier).name,
                     shapeText(exam.concrete->of(clash.earlier)));
}

}  // namespace onnxscope
