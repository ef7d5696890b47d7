#include "core/layout/flow.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/base/cancelling.h"
#include "core/layout/adjacency.h"

namespace onnxscope::layout {
namespace {

// Distances are in rows of cards.
constexpr int longestBranchSlack = 16;
constexpr int nearby = 10;
constexpr int longestSideEdge = 24;
constexpr int longestEdge = 72;  // A residual connection around an attention block is still an edge.
constexpr int meanEdgeBudget = 8;
constexpr size_t mostReaders = 16;
constexpr size_t fewestModulesInFan = 3;

// Longest paths first. Side chains then sink to where they are needed, and short branches rise to where they fork.
std::vector<int> rankVertices(const Digraph& graph) {
  const std::vector<int> order = topologicalOrder(graph);
  std::vector<int> position(order.size());
  for (int index = 0; index < graph.size(); ++index) position[order[index]] = index;
  const auto isForward = [&](int arc) { return position[graph.arcs[arc].from] < position[graph.arcs[arc].to]; };

  std::vector<int> rank(order.size());
  const auto earliest = [&](int vertex) {
    int lowest = 0;
    for (const int arc : graph.in[vertex]) {
      if (isForward(arc)) lowest = std::max(lowest, rank[graph.arcs[arc].from] + 1);
    }
    return lowest;
  };
  for (const int vertex : order) rank[vertex] = earliest(vertex);
  for (auto vertex = order.rbegin(); vertex != order.rend(); ++vertex) {
    int latest = graph.size();
    for (const int arc : graph.out[*vertex]) {
      if (isForward(arc)) latest = std::min(latest, rank[graph.arcs[arc].to] - 1);
    }
    if (latest < graph.size()) rank[*vertex] = latest;
  }
  for (const int vertex : order) {
    const int lowest = earliest(vertex);
    if (lowest > 0 && (rank[vertex] - lowest <= longestBranchSlack || rank[vertex] < lowest)) rank[vertex] = lowest;
  }
  return rank;
}

class FlowFinder {
 public:
  FlowFinder(const Structure& structure, const Diagram& diagram, const Progress& progress)
      : structure_(structure),
        diagram_(diagram),
        progress_(progress),
        boxes_(diagram.boxes),
        children_(boxes_.size() + 1, boxes_.size(), [&](size_t box) { return boxes_[box].parent + 1; }),
        row_(boxes_.size()) {
    flow_.ranks.resize(boxes_.size());
    flow_.roles.resize(diagram.links.size(), LinkRole::Side);
  }

  Flow run() {
    rankFrames();
    countRows();
    for (const Outlet& outlet : diagram_.outlets) cutFan(outlet);
    cutLongLinks();
    cutSideLinks();
    markMainPath();
    return std::move(flow_);
  }

 private:
  std::span<const int> childrenOf(int frame) const { return children_[frame + 1]; }
  int span(int link) const { return row_[diagram_.links[link].to] - row_[diagram_.links[link].from]; }

  // A link is an arc in the innermost frame around both ends. In each frame that it enters, its value is a source.
  void rankFrames() {
    std::vector<int> place(boxes_.size());
    std::vector<int> vertices(boxes_.size());
    for (size_t box = 1; box < boxes_.size(); ++box) place[box] = vertices[boxes_[box].parent]++;
    std::vector<std::vector<Arc>> arcs(boxes_.size());
    std::unordered_map<int64_t, int> sources;
    std::vector<Arc> siblings;  // By link.
    for (const Link& link : diagram_.links) {
      throwIfCancelled(progress_);
      siblings.push_back({link.from, link.to});
      if (link.from == link.to) continue;
      const int shared = commonAncestor(boxes_, link.from, link.to);
      auto& [from, to] = siblings.back();
      while (boxes_[from].parent != shared) from = boxes_[from].parent;
      for (int frame = boxes_[to].parent; frame != shared; to = frame, frame = boxes_[frame].parent) {
        const auto [source, isNew] = sources.try_emplace(int64_t{link.outlet} << 32 | frame, vertices[frame]);
        vertices[frame] += isNew ? 1 : 0;
        arcs[frame].push_back({source->second, place[to]});
      }
      arcs[shared].push_back({place[from], place[to]});
    }
    for (int frame = 0; frame < std::ssize(boxes_); ++frame) {
      throwIfCancelled(progress_);
      if (vertices[frame] > 0) setRanks(frame, rankVertices({vertices[frame], std::move(arcs[frame])}));
    }
    for (size_t link = 0; link < siblings.size(); ++link) {
      if (flow_.ranks[siblings[link].to] <= flow_.ranks[siblings[link].from]) flow_.roles[link] = LinkRole::Stub;
    }
  }

  // Without the ranks that hold no box.
  void setRanks(int frame, const std::vector<int>& ranks) {
    const auto children = childrenOf(frame);
    std::vector<int> usedUpTo(ranks.size());
    for (size_t child = 0; child < children.size(); ++child) usedUpTo[ranks[child]] = 1;
    std::partial_sum(usedUpTo.begin(), usedUpTo.end(), usedUpTo.begin());
    for (size_t child = 0; child < children.size(); ++child) flow_.ranks[children[child]] = usedUpTo[ranks[child]] - 1;
  }

  // Where each box lies in the whole picture, a frame being as many rows long as what it holds.
  void countRows() {
    std::vector<int> length(boxes_.size(), 1);
    for (int frame = static_cast<int>(boxes_.size()) - 1; frame >= 0; --frame) {
      const auto children = childrenOf(frame);
      if (children.empty()) continue;
      std::vector<int> starts(children.size() + 1);
      for (const int child : children) {
        int& rankLength = starts[flow_.ranks[child] + 1];
        rankLength = std::max(rankLength, length[child]);
      }
      std::partial_sum(starts.begin(), starts.end(), starts.begin());
      for (const int child : children) row_[child] = starts[flow_.ranks[child]];
      length[frame] = starts.back();
    }
    for (size_t box = 1; box < boxes_.size(); ++box) row_[box] += row_[boxes_[box].parent];
  }

  // A value that is read again and again down the page, as a mask is by every layer, keeps only its nearest edges.
  void cutFan(const Outlet& outlet) {
    throwIfCancelled(progress_);
    if (outlet.links.size() < 2) return;
    std::vector<int> farSpans;
    std::set<int> moduleSpans;
    int nearest = longestEdge;
    for (const int link : outlet.links) {
      nearest = std::min(nearest, span(link));
      if (span(link) > nearby) farSpans.push_back(span(link));
      if (boxes_[diagram_.links[link].to].kind == BoxKind::Collapsed) moduleSpans.insert(span(link));
    }
    const auto [first, last] = std::minmax_element(farSpans.begin(), farSpans.end());
    const bool isSpread = !farSpans.empty() && *last - *first > nearby;
    const bool feedsModules = moduleSpans.size() > fewestModulesInFan;
    const auto nearLinks = std::count_if(outlet.links.begin(), outlet.links.end(),
                                         [&](int link) { return span(link) <= (feedsModules ? nearest : nearby); });
    const bool isCrowd = static_cast<size_t>(nearLinks) > mostReaders;
    if (!isSpread && !feedsModules && outlet.links.size() <= mostReaders) return;
    for (const int link : outlet.links) {
      if (isCrowd || span(link) > nearby || (feedsModules && span(link) > nearest)) flow_.roles[link] = LinkRole::Stub;
    }
  }

  // An edge costs a lane in every row that it passes, so their total length is capped to keep the layout linear.
  void cutLongLinks() {
    std::vector<int64_t> totalBySpan(longestEdge + 1);
    for (int link = 0; link < std::ssize(diagram_.links); ++link) {
      const int rows = span(link);
      if (flow_.roles[link] != LinkRole::Stub && rows <= longestEdge) totalBySpan[rows] += rows;
    }
    std::partial_sum(totalBySpan.begin(), totalBySpan.end(), totalBySpan.begin());
    int longest = longestEdge;
    while (totalBySpan[longest] > meanEdgeBudget * (std::ssize(diagram_.links) + longestEdge)) --longest;
    for (int link = 0; link < std::ssize(diagram_.links); ++link) {
      if (span(link) > longest) flow_.roles[link] = LinkRole::Stub;
    }
  }

  // Learned layers count most, so that the path follows the activations and not the making of a mask.
  double weightOf(const Box& box) const {
    constexpr double learned = 100;
    if (box.isClosed()) {
      const Module& module = structure_.modules[box.module];
      const int layers = module.mix[static_cast<int>(ops::Category::Layer)];
      if (box.kind == BoxKind::Idiom) return layers == 0 ? 1 : module.parameters > 0 ? learned : 5;
      return module.parameters > 0 ? learned * (1 + layers) : 1;
    }
    if (box.kind != BoxKind::Operator) return box.kind == BoxKind::Input ? learned / 5 : 1;
    const auto& inputs = structure_.model->node(box.node).inputs;
    const bool hasWeights = std::any_of(inputs.begin(), inputs.end(), [&](ValueId value) {
      if (!value) return false;
      const WeightPtr& weight = structure_.model->value(value).weight;
      return weight ? weight->dims().size() > 1 : structure_.folding.of(value) == Fold::FromWeights;
    });
    const bool isLayer = box.category == ops::Category::Layer;
    return hasWeights && (isLayer || box.title == "Gather") ? learned : isLayer ? 5 : 1;
  }

  // Of two ways that are otherwise alike, a tensor's counts more than its scale's.
  double weightOf(const Link& link) const {
    const auto& shape = structure_.shapes->of(diagram_.outlets[link.outlet].value).shape;
    return shape && shape->empty() ? 0 : 0.5;
  }

  struct Paths {
    std::vector<int> primary;  // By box: the link by which the heaviest path enters it, or -1.
    std::vector<int> main;     // The boxes of the heaviest of all, from its end.
  };

  Paths heaviestPaths() const {
    std::vector<int> order(boxes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return row_[a] < row_[b]; });
    std::vector<double> weight(boxes_.size());
    Paths paths{.primary = std::vector(boxes_.size(), -1)};
    for (const int box : order) {
      throwIfCancelled(progress_);
      if (boxes_[box].kind == BoxKind::Frame) continue;
      for (const int link : boxes_[box].inputs) {
        if (flow_.roles[link] == LinkRole::Stub) continue;
        const double through = weight[diagram_.links[link].from] + weightOf(diagram_.links[link]);
        if (through <= weight[box]) continue;
        weight[box] = through;
        paths.primary[box] = link;
      }
      weight[box] += weightOf(boxes_[box]);
    }
    paths.main.push_back(static_cast<int>(std::max_element(weight.begin(), weight.end()) - weight.begin()));
    while (paths.primary[paths.main.back()] >= 0)
      paths.main.push_back(diagram_.links[paths.primary[paths.main.back()]].from);
    return paths;
  }

  // A skip connection leaves the main path and is worth following. A table from the side is not.
  void cutSideLinks() {
    const Paths paths = heaviestPaths();
    std::vector<bool> isMain(boxes_.size());
    for (const int box : paths.main) isMain[box] = true;
    for (int index = 0; index < std::ssize(diagram_.links); ++index) {
      const Link& link = diagram_.links[index];
      if (!isMain[link.from] && paths.primary[link.to] != index && span(index) > longestSideEdge)
        flow_.roles[index] = LinkRole::Stub;
    }
  }

  // A node's side output leaves the straight way to an edge that leads on.
  bool givesWay(const Link& link) const {
    const bool hasOtherWay = diagram_.outlets[link.outlet].links.size() > 1 || boxes_[link.from].outlets.size() > 1;
    return boxes_[link.to].kind == BoxKind::Output && boxes_[link.from].node && hasOtherWay;
  }

  void markMainPath() {
    const Paths paths = heaviestPaths();
    for (const int link : paths.primary) {
      if (link >= 0 && !givesWay(diagram_.links[link])) flow_.roles[link] = LinkRole::Primary;
    }
    flow_.start = paths.main.back();
    flow_.end = paths.main.front();
    for (const int box : paths.main) {
      if (box != flow_.start) flow_.roles[paths.primary[box]] = LinkRole::Main;
    }
  }

  const Structure& structure_;
  const Diagram& diagram_;
  const Progress& progress_;
  const std::vector<Box>& boxes_;
  Buckets children_;
  std::vector<int> row_;
  Flow flow_;
};

}  // namespace

Flow findFlow(const Structure& structure, const Diagram& diagram, const Progress& progress) {
  return FlowFinder(structure, diagram, progress).run();
}

}  // namespace onnxscope::layout
