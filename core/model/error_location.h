#pragma once

#include <string>
#include <string_view>

#include "core/model/ids.h"

namespace onnxscope {

struct ErrorLocation {
  NodeId node;         // The innermost one.
  ValueId value;       // When the message names a tensor or an input.
  bool exact = false;  // False when the name was a fused or renamed node's, so that the fault may be a neighbour's.
};

// Finds what an error message of any runtime names.
ErrorLocation locateError(const Model& model, std::string_view message);
// Undoes what logs, JSON and chat programs do to a message.
std::string unescapedMessage(std::string_view message);

}  // namespace onnxscope
