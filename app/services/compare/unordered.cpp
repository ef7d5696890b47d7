#include "app/services/compare/unordered.h"

#include <algorithm>
#include <compare>

#include "core/model/editor.h"
#include "core/ops/ops.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

bool isUnordered(const Node& node) { return node.is("TopK") && node.intAttribute("sorted") == 0; }

// The unordered node whose output the value is, perhaps after steps that treat every element alike.
const Node* unorderedSource(const Model& model, ValueId value) {
  const auto isScalar = [&](ValueId id) { return !id || (model.constant(id) && model.constant(id)->count() == 1); };
  for (size_t steps = 0; steps < model.allNodes().size() && model.producer(value); ++steps) {
    const Node& node = model.node(model.producer(value));
    if (isUnordered(node)) return &node;
    std::vector<ValueId> operands = node.inputs;
    std::erase_if(operands, isScalar);
    if (operands.size() != 1 || !ops::isElementwise(node)) break;
    value = operands.front();
  }
  return nullptr;
}

Tensor sortedAlong(const Tensor& tensor, int64_t axis) {
  if (axis < 0) axis += tensor.rank();
  if (axis < 0 || axis >= tensor.rank() || tensor.bytes().empty()) return tensor;
  const int64_t length = tensor.dims()[axis];
  const int64_t stride = stridesOf(tensor.dims())[axis];
  const size_t width = elementBytes(tensor.type());
  Tensor sorted = tensor.clone();
  std::vector<int64_t> line(length);
  for (int64_t i = 0; i < tensor.count() / length; ++i) {
    const int64_t start = i / stride * length * stride + i % stride;
    for (int64_t k = 0; k < length; ++k) line[k] = start + k * stride;
    std::ranges::sort(line,
                      [&](int64_t a, int64_t b) { return std::strong_order(tensor.number(a), tensor.number(b)) < 0; });
    for (int64_t k = 0; k < length; ++k)
      std::memcpy(&sorted.mutableBytes()[(start + k * stride) * width], &tensor.bytes()[line[k] * width], width);
  }
  return sorted;
}

}  // namespace

std::vector<NodeId> unorderedNodes(const Model& model) {
  std::vector<NodeId> nodes;
  for (const NodeId id : model.allNodes())
    if (isUnordered(model.node(id))) nodes.push_back(id);
  return nodes;
}

ModelPtr withSortedTopK(const ModelPtr& model) {
  ModelEditor editor(model);
  for (const NodeId id : unorderedNodes(*model)) editor.node(id).setAttribute(Attribute::ofInt("sorted", 1));
  return editor.finish();
}

ValuePair inOneOrder(const Model& model, ValueId value, ValuePair pair) {
  const Node* source = unorderedSource(model, value);
  if (source == nullptr || !pair.reference.isTensor() || !pair.actual.isTensor()) return pair;
  const int64_t axis = source->intAttribute("axis").value_or(-1);
  return {sortedAlong(pair.reference.tensor, axis), sortedAlong(pair.actual.tensor, axis)};
}

}  // namespace onnxscope
