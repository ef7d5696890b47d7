#pragma once

#include <map>

#include "core/passes/edit.h"

namespace onnxscope {

// The opsets of ai.onnx whose differences we know. A newer onnx library alone does not raise the second.
inline constexpr int64_t oldestConvertibleOpset = 7;
inline constexpr int64_t newestConvertibleOpset = 27;

// Rewrites each node so that it computes the same in that opset, in subgraphs and functions too, and sets the IR
// version that goes with it. It fails on the first node that cannot be converted, and says why.
Edit changeOpset(int64_t opset);
// For a model with nodes that are written for other opsets than it imports, which `strays` gives. It converts all to
// the newest of these.
Edit unifyOpsets(const Model& model, std::map<NodeId, int64_t> strays);

}  // namespace onnxscope
