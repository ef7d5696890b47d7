#include "providers/eigen/expansions.h"

#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "providers/eigen/kernels/registry.h"

namespace onnxscope::eigen {
namespace {

DeclaredType typeOf(const Datum& input, bool withSizes) {
  if (!input.isTensor()) return {};
  DeclaredType type{ValueKind::Tensor, input.tensor.type(), std::vector<DeclaredDim>{}};
  for (const int64_t size : input.tensor.dims()) type.shape->push_back(withSizes ? DeclaredDim{size} : DeclaredDim{});
  return type;
}

// The bodies of other domains' operators use those of ai.onnx without importing it.
ModelPtr withStandardOpset(const ModelPtr& body) {
  if (body->opset() != 0) return body;
  ModelEditor editor(body);
  editor.header().opsets.push_back({{}, newestOpset});
  return editor.finish();
}

}  // namespace

Result<Program*> Expansions::programFor(const Node& node, int64_t opset, std::span<const Datum> inputs) {
  // Nearly every body needs only the ranks, and then serves inputs of any size.
  const Result<Program*> general = lookUp(node, opset, inputs, false);
  return general ? general : lookUp(node, opset, inputs, true);
}

Result<Program*> Expansions::lookUp(const Node& node, int64_t opset, std::span<const Datum> inputs, bool withSizes) {
  std::vector<DeclaredType> types;
  std::string key = fmt::format("{} {} {} ", node.domain, node.opType, opset);
  for (const Datum& input : inputs) key += declaredTypeText(types.emplace_back(typeOf(input, withSizes))) + ' ';
  for (const ValueId output : node.outputs) key += output ? '+' : '-';
  for (auto [entry, end] = entries_.equal_range(key); entry != end; ++entry) {
    if (entry->second.attributes == node.attributes) return &entry->second.program;
  }
  const Result<ModelPtr> expanded = expandStandardFunction(node, opset, types);
  if (!expanded) return fail(expanded.error());
  const ModelPtr body = withStandardOpset(*expanded);
  return &entries_.emplace(key, Entry{node.attributes, body, Program(*body)})->second.program;
}

}  // namespace onnxscope::eigen
