#pragma once

#include <functional>

#include "core/rewrite/node_builder.h"

namespace onnxscope {

// A place where a conversion would round a value.
struct Rounding {
  ValueId value;
  std::vector<Use> readers;  // With none, all of them, and the graph's outputs too.
  // Adds the nodes that give the rounded value, as float32.
  std::function<ValueId(Rewriter&, NodeBuilder&, ValueId)> round;
};

// A float model in which each rounding can be switched on by a feed. One session then measures the harm of them all.
struct RoundingProbe {
  ModelPtr model;
  std::string switches;  // An input with one bool for each rounding.
  size_t count = 0;
};

// The model needs opset 9, for Where.
RoundingProbe makeRoundingProbe(const ModelPtr& model, const std::vector<Rounding>& roundings);

}  // namespace onnxscope
