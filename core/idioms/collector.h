#pragma once

#include "core/idioms/idioms.h"
#include "core/idioms/loose_graph.h"

namespace onnxscope::idioms {

// A possible idiom, without the conversions between its nodes.
struct Draft {
  IdiomKind kind = IdiomKind::Activation;
  std::string title;
  const Node* main = nullptr;
  const Node* last = nullptr;  // It gives the result.
  std::vector<NodeId> nodes;

  void append(const Node& node) {
    nodes.push_back(node.id);
    last = &node;
  }
};

// The idioms found so far.
class Collector {
 public:
  Collector(const Model& model, const Shapes& shapes);

  const Model& model;
  const LooseGraph graph;

  bool isFree(const Node& node) const { return found_.indexOfNode[node.id.index] < 0; }
  // The free node that alone reads this one's result, if there is one.
  const Node* freeAfter(const Node& node) const;
  // The free node that computes an operand for this one alone.
  const Node* freeBefore(const Node& node, size_t slot) const;
  // Appends the activation that alone reads the draft's result, be it a node or an idiom. Returns its name, if any.
  std::string appendActivation(Draft& draft) const;

  // Refuses a draft of one node, and one whose inner values are read outside. It replaces the idioms that it holds.
  bool add(Draft draft);
  Idioms finish();

 private:
  void addConversions(std::vector<NodeId>& nodes) const;
  bool isSelfContained(const std::vector<NodeId>& nodes, const Node& last) const;

  Idioms found_;
  std::vector<int> positions_;  // By node, among the sorted ones of its graph.
};

// Each tries the idioms that this node gives away.
void findFormula(Collector& collector, const Node& node);
void findAttention(Collector& collector, const Node& softmax);
void findHeads(Collector& collector, const Node& node);
void findSqueezeExcitation(Collector& collector, const Node& pool);
void findLayer(Collector& collector, const Node& node);

}  // namespace onnxscope::idioms
