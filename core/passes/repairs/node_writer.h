#pragma once

#include "core/model/editor.h"

namespace onnxscope {

// Adds the nodes that a repair needs to one graph, named after what they serve. mended() puts them in order.
class NodeWriter {
 public:
  NodeWriter(ModelEditor& editor, GraphId graph, std::string prefix)
      : editor_(editor), graph_(graph), prefix_(std::move(prefix)) {}
  NodeWriter(ModelEditor& editor, const Node& served);

  // Makes an output unless it is given one.
  ValueId add(std::string opType, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {},
              ValueId output = {});
  ValueId constant(Tensor tensor);
  ValueId list(const std::vector<int64_t>& values);
  ValueId scalar(int64_t value);
  ValueId cast(ValueId value, ElementType to, ValueId output = {});
  // As a list of one.
  ValueId element(ValueId list, int index);
  ValueId concat(std::vector<ValueId> lists);

 private:
  ModelEditor& editor_;
  GraphId graph_;
  std::string prefix_;
};

// Changes the constant itself if this is its only reader, and otherwise gives the reader one of its own.
void setConstantInput(ModelEditor& editor, Use reader, Tensor tensor);
// Whether the operator takes that list as an attribute at the node's opset, rather than as an input.
bool takesAttribute(const Model& model, const Node& node, std::string_view name);
// Removes the constants that `before` read and `edited` does not.
ModelPtr withoutOrphans(const ModelPtr& edited, const Model& before);

}  // namespace onnxscope
