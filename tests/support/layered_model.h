#pragma once

#include "core/model/ids.h"

namespace onnxscope {

// A small decoder as PyTorch names it: "/model/layers.N/{attn,mlp}/…", with shape arithmetic in each layer, a mask
// that all of them read, and a cache "past.N" and "present.N" for each. Its input is "x" and its output "y".
ModelPtr layeredModel(int layers);

}  // namespace onnxscope
