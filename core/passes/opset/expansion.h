#pragma once

#include "core/rewrite/rewriter.h"

namespace onnxscope::opsets {

// Puts the simpler operators by which the standard defines the node's in its place. Throws if there are none.
void expandIntoFunctionBody(Rewriter& rewriter, NodeId id, int64_t opset);

}  // namespace onnxscope::opsets
