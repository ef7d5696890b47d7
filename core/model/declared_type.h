#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/tensor/element_type.h"

namespace onnxscope {

// An axis as the file stores it: a size, a name, or neither.
struct DeclaredDim {
  std::optional<int64_t> size;
  std::string name;
  std::string extra;  // Fields that we do not read, as protobuf bytes. Written back unchanged, here and elsewhere.

  bool operator==(const DeclaredDim&) const = default;
};

enum class ValueKind { Unknown, Tensor, SparseTensor, Sequence, Optional, Map };

// A type as the file stores it. It is a claim: inference may disagree.
struct DeclaredType {
  ValueKind kind = ValueKind::Unknown;
  ElementType element = ElementType::Undefined;   // A map's key type.
  std::optional<std::vector<DeclaredDim>> shape;  // Nothing when the rank is unknown.
  std::vector<DeclaredType> contained;            // One entry for a sequence, an optional or a map.
  std::string extra;

  bool operator==(const DeclaredType&) const = default;
};

// "float32 [batch, 3, ?]".
std::string declaredTypeText(const DeclaredType& type);

}  // namespace onnxscope
