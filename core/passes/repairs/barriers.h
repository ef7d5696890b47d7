#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

namespace onnxscope {

// Puts a Concat of one input before each of these inputs. It changes no value, but unlike an Identity it is not removed
// by a runtime's optimiser, which therefore cannot fuse the nodes on its two sides. The tensors need at least one axis.
Edit insertBarriers(std::string title, std::vector<Use> inputs);

}  // namespace onnxscope
