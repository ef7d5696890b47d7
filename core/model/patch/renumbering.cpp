#include "core/model/model_data.h"
#include "core/model/patch.h"
#include "core/model/patch/labels.h"

namespace onnxscope {
namespace {

using namespace patching;

class Renumberer {
 public:
  Renumberer(const Model& base, const Model& other) : from_(other.data().parts), ours_(base), theirs_(other) {
    parts_ = {.source = base.data().parts.source,
              .revision = base.data().parts.revision,
              .header = from_.header,
              .opsetSpellings = from_.opsetSpellings};
    parts_.graphs.resize(assignIds(other.allGraphs(), base.graphSlots()));
    parts_.nodes.resize(assignIds(other.allNodes(), base.nodeSlots()));
    parts_.values.resize(assignIds(other.allValues(), base.valueSlots()));
  }

  ModelPtr renumber() {
    copyAll(from_.graphs, parts_.graphs, [&](Graph& graph) {
      update(graph.owner, graph.nodes, graph.inputs, graph.outputs, graph.initializers);
      if (graph.function) update(graph.function->attributeDefaults);
    });
    copyAll(from_.nodes, parts_.nodes,
            [&](Node& node) { update(node.graph, node.inputs, node.outputs, node.attributes); });
    copyAll(from_.values, parts_.values, [&](Value& value) { update(value.graph, value.weight); });
    for (const auto& [graph, listings] : from_.listings) {
      const auto copies = std::make_shared<std::vector<Listing>>(*listings);
      for (Listing& listing : *copies) update(listing.value);
      parts_.listings[std::get<Ids<GraphId>>(ids_).at(graph)] = copies;
    }
    Revision revision{.parent = parts_.revision};
    return makeModel(std::move(parts_), false, std::move(revision));
  }

 private:
  template <class Part>
  using Ids = std::unordered_map<Part, Part>;

  template <class Part>
  Part namesakeOf(const Part& part) const {
    const Label* label = theirs_.of<Part>().labelOf(part);
    return label ? ours_.of<Part>().find(label->key) : Part();
  }

  // Returns the number of slots.
  template <class Part>
  int assignIds(std::span<const Part> all, int next) {
    for (const Part id : all) {
      const Part namesake = namesakeOf(id);
      std::get<Ids<Part>>(ids_)[id] = namesake ? namesake : Part{next++};
    }
    return next;
  }

  template <class Table, class Adjust>
  void copyAll(const Table& from, Table& into, Adjust adjust) {
    for (const auto& part : from) {
      if (!part) continue;
      auto copy = *part;
      update(copy.id);
      adjust(copy);
      into[copy.id.index] = std::make_shared<decltype(copy)>(copy);
    }
  }

  void update(auto&... items) { (updateOne(items), ...); }
  template <class Tag>
  void updateOne(Id<Tag>& id) {
    if (id) id = std::get<Ids<Id<Tag>>>(ids_).at(id);
  }
  template <class T>
  void updateOne(std::vector<T>& items) {
    for (T& item : items) updateOne(item);
  }
  void updateOne(Attribute& attribute) { update(attribute.graphs, attribute.tensors); }
  // An equal weight is the base's own, so that it does not count as changed.
  void updateOne(WeightPtr& weight) {
    const WeightPtr namesake = namesakeOf(weight);
    if (namesake && digestOf(*weight) != 0 && digestOf(*weight) == digestOf(*namesake)) weight = namesake;
  }

  const ModelParts& from_;
  Labels ours_;
  Labels theirs_;
  ModelParts parts_;
  std::tuple<Ids<GraphId>, Ids<NodeId>, Ids<ValueId>> ids_;
};

}  // namespace

ModelPtr withIdsOf(const Model& base, const Model& other) { return Renumberer(base, other).renumber(); }

}  // namespace onnxscope
