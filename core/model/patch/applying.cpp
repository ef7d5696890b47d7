#include <algorithm>
#include <unordered_set>

#include "core/base/guarded.h"
#include "core/model/patch/delta.h"

namespace onnxscope {
namespace {

using namespace patching;

template <class T>
void mergeField(const Update<T>& update, T& field, std::string_view what) {
  if (!update) return;
  if (field != update->before && field != update->after) refuse("both the edits and the model changed {}", what);
  field = update->after;
}

template <class Item>
std::vector<Item> spliced(const std::vector<Item>& items, const Splice<Item>& splice) {
  const std::unordered_set<Item> removed(splice.removed.begin(), splice.removed.end());
  const std::unordered_map<Item, Item> followers(splice.inserted.begin(), splice.inserted.end());
  std::vector<Item> result;
  const auto addFollowers = [&](Item item) {
    for (auto next = followers.find(item); next != followers.end(); next = followers.find(next->second))
      result.push_back(next->second);
  };
  addFollowers({});
  for (const Item item : items) {
    if (removed.contains(item)) continue;
    result.push_back(item);
    addFollowers(item);
  }
  return result;
}

class PatchApplier {
 public:
  PatchApplier(const Patch& patch, const ModelPtr& target)
      : target_(*target),
        isItsOwnModel_(isPatchOf(patch, *target)),
        labels_(*target),
        editor_(target),
        delta_(decodeDelta(patch, labels_, editor_)) {}

  ModelPtr apply() {
    if (!isItsOwnModel_) checkWhatWasChanged();
    mergeHeader();
    // Decoding put the added nodes there.
    editor_.mainGraph().nodes = target_.mainGraph().nodes;
    for (const GraphDelta& changed : delta_.graphs) mergeGraph(changed);
    for (const GraphId id : delta_.removedFunctions) editor_.graph(id).function.reset();
    for (const Node& node : delta_.nodes) editor_.node(node.id) = node;
    for (const ValueDelta& changed : delta_.values) mergeValue(changed);
    for (const auto& [id, type] : delta_.storedShapes)
      if (id && target_.value(id).declared == type.before) editor_.value(id).declared = type.after;
    noteSuccessors(delta_.nodeSuccessors);
    noteSuccessors(delta_.valueSuccessors);
    const ModelPtr patched = editor_.finish();
    if (!isItsOwnModel_) checkWiring(*patched);
    return patched;
  }

 private:
  void checkWhatWasChanged() const {
    if (!delta_.nodes.empty() && delta_.opset != target_.opset())
      refuse("the edits were made for opset {}, and the model has opset {}", delta_.opset, target_.opset());
    if (delta_.wholeGraph && *delta_.wholeGraph != graphDigest(target_))
      refuse("the edits changed the opset, and the model has other nodes now");
    for (const auto& [id, digest] : delta_.changedNodes) {
      if (digestOf(target_, target_.node(id)) != digest)
        refuse("both the edits and the model changed the node {}", labels_.of<NodeId>().labelOf(id)->name);
    }
    for (const auto& [weight, digest] : delta_.sourcesOfNewWeights) {
      if (digest == 0 || digestOf(*weight) != digest)
        refuse("the edits hold numbers that take the place of the old values of {}, which may have changed",
               labels_.of<WeightPtr>().labelOf(weight)->name);
    }
  }

  // What the model has gained may read a tensor that the edits removed, or use a name that they gave.
  void checkWiring(const Model& patched) const {
    for (const ValueId id : delta_.removedValues) {
      if (patched.contains(id)) refuse("the edits removed {}, which the model now needs", patched.value(id).name);
    }
    std::unordered_multimap<std::string_view, ValueId> named;
    for (const ValueId id : target_.allValues())
      if (patched.contains(id) && patched.value(id).name == target_.value(id).name)
        named.emplace(patched.value(id).name, id);
    for (const ValueDelta& changed : delta_.values) {
      if (!changed.name) continue;
      const Value& value = patched.value(changed.id);
      for (auto [other, end] = named.equal_range(value.name); other != end; ++other) {
        const GraphId graph = patched.value(other->second).graph;
        if (graph == value.graph || graph == patched.mainGraph().id)
          refuse("both the edits and the model added a tensor named {}", value.name);
      }
    }
  }

  void noteSuccessors(const auto& pairs) {
    for (const auto& [was, now] : pairs)
      if (was && now) editor_.noteSuccessor(was, now);
  }

  void mergeHeader() {
    const HeaderDelta& changed = delta_.header;
    ModelHeader& header = editor_.header();
    mergeField(changed.irVersion, header.irVersion, "the IR version");
    mergeField(changed.opsets, header.opsets, "the opsets");
    mergeField(changed.producerName, header.producerName, "the producer");
    mergeField(changed.producerVersion, header.producerVersion, "the producer's version");
    mergeField(changed.domain, header.domain, "the domain");
    mergeField(changed.modelVersion, header.modelVersion, "the version");
    mergeField(changed.doc, header.doc, "the description");
    mergeField(changed.metadata, header.metadata, "the metadata");
    mergeField(changed.extra, header.extra, "fields that onnxscope does not know");
  }

  void mergeGraph(const GraphDelta& changed) {
    Graph& graph = editor_.graph(changed.id);
    mergeField(changed.name, graph.name, "the name of a graph");
    mergeField(changed.doc, graph.doc, "the description of a graph");
    mergeField(changed.extra, graph.extra, "fields that onnxscope does not know");
    mergeField(changed.inputs, graph.inputs, "the list of inputs");
    mergeField(changed.outputs, graph.outputs, "the list of outputs");
    if (changed.function) graph.function = changed.function;
    graph.nodes = spliced(graph.nodes, changed.nodes);
    graph.initializers = spliced(graph.initializers, changed.initializers);
  }

  void mergeValue(const ValueDelta& changed) {
    Value& value = editor_.value(changed.id);
    const std::string name = value.name;
    mergeField(changed.graph, value.graph, name);
    mergeField(changed.name, value.name, name);
    mergeField(changed.declared, value.declared, "the type or the axes of " + name);
    mergeField(changed.extra, value.extra, "the description of " + name);
    if (changed.weight) value.weight = *changed.weight;
  }

  const Model& target_;
  bool isItsOwnModel_;
  Labels labels_;
  ModelEditor editor_;
  Delta delta_;
};

}  // namespace

Result<ModelPtr> applyPatch(const Patch& patch, const ModelPtr& target) {
  return guarded([&] { return PatchApplier(patch, target).apply(); });
}

}  // namespace onnxscope
