#include "core/model/declared_type.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace onnxscope {
namespace {

std::string tensorText(const DeclaredType& type) {
  if (!type.shape) return std::string(typeName(type.element));
  std::vector<std::string> dims;
  for (const DeclaredDim& dim : *type.shape)
    dims.push_back(dim.size ? std::to_string(*dim.size) : dim.name.empty() ? "?" : dim.name);
  return fmt::format("{} [{}]", typeName(type.element), joined(dims));
}

}  // namespace

std::string declaredTypeText(const DeclaredType& type) {
  const std::string inner = type.contained.empty() ? "unknown" : declaredTypeText(type.contained.front());
  switch (type.kind) {
    case ValueKind::Tensor: return tensorText(type);
    case ValueKind::SparseTensor: return "sparse " + tensorText(type);
    case ValueKind::Sequence: return "sequence of " + inner;
    case ValueKind::Optional: return "optional " + inner;
    case ValueKind::Map: return fmt::format("map from {} to {}", typeName(type.element), inner);
    case ValueKind::Unknown: break;
  }
  return "unknown";
}

}  // namespace onnxscope
