#include "core/passes/by_hand/wiring.h"

#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/model/library/calls.h"
#include "core/passes/repairs/mixed_types.h"
#include "core/passes/repairs/repairs.h"
#include "core/passes/surgery.h"

namespace onnxscope {
namespace {

// Each trial is an inference. Further faults get their repair once these are mended.
constexpr int mostMended = 3;
constexpr size_t mostCandidates = 3;

// Without case and punctuation, but for that between digits: layer1.1 is not layer11.
std::string spelling(std::string_view name) {
  std::string letters;
  bool isParted = false;
  for (const unsigned char c : name) {
    if (std::isalnum(c) == 0 && c < 0x80) {
      isParted = !letters.empty() && std::isdigit(static_cast<unsigned char>(letters.back())) != 0;
      continue;
    }
    if (std::exchange(isParted, false) && std::isdigit(c) != 0) letters += '.';
    letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

// The share of the longer name that the two have in common at their ends.
double likeness(std::string_view a, std::string_view b) {
  const auto front = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto back = std::mismatch(a.rbegin(), a.rend() - front, b.rbegin(), b.rend() - front).first - a.rbegin();
  return static_cast<double>(front + back) / static_cast<double>(std::max({a.size(), b.size(), size_t{1}}));
}

bool isUnread(const Model& model, ValueId id) { return model.uses(id).empty() && !model.isGraphOutput(id); }

bool fitsAsInput(const Examination& exam, std::span<const Use> readers, ValueId candidate) {
  if (!checkCanRead(exam.model, readers, candidate)) return false;
  ModelEditor editor(exam.snapshot);
  redirect(editor, readers, candidate);
  const ModelPtr trial = editor.finish();
  const ShapesPtr shapes = exam.infer(*trial);
  if (shapes->conflicts().size() > exam.symbolic.conflicts().size()) return false;
  const auto conversions = planConversions(*trial, *shapes, exam.progress);
  return conversions && conversions->empty();
}

bool fitsAsOutput(const Examination& exam, const Value& output, ValueId candidate) {
  const ValueShape& shape = exam.symbolic.of(candidate);
  const auto& declared = output.declared;
  return isInScope(exam.model, candidate, output.graph) && exam.model.producer(candidate) &&
         (declared.element == ElementType::Undefined || declared.element == shape.element) &&
         (!declared.shape || !shape.shape || declared.shape->size() == shape.shape->size());
}

// What the readers may have been meant to read: a tensor of nearly that name, or one that nothing reads.
ValueId likeliestFor(const Examination& exam, const Value& wrong, std::span<const Use> readers) {
  const Model& model = exam.model;
  const std::string wanted = spelling(wrong.name);
  const int reader = readers.empty() ? model.nodeSlots() : readers.front().node.index;
  std::vector<std::pair<double, ValueId>> candidates;
  for (const ValueId id : model.allValues()) {
    const Value& value = model.value(id);
    const bool isRespelled = spelling(value.name) == wanted;
    if (id == wrong.id || model.isDangling(id) || !(isRespelled || isUnread(model, id))) continue;
    const NodeId producer = model.producer(id);
    const double nearness =
        producer && model.node(producer).output(0) == id ? 0.2 / (1 + std::abs(reader - producer.index)) : 0;
    if (isInScope(model, id, readers.empty() ? wrong.graph : model.node(readers.front().node).graph)) {
      candidates.emplace_back((isRespelled ? 2 : likeness(wrong.name, value.name)) + nearness, id);
    }
  }
  std::ranges::sort(candidates, std::greater());
  candidates.resize(std::min(candidates.size(), mostCandidates));
  for (const auto& [score, id] : candidates) {
    if (readers.empty() ? fitsAsOutput(exam, wrong, id) : fitsAsInput(exam, readers, id)) return id;
  }
  return {};
}

bool isOnlyRespelling(const Model& model, ValueId candidate, const Value& missing) {
  const std::string wanted = spelling(missing.name);
  return std::ranges::all_of(model.allValues(), [&](ValueId id) {
    return model.isDangling(id) || (spelling(model.value(id).name) == wanted) == (id == candidate);
  });
}

Cause candidateCause(const Model& model, ValueId candidate) {
  const std::string& name = model.value(candidate).name;
  return valueCause(model, candidate,
                    isUnread(model, candidate) ? fmt::format("{} would fit, and nothing reads it", name)
                                               : fmt::format("{} would fit, and is spelled nearly the same", name));
}

void reportDangling(Examination& exam, const Value& missing, bool mend) {
  const Model& model = exam.model;
  const auto readers = model.uses(missing.id);
  Diagnostic found{
      .code = codes::danglingName,
      .message = readers.empty() ? fmt::format("the output {} is never computed", missing.name)
                                 : fmt::format("it reads {}, which does not exist", missing.name),
      .node = readers.empty() ? NodeId{} : readers.front().node,
      .value = missing.id,
      .causes = {valueCause(model, missing.id, fmt::format("no node, weight or input defines {}", missing.name))}};
  if (readers.size() > 1) found.details.push_back(counted(std::ssize(readers), "node") + " read it");
  if (const ValueId candidate = mend ? likeliestFor(exam, missing, readers) : ValueId{}) {
    found.causes.push_back(candidateCause(model, candidate));
    // Otherwise a node in between may have been lost.
    const bool isCertain = isUnread(model, candidate) && isOnlyRespelling(model, candidate, missing);
    found.fixes.push_back({reconnectReaders(model, missing.id, candidate), certainIf(isCertain)});
  } else {
    found.advice.emplace_back(
        "a tool that edited the model removed or renamed it: restore it, or reconnect its readers");
  }
  exam.report(std::move(found));
}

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
  const bool mend = use.slot < std::ssize(inputs) && exam.countOf(codes::cycle) < mostMended;
  if (const ValueId candidate = mend ? likeliestFor(exam, model.value(value), {&use, 1}) : ValueId{}) {
    found.causes.push_back(candidateCause(model, candidate));
    Edit edit = reconnectInput(use, candidate);
    edit.title = fmt::format("Read {} instead of {}", model.value(candidate).name, model.value(value).name);
    found.fixes.push_back({std::move(edit), Fix::Confidence::Guess});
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
       .fixes = {{sortNodes(), Fix::Confidence::Certain}}});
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
  int reported = 0;
  for (const ValueId id : exam.model.allValues()) {
    if (!exam.model.isDangling(id) || isUnread(exam.model, id)) continue;
    for (const Use reader : exam.model.uses(id)) exam.explainedNodes.insert(reader.node);
    reportDangling(exam, exam.model.value(id), reported++ < mostMended);
  }
  checkOrder(exam);
  checkFunctions(exam);
}

}  // namespace onnxscope
