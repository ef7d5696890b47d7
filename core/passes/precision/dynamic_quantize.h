#pragma once

#include "core/rewrite/node_builder.h"

namespace onnxscope {

// A tensor in 8 bits, with a scale that is found on each run.
struct DynamicInput {
  ValueId codes;
  ValueId scale;
  ValueId zeroPoint;
};

inline DynamicInput addDynamicQuantize(Rewriter& rewriter, NodeBuilder& builder, ValueId input) {
  const ValueId codes = builder.add("DynamicQuantizeLinear", {input});
  const Node node = *rewriter.producer(codes);
  const DynamicInput added{.codes = codes,
                           .scale = rewriter.addValue(node.graph, node.name + "_scale"),
                           .zeroPoint = rewriter.addValue(node.graph, node.name + "_zero_point")};
  rewriter.setOutput(node.id, 1, added.scale);
  rewriter.setOutput(node.id, 2, added.zeroPoint);
  return added;
}

}  // namespace onnxscope
