#include "core/layout/structure.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/base/cancelling.h"
#include "core/layout/adjacency.h"
#include "core/layout/edge_marks.h"
#include "core/layout/modules/grouping.h"
#include "core/layout/modules/layers.h"
#include "core/layout/modules/opening.h"
#include "core/layout/modules/stages.h"
#include "core/ops/ops.h"
#include "core/ops/parameters.h"

namespace onnxscope::layout {
namespace {

// In pixels. An overview fits a window of 1080 rows at a size that is easy to read. A small graph may shrink further,
// since its operators say more than boxes around them would.
constexpr double longestOverview = 860;
constexpr double longestSmallGraph = 1150;
constexpr int mostNodesInSmallGraph = 40;

// Layers count most, and plumbing least.
ops::Category mainCategoryOf(const Module& module) {
  const auto weight = [&](int category) {
    using enum ops::Category;
    const auto kind = static_cast<ops::Category>(category);
    return int64_t{module.mix[category]} * (kind == Layer ? 40 : kind == Layout ? 1 : kind == Arithmetic ? 2 : 4);
  };
  int best = ops::categoryCount - 1;
  for (int category = 0; category < ops::categoryCount; ++category)
    best = weight(category) > weight(best) ? category : best;
  return static_cast<ops::Category>(best);
}

class StructureFinder {
 public:
  StructureFinder(ModelPtr model, ShapesPtr shapes, const Progress& progress)
      : structure_{std::move(model), std::move(shapes)},
        model_(*structure_.model),
        progress_(progress),
        modules_(structure_.modules) {}

  StructurePtr run() {
    structure_.folding = findFolding(model_, *structure_.shapes, progress_);
    structure_.edgeMarks = findEdgeMarks(model_, *structure_.shapes, structure_.folding);
    structure_.names = ShortNames(model_, *structure_.shapes);
    structure_.rootOfGraph.resize(model_.graphSlots(), -1);
    structure_.moduleOfNode.resize(model_.nodeSlots(), -1);
    structure_.shortNames.resize(model_.nodeSlots());
    scopes_ = readScopes(model_, structure_.folding, progress_);
    findDrawableIdioms();
    units_.emplace(model_, structure_.folding, idioms_, structure_.edgeMarks);
    moveSharedViews(model_, *units_, scopes_);
    MemberFlows flows(*units_, model_.nodeSlots());
    for (const GraphId graph : model_.allGraphs()) addGraph(graph, flows);
    compareLayers(structure_);
    return std::make_shared<const Structure>(std::move(structure_));
  }

 private:
  void findDrawableIdioms() {
    bool isCancelled = false;
    const Progress watched{.isCancelled = [&] { return isCancelled = progress_.cancelled(); }};
    idioms_ = findIdioms(model_, *structure_.shapes, watched);
    if (isCancelled) throw cancelled().value();
    const auto isCard = [&](NodeId node) { return structure_.folding.of(node) == Fold::None; };
    for (const Idiom& idiom : idioms_.all) {
      if (std::ranges::all_of(idiom.nodes, isCard)) continue;
      for (const NodeId node : idiom.nodes) idioms_.indexOfNode[node.index] = -1;
    }
  }

  void addGraph(GraphId graph, MemberFlows& flows) {
    Group top = groupUnits(model_, *structure_.shapes, *units_, scopes_, graph, progress_);
    const auto nodes = std::ranges::count(model_.graph(graph).nodes, Fold::None,
                                          [&](NodeId node) { return structure_.folding.of(node); });
    const double longest = nodes <= mostNodesInSmallGraph ? longestSmallGraph : longestOverview;
    addStages(top, model_, *structure_.shapes, *units_, flows, longest, progress_);
    chooseOpening(top, flows, longest);

    const int root = static_cast<int>(modules_.size());
    structure_.rootOfGraph[graph.index] = root;
    add(top, graph, -1);
    homeEdgeMarks(graph);
    homeFoldedNodes(graph);
    count(graph);
    sortMembers(root);
  }

  std::string uniqueKey(const std::string& path) { return path + "#" + std::to_string(keyUses_[path]++); }

  std::string shortName(const Node& node, int outerScope) const {
    const size_t slash = node.name.rfind('/');
    const int own = scopes_.ofNode[node.id.index];
    if (own == 0) return node.name;
    outerScope = commonAncestor(scopes_.all, own, outerScope);
    std::string name = node.name.substr(slash + 1);
    if (name == node.opType || (slash == node.name.npos && own != outerScope)) name.clear();
    for (int scope = own; scope != outerScope; scope = scopes_.all[scope].parent) {
      name = scopes_.all[scope].name + (name.empty() ? "" : "/") + name;
    }
    return name;
  }

  // What the scopes around an idiom do not say of it. Without any, a layer has the name of its main node.
  std::string captionOf(const Idiom& idiom, int outerScope) const {
    const int own = scopes_.ofNode[idiom.main.index];
    const bool isLayer = idiom.kind == IdiomKind::Convolution || idiom.kind == IdiomKind::Linear;
    if (own == 0) return isLayer ? model_.node(idiom.main).name : "";
    std::string path;
    for (int scope = own; scope != commonAncestor(scopes_.all, own, outerScope); scope = scopes_.all[scope].parent) {
      const std::string& name = scopes_.all[scope].name;
      if (!path.starts_with(name)) path = name + (path.empty() ? "" : "/") + path;
    }
    return path;
  }

  int begin(Module module, int scope, int parent) {
    const int index = static_cast<int>(modules_.size());
    module.parent = parent;
    module.end = index + 1;
    module.key = std::to_string(module.graph.index);
    if (parent >= 0) {
      module.key = uniqueKey(modules_[parent].key + "/" + module.name);
      module.depth = modules_[parent].depth + 1;
      modules_[parent].members.push_back({.module = index});
    }
    modules_.push_back(std::move(module));
    scopeOfModule_.push_back(scope);
    return index;
  }

  void addNode(NodeId node, int module) {
    throwIfCancelled(progress_);
    structure_.moduleOfNode[node.index] = module;
    structure_.shortNames[node.index] = shortName(model_.node(node), scopeOfModule_[module]);
    modules_[module].members.push_back({.node = node});
  }

  void addIdiom(const Idiom& idiom, int parent) {
    const int index = begin({.kind = ModuleKind::Idiom,
                             .name = idiom.title,
                             .caption = captionOf(idiom, scopeOfModule_[parent]),
                             .graph = modules_[parent].graph,
                             .main = idiom.main},
                            scopes_.ofNode[idiom.main.index], parent);
    for (const NodeId node : idiom.nodes) addNode(node, index);
  }

  void add(const Group& group, GraphId graph, int parent) {
    const int index =
        begin({.kind = group.kind,
               .name = group.name,
               .className = group.kind == ModuleKind::Named ? scopes_.all[group.scope].className : group.contents,
               .graph = graph,
               .layers = group.kind == ModuleKind::Stack ? static_cast<int>(group.children.size()) : 0,
               .opensAtFirst = group.opensAtFirst},
              group.scope, parent);
    for (const NodeId unit : group.units) {
      units_->idiom(unit) ? addIdiom(*units_->idiom(unit), index) : addNode(unit, index);
    }
    for (const Group& child : group.children) add(child, graph, index);
    modules_[index].end = static_cast<int>(modules_.size());
  }

  // Returns the position of its first node.
  int sortMembers(int module) {
    std::vector<std::pair<int, Member>> placed;
    for (const Member member : modules_[module].members) {
      placed.emplace_back(member.node ? units_->position(member.node) : sortMembers(member.module), member);
    }
    std::ranges::sort(placed, {}, &std::pair<int, Member>::first);
    std::ranges::transform(placed, modules_[module].members.begin(), &std::pair<int, Member>::second);
    return placed.empty() ? 0 : placed.front().first;
  }

  // -1 if nothing reads it.
  int moduleAroundReaders(const Node& node) const {
    int around = -1;
    for (const ValueId value : node.outputs) {
      if (!value) continue;
      for (const Use use : model_.uses(value)) {
        const NodeId reader = ancestorIn(model_, use.node, node.graph);
        if (reader) around = commonAncestor(modules_, around, structure_.moduleOfNode[reader.index]);
      }
    }
    return around;
  }

  // A Q/DQ pair and the Cast of an output belong to the node before them, and any other Cast to its readers.
  void homeEdgeMarks(GraphId graph) {
    const auto nodes = model_.sortedNodes(graph);
    for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
      if (!structure_.edgeMarks[id->index] || idioms_.of(*id)) continue;
      const Node& node = model_.node(*id);
      const NodeId source = units_->holding(*id);
      int home = moduleAroundReaders(node);
      if (home < 0 || !node.is("Cast") || model_.isGraphOutput(node.output(0))) {
        home = source ? structure_.moduleOfNode[source.index] : structure_.rootOfGraph[graph.index];
      }
      while (modules_[home].kind == ModuleKind::Idiom || modules_[home].layers > 0) home = modules_[home].parent;
      addNode(*id, home);
    }
  }

  void homeFoldedNodes(GraphId graph) {
    const auto nodes = model_.sortedNodes(graph);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (structure_.folding.of(*node) == Fold::None) continue;
      structure_.moduleOfNode[node->index] = moduleAroundReaders(model_.node(*node));
    }
  }

  // A weight counts once, for the first node that reads it.
  double parametersOf(const Node& node) {
    double parameters = 0;
    for (const ValueId value : node.inputs) {
      const bool isStored = value && (model_.value(value).weight || structure_.folding.of(value) == Fold::Constant);
      if (isStored && countedWeights_.insert(value).second) parameters += ops::parameterCount(model_, value);
    }
    return parameters;
  }

  void count(GraphId graph) {
    for (const NodeId id : model_.sortedNodes(graph)) {
      throwIfCancelled(progress_);
      const Node& node = model_.node(id);
      const double parameters = parametersOf(node);
      const bool isCard = structure_.folding.of(id) == Fold::None;
      const bool isUnit = units_->holding(id) == id;
      const ops::Category category = !isUnit             ? ops::Category::Other
                                     : units_->idiom(id) ? categoryOf(units_->idiom(id)->kind)
                                                         : ops::categoryOf(node.opType);
      const NodeId host = structure_.folding.hosts[id.index];
      for (int index = structure_.moduleOfNode[host.index]; index >= 0; index = modules_[index].parent) {
        Module& module = modules_[index];
        ++module.nodeCount;
        module.parameters += parameters;
        module.cardCount += isCard ? 1 : 0;
        module.mix[static_cast<size_t>(category)] += isUnit ? 1 : 0;
      }
    }
    for (Module& module : std::span(modules_).subspan(structure_.rootOfGraph[graph.index])) {
      module.category = mainCategoryOf(module);
    }
  }

  Structure structure_;
  const Model& model_;
  const Progress& progress_;
  std::vector<Module>& modules_;
  Scopes scopes_;
  Idioms idioms_;
  std::optional<Units> units_;
  std::vector<int> scopeOfModule_;
  std::unordered_map<std::string, int> keyUses_;
  std::unordered_set<ValueId> countedWeights_;
};

}  // namespace

int Structure::moduleWithKey(std::string_view key) const {
  const auto found =
      std::find_if(modules.begin(), modules.end(), [&](const Module& module) { return module.key == key; });
  return found == modules.end() ? -1 : static_cast<int>(found - modules.begin());
}

std::vector<int> Structure::layersOf(int module) const {
  std::vector<int> layers;
  if (modules[module].layers == 0) return layers;
  for (int layer = module + 1; layer < modules[module].end; layer = modules[layer].end) layers.push_back(layer);
  return layers;
}

std::string pathOf(const Structure& structure, int module) {
  std::string path;
  bool isNamed = false;
  for (int at = module; structure.modules[at].parent >= 0; at = structure.modules[at].parent) {
    const Module& part = structure.modules[at];
    const bool isMadeUp = part.kind == ModuleKind::Stage || part.kind == ModuleKind::Block;
    if (at != module && (part.layers > 0 || (isMadeUp && isNamed))) continue;
    const std::string& name = part.caption.empty() ? part.name : part.caption;
    if (!name.empty() && !(isMadeUp && path.starts_with(name + "."))) path = name + (path.empty() ? "" : "/") + path;
    isNamed = isNamed || part.kind == ModuleKind::Named;
  }
  return path;
}

StructurePtr findStructure(ModelPtr model, ShapesPtr shapes) {
  return StructureFinder(std::move(model), std::move(shapes), {}).run();
}

Result<StructurePtr> findStructure(ModelPtr model, ShapesPtr shapes, const Progress& progress) {
  return guarded([&] { return StructureFinder(std::move(model), std::move(shapes), progress).run(); });
}

}  // namespace onnxscope::layout
