#pragma once

#include "core/model/ids.h"

namespace onnxscope {

// A node, or a value (an edge, a weight, a graph input or output), or nothing.
struct Selection {
  NodeId node;
  ValueId value;

  bool operator==(const Selection&) const = default;
};

}  // namespace onnxscope
