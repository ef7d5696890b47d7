#include "core/passes/changes.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/model/lineage.h"
#include "core/model/model.h"
#include "core/model/summaries.h"
#include "core/passes/by_hand/inputs.h"

namespace onnxscope {
namespace {

std::map<std::string, std::string> headerFields(const ModelHeader& header) {
  std::map<std::string, std::string> fields{
      {"IR version", std::to_string(header.irVersion)},       {"producer", header.producerName},
      {"producer version", header.producerVersion},           {"model domain", header.domain},
      {"model version", std::to_string(header.modelVersion)}, {"description", header.doc}};
  for (const Opset& opset : header.opsets) {
    fields[opset.domain.empty() ? "opset" : "opset of " + opset.domain] = std::to_string(opset.version);
  }
  for (const auto& [key, text] : header.metadata) fields["metadata " + key] = text;
  return fields;
}

class ChangeFinder {
 public:
  ChangeFinder(const Model& before, const Model& after)
      : before_(before), after_(after), lineage_(lineageBetween(before, after).value_or(Lineage())) {}

  std::vector<Change> find() {
    compareInterface("input", editableInputs(before_), editableInputs(after_));
    compareHeaders();
    compareWeights(Weights::Changed);
    compareNodes();
    // These only serve the nodes that changed.
    compareWeights(Weights::Added);
    listRemovedWeights();
    compareOrder();
    compareInterface("output", before_.mainGraph().outputs, after_.mainGraph().outputs);
    compareInnerValues();
    return std::move(changes_);
  }

 private:
  // A part is changed, rather than added, if it was there before or took over the name of one that went.
  NodeId formerOf(NodeId id) const {
    const NodeId origin = lineage_.nodes.origin(id);
    if (!origin || origin == id) return origin;
    const std::string& name = after_.node(id).name;
    const bool tookItsName =
        lineage_.nodes.successor(origin) != origin && !name.empty() && before_.node(origin).name == name;
    return tookItsName ? origin : NodeId{};
  }

  ValueId formerOf(ValueId id) const {
    for (const ValueId origin : lineage_.values.origins(id))
      if (origin == id || before_.value(origin).name == after_.value(id).name) return origin;
    return {};
  }

  void note(std::string subject, std::string was, std::string is, NodeId node = {}) {
    if (was != is) changes_.push_back({std::move(subject), std::move(was), std::move(is), node});
  }

  // Inputs and outputs are known to their users by name, whichever value carries it.
  void compareInterface(const std::string& role, std::span<const ValueId> was, std::span<const ValueId> is) {
    std::set<ValueId> gone(was.begin(), was.end());
    std::map<std::string_view, ValueId> byName;
    for (const ValueId id : was) byName.emplace(before_.value(id).name, id);
    for (const ValueId id : is) {
      const Value& value = after_.value(id);
      const auto namesake = byName.find(value.name);
      const ValueId former = namesake != byName.end() ? namesake->second : formerOf(id);
      const bool paired = gone.erase(former) > 0;
      const std::string subject = role + " " + value.name;
      if (paired) note(subject + ", name", before_.value(former).name, value.name);
      note(subject, paired ? declaredTypeText(before_.value(former).declared) : "", declaredTypeText(value.declared));
      described_.insert(id);
    }
    for (const ValueId id : gone)
      note(role + " " + valueName(before_, id), declaredTypeText(before_.value(id).declared), "");
  }

  void compareHeaders() {
    auto was = headerFields(before_.header());
    auto is = headerFields(after_.header());
    for (const auto& entry : was) is.try_emplace(entry.first);
    for (const auto& [subject, text] : is) note(subject, was[subject], text);
  }

  enum class Weights { Changed, Added };

  void compareWeights(Weights which) {
    for (const ValueId id : after_.allValues()) {
      const Value& value = after_.value(id);
      const ValueId former = formerOf(id);
      const WeightPtr old = former ? before_.value(former).weight : nullptr;
      if (!value.weight || old == value.weight || which != (old ? Weights::Changed : Weights::Added)) continue;
      const std::string was = old ? weightSummary(*old) : "";
      std::string is = weightSummary(*value.weight);
      if (was == is && value.weight->count() > mostElementsInSummary) is += ", other values";
      const auto uses = after_.uses(id);
      note("weight " + value.name, was, is, uses.empty() ? NodeId{} : uses.front().node);
    }
  }

  void listRemovedWeights() {
    std::vector<bool> kept(before_.valueSlots());
    for (const ValueId id : after_.allValues()) {
      if (const ValueId former = formerOf(id); former && after_.value(id).weight) kept[former.index] = true;
    }
    for (const ValueId id : before_.allValues()) {
      const Value& value = before_.value(id);
      if (value.weight && !kept[id.index]) note("weight " + value.name, weightSummary(*value.weight), "");
    }
  }

  void compareNodes() {
    std::vector<bool> kept(before_.nodeSlots());
    for (const NodeId id : after_.allNodes()) {
      if (const NodeId former = formerOf(id)) {
        kept[former.index] = true;
      } else {
        note("node " + after_.displayName(id), "", callSummary(after_, after_.node(id)), id);
      }
    }
    for (const NodeId id : before_.allNodes()) {
      if (!kept[id.index]) note("node " + before_.displayName(id), callSummary(before_, before_.node(id)), "");
    }
    for (const NodeId id : after_.allNodes()) {
      if (const NodeId former = formerOf(id)) compareNode(before_.node(former), after_.node(id));
    }
  }

  void compareNode(const Node& was, const Node& is) {
    if (&was == &is) return;
    const std::string subject = "node " + after_.displayName(is.id) + ", ";
    note(subject + "name", was.name, is.name, is.id);
    note(subject + "operator", was.opType, is.opType, is.id);
    compareSlots(subject + "input", was.inputs, is.inputs, is.id);
    compareSlots(subject + "output", was.outputs, is.outputs, is.id);
    for (const Attribute& attribute : is.attributes) {
      const Attribute* old = was.attribute(attribute.name);
      if (old && (*old == attribute || !attribute.graphs.empty())) continue;
      const std::string oldText = old ? attributeSummary(*old) : "";
      std::string text = attributeSummary(attribute);
      if (text == oldText) text += ", other values";
      note(subject + "attribute " + attribute.name, oldText, text, is.id);
    }
    for (const Attribute& old : was.attributes) {
      if (!is.attribute(old.name)) note(subject + "attribute " + old.name, attributeSummary(old), "", is.id);
    }
  }

  void compareSlots(const std::string& subject, std::vector<ValueId> was, std::vector<ValueId> is, NodeId node) {
    was.resize(std::max(was.size(), is.size()));
    is.resize(was.size());
    for (size_t slot = 0; slot < was.size(); ++slot) {
      if (was[slot] && formerOf(is[slot]) == was[slot]) continue;
      note(fmt::format("{} {}", subject, slot), valueName(before_, was[slot]), valueName(after_, is[slot]), node);
    }
  }

  void compareOrder() {
    for (const GraphId id : after_.allGraphs()) {
      if (!before_.contains(id)) continue;
      std::vector<NodeId> was = before_.graph(id).nodes;
      std::vector<NodeId> is = after_.graph(id).nodes;
      std::erase_if(was, [&](NodeId node) { return !after_.contains(node); });
      std::erase_if(is, [&](NodeId node) { return !before_.contains(node); });
      if (was != is) note("order of the nodes in " + after_.graph(id).name, "as in the file", "producers first");
    }
  }

  // Stored shapes change by the hundred, so one stands for all.
  void compareInnerValues() {
    Change example;
    int64_t count = 0;
    const auto storedText = [](const Value& value) {
      return value.declared.kind == ValueKind::Unknown ? "" : value.name + ": " + declaredTypeText(value.declared);
    };
    for (const ValueId id : after_.allValues()) {
      const ValueId former = formerOf(id);
      if (!former || described_.contains(id)) continue;
      const Value& was = before_.value(former);
      const Value& is = after_.value(id);
      if (was.name != is.name) note("tensor " + is.name + ", name", was.name, is.name, after_.producer(id));
      if (was.declared != is.declared && count++ == 0) example = {{}, storedText(was), storedText(is)};
    }
    if (count > 0) note(counted(count, "stored shape") + (count > 1 ? ", such as" : ""), example.before, example.after);
  }

  const Model& before_;
  const Model& after_;
  Lineage lineage_;
  std::set<ValueId> described_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> describeChanges(const Model& before, const Model& after) {
  return ChangeFinder(before, after).find();
}

}  // namespace onnxscope
