#pragma once

#include "core/rewrite/rewriter.h"

namespace onnxscope {

// Adds nodes on behalf of an existing one. They stand before it, belong to its module, and descend from it.
class NodeBuilder {
 public:
  NodeBuilder(Rewriter& rewriter, const Node& served);
  // For nodes that serve no single node. They go last, and their names start with `prefix`.
  NodeBuilder(Rewriter& rewriter, GraphId graph, std::string prefix);

  // The nodes that are added descend from these too.
  void addOrigins(std::span<const NodeId> origins);
  // Of the standard's operators.
  int64_t opset() const;

  // Makes an output unless it is given one.
  ValueId add(std::string opType, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {},
              ValueId output = {});
  // For a list, such as Squeeze's axes, that is an attribute at older opsets and the second input at newer ones.
  ValueId addWithList(std::string opType, ValueId input, const std::string& listName,
                      const std::vector<int64_t>& values, std::vector<Attribute> attributes = {});

  ValueId constant(Tensor tensor);
  ValueId list(const std::vector<int64_t>& values);
  ValueId scalar(int64_t value);
  ValueId cast(ValueId value, ElementType to, ValueId output = {});
  // As a list of one.
  ValueId element(ValueId list, int index);
  ValueId concat(std::vector<ValueId> lists);

 private:
  std::string nameFor(std::string_view what) const;

  Rewriter& rewriter_;
  GraphId graph_;
  NodeId served_;
  std::string prefix_;
  std::vector<NodeId> origins_;
};

// Whether the standard's operator has an attribute of that name at the opset.
bool hasAttribute(std::string_view opType, int64_t opset, std::string_view name);

}  // namespace onnxscope
