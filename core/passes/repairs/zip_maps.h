#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

namespace onnxscope {

// The ZipMap whose list of maps an output of the model is, perhaps through Identity nodes; "none" if there is none.
NodeId zipMapBehind(const Model& model, ValueId output);

// Each such output becomes the tensor of scores that its ZipMap read, and keeps its name and position.
Edit removeZipMaps();

}  // namespace onnxscope
