// Whether the inputs and outputs of a subgraph are those that its If, Loop or Scan passes and takes.

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/model/summaries.h"
#include "core/model/traversal.h"
#include "core/passes/repairs/operators.h"

namespace onnxscope {
namespace {

struct PortCounts {
  int64_t inputs = 0;
  int64_t outputs = 0;
  const char* inputRule = "";  // Each reads after "because".
  const char* outputRule = "";
};

std::optional<PortCounts> portCountsFor(const Model& model, const Node& node) {
  const int64_t inputs = std::ssize(node.inputs);
  const int64_t outputs = std::ssize(node.outputs);
  if (node.is("If")) {
    return PortCounts{0, outputs, "an If passes nothing to its branches, which read outer tensors by name",
                      "each branch gives one value for each output of the If"};
  }
  if (node.is("Loop")) {
    return PortCounts{std::max<int64_t>(inputs, 2), outputs + 1,
                      "a Loop passes the iteration number, the condition and each carried value",
                      "a Loop's body gives the condition first, and then one value for each output of the Loop"};
  }
  if (node.is("Scan") && model.opsetOf(node) >= 9) {
    return PortCounts{inputs, outputs, "a Scan passes one value for each of its inputs",
                      "a Scan's body gives one value for each output of the Scan"};
  }
  return {};
}

// An input that has an initializer need not be passed.
std::vector<ValueId> passedInputs(const Model& model, const Graph& graph) {
  return filtered(graph.inputs, [&](ValueId id) { return id && !model.value(id).weight; });
}

// Pairs each input of a branch with the outer tensor of the same name, if there is one.
void addOuterNamesakes(const Model& model, const Node& node, std::map<ValueId, ValueId>& outerOf) {
  for (const GraphId branch : node.subgraphs()) {
    for (const ValueId input : passedInputs(model, model.graph(branch))) {
      const ValueId outer = findInScope(model, model.value(input).name, node.graph);
      if (outer && !model.isDangling(outer)) outerOf[input] = outer;
    }
  }
}

Diagnostic portFault(const Model& model, const Node& node, const Attribute& attribute, const PortCounts& wanted) {
  const Graph& graph = model.graph(attribute.graphs.front());
  const std::vector<ValueId> inputs = passedInputs(model, graph);
  const bool isOfInputs = std::ssize(inputs) != wanted.inputs && std::ssize(graph.inputs) != wanted.inputs;
  Diagnostic found{.node = node.id};
  if (!isOfInputs) {
    found.message = fmt::format("its {} has {}, but must have {}", attribute.name,
                                counted(std::ssize(graph.outputs), "output"), wanted.outputs);
    found.causes.push_back(nodeCause(model, node.id, wanted.outputRule));
    return found;
  }
  found.message =
      fmt::format("its {} declares {}, but must declare {}", attribute.name, counted(std::ssize(inputs), "input"),
                  wanted.inputs == 0 ? "none" : std::to_string(wanted.inputs));
  found.causes.push_back(nodeCause(model, node.id, wanted.inputRule));
  if (inputs.empty()) return found;
  const std::vector<std::string> names = valueNames(model, inputs);
  found.causes.push_back({.kind = Cause::Kind::Tensor,
                          .name = names.front(),
                          .message = fmt::format("{} declares {}", attribute.name, listed(names, "and", 4))});
  return found;
}

}  // namespace

void checkSubgraphs(Examination& exam) {
  const Model& model = exam.model;
  std::map<ValueId, ValueId> outerOf;
  std::set<NodeId> repairable;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    const std::optional<PortCounts> wanted = portCountsFor(model, node);
    if (!wanted || exam.explainedNodes.contains(id)) continue;
    const auto wrong = std::ranges::find_if(node.attributes, [&](const Attribute& attribute) {
      if (attribute.graphs.size() != 1) return false;
      const Graph& graph = model.graph(attribute.graphs.front());
      const bool inputsFit =
          std::ssize(graph.inputs) == wanted->inputs || std::ssize(passedInputs(model, graph)) == wanted->inputs;
      return !inputsFit || std::ssize(graph.outputs) != wanted->outputs;
    });
    if (wrong == node.attributes.end()) continue;
    exam.explainedNodes.insert(id);
    exam.report(codes::invalidSubgraph, Severity::Error, [&] { return portFault(model, node, *wrong, *wanted); });
    const size_t before = outerOf.size();
    if (node.is("If")) addOuterNamesakes(model, node, outerOf);
    if (outerOf.size() > before) repairable.insert(id);
  }
  if (repairable.empty()) return;
  const Fix fix = Fix::certain(readOuterTensors(std::move(outerOf)));
  for (Diagnostic& found : exam.found) {
    if (found.code == codes::invalidSubgraph && repairable.contains(found.node)) found.fixes.push_back(fix);
  }
}

}  // namespace onnxscope
