#include "core/layout/structure.h"

#include <queue>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/layout/adjacency.h"
#include "core/layout/cancelling.h"
#include "core/layout/modules/grouping.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

constexpr int mostCardsInSmallGraph = 40;
constexpr size_t screenfulOfCards = 10;
constexpr double wrapperShare = 0.75;

class StructureFinder {
 public:
  StructureFinder(ModelPtr model, ShapesPtr shapes, const Progress& progress)
      : structure_{std::move(model), std::move(shapes)},
        model_(*structure_.model),
        progress_(progress),
        modules_(structure_.modules),
        position_(model_.nodeSlots()) {}

  StructurePtr run() {
    structure_.folding = findFolding(model_, *structure_.shapes, progress_);
    structure_.rootOfGraph.resize(model_.graphSlots(), -1);
    structure_.moduleOfNode.resize(model_.nodeSlots(), -1);
    structure_.shortNames.resize(model_.nodeSlots());
    scopes_ = readScopes(model_, structure_.folding, progress_);
    for (const GraphId graph : model_.allGraphs()) addGraph(graph);
    return std::make_shared<const Structure>(std::move(structure_));
  }

 private:
  void addGraph(GraphId graph) {
    int position = 0;
    for (const NodeId node : model_.sortedNodes(graph)) position_[node.index] = position++;
    const int root = static_cast<int>(modules_.size());
    structure_.rootOfGraph[graph.index] = root;
    add(groupNodes(model_, *structure_.shapes, structure_.folding, scopes_, graph, progress_), graph, -1);
    homeFoldedNodes(graph);
    count(graph);
    chooseOpening(root);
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

  // Returns the position of its first node.
  int add(const Group& group, GraphId graph, int parent) {
    const int index = static_cast<int>(modules_.size());
    modules_.push_back({
        .name = group.name,
        .className = group.kind == Group::Kind::Named ? scopes_.all[group.scope].className : "",
        .key = parent < 0 ? std::to_string(graph.index) : uniqueKey(modules_[parent].key + "/" + group.name),
        .graph = graph,
        .parent = parent,
        .depth = parent < 0 ? 0 : modules_[parent].depth + 1,
        .layers = group.layers,
        .isSideChain = group.kind == Group::Kind::SideChain,
    });
    std::vector<std::pair<int, Member>> members;
    for (const NodeId node : group.nodes) {
      throwIfCancelled(progress_);
      structure_.moduleOfNode[node.index] = index;
      structure_.shortNames[node.index] = shortName(model_.node(node), group.scope);
      members.emplace_back(position_[node.index], Member{.node = node});
    }
    for (const Group& child : group.children) {
      const Member member{.module = static_cast<int>(modules_.size())};
      members.emplace_back(add(child, graph, index), member);
    }
    std::sort(members.begin(), members.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& entry : members) modules_[index].members.push_back(entry.second);
    modules_[index].end = static_cast<int>(modules_.size());
    return members.empty() ? 0 : members.front().first;
  }

  void homeFoldedNodes(GraphId graph) {
    const auto nodes = model_.sortedNodes(graph);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (structure_.folding.of(*node) == Fold::None) continue;
      int& home = structure_.moduleOfNode[node->index];
      for (const ValueId value : model_.node(*node).outputs) {
        if (!value) continue;
        for (const Use use : model_.uses(value)) {
          const NodeId reader = ancestorIn(model_, use.node, graph);
          if (reader) home = commonAncestor(modules_, home, structure_.moduleOfNode[reader.index]);
        }
      }
    }
  }

  // A weight counts once, for the first node that reads it.
  double parametersOf(const Node& node) {
    double parameters = 0;
    for (const ValueId value : node.inputs) {
      if (!value) continue;
      const WeightPtr& weight = model_.value(value).weight;
      const bool isLearned = weight && weight->count() > 1 && weight->type() != ElementType::Int64;
      if (isLearned && countedWeights_.insert(value).second) parameters += static_cast<double>(weight->count());
    }
    return parameters;
  }

  void count(GraphId graph) {
    for (const NodeId id : model_.sortedNodes(graph)) {
      throwIfCancelled(progress_);
      const Node& node = model_.node(id);
      const double parameters = parametersOf(node);
      const bool isCard = structure_.folding.of(id) == Fold::None;
      const auto category = static_cast<size_t>(isCard ? ops::categoryOf(node.opType) : ops::Category::Other);
      const NodeId host = structure_.folding.hosts[id.index];
      for (int index = structure_.moduleOfNode[host.index]; index >= 0; index = modules_[index].parent) {
        Module& module = modules_[index];
        ++module.nodeCount;
        module.parameters += parameters;
        module.cardCount += isCard ? 1 : 0;
        module.mix[category] += isCard ? 1 : 0;
      }
    }
  }

  // Opens the largest modules while the picture stays within a screenful. It stops at a stack, which is a summary
  // already.
  void chooseOpening(int root) {
    const int allCards = modules_[root].cardCount;
    if (allCards <= mostCardsInSmallGraph) {
      for (int index = root; index < modules_[root].end; ++index) modules_[index].opensAtFirst = true;
      return;
    }
    std::priority_queue<std::pair<int, int>> largestFirst;
    largestFirst.emplace(allCards, -root);
    for (size_t cards = 0; !largestFirst.empty(); largestFirst.pop()) {
      const int index = -largestFirst.top().second;
      Module& module = modules_[index];
      const bool isWrapper = module.cardCount >= allCards * wrapperShare;
      cards += module.members.size();
      if (module.layers > 0 || (cards > screenfulOfCards && !isWrapper)) return;
      module.opensAtFirst = true;
      for (const Member member : module.members) {
        if (member.node || modules_[member.module].isSideChain) continue;
        largestFirst.emplace(modules_[member.module].cardCount, -member.module);
      }
    }
  }

  Structure structure_;
  const Model& model_;
  const Progress& progress_;
  std::vector<Module>& modules_;
  Scopes scopes_;
  std::vector<int> position_;
  std::unordered_map<std::string, int> keyUses_;
  std::unordered_set<ValueId> countedWeights_;
};

}  // namespace

int Structure::moduleWithKey(std::string_view key) const {
  const auto found =
      std::find_if(modules.begin(), modules.end(), [&](const Module& module) { return module.key == key; });
  return found == modules.end() ? -1 : static_cast<int>(found - modules.begin());
}

StructurePtr findStructure(ModelPtr model, ShapesPtr shapes) {
  return StructureFinder(std::move(model), std::move(shapes), {}).run();
}

Result<StructurePtr> findStructure(ModelPtr model, ShapesPtr shapes, const Progress& progress) {
  return guarded([&] { return StructureFinder(std::move(model), std::move(shapes), progress).run(); });
}

}  // namespace onnxscope::layout
