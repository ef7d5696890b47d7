#pragma once

#include <span>
#include <vector>

namespace onnxscope::layout {

// Items 0 to n - 1 grouped by a key, in two allocations. Within a group they keep their order.
class Buckets {
 public:
  Buckets() = default;

  template <class KeyOf>
  Buckets(size_t keys, size_t items, KeyOf keyOf) : starts_(keys + 1), items_(items) {
    for (size_t item = 0; item < items; ++item) ++starts_[keyOf(item)];
    for (size_t key = 0; key < keys; ++key) starts_[key + 1] += starts_[key];
    for (size_t item = items; item-- > 0;) items_[--starts_[keyOf(item)]] = static_cast<int>(item);
  }

  int size() const { return static_cast<int>(starts_.size()) - 1; }
  std::span<int> operator[](size_t key) { return {items_.data() + starts_[key], items_.data() + starts_[key + 1]}; }
  std::span<const int> operator[](size_t key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

 private:
  std::vector<int> starts_;
  std::vector<int> items_;
};

struct Arc {
  int from = 0;
  int to = 0;
};

// A directed graph. `out` and `in` list a vertex's arcs.
struct Digraph {
  Digraph(int vertices, std::vector<Arc> allArcs);

  int size() const { return out.size(); }

  std::vector<Arc> arcs;
  Buckets out;
  Buckets in;
};

// Sources first. A cycle is entered at its lowest vertex.
std::vector<int> topologicalOrder(const Digraph& graph);
// Vertices that lie on a cycle together get the same number.
std::vector<int> strongComponents(const Digraph& graph);

// In any tree whose elements have a parent and a depth. -1 stands for "none yet" and gives the other.
template <class Tree>
int commonAncestor(const Tree& tree, int a, int b) {
  if (a < 0 || b < 0) return a < 0 ? b : a;
  while (a != b) {
    int& deeper = tree[a].depth >= tree[b].depth ? a : b;
    deeper = tree[deeper].parent;
  }
  return a;
}

}  // namespace onnxscope::layout
