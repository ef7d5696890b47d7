#pragma once

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// Reads an npz of the model's outputs, and perhaps of inner tensors. Arrays go by name. Those of
// numpy.savez(path, *outputs), and a lone array for a lone output, go by position. Throws its Error.
NamedData readSavedOutputs(const std::string& path, const Model& model);

}  // namespace onnxscope
