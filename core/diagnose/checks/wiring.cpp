#include "core/passes/by_hand/wiring.h"

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/evidence/lookalikes.h"
#include "core/model/library/calls.h"
#include "core/model/traversal.h"
#include "core/passes/repairs/mixed_types.h"
#include "core/passes/repairs/repairs.h"
#include "core/rewrite/rewriter.h"

namespace onnxscope {
namespace {

// The missing value, and the one to read in its place.
using Replacements = std::map<ValueId, ValueId>;

// A node, and an input or capture of it.
struct Edge {
  NodeId reader;
  ValueId value;
};

using Positions = std::unordered_map<NodeId, size_t>;

Positions positionsIn(std::span<const NodeId> order) {
  Positions positions;
  for (const NodeId id : order) positions.emplace(id, positions.size());
  return positions;
}

// What the node reads from a node at that position or later.
ValueId readFrom(const Model& model, NodeId id, const Positions& positions, size_t position) {
  for (const auto values : {std::span<const ValueId>(model.node(id).inputs), model.captures(id)}) {
    for (const ValueId value : values) {
      const auto producer = value ? positions.find(model.producer(value)) : positions.end();
      if (producer != positions.end() && producer->second >= position) return value;
    }
  }
  return {};
}

std::optional<Edge> firstEarlyRead(const Model& model, std::span<const NodeId> order, const Positions& positions) {
  for (size_t i = 0; i < order.size(); ++i) {
    if (const ValueId value = readFrom(model, order[i], positions, i)) return Edge{order[i], value};
  }
  return {};
}

// The nodes that could not be sorted come last, and each reads another of them, so a walk back must meet itself.
std::vector<Edge> cycleFrom(const Model& model, NodeId start, const Positions& sorted) {
  std::vector<Edge> walk;
  Positions visited;
  NodeId id = start;
  while (visited.emplace(id, walk.size()).second) {
    const ValueId value = readFrom(model, id, sorted, sorted.at(start));
    if (!value) return {};
    walk.push_back({id, value});
    id = model.producer(value);
  }
  return {walk.begin() + static_cast<ptrdiff_t>(visited[id]), walk.end()};
}

size_t cyclicGraphsIn(const Model& model) {
  return std::ranges::count_if(model.allGraphs(), [&](GraphId id) {
    return firstEarlyRead(model, model.sortedNodes(id), positionsIn(model.sortedNodes(id))).has_value();
  });
}

// Whether the rewired model has no new conflict of sizes, and none of types.
bool fitsTogether(const Examination& exam, const Model& rewired) {
  const ShapesPtr shapes = exam.infer(rewired);
  return shapes->conflicts().size() <= exam.symbolic.conflicts().size() && !hasMixedTypes(rewired, *shapes);
}

bool fitsAsInput(const Examination& exam, std::span<const Use> readers, ValueId candidate) {
  if (!checkCanRead(exam.model, readers, candidate)) return false;
  Rewriter rewriter(exam.snapshot);
  for (const Use reader : readers) rewriter.setInput(reader, candidate);
  return fitsTogether(exam, *rewriter.finish());
}

bool fitsAsOutput(const Examination& exam, const Value& output, ValueId candidate) {
  const ValueShape& shape = exam.symbolic.of(candidate);
  const auto& declared = output.declared;
  return isInScope(exam.model, candidate, output.graph) && exam.model.producer(candidate) &&
         (declared.element == ElementType::Undefined || declared.element == shape.element) &&
         (!declared.shape || !shape.shape || declared.shape->size() == shape.shape->size());
}

// What the readers may have been meant to read. Each candidate that is tried takes an inference.
ValueId likeliestFor(const Examination& exam, const Lookalikes& lookalikes, const Value& wrong,
                     std::span<const Use> readers) {
  for (const ValueId id : lookalikes.of(wrong, readers)) {
    if (readers.empty() ? fitsAsOutput(exam, wrong, id) : fitsAsInput(exam, readers, id)) return id;
  }
  return {};
}

// Gives each missing value its likeliest lookalike, and tries them all in one inference. Empty if they do not fit.
Replacements likeliestForAll(const Examination& exam, const Lookalikes& lookalikes, std::span<const ValueId> missing) {
  const Model& model = exam.model;
  Replacements replacements;
  std::set<ValueId> taken;
  Rewriter rewriter(exam.snapshot);
  for (const ValueId id : missing) {
    for (const ValueId candidate : lookalikes.of(model.value(id), model.uses(id))) {
      if (model.uses(id).empty() && !fitsAsOutput(exam, model.value(id), candidate)) continue;
      if (!taken.insert(candidate).second) continue;
      replacements[id] = candidate;
      rewriter.replace(id, candidate);
      break;
    }
  }
  const ModelPtr rewired = rewriter.finish();
  return cyclicGraphsIn(*rewired) <= cyclicGraphsIn(model) && fitsTogether(exam, *rewired) ? replacements
                                                                                           : Replacements{};
}

Cause candidateCause(const Model& model, ValueId candidate) {
  const std::string& name = model.value(candidate).name;
  return valueCause(model, candidate,
                    isUnread(model, candidate) ? fmt::format("{} would fit, and nothing reads it", name)
                                               : fmt::format("{} would fit, and is spelled nearly the same", name));
}

Fix reconnection(const Model& model, Replacements replacements, bool areRespellings) {
  return Fix::certainIf(areRespellings, reconnectReaders(model, std::move(replacements)),
                        "the tensor was only renamed, and that no node in between was lost");
}

Diagnostic danglingName(const Model& model, const Value& missing) {
  const auto readers = model.uses(missing.id);
  Diagnostic found{
      .message = readers.empty() ? fmt::format("the output {} is never computed", missing.name)
                                 : fmt::format("it reads {}, which does not exist", missing.name),
      .node = readers.empty() ? NodeId{} : readers.front().node,
      .value = missing.id,
      .causes = {valueCause(model, missing.id, fmt::format("no node, weight or input defines {}", missing.name))}};
  if (readers.size() > 1) found.details.push_back(counted(std::ssize(readers), "node") + " read it");
  return found;
}

// Many are tried together. If that fails, the first few are tried singly, and the others once these are repaired.
Replacements findReplacements(const Examination& exam, const Lookalikes& lookalikes, std::span<const ValueId> missing) {
  const size_t singly = std::min(missing.size(), Examination::mostRepairedSingly);
  Replacements replacements = missing.size() > singly ? likeliestForAll(exam, lookalikes, missing) : Replacements{};
  if (!replacements.empty()) return replacements;
  for (const ValueId id : missing.first(singly)) {
    if (const ValueId candidate = likeliestFor(exam, lookalikes, exam.model.value(id), exam.model.uses(id)))
      replacements[id] = candidate;
  }
  return replacements;
}

void checkDanglingNames(Examination& exam) {
  const Model& model = exam.model;
  std::vector<ValueId> missing =
      filtered(model.allValues(), [&](ValueId id) { return model.isDangling(id) && !isUnread(model, id); });
  if (missing.empty()) return;
  const Lookalikes lookalikes(model);
  const Replacements replacements = findReplacements(exam, lookalikes, missing);
  std::map<bool, Replacements> byCertainty;
  for (const ValueId id : missing) {
    for (const Use reader : model.uses(id)) exam.explainedNodes.insert(reader.node);
    const ValueId candidate = replacements.contains(id) ? replacements.at(id) : ValueId{};
    const bool isRespelling = candidate && lookalikes.isOnlyRespelling(candidate, model.value(id));
    if (candidate) byCertainty[isRespelling][id] = candidate;
    exam.report(codes::danglingName, Severity::Error, [&] {
      Diagnostic found = danglingName(model, model.value(id));
      if (candidate) {
        found.causes.push_back(candidateCause(model, candidate));
        found.fixes.push_back(reconnection(model, {{id, candidate}}, isRespelling));
      } else {
        found.advice.emplace_back(
            "a tool that edited the model removed or renamed it: restore it, or reconnect its readers");
      }
      return found;
    });
  }
  for (const auto& group : byCertainty) {
    exam.offerForAll(
        codes::danglingName, group.second.size(), [&] { return reconnection(model, group.second, group.first); },
        [&](const Diagnostic& found) { return group.second.contains(found.value); });
  }
}

void reportCycle(Examination& exam, const Graph& graph, const std::vector<Edge>& cycle) {
  const Model& model = exam.model;
  const Positions inFile = positionsIn(graph.nodes);
  const auto [reader, value] = *std::ranges::min_element(cycle, {}, [&](Edge edge) { return inFile.at(edge.reader); });
  Diagnostic found{.code = codes::cycle,
                   .message = "it depends on its own result",
                   .details = {"the cycle has " + counted(std::ssize(cycle), "node")},
                   .node = reader,
                   .causes = {valueCause(model, value,
                                         fmt::format("it reads {}, which {} computes from it", model.value(value).name,
                                                     nodeText(model, model.producer(value))))}};
  for (const Edge edge : cycle) found.path.push_back(edge.reader);
  const auto& inputs = model.node(reader).inputs;
  const Use use{reader, static_cast<int>(std::ranges::find(inputs, value) - inputs.begin())};
  const bool searches =
      use.slot < std::ssize(inputs) && std::cmp_less(exam.countOf(codes::cycle), Examination::mostRepairedSingly);
  const ValueId candidate = searches ? likeliestFor(exam, Lookalikes(model), model.value(value), {&use, 1}) : ValueId{};
  if (candidate) {
    found.causes.push_back(candidateCause(model, candidate));
    Edit edit = reconnectInput(use, candidate);
    edit.title = fmt::format("Read {} instead of {}", model.value(candidate).name, model.value(value).name);
    found.fixes.push_back(Fix::guess(std::move(edit), "this is the wrong edge of the cycle"));
  }
  found.advice.emplace_back(
      "a graph has no loops but those of Loop and Scan: pass a state in as an input and out as an output");
  exam.report(std::move(found));
}

void checkOrder(Examination& exam) {
  const Model& model = exam.model;
  std::optional<Edge> unsorted;
  for (const GraphId id : model.allGraphs()) {
    const Graph& graph = model.graph(id);
    const auto early = firstEarlyRead(model, graph.nodes, positionsIn(graph.nodes));
    if (!early) continue;
    const Positions sorted = positionsIn(model.sortedNodes(id));
    const auto stuck = firstEarlyRead(model, model.sortedNodes(id), sorted);
    const std::vector<Edge> cycle = stuck ? cycleFrom(model, stuck->reader, sorted) : std::vector<Edge>{};
    if (!cycle.empty()) reportCycle(exam, graph, cycle);
    if (!stuck && (!unsorted || graph.owner)) unsorted = early;
  }
  if (!unsorted) return;
  const auto [reader, value] = *unsorted;
  // ONNX Runtime sorts the main graph itself, but hands subgraphs to the onnx checker.
  exam.report(
      {.code = codes::unsortedNodes,
       .severity = model.graph(model.node(reader).graph).owner ? Severity::Error : Severity::Warning,
       .message = fmt::format("it reads {} before that is computed", model.value(value).name),
       .details = {"the onnx checker and some runtimes refuse nodes that are out of order"},
       .node = reader,
       .causes = {valueCause(model, value, nodeText(model, model.producer(value)) + " comes later in the file")},
       .fixes = {Fix::certain(sortNodes())}});
}

void checkFunctions(Examination& exam) {
  const Model& model = exam.model;
  const auto checked = checkCalls(model);
  if (checked) return;
  const auto nodes = model.allNodes();
  const auto call = std::ranges::find_if(nodes, [&](NodeId id) { return bool(model.functionOf(model.node(id))); });
  Diagnostic found{.code = codes::recursiveFunction,
                   .message = "the model's functions cannot be expanded",
                   .details = {checked.error().message},
                   .advice = {"a runtime replaces each call by the function's body: use a Loop for repetition"}};
  if (call != nodes.end()) found.node = *call;
  exam.report(std::move(found));
}

}  // namespace

void checkWiring(Examination& exam) {
  checkDanglingNames(exam);
  checkOrder(exam);
  checkFunctions(exam);
}

}  // namespace onnxscope
