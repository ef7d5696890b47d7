#pragma once

#include <string>
#include <vector>

#include "core/model/ids.h"

namespace onnxscope {

struct Change {
  std::string subject;  // "input encoder_output", "node /Reshape_3, attribute allowzero", "14 stored shapes".
  std::string before;   // Empty when it was added.
  std::string after;    // Empty when it was removed.
  NodeId node;
};

// What differs between a model and one edited from it, the most telling first.
std::vector<Change> describeChanges(const Model& before, const Model& after);

}  // namespace onnxscope
