#include "providers/eigen/expansions.h"

#include "core/model/onnx_library.h"

namespace onnxscope::eigen {

Result<Program*> Expansions::programFor(const Node& node, int64_t opset, std::span<const Datum> inputs) {
  // A body depends on the types and ranks of the inputs, and never on their sizes.
  std::vector<DeclaredType> types(inputs.size());
  std::string key = fmt::format("{} {} {} ", node.domain, node.opType, opset);
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    const Tensor& tensor = inputs[slot].tensor;
    key += fmt::format("{}:{} ", typeName(tensor.type()), tensor.rank());
    if (inputs[slot].isTensor())
      types[slot] = {ValueKind::Tensor, tensor.type(), std::vector<DeclaredDim>(tensor.rank())};
  }
  for (const ValueId output : node.outputs) key += output ? '+' : '-';
  for (auto [entry, end] = entries_.equal_range(key); entry != end; ++entry) {
    if (entry->second.attributes == node.attributes) return &entry->second.program;
  }
  const Result<ModelPtr> body = expandStandardFunction(node, opset, types);
  if (!body) return fail(body.error());
  return &entries_.emplace(key, Entry{node.attributes, *body, Program(**body)})->second.program;
}

}  // namespace onnxscope::eigen
