#include "core/passes/repairs/silent_faults.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/passes/edit_targets.h"
#include "core/passes/finish_edit.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope {
namespace {

void useStoredStatistics(Rewriter& rewriter, Node norm) {
  const NodeId old = norm.id;
  const GraphId graph = norm.graph;
  const ValueId result = norm.output(0);
  norm.outputs = {result};
  std::erase_if(norm.attributes, [](const Attribute& attribute) { return attribute.name == "training_mode"; });
  rewriter.removeNode(old);
  rewriter.editor().noteSuccessor(old, rewriter.addNode(graph, std::move(norm)));
}

void bypass(Rewriter& rewriter, ValueId result, ValueId source) {
  rewriter.replace(result, source);
  rewriter.prune(result);
}

void defineInput(Rewriter& rewriter, const InputDefault& usual) {
  const Value& input = rewriter.base().value(usual.input);
  NodeBuilder builder(rewriter, input.graph, input.name);
  const ValueId shape = builder.add("Shape", {usual.like});
  ValueId row;
  if (usual.kind == UsualInput::Positions) {
    const ValueId length = builder.add("Gather", {shape, builder.scalar(-1)});
    row = builder.add("Range", {builder.scalar(0), length, builder.scalar(1)});
  } else {
    row = builder.scalar(usual.kind == UsualInput::Mask ? 1 : 0);
  }
  if (input.declared.element != ElementType::Int64) row = builder.cast(row, input.declared.element);
  std::erase(rewriter.editor().mainGraph().inputs, input.id);
  builder.add("Expand", {row, shape}, {}, input.id);
}

}  // namespace

Edit switchToEvaluationMode(std::vector<NodeId> nodes) {
  std::string title = fmt::format("Switch {} to evaluation mode", counted(std::ssize(nodes), "node"));
  return {std::move(title), [nodes = std::move(nodes)](const ModelPtr& model) {
            Rewriter rewriter(model);
            for (const NodeId id : nodes) {
              if (!rewriter.contains(id)) continue;
              const Node& node = rewriter.node(id);
              if (node.is("Dropout")) {
                bypass(rewriter, node.output(0), node.input(0));
              } else {
                useStoredStatistics(rewriter, node);
              }
            }
            return finishEdit(rewriter);
          }};
}

Edit exchangeInputNames(const Model& model, std::map<ValueId, std::string> names) {
  std::vector<std::string> old;
  for (const auto& [input, name] : names) old.push_back(model.value(input).name);
  return {"Exchange the names of " + listed(old), [names = std::move(names)](const ModelPtr& now) -> Result<ModelPtr> {
            ModelEditor editor(now);
            for (const auto& [input, name] : names) {
              if (!now->contains(input)) return fail("An input is no longer in the model");
              editor.value(input).name = name;
            }
            return editor.finish();
          }};
}

Edit leaveUnquantized(NodeId quantize) {
  return editOfNode("Leave the joined tensor in float", quantize, [](const ModelPtr& model, const Node& node) {
    Rewriter rewriter(model);
    for (const Use use : model->uses(node.output(0))) bypass(rewriter, model->node(use.node).output(0), node.input(0));
    return finishEdit(rewriter);
  });
}

Edit computeInputs(const Model& model, std::vector<InputDefault> defaults) {
  std::vector<std::string> names;
  for (const InputDefault& usual : defaults) names.push_back(model.value(usual.input).name);
  return {fmt::format("Compute {} in the model", listed(names)),
          [defaults = std::move(defaults)](const ModelPtr& now) -> Result<ModelPtr> {
            Rewriter rewriter(now);
            for (const InputDefault& usual : defaults) {
              if (!now->contains(usual.input) || !now->isGraphInput(usual.input) || !now->contains(usual.like))
                return fail("An input is no longer in the model");
              defineInput(rewriter, usual);
            }
            return finishEdit(rewriter);
          }};
}

}  // namespace onnxscope
