#include "core/passes/repairs/inputs.h"

#include "core/passes/model_parts.h"

namespace onnxscope {

void replaceInput(Rewriter& rewriter, Use input, ValueId to) {
  const ValueId old = rewriter.node(input.node).input(input.slot);
  rewriter.setInput(input, to);
  if (!rewriter.constant(old) || rewriter.isRead(old)) return;
  rewriter.editor().noteSuccessor(old, to);
  rewriter.prune(old);
}

void setConstantInput(Rewriter& rewriter, Use input, Tensor tensor) {
  const Node& node = rewriter.node(input.node);
  const ValueId old = node.input(input.slot);
  if (rewriter.base().constant(old) && rewriter.uses(old).size() == 1 && !rewriter.isOutput(old)) {
    replaceStoredData(rewriter.editor(), old, Weight::of(std::move(tensor)));
  } else {
    replaceInput(rewriter, input, NodeBuilder(rewriter, node).constant(std::move(tensor)));
  }
}

bool takesAttribute(const Model& model, const Node& node, std::string_view name) {
  return hasAttribute(node.opType, model.opsetOf(node), name);
}

}  // namespace onnxscope
