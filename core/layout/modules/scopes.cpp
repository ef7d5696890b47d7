#include "core/layout/modules/scopes.h"

#include <unordered_map>

#include "core/layout/adjacency.h"
#include "core/layout/cancelling.h"

namespace onnxscope::layout {
namespace {

constexpr int deepestScope = 16;
constexpr int noScope = -1;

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
    for (const GraphId graph : model_.allGraphs()) adoptStrays(graph);
    return std::move(scopes_);
  }

 private:
  // Some tools drop the names of nodes and keep those of their outputs.
  int writtenScope(const Node& node) {
    if (const int stored = fromMetadata(node); stored != noScope) return stored;
    return fromName(node.name.empty() && node.output(0) ? model_.value(node.output(0)).name : node.name);
  }

  int child(int parent, std::string_view name, std::string_view className = {}) {
    if (name.empty() || scopes_.all[parent].depth == deepestScope) return parent;
    const auto [entry, isNew] =
        children_.try_emplace(std::to_string(parent).append("/").append(name), static_cast<int>(scopes_.all.size()));
    if (isNew)
      scopes_.all.push_back({std::string(name), std::string(className), parent, scopes_.all[parent].depth + 1});
    return entry->second;
  }

  int fromName(std::string_view name) {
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
