#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// One of the ONNX standard's node tests.
struct NodeCase {
  std::string name;  // Without "test_".
  ModelPtr model;
  NamedData feeds;
  NamedData expected;
};

// All of them, by name. Throws if one cannot be read.
const std::vector<NodeCase>& nodeCases();

}  // namespace onnxscope
