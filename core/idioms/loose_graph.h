#pragma once

#include "core/rewrite/pattern.h"

namespace onnxscope::idioms {

// A model as a person reads it: conversions change nothing, and a constant may have been rounded or quantised.
class LooseGraph : public rewrite::MatchedGraph {
 public:
  LooseGraph(const Model& model, const Shapes& shapes);

  ValueId source(ValueId value) const override { return value ? sources_[value.index] : value; }
  const Node* producer(ValueId value) const override;
  // A weight, or what is computed from weights alone.
  bool isConstant(ValueId value) const override { return value && origins_[value.index] == Origin::Weights; }
  bool isNumber(ValueId value, const Node* reader, std::optional<double> wanted, bool isRounded) const override;

  // It depends on the elements of an input, and not only on sizes.
  bool isData(ValueId value) const { return value && origins_[value.index] == Origin::Data; }
  bool converts(NodeId node) const { return converts_[node.index]; }
  bool readsOnlyShape(Use use) const;
  // The node that computes an operand, behind any conversions. Null if there is none in the same graph.
  const Node* before(const Node& node, size_t slot) const;
  // The nodes that read the elements of a value, after any conversions. Empty if there are more than a few.
  std::vector<const Node*> readers(ValueId value) const;
  // Null unless there is exactly one, in the same graph.
  const Node* after(const Node& node) const;
  std::optional<size_t> rank(ValueId value) const;
  const ValueShape& shapeOf(ValueId value) const { return shapes_.of(value); }

 private:
  enum class Origin : uint8_t { Weights, Sizes, Data };

  void add(const Node& node);
  std::optional<double> number(ValueId value) const;

  const Model& model_;
  const Shapes& shapes_;
  std::vector<Origin> origins_;
  std::vector<ValueId> sources_;
  std::vector<bool> converts_;
  std::vector<uint8_t> conversions_;  // By value: how many lie between it and its source.
};

}  // namespace onnxscope::idioms
