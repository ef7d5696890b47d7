#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/model/ids.h"

namespace onnxscope::ort {

// For the name of each node of the optimised model, the user's nodes that it stands for, the main one first.
using KernelOrigins = std::unordered_map<std::string, std::vector<NodeId>>;

KernelOrigins kernelOrigins(const Model& original, const Model& optimized);

}  // namespace onnxscope::ort
