#include "core/diff/matching.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/diff/matcher.h"
#include "core/ops/ops.h"

namespace onnxscope {
namespace diff {
namespace {

std::set<std::string_view> sharedPortNames(const Model& before, const Model& after) {
  std::set<std::string_view> shared;
  const auto addShared = [&](std::span<const ValueId> was, std::span<const ValueId> is) {
    std::set<std::string_view> names;
    for (const ValueId id : was)
      if (id) names.insert(before.value(id).name);
    for (const ValueId id : is)
      if (id && names.contains(after.value(id).name)) shared.insert(after.value(id).name);
  };
  addShared(before.feedInputs(), after.feedInputs());
  addShared(before.mainGraph().outputs, after.mainGraph().outputs);
  return shared;
}

// A part that an edit kept, or turned into exactly one other, is the same part.
std::vector<std::pair<int, int>> pairsKnownFromEdits(const Skeleton& before, const Skeleton& after) {
  const std::optional<Lineage> lineage = lineageBetween(before.model(), after.model());
  std::vector<std::pair<int, int>> pairs;
  const auto add = [&]<class Part>(const Correspondence<Part>& links, Id<Part> now) {
    const Id<Part> was = links.origin(now);
    const bool isOneToOne = links.origins(now).size() == 1 && links.successors(was).size() == 1;
    if (!was || (was != now && !isOneToOne)) return;
    if (before[before.vertexOf(was)].kind == after[after.vertexOf(now)].kind)
      pairs.emplace_back(before.vertexOf(was), after.vertexOf(now));
  };
  if (!lineage) return pairs;
  for (const NodeId id : after.model().allNodes()) add(lineage->nodes, id);
  for (const ValueId id : after.model().allValues())
    if (!after.model().producer(id)) add(lineage->values, id);
  return pairs;
}

}  // namespace

Matching matchModels(const Model& before, const Model& after, WeightComparer& weights, const Progress& progress) {
  const std::set<std::string_view> sharedPorts = sharedPortNames(before, after);
  const Skeleton was(before, sharedPorts, weights);
  const Skeleton is(after, sharedPorts, weights);
  const VertexPairs pairs = matchVertices(was, is, pairsKnownFromEdits(was, is), progress);

  Matching matching{.nodes = {before.nodeSlots(), after.nodeSlots()},
                    .values = {before.valueSlots(), after.valueSlots()},
                    .graphs = {before.graphSlots(), after.graphSlots()},
                    .outputs = {before.valueSlots(), after.valueSlots()},
                    .isUnchanged = std::vector<bool>(after.nodeSlots())};
  for (int index = 0; index < is.size(); ++index) {
    if (pairs.ofAfter[index] < 0) continue;
    const Vertex& old = was[pairs.ofAfter[index]];
    const Vertex& now = is[index];
    matching.nodes.add(old.node, now.node);
    if (now.node) matching.isUnchanged[now.node.index] = old[Key::Exact] == now[Key::Exact];
    switch (now.kind) {
      case Vertex::Kind::Node:
        for (size_t slot = 0; slot < after.node(now.node).outputs.size(); ++slot)
          matching.values.add(before.node(old.node).output(slot), after.node(now.node).output(slot));
        break;
      case Vertex::Kind::Constant:
      case Vertex::Kind::Input: matching.values.add(old.value, now.value); break;
      case Vertex::Kind::Output:
        if (now.graph == after.mainGraph().id) matching.outputs.add(old.value, now.value);
        break;
      case Vertex::Kind::Graph: matching.graphs.add(old.graph, now.graph); break;
    }
  }
  return matching;
}

}  // namespace diff

namespace {

// What the same operator read in that slot before. An Add may have its operands the other way round, so there the
// other operand must show that it has not.
ValueId formerInput(const Model& before, const Model& after, const Matching& matching, Use use) {
  if (!matching.nodes.before(use.node)) return {};
  const Node& was = before.node(matching.nodes.before(use.node));
  const Node& is = after.node(use.node);
  if (was.opType != is.opType) return {};
  const size_t other = use.slot == 0 ? 1 : 0;
  if (ops::isCommutative(is) && matching.values.before(is.input(other)) != was.input(other)) return {};
  return was.input(use.slot);
}

// By value of the model after: the value that its readers read before, if they agree, and if only the model before has
// that value's producer or only the model after has this one's.
std::vector<ValueId> placesTaken(const Model& before, const Model& after, const Matching& matching) {
  std::vector<ValueId> places(after.valueSlots());
  for (const ValueId id : after.allValues()) {
    std::set<ValueId> read;
    for (const Use& use : after.uses(id))
      if (const ValueId former = formerInput(before, after, matching, use)) read.insert(former);
    if (const ValueId output = matching.outputs.before(id)) read.insert(output);
    if (read.size() != 1 || !before.producer(*read.begin()) || !after.producer(id)) continue;
    if (!diff::dataOf(before, *read.begin()) != !diff::dataOf(after, id)) continue;
    if (!matching.values.before(id) || !matching.values.after(*read.begin())) places[id.index] = *read.begin();
  }
  return places;
}

// The node computes what its partner does, from the partners of its inputs.
bool isSameComputation(const Model& before, const Model& after, const Matching& matching, NodeId id) {
  if (!matching.isUnchanged[id.index]) return false;
  const auto isSameInput = [&](ValueId was, ValueId is) {
    return matching.values.before(is) == was || diff::dataOf(after, is);
  };
  return std::ranges::equal(before.node(matching.nodes.before(id)).inputs, after.node(id).inputs, isSameInput);
}

}  // namespace

Result<Lineage> matchLineage(const Model& before, const Model& after, const Progress& progress) {
  return guarded([&] {
    diff::WeightComparer weights(before, after, progress);
    const Matching matching = diff::matchModels(before, after, weights, progress);
    const std::vector<ValueId> places = placesTaken(before, after, matching);
    const std::set<ValueId> taken(places.begin(), places.end());
    Lineage lineage;
    for (const ValueId id : after.allValues()) {
      const NodeId producer = after.producer(id);
      const ValueId partner = matching.values.before(id);
      // A node that changed may have absorbed the one behind it, as a Conv does a BatchNormalization, or the reverse.
      const bool isSure = partner && (!producer || !matching.nodes.before(producer) ||
                                      isSameComputation(before, after, matching, producer));
      const ValueId origin = isSure                    ? partner
                             : places[id.index]        ? places[id.index]
                             : taken.contains(partner) ? ValueId{}
                                                       : partner;
      if (origin) lineage.values.link(origin, id);
    }
    for (const NodeId id : after.allNodes()) {
      const NodeId partner = matching.nodes.before(id);
      const NodeId absorbed = before.producer(lineage.values.origin(after.node(id).output(0)));
      if (partner) lineage.nodes.link(partner, id);
      if (absorbed && !matching.nodes.after(absorbed)) lineage.nodes.link(absorbed, id);
    }
    return lineage;
  });
}

}  // namespace onnxscope
