#include "core/passes/simplify/final_shapes.h"

#include <algorithm>

#include "core/model/editor.h"
#include "core/passes/stored_shapes.h"
#include "core/shapes/stored.h"

namespace onnxscope::rewrite {
namespace {

bool mayBeStale(const Value& value, const Shapes& shapes) {
  const auto& stored = value.declared.shape;
  const auto& actual = shapes.of(value.id).shape;
  if (!stored || !actual) return value.declared.kind != ValueKind::Unknown;
  return !std::ranges::equal(*stored, *actual, [&](const DeclaredDim& dim, const Dim& size) {
    const Expr claim = claimOf(dim, shapes);
    return !claim.isKnown() || claim == size.expr;
  });
}

ModelPtr withMissingShapes(const ModelPtr& model, const Shapes& shapes) {
  ModelEditor editor(model);
  for (const NodeId id : model->mainGraph().nodes) {
    for (const ValueId output : model->node(id).outputs) {
      if (!output || model->value(output).declared.kind != ValueKind::Unknown) continue;
      const ValueShape& shape = shapes.of(output);
      const bool isCertain = shape.isComplete() && !shape.declared && shape.element != ElementType::Undefined;
      if (isCertain && shape.kind == ValueKind::Tensor) editor.value(output).declared = toDeclared(shape, shapes);
    }
  }
  return editor.finish();
}

}  // namespace

Result<ModelPtr> withFinalShapes(const ModelPtr& model, const ShapesPtr& exact) {
  if (!exact) return correctStoredShapes().apply(model);
  const bool needsCorrecting = std::ranges::any_of(
      model->allValues(), [&](ValueId id) { return model->producer(id) && mayBeStale(model->value(id), *exact); });
  const Result<ModelPtr> corrected = needsCorrecting ? correctStoredShapes().apply(model) : model;
  return corrected.map([&](const ModelPtr& current) { return withMissingShapes(current, *exact); });
}

}  // namespace onnxscope::rewrite
