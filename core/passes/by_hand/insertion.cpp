#include "core/passes/by_hand/insertion.h"

#include <algorithm>

#include "core/model/queries.h"
#include "core/model/traversal.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/edit_targets.h"
#include "core/passes/finish_edit.h"

namespace onnxscope {
namespace {

using Presence = FormalParameter::Presence;

Node bareNode(const Model& model, const Insertion& insertion) {
  const GraphId graph =
      insertion.onlyFor ? model.node(insertion.onlyFor->node).graph : model.value(insertion.after).graph;
  return {.graph = graph, .opType = insertion.opType, .domain = insertion.domain, .attributes = insertion.attributes};
}

Result<> checkOperator(const Model& model, const Insertion& insertion, const Node& node) {
  if (node.opType.empty()) return fail("Choose an operator");
  const OperatorSchema* schema = findSchema(model, node);
  if (!schema) {
    if (!node.domain.empty() || model.functionOf(node)) return {};
    return fail("Opset {} has no operator {}", model.opsetOf(node), node.opType);
  }
  if (!insertion.inputs.empty() && !schema->input(insertion.inputs.size() - 1)) {
    return fail("{} takes at most {} inputs", node.opType, schema->inputs.size());
  }
  for (size_t slot = 0; slot < schema->inputs.size(); ++slot) {
    const bool given =
        slot < insertion.inputs.size() && (insertion.inputs[slot].value || insertion.inputs[slot].constant);
    if (!given && schema->inputs[slot].presence != Presence::Optional) {
      return fail("{} needs its input {}", node.opType, schema->inputs[slot].name);
    }
  }
  return checkAttributes(*schema, node.attributes);
}

Result<> checkOperands(const Model& model, const Insertion& insertion, GraphId graph, std::span<const Use> readers) {
  for (const Operand& operand : insertion.inputs) {
    if (!operand.value || operand.value == insertion.after) continue;
    if (auto readable = checkCanRead(model, readers, operand.value); !readable) return readable;
    // A subgraph's output has no reader but the node that owns it.
    if (const Use owner{model.graph(graph).owner}; owner.node && model.value(operand.value).graph != graph) {
      if (auto readable = checkCanRead(model, {&owner, 1}, operand.value); !readable) return readable;
    }
    if (!isInScope(model, operand.value, graph)) {
      return fail("{} exists only inside a subgraph", model.value(operand.value).name);
    }
  }
  return {};
}

void importDomain(ModelEditor& editor, const Node& node) {
  const Model& model = editor.base();
  if (node.domain.empty() || model.opsetOf(node) != 0) return;
  const Graph& outermost = outermostGraph(model, node.graph);
  const Opset opset{node.domain, std::max<int64_t>(1, model.opset(node.domain))};
  if (outermost.function) editor.graph(outermost.id).function->opsets.push_back(opset);
  if (model.opset(node.domain) == 0) editor.header().opsets.push_back(opset);
}

size_t outputCount(const Model& model, const Node& node) {
  const OperatorSchema* schema = findSchema(model, node);
  if (!schema) return 1;
  const auto isNeeded = [](const FormalParameter& output) { return output.presence != Presence::Optional; };
  const int64_t asked = std::clamp<int64_t>(node.intAttribute("num_outputs").value_or(1), 1, 4096);
  return std::max<size_t>(asked, std::ranges::count_if(schema->outputs, isNeeded));
}

struct Cut {
  ValueId upstream;
  ValueId downstream;
};

// Parts the tensor from its readers.
Cut cutEdge(Rewriter& rewriter, const Insertion& insertion, GraphId graph, std::span<const Use> readers) {
  const Value& old = rewriter.base().value(insertion.after);
  const bool isOutput = !insertion.onlyFor && rewriter.isOutput(old.id);
  if (isOutput && rewriter.producer(old.id)) return {rewriter.detach(old.id), old.id};
  const ValueId downstream = rewriter.addValue(graph, old.name + "_" + insertion.opType);
  for (const Use& reader : readers) rewriter.setInput(reader, downstream);
  if (isOutput) {
    // An input or a weight keeps the name, so here the output cannot.
    rewriter.editor().value(downstream).declared = old.declared;
    std::vector<ValueId> outputs = rewriter.base().graph(graph).outputs;
    std::ranges::replace(outputs, old.id, downstream);
    rewriter.setGraphOutputs(graph, std::move(outputs));
  }
  return {old.id, downstream};
}

Result<ModelPtr> insert(const ModelPtr& model, const Insertion& insertion) {
  const auto& only = insertion.onlyFor;
  if (only && (!model->contains(only->node) || model->node(only->node).input(only->slot) != insertion.after)) {
    return fail("That node no longer reads {}", model->value(insertion.after).name);
  }
  const std::span<const Use> readers = only ? std::span(&*only, 1) : model->uses(insertion.after);
  Node node = bareNode(*model, insertion);
  const GraphId graph = node.graph;
  const auto checked =
      checkOperator(*model, insertion, node).and_then([&] { return checkOperands(*model, insertion, graph, readers); });
  if (!checked) return fail(checked.error());

  Rewriter rewriter(model);
  importDomain(rewriter.editor(), node);
  node.name = rewriter.editor().freshNodeName(node.opType);
  const Cut cut = cutEdge(rewriter, insertion, graph, readers);
  for (const Operand& operand : insertion.inputs) {
    const std::string name = fmt::format("{}_input_{}", node.name, node.inputs.size());
    const ValueId existing = operand.value == insertion.after ? cut.upstream : operand.value;
    node.inputs.push_back(operand.constant ? rewriter.addConstant(graph, name, Weight::of(*operand.constant))
                                           : existing);
  }
  while (!node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();
  node.outputs = {cut.downstream};
  for (const size_t count = outputCount(*model, node); node.outputs.size() < count;) {
    const std::string name = fmt::format("{}_output_{}", node.name, node.outputs.size());
    node.outputs.push_back(rewriter.addValue(graph, name));
  }
  // Before its first reader, the other nodes keep their order.
  const auto& order = model->graph(graph).nodes;
  const auto firstReader = std::ranges::find_if(order, [&](NodeId id) {
    return only ? id == only->node : std::ranges::count(model->node(id).inputs, insertion.after) > 0;
  });
  rewriter.addNode(graph, std::move(node), firstReader == order.end() ? NodeId{} : *firstReader);
  return finishEdit(rewriter);
}

}  // namespace

Edit insertOperator(Insertion insertion) {
  return editOfValue("Insert " + insertion.opType, insertion.after,
                     [insertion](const ModelPtr& model, const Value&) { return insert(model, insertion); });
}

Edit insertCast(ValueId after, std::optional<Use> onlyFor, ElementType to) {
  Edit edit =
      insertOperator({after, onlyFor, "Cast", "", {{after}}, {Attribute::ofInt("to", static_cast<int64_t>(to))}});
  edit.title = fmt::format("Insert a Cast to {}", typeName(to));
  return edit;
}

}  // namespace onnxscope
