#include <algorithm>
#include <cmath>

#include "core/layout/layered/layers.h"

namespace onnxscope::layout {
namespace {

constexpr int sweeps = 4;
constexpr int64_t hopelessCrossings = 20;  // For each segment. No further sweep makes such a tangle readable.

// Sorts the keys, and counts the pairs that were out of order.
int64_t countInversions(std::span<double> keys, std::vector<double>& spare) {
  if (keys.size() < 2) return 0;
  const auto left = keys.first(keys.size() / 2);
  const auto right = keys.subspan(left.size());
  int64_t count = countInversions(left, spare) + countInversions(right, spare);
  if (left.back() <= right.front()) return count;
  auto greater = left.begin();
  for (const double key : right) {
    while (greater != left.end() && *greater <= key) ++greater;
    count += left.end() - greater;
  }
  spare.resize(keys.size());
  std::ranges::merge(left, right, spare.begin());
  std::ranges::copy(spare, keys.begin());
  return count;
}

class Orderer {
 public:
  Orderer(Layers& layers, const Progress& progress) : layers_(layers), progress_(progress) {}

  void run() {
    orderByInputs();
    int64_t fewest = crossings();
    std::vector<int> best = layers_.position;
    for (int sweep = 0; sweep < 2 * sweeps && fewest > 0; ++sweep) {
      const bool downwards = sweep % 2 == 0;
      const int ranks = layers_.ranks.size();
      for (int step = 1; step < ranks; ++step) sortRank(downwards ? step : ranks - 1 - step, downwards);
      if (const int64_t count = crossings(); count < fewest) {
        fewest = count;
        best = layers_.position;
      }
      if (fewest > hopelessCrossings * std::ssize(layers_.segments)) break;
    }
    layers_.position = std::move(best);
    fillRanks();
  }

 private:
  // The slot's position, plus a fraction that keeps its ports in order.
  double portKey(int slot, double offset) const {
    return layers_.position[slot] + 0.45 * offset / (std::abs(offset) + 50);
  }
  double upperKey(const Segment& segment) const { return portKey(segment.upper, segment.upperOffset); }
  double lowerKey(const Segment& segment) const { return portKey(segment.lower, segment.lowerOffset); }

  void fillRanks() {
    for (int slot = 0; slot < std::ssize(layers_.slots); ++slot) {
      layers_.ranks[layers_.slots[slot].rank][layers_.position[slot]] = slot;
    }
  }

  // A node that joins an input and also gives an output, as a cache's does, has both on its left.
  std::vector<int> sideOutputsBefore(int slot) const {
    if (layers_.above[slot].size() != 1) return {};
    const Segment& own = layers_.segments[layers_.above[slot].front()];
    if (layers_.above[own.upper].size() < 2 || layers_.below[own.upper].size() != 2) return {};
    std::vector<int> outputs;
    for (const int index : layers_.below[own.upper]) {
      const Segment& other = layers_.segments[index];
      const bool isDeadEnd = layers_.below[other.lower].empty() && layers_.above[other.lower].size() == 1;
      if (other.lower != slot && isDeadEnd && other.upperOffset <= own.upperOffset) outputs.push_back(other.lower);
    }
    return outputs;
  }

  // A depth-first walk up from the outputs, taking inputs from left to right, draws any tree without a crossing.
  void orderByInputs() {
    std::vector<int>& position = layers_.position;
    position.assign(layers_.slots.size(), -1);
    std::vector<int> filled(layers_.ranks.size());
    std::vector<int> stack;
    for (int rank = 0; rank < layers_.ranks.size(); ++rank) {
      stack.insert(stack.end(), layers_.ranks[rank].rbegin(), layers_.ranks[rank].rend());
    }
    while (!stack.empty()) {
      const int slot = stack.back();
      stack.pop_back();
      if (position[slot] >= 0) continue;
      throwIfCancelled(progress_);
      for (const int output : sideOutputsBefore(slot)) {
        if (position[output] < 0) position[output] = filled[layers_.slots[output].rank]++;
      }
      position[slot] = filled[layers_.slots[slot].rank]++;
      const auto inputs = layers_.above[slot];
      std::sort(inputs.begin(), inputs.end(), [&](int a, int b) {
        return std::pair(layers_.segments[a].lowerOffset, a) > std::pair(layers_.segments[b].lowerOffset, b);
      });
      for (const int segment : inputs) stack.push_back(layers_.segments[segment].upper);
    }
    fillRanks();
  }

  // By the mean of their neighbours. A slot that has none on that side stays where it is.
  void sortRank(int rank, bool byUpper) {
    const auto slots = layers_.ranks[rank];
    if (slots.size() < 2) return;
    throwIfCancelled(progress_);
    const Buckets& neighbours = byUpper ? layers_.above : layers_.below;
    keyed_.clear();
    for (const int slot : slots) {
      if (neighbours[slot].empty()) continue;
      double sum = 0;
      for (const int index : neighbours[slot]) {
        sum += byUpper ? upperKey(layers_.segments[index]) : lowerKey(layers_.segments[index]);
      }
      keyed_.emplace_back(sum / static_cast<double>(neighbours[slot].size()), slot);
    }
    std::sort(keyed_.begin(), keyed_.end(), [&](const auto& a, const auto& b) {
      return std::pair(a.first, layers_.position[a.second]) < std::pair(b.first, layers_.position[b.second]);
    });
    auto next = keyed_.begin();
    for (int position = 0; position < std::ssize(slots); ++position) {
      if (!neighbours[slots[position]].empty()) slots[position] = (next++)->second;
      layers_.position[slots[position]] = position;
    }
  }

  int64_t crossings() const {
    int64_t count = 0;
    std::vector<std::pair<double, double>> ends;
    std::vector<double> lowerEnds;
    std::vector<double> spare;
    for (int rank = 0; rank < layers_.ranks.size(); ++rank) {
      throwIfCancelled(progress_);
      ends.clear();
      lowerEnds.clear();
      for (const int slot : layers_.ranks[rank]) {
        for (const int index : layers_.below[slot]) {
          ends.emplace_back(upperKey(layers_.segments[index]), lowerKey(layers_.segments[index]));
        }
      }
      std::sort(ends.begin(), ends.end());
      for (const auto& end : ends) lowerEnds.push_back(end.second);
      count += countInversions(lowerEnds, spare);
    }
    return count;
  }

  Layers& layers_;
  const Progress& progress_;
  std::vector<std::pair<double, int>> keyed_;
};

}  // namespace

void orderRanks(Layers& layers, const Progress& progress) { Orderer(layers, progress).run(); }

}  // namespace onnxscope::layout
