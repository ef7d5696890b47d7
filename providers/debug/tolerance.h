#pragma once

#include "core/shapes/shapes.h"

namespace onnxscope {

// That of the narrowest floating type that the model computes in; 0 if it has none.
double widestTolerance(const Model& model, const Shapes& shapes);

}  // namespace onnxscope
