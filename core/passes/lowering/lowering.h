#pragma once

#include <unordered_set>

#include "core/base/progress.h"
#include "core/rewrite/rule.h"

namespace onnxscope {

// A way to compute what a node computes with other operators. It knows no target: a target is asked about the result.
struct Lowering {
  rewrite::Rule rule;           // Its pattern is any(), or names operators as ONNX text does: op("com.microsoft.Gelu").
  std::string_view assumption;  // Reads after "it assumes that". Empty if no value can change, but for rounding.
  // For work that another pass does: the rule then only picks the nodes. Gives the same model if it changes nothing.
  std::function<ModelPtr(const ModelPtr&, std::unordered_set<NodeId>)> pass;
};

// Where several fit a node, the first is the one to try first. No chain of them leads back to where it began.
const std::vector<Lowering>& lowerings();

// Applies it at those of the nodes that it fits, and nowhere else. Null if it fits none. `shapes` are the model's.
Result<ModelPtr> lower(const ModelPtr& model, const ShapesPtr& shapes, const Lowering& lowering,
                       std::span<const NodeId> nodes, const Progress& progress = {});

}  // namespace onnxscope
