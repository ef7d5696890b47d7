#pragma once

#include "core/idioms/idioms.h"
#include "core/layout/folding.h"

namespace onnxscope::layout {

// What modules are made of: idioms, and the cards outside them. An idiom goes by the id of its last node.
class Units {
 public:
  Units(const Model& model, const Folding& folding, const Idioms& idioms, const std::vector<bool>& edgeMarks);

  // Producers first.
  const std::vector<NodeId>& in(GraphId graph) const { return byGraph_[graph.index]; }
  // The earlier units whose results it reads, also through marks on edges.
  std::span<const NodeId> sources(NodeId unit) const;
  // The unit that holds a node. For a mark outside all idioms it is the one before it, if any.
  NodeId holding(NodeId node) const { return unitOf_[node.index]; }
  // Among the sorted nodes of its graph.
  int position(NodeId node) const { return positions_[node.index]; }

  // Null for a single node.
  const Idiom* idiom(NodeId unit) const { return idioms_.of(unit); }
  const Node& main(NodeId unit) const { return model_.node(idiom(unit) ? idiom(unit)->main : unit); }
  const std::string& title(NodeId unit) const { return idiom(unit) ? idiom(unit)->title : model_.node(unit).opType; }
  size_t nodeCount(NodeId unit) const { return idiom(unit) ? idiom(unit)->nodes.size() : 1; }

 private:
  void addSources(NodeId unit, NodeId node);

  const Model& model_;
  const Idioms& idioms_;
  std::vector<std::vector<NodeId>> byGraph_;
  std::vector<NodeId> unitOf_;
  std::vector<int> positions_;
  std::vector<NodeId> sources_;
  std::vector<std::pair<size_t, size_t>> sourceRanges_;  // By node.
};

}  // namespace onnxscope::layout
