#include "core/layout/layered/layered.h"

#include <cmath>
#include <numeric>

#include "core/layout/layered/layers.h"

namespace onnxscope::layout {
namespace {

constexpr double leastBend = 4;
constexpr double widestGap = 110;
constexpr int lanePriority = 5;  // Added to an edge's own, which keeps long edges straight.

class LayeredDrawer {
 public:
  LayeredDrawer(const LayeredGraph& graph, const Progress& progress)
      : graph_(graph), progress_(progress), firstLane_(graph.edges.size()) {}

  LayeredDrawing run() {
    addSlots();
    orderRanks(layers_, progress_);
    x_ = alignSlots(layers_, progress_);
    stackRanks();
    for (size_t edge = 0; edge < graph_.edges.size(); ++edge) drawing_.routes.push_back(routeOf(edge));
    return std::move(drawing_);
  }

 private:
  int rankOf(int vertex) const { return graph_.vertices[vertex].rank; }

  // The first slots are the vertices. The lanes of a trunk follow one another.
  void addSlots() {
    int ranks = 0;
    for (const auto& vertex : graph_.vertices) {
      layers_.slots.push_back({vertex.rank, vertex.extent.left, vertex.extent.right, vertex.isGate});
      ranks = std::max(ranks, vertex.rank + 1);
    }
    std::vector<int> order(graph_.edges.size());
    std::iota(order.begin(), order.end(), 0);
    const auto start = [&](int edge) { return std::pair(graph_.edges[edge].from, graph_.edges[edge].fromOffset); };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return start(a) < start(b); });
    for (auto first = order.begin(); first != order.end();) {
      const auto end = std::find_if(first, order.end(), [&](int edge) { return start(edge) != start(*first); });
      addTrunk({first, end});
      first = end;
    }
    const auto& slots = layers_.slots;
    const auto& segments = layers_.segments;
    layers_.ranks = Buckets(ranks, slots.size(), [&](size_t slot) { return slots[slot].rank; });
    layers_.above = Buckets(slots.size(), segments.size(), [&](size_t segment) { return segments[segment].lower; });
    layers_.below = Buckets(slots.size(), segments.size(), [&](size_t segment) { return segments[segment].upper; });
  }

  void addTrunk(std::span<const int> edges) {
    throwIfCancelled(progress_);
    const auto& source = graph_.edges[edges.front()];
    const int firstLane = static_cast<int>(layers_.slots.size());
    const auto segmentAfter = [&](int lanes, int lower, double lowerOffset, int priority) {
      return lanes == 0 ? Segment{source.from, lower, source.fromOffset, lowerOffset, priority}
                        : Segment{firstLane + lanes - 1, lower, 0, lowerOffset, priority};
    };
    std::vector<int> priorities;  // By lane.
    std::vector<bool> branchesAbove;
    for (const int index : edges) {
      const auto& edge = graph_.edges[index];
      const int lanes = rankOf(edge.to) - rankOf(edge.from) - 1;
      firstLane_[index] = firstLane;
      priorities.resize(std::max<size_t>(priorities.size(), lanes));
      branchesAbove.resize(priorities.size() + 1);
      branchesAbove[lanes] = lanes > 0;
      for (int lane = 0; lane < lanes; ++lane) priorities[lane] = std::max(priorities[lane], edge.priority);
      layers_.segments.push_back(segmentAfter(lanes, edge.to, edge.toOffset, edge.priority));
    }
    for (int lane = 0; lane < std::ssize(priorities); ++lane) {
      layers_.slots.push_back({.rank = rankOf(source.from) + lane + 1});
      layers_.segments.push_back(
          segmentAfter(lane, firstLane + lane, 0, priorities[lane] + (lane > 0 ? lanePriority : 0)));
      layers_.segments.back().isLoose = branchesAbove[lane] && priorities[lane] == 0;
    }
  }

  // Edges bend only between ranks, where nothing else is. The further they go sideways, the more room they get.
  double gapAbove(int rank) const {
    double farthest = 0;
    for (const int slot : layers_.ranks[rank]) {
      for (const int index : layers_.above[slot]) {
        const Segment& segment = layers_.segments[index];
        farthest =
            std::max(farthest, std::abs(x_[segment.upper] + segment.upperOffset - x_[slot] - segment.lowerOffset));
      }
    }
    return farthest < 0.5 ? 0 : std::min(widestGap, leastBend + std::round(0.8 * std::sqrt(farthest)));
  }

  void stackRanks() {
    drawing_.origins.resize(graph_.vertices.size());
    for (int rank = 0; rank < layers_.ranks.size(); ++rank) {
      throwIfCancelled(progress_);
      Rect all;
      for (const int slot : layers_.ranks[rank]) {
        if (slot < std::ssize(graph_.vertices)) all = all.united(graph_.vertices[slot].extent);
      }
      tops_.push_back(rank == 0 ? 0 : bottoms_.back() + gapAbove(rank));
      bottoms_.push_back(tops_.back() + all.height());
      for (const int slot : layers_.ranks[rank]) {
        if (slot >= std::ssize(graph_.vertices)) continue;
        // A source beside a long frame waits at its end, close to what it feeds.
        const Rect& extent = graph_.vertices[slot].extent;
        const bool waits = layers_.above[slot].empty() && all.bottom > 3 * extent.bottom;
        drawing_.origins[slot] = {x_[slot], waits ? bottoms_.back() - extent.bottom : tops_.back() - all.top};
      }
    }
    if (x_.empty()) return;
    drawing_.bounds = {x_.front(), 0, x_.front(), bottoms_.back()};
    for (size_t slot = 0; slot < x_.size(); ++slot) {
      drawing_.bounds.left = std::min(drawing_.bounds.left, x_[slot] + layers_.slots[slot].left);
      drawing_.bounds.right = std::max(drawing_.bounds.right, x_[slot] + layers_.slots[slot].right);
    }
  }

  std::vector<Point> routeOf(size_t index) const {
    throwIfCancelled(progress_);
    const auto& edge = graph_.edges[index];
    const Point start = drawing_.origins[edge.from] + Point{edge.fromOffset, graph_.vertices[edge.from].extent.bottom};
    const Point end = drawing_.origins[edge.to] + Point{edge.toOffset, graph_.vertices[edge.to].extent.top};
    std::vector<Point> route{start};
    int lane = firstLane_[index];
    for (int rank = rankOf(edge.from) + 1; rank <= rankOf(edge.to); ++rank) {
      extendRoute(route, {route.back().x, bottoms_[rank - 1]});
      extendRoute(route, {rank == rankOf(edge.to) ? end.x : x_[lane++], tops_[rank]});
    }
    extendRoute(route, end);
    return route;
  }

  const LayeredGraph& graph_;
  const Progress& progress_;
  Layers layers_;
  std::vector<int> firstLane_;  // By edge.
  std::vector<double> x_;
  std::vector<double> tops_;
  std::vector<double> bottoms_;
  LayeredDrawing drawing_;
};

}  // namespace

LayeredDrawing drawLayered(const LayeredGraph& graph, const Progress& progress) {
  return LayeredDrawer(graph, progress).run();
}

void extendRoute(std::vector<Point>& route, Point next) {
  const size_t count = route.size();
  if (count > 0 && route.back() == next) return;
  if (count > 1 && route[count - 1].x == next.x && route[count - 2].x == next.x) route.pop_back();
  route.push_back(next);
}

}  // namespace onnxscope::layout
