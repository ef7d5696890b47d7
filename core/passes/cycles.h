#pragma once

#include "core/model/ids.h"

namespace onnxscope {

// Throws an Error that names a node of a cycle. A pass that follows values back to their source might never end on one.
void refuseCycles(const Model& model);

}  // namespace onnxscope
