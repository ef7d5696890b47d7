#include "core/layout/adjacency.h"

namespace onnxscope::layout {
namespace {

// The order in which a depth-first search leaves the vertices.
std::vector<int> finishingOrder(const Digraph& graph) {
  std::vector<int> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<int, size_t>> stack;
  for (int start = 0; start < graph.size(); ++start) {
    if (seen[start]) continue;
    seen[start] = true;
    stack.emplace_back(start, 0);
    while (!stack.empty()) {
      auto& [vertex, next] = stack.back();
      if (next == graph.out[vertex].size()) {
        order.push_back(vertex);
        stack.pop_back();
      } else if (const int to = graph.arcs[graph.out[vertex][next++]].to; !seen[to]) {
        seen[to] = true;
        stack.emplace_back(to, 0);
      }
    }
  }
  return order;
}

}  // namespace

Digraph::Digraph(int vertices, std::vector<Arc> allArcs)
    : arcs(std::move(allArcs)),
      out(vertices, arcs.size(), [this](size_t arc) { return arcs[arc].from; }),
      in(vertices, arcs.size(), [this](size_t arc) { return arcs[arc].to; }) {}

std::vector<int> topologicalOrder(const Digraph& graph) {
  std::vector<int> order;
  std::vector<int> waiting(graph.size());
  for (int vertex = 0; vertex < graph.size(); ++vertex) {
    waiting[vertex] = static_cast<int>(graph.in[vertex].size());
    if (waiting[vertex] == 0) order.push_back(vertex);
  }
  int lowestWaiting = 0;
  for (size_t next = 0; next < waiting.size(); ++next) {
    if (next == order.size()) {
      while (waiting[lowestWaiting] <= 0) ++lowestWaiting;
      waiting[lowestWaiting] = 0;
      order.push_back(lowestWaiting);
    }
    for (const int arc : graph.out[order[next]]) {
      if (--waiting[graph.arcs[arc].to] == 0) order.push_back(graph.arcs[arc].to);
    }
  }
  return order;
}

std::vector<int> strongComponents(const Digraph& graph) {
  const std::vector<int> order = finishingOrder(graph);
  std::vector<int> component(graph.size(), -1);
  std::vector<int> stack;
  for (auto start = order.rbegin(); start != order.rend(); ++start) {
    stack.push_back(*start);
    while (!stack.empty()) {
      const int vertex = stack.back();
      stack.pop_back();
      if (component[vertex] >= 0) continue;
      component[vertex] = *start;
      for (const int arc : graph.in[vertex]) stack.push_back(graph.arcs[arc].from);
    }
  }
  return component;
}

}  // namespace onnxscope::layout
