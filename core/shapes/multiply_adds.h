#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// By the ops::Cost of the node's operator. Unknown where it has none.
Expr multiplyAddsOf(const Shapes& shapes, const Node& node);

}  // namespace onnxscope
