#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/layout/layered/layers.h"

namespace onnxscope::layout {
namespace {

constexpr double betweenCards = 20;
constexpr double besideLane = 16;
constexpr double snapDistance = 30;
constexpr double looseStrength = 0.02;
constexpr int relaxations = 24;
constexpr int tightenings = 3;
constexpr double unbounded = std::numeric_limits<double>::infinity();

// Chains of slots that straight segments join. Each moves as one.
struct Columns {
  int count = 0;
  std::vector<int> ofSlot;
  std::vector<double> offset;  // Of a slot from its column.
};

// Between two ranks, straightens segments in order of priority, as long as no two share a slot or cross.
Columns formColumns(const Layers& layers, const Progress& progress) {
  Columns columns{.ofSlot = std::vector(layers.slots.size(), -1), .offset = std::vector(layers.slots.size(), 0.0)};
  std::vector<int> candidates;
  std::map<int, int> straight;  // Upper position to lower position.
  for (int rank = 0; rank < layers.ranks.size(); ++rank) {
    throwIfCancelled(progress);
    candidates.clear();
    straight.clear();
    for (const int slot : layers.ranks[rank]) {
      candidates.insert(candidates.end(), layers.above[slot].begin(), layers.above[slot].end());
    }
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](int a, int b) { return layers.segments[a].priority > layers.segments[b].priority; });
    for (const int index : candidates) {
      const Segment& segment = layers.segments[index];
      if (segment.isLoose) continue;
      const int upper = layers.position[segment.upper];
      const int lower = layers.position[segment.lower];
      const auto next = straight.lower_bound(upper);
      if (next != straight.end() && (next->first == upper || next->second <= lower)) continue;
      if (next != straight.begin() && std::prev(next)->second >= lower) continue;
      straight.emplace_hint(next, upper, lower);
      columns.ofSlot[segment.lower] = columns.ofSlot[segment.upper];
      columns.offset[segment.lower] = columns.offset[segment.upper] + segment.upperOffset - segment.lowerOffset;
    }
    for (const int slot : layers.ranks[rank]) {
      if (columns.ofSlot[slot] < 0) columns.ofSlot[slot] = columns.count++;
    }
  }
  return columns;
}

// Arcs between columns, each with a distance.
struct Spacings {
  Digraph graph;
  std::vector<double> distance;
  std::vector<double> strength;  // Of a pull.
};

// The least distance of each column from its left neighbours.
Spacings separationsOf(const Layers& layers, const Columns& columns, const Progress& progress) {
  std::vector<Arc> arcs;
  std::vector<double> distance;
  for (int rank = 0; rank < layers.ranks.size(); ++rank) {
    throwIfCancelled(progress);
    const auto slots = layers.ranks[rank];
    for (size_t index = 1; index < slots.size(); ++index) {
      const int a = slots[index - 1];
      const int b = slots[index];
      const double gap = layers.slots[a].isLane || layers.slots[b].isLane ? besideLane : betweenCards;
      arcs.push_back({columns.ofSlot[a], columns.ofSlot[b]});
      distance.push_back(columns.offset[a] + layers.slots[a].right + gap - layers.slots[b].left - columns.offset[b]);
    }
  }
  return {{columns.count, std::move(arcs)}, std::move(distance)};
}

// The distance at which each bent segment would be straight, in both directions.
Spacings pullsOf(const Layers& layers, const Columns& columns, const Progress& progress) {
  std::vector<Arc> arcs;
  std::vector<double> distance;
  std::vector<double> strength;
  for (const Segment& segment : layers.segments) {
    throwIfCancelled(progress);
    const int upper = columns.ofSlot[segment.upper];
    const int lower = columns.ofSlot[segment.lower];
    if (upper == lower) continue;
    const double apart =
        columns.offset[segment.upper] + segment.upperOffset - columns.offset[segment.lower] - segment.lowerOffset;
    arcs.insert(arcs.end(), {{upper, lower}, {lower, upper}});
    distance.insert(distance.end(), {apart, -apart});
    strength.resize(arcs.size(), segment.isLoose ? looseStrength : 1);
  }
  return {{columns.count, std::move(arcs)}, std::move(distance), std::move(strength)};
}

class ColumnPlacer {
 public:
  ColumnPlacer(const Layers& layers, const Columns& columns, const Progress& progress)
      : progress_(progress),
        separations_(separationsOf(layers, columns, progress)),
        pulls_(pullsOf(layers, columns, progress)),
        leftToRight_(topologicalOrder(separations_.graph)),
        x_(columns.count) {}

  std::vector<double> run() {
    for (int round = 0; round < relaxations; ++round) relax();
    for (double& x : x_) x = std::round(x);
    for (int round = 0; round < tightenings; ++round) {
      for (const int column : leftToRight_) tighten(column);
      std::for_each(leftToRight_.rbegin(), leftToRight_.rend(), [&](int column) { tighten(column); });
    }
    return std::move(x_);
  }

 private:
  double straightAt(int pull) const { return x_[pulls_.graph.arcs[pull].from] + pulls_.distance[pull]; }

  double wanted(int column) const {
    throwIfCancelled(progress_);
    double sum = 0;
    double strength = 0;
    for (const int arc : pulls_.graph.in[column]) {
      sum += pulls_.strength[arc] * straightAt(arc);
      strength += pulls_.strength[arc];
    }
    return strength == 0 ? x_[column] : sum / strength;
  }

  double leftmost(int column, const std::vector<double>& x) const {
    double bound = -unbounded;
    for (const int arc : separations_.graph.in[column]) {
      bound = std::max(bound, x[separations_.graph.arcs[arc].from] + separations_.distance[arc]);
    }
    return bound;
  }

  double rightmost(int column, const std::vector<double>& x) const {
    double bound = unbounded;
    for (const int arc : separations_.graph.out[column]) {
      bound = std::min(bound, x[separations_.graph.arcs[arc].to] - separations_.distance[arc]);
    }
    return bound;
  }

  // Pushing all overlaps to the right is a valid placement, and so is pushing them to the left; so then is their mean.
  void relax() {
    std::vector<double> pushedRight(x_.size());
    for (const int column : leftToRight_) pushedRight[column] = (x_[column] + wanted(column)) / 2;
    std::vector<double> pushedLeft = pushedRight;
    for (const int column : leftToRight_) {
      pushedRight[column] = std::max(pushedRight[column], leftmost(column, pushedRight));
    }
    for (auto column = leftToRight_.rbegin(); column != leftToRight_.rend(); ++column) {
      pushedLeft[*column] = std::min(pushedLeft[*column], rightmost(*column, pushedLeft));
    }
    for (const int column : leftToRight_) x_[column] = (pushedLeft[column] + pushedRight[column]) / 2;
  }

  // An edge that is nearly straight looks like a mistake, so a column gives way a little to straighten it.
  void tighten(int column) {
    const double mean = wanted(column);
    double x = std::round(mean);
    double nearest = snapDistance;
    for (const int arc : pulls_.graph.in[column]) {
      const double straight = straightAt(arc);
      if (std::abs(straight - mean) < nearest) x = straight;
      nearest = std::min(nearest, std::abs(straight - mean));
    }
    x_[column] = std::min(std::max(x, leftmost(column, x_)), rightmost(column, x_));
  }

  const Progress& progress_;
  Spacings separations_;
  Spacings pulls_;
  std::vector<int> leftToRight_;
  std::vector<double> x_;
};

}  // namespace

std::vector<double> alignSlots(const Layers& layers, const Progress& progress) {
  const Columns columns = formColumns(layers, progress);
  const std::vector<double> columnX = ColumnPlacer(layers, columns, progress).run();
  std::vector<double> x(layers.slots.size());
  for (size_t slot = 0; slot < x.size(); ++slot) {
    x[slot] = columnX[columns.ofSlot[slot]] + columns.offset[slot];
  }
  return x;
}

}  // namespace onnxscope::layout
