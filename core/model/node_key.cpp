#include "core/model/node_key.h"

namespace onnxscope {

NodeKey::NodeKey(const Node& node, int64_t opset) {
  addAll(node.domain);
  addAll(node.opType);
  add(opset);
  add(std::ssize(node.outputs));
  for (const ValueId output : node.outputs) add(output ? 1 : 0);
  add(std::ssize(node.attributes));
  for (const Attribute& attribute : node.attributes) add(attribute);
}

void NodeKey::add(const Tensor& tensor) {
  add(static_cast<int64_t>(tensor.type()));
  addAll(tensor.dims());
  addAll(tensor.bytes());
}

void NodeKey::add(const Attribute& attribute) {
  constexpr int64_t mostElements = 16;
  addAll(attribute.name);
  add(static_cast<int64_t>(attribute.kind));
  addAll(attribute.ints);
  addAll(attribute.floats);
  add(std::ssize(attribute.strings));
  for (const std::string& text : attribute.strings) addAll(text);
  for (const WeightPtr& weight : attribute.tensors) {
    const bool isSmall = weight->count() <= mostElements && weight->type() != ElementType::String;
    const Result<Tensor> tensor = isSmall ? weight->read() : fail("it is large");
    if (tensor) add(*tensor);
    if (!tensor) isComparable_ = false;
  }
  if (!attribute.types.empty() || !attribute.graphs.empty()) isComparable_ = false;
}

}  // namespace onnxscope
