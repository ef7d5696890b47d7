#include "core/diagnose/refusals/trials.h"

#include "core/base/text.h"

namespace onnxscope {

std::optional<std::vector<DeclaredType>> inputTypesOf(const Shapes& shapes, const Node& node) {
  std::vector<DeclaredType> types(node.inputs.size());
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (!node.inputs[slot]) continue;
    const ValueShape& shape = shapes.of(node.inputs[slot]);
    const bool isSequence = shape.kind == ValueKind::Sequence;
    if (shape.element == ElementType::Undefined || (shape.kind != ValueKind::Tensor && !isSequence)) return {};
    const DeclaredType tensor{ValueKind::Tensor, shape.element};
    types[slot] = isSequence ? DeclaredType{.kind = ValueKind::Sequence, .contained = {tensor}} : tensor;
  }
  return types;
}

std::optional<Refusal> refusalOf(const Examination& exam, const LoneNode& lone) {
  const NodeLoader::Answer answer = exam.loader->refusalOf(lone, exam.progress);
  if (!answer) throw Examination::Cancelled{};
  return *answer;
}

bool loads(const Examination& exam, const LoneNode& lone) { return !refusalOf(exam, lone); }

bool runtimeHasOperator(const Examination& exam, const std::string& domain, const std::string& opType, int64_t opset) {
  const LoneNode bare{{.opType = opType, .domain = domain, .outputs = {ValueId{0}}}, opset};
  const auto refusal = refusalOf(exam, bare);
  // No operator loads without inputs or attributes, so with no refusal the runtime could not be asked.
  return refusal && refusal->kind != Refusal::Kind::UnknownOperator;
}

std::string runtimeText(const RuntimeTraits& runtime) {
  return runtime.version.empty() ? runtime.name : runtime.name + " " + runtime.version;
}

Diagnostic refusalFault(const Examination& exam, const RefusedNodes& refused, const char* code, std::string message) {
  const Node& node = exam.model.node(refused.nodes.front());
  Diagnostic found{.code = code,
                   .message = std::move(message),
                   .node = node.id,
                   .runtimeName = exam.runtime.name,
                   .runtimeMessage = NodeLoader::withRealNames(refused.refusal.message, exam.model, node)};
  if (refused.nodes.size() > 1) found.details.push_back(alikeText(refused.nodes.size()));
  return found;
}

}  // namespace onnxscope
