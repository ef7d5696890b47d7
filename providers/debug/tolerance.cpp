#include "providers/debug/tolerance.h"

#include "core/model/model.h"
#include "core/tensor/difference.h"

namespace onnxscope {

double widestTolerance(const Model& model, const Shapes& shapes) {
  double tolerance = 0;
  for (const ValueId id : model.allValues()) {
    // Narrower types only store values, which both models round alike.
    const ElementType type = shapes.of(id).element;
    if (bitWidth(type) >= 16 && !model.value(id).weight) tolerance = std::max(tolerance, toleranceOf(type));
  }
  return tolerance;
}

}  // namespace onnxscope
