#pragma once

#include "core/base/guarded.h"
#include "core/model/schema.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope::opsets {

// Takes one node from an opset to the next or the one before. All of it throws the reason if that cannot be done.
class NodeStep {
 public:
  // `original` is the model before the first step.
  NodeStep(Rewriter& rewriter, const Model& original, NodeId id, int64_t from, int64_t to);

  // Applies the operator's adapter, if it has one for this step, and then all that follows from the two schemas.
  void convert();

  // For the adapters.

  const Node& node() const { return rewriter_.node(id_); }
  // Whether the user's model had this operator where the node is.
  bool wasOriginally(std::string_view opType) const;
  // Nodes that it adds must be written for the opset that the step leads to.
  NodeBuilder& builder() { return builder_; }
  void setOperator(std::string opType);

  // The node's own, or else the default of the opset that the step starts from.
  std::optional<Attribute> attribute(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  std::string text(std::string_view name) const;
  void set(Attribute attribute);
  void remove(std::string_view name);

  const ValueShape& shape(int slot) const { return rewriter_.shape(node().input(slot)); }
  int64_t rank(int slot = 0) const;
  ElementType type(int slot = 0) const;
  bool isConstant(int slot) const;
  Tensor constant(int slot) const;
  std::vector<float> floats(int slot) const;
  void setInput(int slot, ValueId to);
  void setInput(int slot, Tensor constant) { setInput(slot, builder_.constant(std::move(constant))); }
  void dropInputsFrom(int slot);
  void dropOutputsFrom(int slot);
  // The node's result goes through `after` before it has its name.
  void wrapOutput(const std::function<void(ValueId result, ValueId output)>& after);

  // For a list of integers that is an attribute in one opset and an input in the other.
  void listToInput(std::string_view name, int slot);
  void inputToList(int slot, std::string name);

 private:
  std::string inputName(int slot) const;
  void fitAttributes(const OperatorSchema& target);
  void constantToWeight();
  void countAxesFromTheFront();
  void fitInputsAndOutputs(const OperatorSchema& target);
  void checkTypes(const OperatorSchema& target) const;

  Rewriter& rewriter_;
  const Model& original_;
  NodeId id_;
  int64_t from_;
  int64_t to_;
  const OperatorSchema& source_;
  NodeBuilder builder_;
};

// How an operator changed in an opset, where its two schemas do not tell. Either way may be null.
struct Adapter {
  std::vector<std::string_view> opTypes;
  int64_t opset = 0;
  void (*up)(NodeStep&) = nullptr;
  void (*down)(NodeStep&) = nullptr;
};

// Null if there is none.
const Adapter* findAdapter(std::string_view opType, int64_t opset);
// Whether the older opset has the node's operator, under whatever name.
bool canBeWrittenIn(const Node& node, int64_t opset, int64_t older);

}  // namespace onnxscope::opsets
