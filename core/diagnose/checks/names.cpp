#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

using ScopedName = std::pair<GraphId, std::string_view>;

void checkNodeNames(Examination& exam) {
  const Model& model = exam.model;
  std::vector<NodeId> repeats;
  NodeId first;
  for (const GraphId graph : model.allGraphs()) {
    std::unordered_map<std::string_view, NodeId> seen;
    for (const NodeId id : model.graph(graph).nodes) {
      const std::string& name = model.node(id).name;
      // Runtimes turn a Constant into a weight before they look at names.
      if (name.empty() || model.node(id).is("Constant") || seen.emplace(name, id).second) continue;
      if (repeats.empty()) first = seen[name];
      repeats.push_back(id);
    }
  }
  if (repeats.empty()) return;
  const bool refused = exam.runtime.needsUniqueNodeNames;
  Diagnostic found{
      .code = codes::repeatedNodeName,
      .severity = refused ? Severity::Error : Severity::Note,
      .message = fmt::format("two nodes are named {}", model.node(first).name),
      .node = repeats.front(),
      .causes = {nodeCause(model, first,
                           fmt::format("an earlier {} has the name already{}", model.node(first).opType,
                                       refused ? fmt::format(", which {} refuses", exam.runtime.name) : ""))},
      .fixes = {Fix::certain(giveNodesFreshNames(repeats))}};
  if (repeats.size() > 1) found.details.push_back(counted(std::ssize(repeats), "node") + " repeat an earlier name");
  exam.report(std::move(found));
}

std::string definitionText(const Model& model, ValueId id) {
  if (const NodeId producer = model.producer(id)) return "as an output of " + nodeText(model, producer);
  return model.value(id).weight ? "as a weight" : "as an input";
}

bool areTwins(const Model& model, ValueId a, ValueId b) {
  if (!model.producer(a) || !model.producer(b)) return false;
  const Node& first = model.node(model.producer(a));
  const Node& second = model.node(model.producer(b));
  return !ops::isRandom(model, first) && first.domain == second.domain && first.opType == second.opType &&
         first.inputs == second.inputs && first.attributes == second.attributes && first.outputs.size() == 1;
}

// Add(h, h) after two definitions of h, of which the first has no reader, meant one of each.
std::optional<Use> readerMeantForFirst(const Model& model, ValueId first, ValueId second) {
  const auto uses = model.uses(second);
  const auto twice = std::ranges::adjacent_find(uses, {}, &Use::node);
  return model.uses(first).empty() && twice != uses.end() ? std::optional(*twice) : std::nullopt;
}

// Two values of one name.
struct Duplicate {
  ValueId first;
  ValueId second;
};

// An output of the model keeps its name.
ValueId valueToRename(const Model& model, Duplicate pair) {
  const bool isOutput = model.value(pair.second).graph == model.mainGraph().id && model.isGraphOutput(pair.second);
  return isOutput && !model.isGraphInput(pair.first) ? pair.first : pair.second;
}

Fix renaming(const Model& model, std::span<const Duplicate> pairs) {
  std::vector<ValueId> renamed;
  std::vector<std::pair<Use, ValueId>> reconnected;
  for (const Duplicate pair : pairs) {
    renamed.push_back(valueToRename(model, pair));
    if (const auto reader = readerMeantForFirst(model, pair.first, pair.second))
      reconnected.emplace_back(*reader, pair.first);
  }
  const auto [first, second] = pairs.front();
  std::string title = pairs.size() > 1 ? fmt::format("Give {} names of their own", counted(std::ssize(pairs), "tensor"))
                                       : fmt::format("Give the {} {} a name of its own",
                                                     renamed[0] == first ? "first" : "second", model.value(first).name);
  const char* assumption = reconnected.empty() ? "each reader means the definition that is nearest before it"
                                               : "a node that reads the name twice means each definition once";
  return Fix::certainIf(areTwins(model, first, second),
                        giveValuesFreshNames(std::move(title), std::move(renamed), std::move(reconnected)), assumption);
}

void reportDuplicate(Examination& exam, Duplicate pair) {
  const Model& model = exam.model;
  const auto [first, second] = pair;
  // Runtimes pick one of two weights, and refuse anything else.
  const bool areWeights = model.value(first).weight && model.value(second).weight;
  exam.report({.code = codes::duplicateName,
               .severity = areWeights ? Severity::Warning : Severity::Error,
               .message = fmt::format("{} is defined twice", model.value(first).name),
               .details = {"here " + definitionText(model, second)},
               .node = model.producer(second),
               .value = second,
               .causes = {valueCause(model, first, "it is defined before, " + definitionText(model, first))},
               .fixes = {renaming(model, {&pair, 1})}});
}

// A body's node may not define a name that the graph around it has defined by then.
ValueId shadowedBy(const Model& model, const Value& value, const std::map<ScopedName, ValueId>& defined,
                   const std::vector<int>& positions) {
  for (NodeId owner = model.graph(value.graph).owner; owner; owner = model.graph(model.node(owner).graph).owner) {
    const auto outer = defined.find({model.node(owner).graph, value.name});
    if (outer == defined.end()) continue;
    const NodeId producer = model.producer(outer->second);
    if (!producer || positions[producer.index] < positions[owner.index]) return outer->second;
  }
  return {};
}

std::vector<Duplicate> duplicatesIn(const Model& model) {
  std::vector<Duplicate> duplicates;
  std::unordered_map<std::string_view, int> counts;
  for (const ValueId id : model.allValues()) ++counts[model.value(id).name];
  std::vector<int> positions(model.nodeSlots());
  for (const GraphId graph : model.allGraphs()) {
    int position = 0;
    for (const NodeId id : model.graph(graph).nodes) positions[id.index] = position++;
  }
  std::map<ScopedName, ValueId> defined;
  for (const ValueId id : model.allValues()) {
    const Value& value = model.value(id);
    if (value.name.empty() || counts[value.name] < 2 || model.isDangling(id)) continue;
    const auto [first, isNew] = defined.emplace(ScopedName{value.graph, value.name}, id);
    if (!isNew) duplicates.push_back({first->second, id});
  }
  for (const auto& [name, id] : defined) {
    if (!model.producer(id)) continue;
    if (const ValueId outer = shadowedBy(model, model.value(id), defined, positions)) duplicates.push_back({outer, id});
  }
  return duplicates;
}

void checkValueNames(Examination& exam) {
  std::map<bool, std::vector<Duplicate>> byCertainty;
  for (const Duplicate pair : duplicatesIn(exam.model)) {
    reportDuplicate(exam, pair);
    byCertainty[areTwins(exam.model, pair.first, pair.second)].push_back(pair);
  }
  for (const auto& group : byCertainty) {
    exam.offerForAll(
        codes::duplicateName, group.second.size(), [&] { return renaming(exam.model, group.second); },
        [&](const Diagnostic& found) { return found.fixes.back().isCertain() == group.first; });
  }
}

}  // namespace

void checkNames(Examination& exam) {
  checkNodeNames(exam);
  checkValueNames(exam);
}

}  // namespace onnxscope
