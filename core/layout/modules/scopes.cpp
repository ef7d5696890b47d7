#include "core/layout/modules/scopes.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/base/cancelling.h"
#include "core/layout/adjacency.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

constexpr int deepestScope = 16;
constexpr int noScope = -1;
constexpr size_t fewestDottedNodes = 3;
constexpr size_t layersPerNamedLayer = 5;

std::string_view metadataOf(const Node& node, std::string_view key) {
  for (const auto& [name, value] : node.metadata) {
    if (name == key) return value;
  }
  return {};
}

// The items of a Python list of strings: "['', 'model', 'model.encoder']".
std::vector<std::string_view> quotedItems(std::string_view list) {
  std::vector<std::string_view> items;
  for (size_t open = list.find('\''); open != list.npos;) {
    const size_t close = list.find('\'', open + 1);
    if (close == list.npos) break;
    items.push_back(list.substr(open + 1, close - open - 1));
    open = list.find('\'', close + 1);
  }
  return items;
}

// The modules in "features.3.conv.weight", as PyTorch would name them: "features", "features.3" and "conv".
std::vector<std::string_view> dottedModules(std::string_view name) {
  std::vector<std::string_view> modules;
  // A number at the end belongs to the last part, as in "input.12".
  name = name.substr(0, name.find_last_not_of("0123456789.") + 1);
  size_t wordStart = 0;
  for (size_t start = 0, end = name.find('.'); end != name.npos; start = end + 1, end = name.find('.', start)) {
    if (name.find_first_not_of("0123456789", start) != end) wordStart = start;
    modules.push_back(name.substr(wordStart, end - wordStart));
  }
  return modules;
}

class ScopeReader {
 public:
  ScopeReader(const Model& model, const Folding& folding) : model_(model), folding_(folding) {
    scopes_.all.emplace_back();
    scopes_.ofNode.resize(model.nodeSlots(), noScope);
  }

  Scopes run(const Progress& progress) {
    for (const NodeId id : model_.allNodes()) {
      throwIfCancelled(progress);
      if (folding_.of(id) == Fold::None) scopes_.ofNode[id.index] = writtenScope(model_.node(id));
    }
    for (const GraphId graph : model_.allGraphs()) {
      throwIfCancelled(progress);
      if (isMostlyUnnamed(graph)) readDottedNames(graph);
      adoptStrays(graph);
    }
    return std::move(scopes_);
  }

 private:
  // Some tools drop the names of nodes and keep those of their outputs.
  int writtenScope(const Node& node) {
    if (const int stored = fromMetadata(node); stored != noScope) return stored;
    const int named = fromName(node.name);
    return named == noScope && node.output(0) ? fromName(model_.value(node.output(0)).name) : named;
  }

  bool isMostlyUnnamed(GraphId graph) const {
    int balance = 0;
    for (const NodeId node : model_.graph(graph).nodes) {
      if (folding_.of(node) == Fold::None) balance += scopes_.ofNode[node.index] == noScope ? 1 : -3;
    }
    return balance > 0;
  }

  // One name alone, as in Paddle's "conv2d_7.w_0", is a layer's and says nothing of modules.
  int fromDottedName(std::string_view name) {
    const std::vector<std::string_view> modules = dottedModules(name);
    if (modules.size() < 2) return noScope;
    int scope = 0;
    for (const std::string_view module : modules) scope = child(scope, module);
    return scope;
  }

  int fromWeights(const Node& node) {
    for (ValueId value : node.inputs) {
      if (!value || folding_.of(value) == Fold::None || model_.uses(value).size() > 1) continue;
      if (folding_.of(value) == Fold::FromWeights) value = model_.node(model_.producer(value)).input(0);
      const std::string& name = model_.value(value).name;
      const int scope = name.find('/') != name.npos ? fromName(name) : fromDottedName(name);
      const WeightPtr weight = model_.storedData(value);
      if (scope != noScope && weight && weight->type() != ElementType::Int64) return scope;
    }
    return noScope;
  }

  int dottedScope(const Node& node) {
    int scope = fromDottedName(node.name);
    if (scope == noScope) scope = fromWeights(node);
    const ValueId result = node.output(0);
    if (scope != noScope || !result || model_.isGraphOutput(result)) return scope;
    // PyTorch loses the name of a weight that it transposes, and keeps that of the bias.
    const auto uses = model_.uses(result);
    const bool hasBias = node.is("MatMul") && uses.size() == 1 && model_.node(uses.front().node).is("Add");
    if (hasBias) scope = fromWeights(model_.node(uses.front().node));
    return scope != noScope ? scope : fromDottedName(model_.value(result).name);
  }

  void readDottedNames(GraphId graph) {
    std::unordered_map<NodeId, int> named;
    size_t layers = 0;
    size_t namedLayers = 0;
    for (const NodeId node : model_.sortedNodes(graph)) {
      if (folding_.of(node) != Fold::None) continue;
      const int scope = dottedScope(model_.node(node));
      if (scope != noScope) named.emplace(node, scope);
      const ops::Category category = ops::categoryOf(model_.node(node).opType);
      if (category != ops::Category::Layer && category != ops::Category::Normalization) continue;
      ++layers;
      namedLayers += scope != noScope ? 1 : 0;
    }
    // An exporter's own constants may have dots too.
    if (named.size() < fewestDottedNodes || namedLayers * layersPerNamedLayer < layers) return;
    const auto nodes = model_.sortedNodes(graph);
    std::unordered_set<NodeId> beforeNamed;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (folding_.of(*node) != Fold::None || (!named.contains(*node) && !beforeNamed.contains(*node))) continue;
      forEachOperand(model_, *node, [&](ValueId value) { beforeNamed.insert(model_.producer(value)); });
    }
    std::unordered_map<NodeId, Trail> trails;
    for (const NodeId node : nodes) {
      if (folding_.of(node) != Fold::None) continue;
      Trail trail = trailInto(node, trails);
      const auto own = named.find(node);
      if (own != named.end()) trail.scope = std::max(0, scopes_.all[own->second].parent);
      scopes_.ofNode[node.index] = own != named.end() ? own->second : beforeNamed.contains(node) ? trail.scope : 0;
      trails.emplace(node, trail);
    }
  }

  // The module in which a node's result is at home, and the length of the longest way to it.
  struct Trail {
    int scope = 0;
    int length = 0;
  };

  // A node without weights stays in the module that its data last came through. Where branches end in it, it is in the
  // module around them. A skip connection has other readers, and is no such branch.
  Trail trailInto(NodeId node, const std::unordered_map<NodeId, Trail>& trails) const {
    Trail longest;
    int aroundBranches = noScope;
    forEachOperand(model_, node, [&](ValueId value) {
      const auto source = trails.find(model_.producer(value));
      if (source == trails.end()) return;
      const Trail& trail = source->second;
      if (trail.scope > 0 && (longest.scope == 0 || trail.length > longest.length)) longest = trail;
      if (trail.scope > 0 && model_.uses(value).size() == 1) {
        aroundBranches = commonAncestor(scopes_.all, aroundBranches, trail.scope);
      }
    });
    return {commonAncestor(scopes_.all, longest.scope, aroundBranches), longest.length + 1};
  }

  int child(int parent, std::string_view name, std::string_view className = {}) {
    if (name.empty() || scopes_.all[parent].depth == deepestScope) return parent;
    const auto [entry, isNew] =
        children_.try_emplace(std::to_string(parent).append("/").append(name), static_cast<int>(scopes_.all.size()));
    if (isNew)
      scopes_.all.push_back({std::string(name), std::string(className), parent, scopes_.all[parent].depth + 1});
    return entry->second;
  }

  // TensorFlow Lite joins the names of fused operators with ";".
  int fromName(std::string_view name) {
    name = name.substr(0, name.find(';'));
    const size_t last = name.rfind('/');
    if (last == name.npos) return noScope;
    const auto [entry, isNew] = byPath_.try_emplace(name.substr(0, last), 0);
    for (size_t start = 0; isNew && start < last;) {
      const size_t end = name.find('/', start);
      entry->second = child(entry->second, name.substr(start, end - start));
      start = end + 1;
    }
    return entry->second;
  }

  // PyTorch's dynamo exporter lists the full path of each module from the root, whose path is empty, and then the call.
  int fromMetadata(const Node& node) {
    const auto paths = quotedItems(metadataOf(node, "pkg.torch.onnx.name_scopes"));
    if (paths.empty() || !paths.front().empty()) return noScope;
    const auto classes = quotedItems(metadataOf(node, "pkg.torch.onnx.class_hierarchy"));
    int scope = 0;
    for (size_t level = 1; level + 1 < paths.size(); ++level) {
      const std::string_view outer = paths[level - 1];
      std::string_view name = paths[level];
      if (name.starts_with(std::string(outer) + '.')) name.remove_prefix(outer.size() + 1);
      const std::string_view className = level < classes.size() ? classes[level] : "";
      scope = child(scope, name, className.substr(className.rfind('.') + 1));
    }
    return scope;
  }

  // Inside the scope around all its readers a stray can make no cycle. One that nothing reads joins its producer.
  void adoptStrays(GraphId graph) {
    std::vector<int>& scopeOf = scopes_.ofNode;
    const auto nodes = model_.sortedNodes(graph);
    for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
      int& scope = scopeOf[id->index];
      if (folding_.of(*id) != Fold::None || scope != noScope) continue;
      for (const ValueId value : model_.node(*id).outputs) {
        if (!value) continue;
        if (model_.isGraphOutput(value)) scope = 0;
        for (const Use use : model_.uses(value)) {
          const NodeId reader = ancestorIn(model_, use.node, graph);
          if (reader) scope = commonAncestor(scopes_.all, scope, scopeOf[reader.index]);
        }
      }
    }
    for (const NodeId id : nodes) {
      if (folding_.of(id) != Fold::None || scopeOf[id.index] != noScope) continue;
      const ValueId input = model_.node(id).input(0);
      const NodeId producer = input ? model_.producer(input) : NodeId{};
      scopeOf[id.index] = producer ? std::max(0, scopeOf[producer.index]) : 0;
    }
  }

  const Model& model_;
  const Folding& folding_;
  Scopes scopes_;
  std::unordered_map<std::string, int> children_;
  std::unordered_map<std::string_view, int> byPath_;
};

}  // namespace

Scopes readScopes(const Model& model, const Folding& folding, const Progress& progress) {
  return ScopeReader(model, folding).run(progress);
}

}  // namespace onnxscope::layout
