#pragma once

#include "core/tensor/datum.h"

namespace onnxscope {

Result<Tensor> readNpy(const std::string& path);
Result<NamedData> readNpz(const std::string& path);

// Both replace the file in one step. A type that numpy lacks is widened to one that holds all its values.
Result<> writeNpy(const std::string& path, const Tensor& tensor);
Result<> writeNpz(const std::string& path, const NamedData& data);

}  // namespace onnxscope
