#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/diff/findings.h"
#include "core/diff/skeleton.h"
#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/model/summaries.h"

namespace onnxscope::diff {
namespace {

using Kind = ModelChange::Kind;

// The nodes that only one model has, in connected regions, and what each region reads.
class Regions {
 public:
  template <class IsUnpaired>
  Regions(const Model& model, IsUnpaired isUnpaired) : model_(model), region_(model.nodeSlots()) {
    for (const NodeId first : model.allNodes()) {
      for (std::vector pending{first}; !pending.empty();) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!id || region_[id.index] || !isUnpaired(id)) continue;
        region_[id.index] = first;
        for (const ValueId input : model.node(id).inputs) {
          reads_.emplace(first, input);
          pending.push_back(model.producer(input));
        }
        for (const ValueId output : model.node(id).outputs)
          for (const Use& use : model.uses(output)) pending.push_back(use.node);
      }
    }
  }

  bool makes(ValueId value) const { return static_cast<bool>(regionOf(value)); }
  bool leads(ValueId from, ValueId to) const { return from && reads_.contains({regionOf(to), from}); }

 private:
  NodeId regionOf(ValueId value) const {
    return model_.producer(value) ? region_[model_.producer(value).index] : NodeId{};
  }

  const Model& model_;
  std::vector<NodeId> region_;  // Named by its first node.
  std::set<std::pair<NodeId, ValueId>> reads_;
};

class GraphComparer {
 public:
  GraphComparer(ModelDiff& diff, WeightComparer& weights)
      : diff_(diff),
        before_(*diff.before),
        after_(*diff.after),
        pairs_(diff.matching),
        weights_(weights),
        removed_(before_, [this](NodeId id) { return !pairs_.nodes.after(id); }),
        added_(after_, [this](NodeId id) { return !pairs_.nodes.before(id); }),
        isListedBefore_(before_.valueSlots()),
        isListedAfter_(after_.valueSlots()) {}

  void compare() {
    const auto first = std::ssize(diff_.changes);
    for (const GraphId id : before_.allGraphs())
      for (const NodeId node : before_.sortedNodes(id))
        if (!pairs_.nodes.after(node)) listRemoved(before_.node(node));
    for (const GraphId id : after_.allGraphs()) {
      for (const NodeId node : after_.sortedNodes(id)) {
        if (const NodeId former = pairs_.nodes.before(node)) {
          compareNode(before_.node(former), after_.node(node));
        } else {
          listAdded(after_.node(node));
        }
      }
      if (const GraphId former = pairs_.graphs.before(id)) compareGraph(before_.graph(former), after_.graph(id));
    }
    compareWeights();
    sortFrom(first);
    if (storedOtherwise_ > 0)
      diff_.notes.push_back(fmt::format("{} a Constant node in one file and an initializer in the other.",
                                        counted(storedOtherwise_, "constant is", "constants are")));
  }

 private:
  void add(ModelChange change) { diff_.changes.push_back(std::move(change)); }

  void listRemoved(const Node& node) {
    if (pairs_.values.after(node.output(0))) {
      ++storedOtherwise_;
    } else {
      add({.kind = Kind::Removed, .inBefore = {node.id, node.output(0)}, .was = callSummary(before_, node)});
    }
  }

  void listAdded(const Node& node) {
    if (pairs_.values.before(node.output(0))) {
      ++storedOtherwise_;
    } else {
      add({.kind = Kind::Added, .inAfter = {node.id, node.output(0)}, .is = callSummary(after_, node)});
    }
  }

  void compareNode(const Node& was, const Node& is) {
    // Constants are compared with the weights.
    if (is.is("Constant") && was.is("Constant") && dataOf(after_, is.output(0)) && dataOf(before_, was.output(0)))
      return;
    const ModelChange place{.inBefore = {was.id, was.output(0)}, .inAfter = {is.id, is.output(0)}};
    const GraphId function = after_.functionOf(is);
    const bool isSameOperator =
        function ? before_.functionOf(was) && pairs_.graphs.before(function) == before_.functionOf(was)
                 : was.opType == is.opType && was.domain == is.domain && !before_.functionOf(was);
    if (!isSameOperator) {
      addAt(place, Kind::Replaced, "", callSummary(before_, was), callSummary(after_, is));
    } else {
      compareAttributes(was, is, place);
      compareOutputs(was, is, place);
    }
    const size_t slots =
        isSameOperator ? std::max(was.inputs.size(), is.inputs.size()) : std::min(was.inputs.size(), is.inputs.size());
    for (size_t slot = 0; slot < slots; ++slot) compareRead(was.input(slot), is.input(slot), place, "input", slot);
    if (const GraphId former = pairs_.graphs.before(is.graph); former && former != was.graph)
      addAt(place, Kind::Rewired, "graph", before_.graph(was.graph).name, after_.graph(is.graph).name);
  }

  void addAt(ModelChange place, Kind kind, std::string subject, std::string was, std::string is) {
    place.kind = kind;
    place.subject = std::move(subject);
    place.was = std::move(was);
    place.is = std::move(is);
    add(std::move(place));
  }

  // Leaving an attribute out is the same as giving it its default.
  static const Attribute* attributeOrDefault(const Model& model, const Node& node, const std::string& name) {
    if (const Attribute* given = node.attribute(name)) return given;
    const FormalAttribute* formal = formalAttribute(findSchema(model, node), name);
    return formal && formal->defaultValue ? &*formal->defaultValue : nullptr;
  }

  // The defaults that have an entry for each axis, which schemas give only in words.
  static bool isUsualWindow(const Node& node, const Attribute& attribute) {
    const bool isStep = attribute.name == "strides" || attribute.name == "dilations";
    const bool isMargin = attribute.name == "pads" || attribute.name == "output_padding";
    return node.domain.empty() && attribute.kind == AttributeKind::Ints && attribute.reference.empty() &&
           (isStep || isMargin) &&
           std::ranges::all_of(attribute.ints, [&](int64_t entry) { return entry == (isStep ? 1 : 0); });
  }

  void compareAttributes(const Node& was, const Node& is, const ModelChange& place) {
    for (const Attribute& attribute : is.attributes)
      if (was.attribute(attribute.name) || !isUsualWindow(is, attribute))
        compareAttribute(attributeOrDefault(before_, was, attribute.name), &attribute, place);
    for (const Attribute& attribute : was.attributes)
      if (!is.attribute(attribute.name) && !isUsualWindow(was, attribute))
        compareAttribute(&attribute, attributeOrDefault(after_, is, attribute.name), place);
  }

  void compareAttribute(const Attribute* was, const Attribute* is, ModelChange place) {
    const auto formerGraph = [&](GraphId id) { return pairs_.graphs.before(id); };
    if (was && is && hashOfAttribute(*was, weights_) == hashOfAttribute(*is, weights_) &&
        std::ranges::equal(was->graphs, is->graphs, {}, {}, formerGraph))
      return;
    if (was && is && was->tensors.size() == 1 && is->tensors.size() == 1)
      place.move = weights_.move(*was->tensors.front(), *is->tensors.front());
    addAt(std::move(place), Kind::Attribute, "attribute " + (is ? is : was)->name, was ? attributeSummary(*was) : "",
          is ? attributeSummary(*is) : "");
  }

  void compareOutputs(const Node& was, const Node& is, const ModelChange& place) {
    for (size_t slot = 0; slot < std::max(was.outputs.size(), is.outputs.size()); ++slot)
      if (!was.output(slot) != !is.output(slot))
        addAt(place, Kind::Rewired, fmt::format("output {}", slot), valueName(before_, was.output(slot)),
              valueName(after_, is.output(slot)));
  }

  // What a node's input, or a graph's output, is connected to.
  void compareRead(ValueId was, ValueId is, ModelChange place, std::string_view role, size_t slot) {
    if ((!was && !is) || (was && pairs_.values.before(is) == was)) return;
    if (dataOf(before_, was) && dataOf(after_, is)) {
      // Two weights that have each kept their values, but changed places, are rewired.
      const bool bothPersist = pairs_.values.after(was) && pairs_.values.before(is);
      if (!bothPersist) return compareWeight(was, is, place);
      if (weights_.areEqual(dataOf(before_, was), dataOf(after_, is))) return;
    }
    // A constant that only one model has counts as one of its nodes, so that a folded computation is no rewiring.
    const bool isGone = removed_.makes(was) || (dataOf(before_, was) && !pairs_.values.after(was));
    const bool isNew = added_.makes(is) || (dataOf(after_, is) && !pairs_.values.before(is));
    const bool followsFromNodes = (isGone && isNew) || added_.leads(pairs_.values.after(was), is) ||
                                  removed_.leads(pairs_.values.before(is), was);
    if (followsFromNodes) return;
    place.inBefore.value = was;
    place.inAfter.value = is;
    addAt(std::move(place), Kind::Rewired, fmt::format("{} {}", role, slot), valueName(before_, was),
          valueName(after_, is));
  }

  void compareWeight(ValueId was, ValueId is, ModelChange place) {
    const WeightPtr old = dataOf(before_, was);
    const WeightPtr now = dataOf(after_, is);
    if (!old || weights_.areEqual(old, now) || !comparedWeights_.emplace(was, is).second) return;
    isListedBefore_[was.index] = true;
    isListedAfter_[is.index] = true;
    place.inBefore = {before_.producer(was) ? before_.producer(was) : place.inBefore.node, was};
    place.inAfter = {after_.producer(is) ? after_.producer(is) : place.inAfter.node, is};
    place.move = weights_.move(*old, *now);
    addAt(std::move(place), Kind::Weight, after_.value(is).name, weightSummary(*old), weightSummary(*now));
  }

  void compareGraph(const Graph& was, const Graph& is) {
    if (is.id == after_.mainGraph().id) {
      for (size_t slot = 0; slot < is.outputs.size(); ++slot)
        if (const ValueId former = pairs_.outputs.before(is.outputs[slot]))
          compareRead(former, is.outputs[slot], {.inAfter = {after_.producer(is.outputs[slot])}}, "graph output", slot);
      return;
    }
    const ModelChange place{.inBefore = {was.owner}, .inAfter = {is.owner}};
    const auto at = [](const std::vector<ValueId>& ports, size_t slot) {
      return slot < ports.size() ? ports[slot] : ValueId{};
    };
    for (size_t slot = 0; slot < std::max(was.outputs.size(), is.outputs.size()); ++slot)
      compareRead(at(was.outputs, slot), at(is.outputs, slot), place, is.name + ", output", slot);
    if (was.inputs.size() != is.inputs.size())
      addAt(place, Kind::Rewired, is.name, counted(std::ssize(was.inputs), "input"),
            counted(std::ssize(is.inputs), "input"));
    if (!was.function || !is.function) return;
    const int64_t opsetWas = before_.opsetOf({.graph = was.id});
    const int64_t opsetIs = after_.opsetOf({.graph = is.id});
    // One that follows the model's own is reported with that.
    if (opsetWas != opsetIs && (opsetWas != before_.opset() || opsetIs != after_.opset()))
      addAt(place, Kind::Attribute, is.name + ", opset", std::to_string(opsetWas), std::to_string(opsetIs));
    const Node defaultsWas{.attributes = was.function->attributeDefaults};
    const Node defaultsIs{.attributes = is.function->attributeDefaults};
    const size_t first = diff_.changes.size();
    compareAttributes(defaultsWas, defaultsIs, place);
    for (ModelChange& change : std::span(diff_.changes).subspan(first))
      change.subject = is.name + ", default of " + change.subject;
  }

  // A weight that came or went with the nodes that read it is part of those.
  void compareWeights() {
    const auto standsAlone = [](const Model& model, ValueId id, const auto& hasPartner) {
      return model.value(id).weight && (model.uses(id).empty() || std::ranges::any_of(model.uses(id), hasPartner));
    };
    for (const ValueId id : after_.allValues()) {
      const WeightPtr data = dataOf(after_, id);
      if (!data) continue;
      const NodeId reader = after_.uses(id).empty() ? NodeId{} : after_.uses(id).front().node;
      if (const ValueId former = pairs_.values.before(id)) {
        compareWeight(former, id, {.inBefore = {pairs_.nodes.before(reader)}, .inAfter = {reader}});
      } else if (!isListedAfter_[id.index] &&
                 standsAlone(after_, id, [&](const Use& use) { return bool(pairs_.nodes.before(use.node)); })) {
        add({.kind = Kind::Added, .inAfter = {.value = id}, .subject = "weight", .is = weightSummary(*data)});
      }
    }
    for (const ValueId id : before_.allValues()) {
      if (pairs_.values.after(id) || isListedBefore_[id.index]) continue;
      if (standsAlone(before_, id, [&](const Use& use) { return bool(pairs_.nodes.after(use.node)); }))
        add({.kind = Kind::Removed,
             .inBefore = {.value = id},
             .subject = "weight",
             .was = weightSummary(*before_.value(id).weight)});
    }
  }

  // A removed node comes just before the first node that it led to.
  void sortFrom(ptrdiff_t first) {
    const int last = after_.nodeSlots();
    std::vector<int> position(after_.nodeSlots());
    int next = 0;
    for (const GraphId graph : after_.allGraphs())
      for (const NodeId id : after_.sortedNodes(graph)) position[id.index] = next++;
    std::vector<int> formerPosition(before_.nodeSlots(), last);
    for (const GraphId graph : before_.allGraphs()) {
      const auto order = before_.sortedNodes(graph);
      for (auto id = order.rbegin(); id != order.rend(); ++id) {
        int& own = formerPosition[id->index];
        if (const NodeId partner = pairs_.nodes.after(*id)) own = position[partner.index];
        for (const ValueId input : before_.node(*id).inputs)
          if (const NodeId producer = before_.producer(input))
            formerPosition[producer.index] = std::min(formerPosition[producer.index], own);
      }
    }
    std::ranges::stable_sort(std::span(diff_.changes).subspan(first), {}, [&](const ModelChange& change) {
      if (change.inAfter.node) return position[change.inAfter.node.index];
      return change.inBefore.node ? formerPosition[change.inBefore.node.index] : last;
    });
  }

  ModelDiff& diff_;
  const Model& before_;
  const Model& after_;
  const Matching& pairs_;
  WeightComparer& weights_;
  Regions removed_;
  Regions added_;
  std::set<std::pair<ValueId, ValueId>> comparedWeights_;
  std::vector<bool> isListedBefore_;  // By value: weights that are in a change already.
  std::vector<bool> isListedAfter_;
  int64_t storedOtherwise_ = 0;  // Constants that are stored the other way.
};

}  // namespace

void compareGraphs(ModelDiff& diff, WeightComparer& weights) { GraphComparer(diff, weights).compare(); }

}  // namespace onnxscope::diff
