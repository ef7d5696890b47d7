#include <algorithm>
#include <unordered_set>

#include "core/base/guarded.h"
#include "core/model/lineage.h"
#include "core/model/patch/delta.h"

namespace onnxscope {
namespace {

using namespace patching;

template <class T>
Update<T> updateOf(const T& before, const T& after) {
  return before == after ? Update<T>() : BeforeAndAfter<T>{before, after};
}

template <class Item>
Splice<Item> spliceOf(const std::vector<Item>& before, const std::vector<Item>& after) {
  std::unordered_map<Item, size_t> places;
  for (size_t i = 0; i < before.size(); ++i) places[before[i]] = i;
  Splice<Item> splice;
  std::vector<bool> stays(before.size());
  size_t next = 0;
  Item previous;
  for (const Item item : after) {
    const auto place = places.find(item);
    if (place != places.end() && place->second >= next) {
      stays[place->second] = true;
      next = place->second + 1;
    } else {
      splice.inserted.emplace_back(previous, item);
    }
    previous = item;
  }
  for (size_t i = 0; i < before.size(); ++i)
    if (!stays[i]) splice.removed.push_back(before[i]);
  return splice;
}

template <class Part>
auto successorsIn(const Correspondence<Part>& links, std::span<const Id<Part>> parts) {
  std::vector<std::pair<Id<Part>, Id<Part>>> pairs;
  for (const Id<Part> now : parts)
    for (const Id<Part> was : links.origins(now))
      if (was != now) pairs.emplace_back(was, now);
  return pairs;
}

bool isSameNode(const Node& a, const Node& b) {
  const auto all = [](const Node& of) {
    return std::tie(of.graph, of.name, of.opType, of.domain, of.overload, of.inputs, of.outputs, of.attributes,
                    of.metadata, of.doc, of.extra);
  };
  return &a == &b || all(a) == all(b);
}

bool isSameFunction(const FunctionHeader& a, const FunctionHeader& b) {
  const auto all = [](const FunctionHeader& of) {
    return std::tie(of.domain, of.overload, of.opsets, of.attributeNames, of.attributeDefaults);
  };
  return all(a) == all(b);
}

// For each value, by index: whether it is computed from weights alone.
std::vector<bool> computedFromWeights(const Model& model) {
  std::vector<bool> isFixed(model.valueSlots());
  for (const ValueId id : model.allValues()) isFixed[id.index] = model.value(id).weight != nullptr;
  for (const GraphId graph : model.allGraphs()) {
    for (const NodeId id : model.sortedNodes(graph)) {
      const Node& node = model.node(id);
      const bool readsFixed = std::ranges::all_of(node.inputs, [&](ValueId in) { return !in || isFixed[in.index]; });
      for (const ValueId output : node.outputs)
        if (output) isFixed[output.index] = readsFixed;
    }
  }
  return isFixed;
}

class DeltaFinder {
 public:
  DeltaFinder(const Model& before, const Model& after) : before_(before), after_(after), labels_(before) {}

  Patch find() {
    compareHeaders();
    for (const GraphId id : after_.allGraphs()) compareGraph(after_.graph(id));
    for (const GraphId id : before_.functions())
      if (!after_.contains(id)) delta_.removedFunctions.push_back(id);
    compareNodes();
    for (const ValueId id : after_.allValues()) compareValue(after_.value(id));
    for (const ValueId id : before_.allValues())
      if (!after_.contains(id)) delta_.removedValues.push_back(id);
    if (addsWeights_) noteSourcesOfNewWeights();
    if (const std::optional<Lineage> lineage = lineageBetween(before_, after_)) {
      delta_.nodeSuccessors = successorsIn(lineage->nodes, after_.allNodes());
      delta_.valueSuccessors = successorsIn(lineage->values, after_.allValues());
    }
    return encodeDelta(std::move(delta_), before_, labels_);
  }

 private:
  void compareHeaders() {
    const ModelHeader& was = before_.header();
    const ModelHeader& is = after_.header();
    delta_.header = {.irVersion = updateOf(was.irVersion, is.irVersion),
                     .opsets = updateOf(was.opsets, is.opsets),
                     .producerName = updateOf(was.producerName, is.producerName),
                     .producerVersion = updateOf(was.producerVersion, is.producerVersion),
                     .domain = updateOf(was.domain, is.domain),
                     .modelVersion = updateOf(was.modelVersion, is.modelVersion),
                     .doc = updateOf(was.doc, is.doc),
                     .metadata = updateOf(was.metadata, is.metadata),
                     .extra = updateOf(was.extra, is.extra)};
    delta_.opset = before_.opset();
    // A node that another version adds would change its meaning with the opset.
    const auto hasChanged = [&](const Opset& opset) { return after_.opset(opset.domain) != opset.version; };
    if (std::ranges::any_of(was.opsets, hasChanged)) delta_.wholeGraph = graphDigest(before_);
  }

  void compareGraph(const Graph& is) {
    static const Graph none;
    const Graph& was = before_.contains(is.id) ? before_.graph(is.id) : none;
    if (&was == &is) return;
    const bool keepsFunction = !is.function || (was.function && isSameFunction(*was.function, *is.function));
    delta_.graphs.push_back({.id = is.id,
                             .name = updateOf(was.name, is.name),
                             .doc = updateOf(was.doc, is.doc),
                             .extra = updateOf(was.extra, is.extra),
                             .function = keepsFunction ? std::nullopt : is.function,
                             .inputs = updateOf(was.inputs, is.inputs),
                             .outputs = updateOf(was.outputs, is.outputs),
                             .nodes = spliceOf(was.nodes, is.nodes),
                             .initializers = spliceOf(was.initializers, is.initializers)});
  }

  void compareNodes() {
    for (const NodeId id : before_.allNodes()) {
      const Node& was = before_.node(id);
      if (!after_.contains(id) || !isSameNode(was, after_.node(id)))
        delta_.changedNodes.emplace_back(id, digestOf(before_, was));
    }
    for (const NodeId id : after_.allNodes()) {
      const Node& is = after_.node(id);
      if (before_.contains(id) && isSameNode(before_.node(id), is)) continue;
      delta_.nodes.push_back(is);
      for (const Attribute& attribute : is.attributes)
        for (const WeightPtr& weight : attribute.tensors) noteWeight(weight);
    }
  }

  void compareValue(const Value& is) {
    static const Value none;
    const Value& was = before_.contains(is.id) ? before_.value(is.id) : none;
    if (&was == &is) return;
    ValueDelta changed{.id = is.id,
                       .graph = updateOf(was.graph, is.graph),
                       .name = updateOf(was.name, is.name),
                       .declared = updateOf(was.declared, is.declared),
                       .extra = updateOf(was.extra, is.extra),
                       .weight = was.weight == is.weight ? std::nullopt : std::optional(is.weight)};
    // The type of an input is the user's decision; any other follows from the graph.
    if (changed.declared && &was != &none && !after_.isGraphInput(is.id)) {
      delta_.storedShapes.emplace_back(is.id, std::move(*changed.declared));
      changed.declared.reset();
    }
    noteWeight(is.weight);
    if (changed.graph || changed.name || changed.declared || changed.extra || changed.weight)
      delta_.values.push_back(std::move(changed));
  }

  void noteWeight(const WeightPtr& weight) {
    if (weight && !labels_.of<WeightPtr>().labelOf(weight)) addsWeights_ = true;
  }

  // A new weight may have been computed from any weight that the edits replaced, or that a node no longer reads.
  void noteSourcesOfNewWeights() {
    std::unordered_set<WeightPtr> sources;
    std::vector<ValueId> pending;
    for (const ValueDelta& changed : delta_.values)
      if (changed.weight && before_.contains(changed.id)) pending.push_back(changed.id);
    static const Node none;
    for (const auto& [id, digest] : delta_.changedNodes) {
      const Node& is = after_.contains(id) ? after_.node(id) : none;
      const std::unordered_set<ValueId> stillRead(is.inputs.begin(), is.inputs.end());
      for (const ValueId input : before_.node(id).inputs)
        if (!stillRead.contains(input)) pending.push_back(input);
      for (const Attribute& attribute : before_.node(id).attributes)
        if (std::ranges::count(is.attributes, attribute) == 0)
          sources.insert(attribute.tensors.begin(), attribute.tensors.end());
    }
    std::vector<bool> isToVisit = computedFromWeights(before_);
    while (!pending.empty()) {
      const ValueId id = pending.back();
      pending.pop_back();
      if (!id || !isToVisit[id.index]) continue;
      isToVisit[id.index] = false;
      if (const WeightPtr& weight = before_.value(id).weight) sources.insert(weight);
      const Node& producer = before_.producer(id) ? before_.node(before_.producer(id)) : none;
      pending.insert(pending.end(), producer.inputs.begin(), producer.inputs.end());
      for (const Attribute& attribute : producer.attributes)
        sources.insert(attribute.tensors.begin(), attribute.tensors.end());
    }
    for (const WeightPtr& weight : sources) delta_.sourcesOfNewWeights.emplace_back(weight, digestOf(*weight));
  }

  const Model& before_;
  const Model& after_;
  Labels labels_;
  Delta delta_;
  bool addsWeights_ = false;
};

}  // namespace

Result<Patch> makePatch(const Model& before, const Model& after) {
  return guarded([&] { return DeltaFinder(before, after).find(); });
}

}  // namespace onnxscope
