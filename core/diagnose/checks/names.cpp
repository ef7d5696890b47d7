#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/model/operator_kinds.h"
#include "core/passes/by_hand/wiring.h"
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
      .fixes = {{giveNodesFreshNames(repeats), Fix::Confidence::Certain}}};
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
  const bool isRandom = first.opType.starts_with("Random") || isAmong(first, " Bernoulli Dropout Multinomial ");
  return !isRandom && first.domain == second.domain && first.opType == second.opType && first.inputs == second.inputs &&
         first.attributes == second.attributes && first.outputs.size() == 1;
}

// Add(h, h) after two definitions of h, of which the first has no reader, meant one of each.
std::optional<Use> readerMeantForFirst(const Model& model, ValueId first, ValueId second) {
  const auto uses = model.uses(second);
  const auto twice = std::ranges::adjacent_find(uses, {}, &Use::node);
  return model.uses(first).empty() && twice != uses.end() ? std::optional(*twice) : std::nullopt;
}

void reportDuplicate(Examination& exam, ValueId first, ValueId second) {
  const Model& model = exam.model;
  const std::string& name = model.value(first).name;
  const bool keepsSecond =
      model.value(second).graph == model.mainGraph().id && model.isGraphOutput(second) && !model.isGraphInput(first);
  Edit edit =
      giveValuesFreshNames(fmt::format("Give the {} {} a name of its own", keepsSecond ? "first" : "second", name),
                           {keepsSecond ? first : second});
  if (const auto reader = readerMeantForFirst(model, first, second)) {
    edit = {edit.title, [rename = edit, reconnect = reconnectInput(*reader, first)](const ModelPtr& current) {
              return rename.apply(current).and_then([&](const ModelPtr& renamed) { return reconnect.apply(renamed); });
            }};
  }
  // Runtimes pick one of two weights, and refuse anything else.
  const bool areWeights = model.value(first).weight && model.value(second).weight;
  exam.report({.code = codes::duplicateName,
               .severity = areWeights ? Severity::Warning : Severity::Error,
               .message = fmt::format("{} is defined twice", name),
               .details = {"here " + definitionText(model, second)},
               .node = model.producer(second),
               .value = second,
               .causes = {valueCause(model, first, "it is defined before, " + definitionText(model, first))},
               .fixes = {{std::move(edit), certainIf(areTwins(model, first, second))}}});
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

void checkValueNames(Examination& exam) {
  const Model& model = exam.model;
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
    if (!isNew) reportDuplicate(exam, first->second, id);
  }
  for (const auto& [name, id] : defined) {
    if (!model.producer(id)) continue;
    if (const ValueId outer = shadowedBy(model, model.value(id), defined, positions)) reportDuplicate(exam, outer, id);
  }
}

}  // namespace

void checkNames(Examination& exam) {
  checkNodeNames(exam);
  checkValueNames(exam);
}

}  // namespace onnxscope
