#pragma once

#include "core/model/declared_type.h"
#include "core/model/ids.h"
#include "core/symbolic/expr.h"
#include "core/tensor/dims.h"

namespace onnxscope {

// One axis of a value's shape, or one element of a small tensor.
struct Place {
  enum class Part { Axis, Element };

  ValueId value;
  int index = 0;
  Part part = Part::Axis;

  auto operator<=>(const Place&) const = default;
};

// A size, or an element of a small tensor, and where it came from.
struct Dim {
  Expr expr;
  int32_t origin = -1;    // Private to the Shapes that holds it: see Shapes::trail.
  int32_t fraction = -1;  // Private likewise: the value of an element that is no integer.

  operator const Expr&() const { return expr; }
};

// What inference knows of one value. For a sequence or an optional, element and shape describe what it holds.
struct ValueShape {
  ValueKind kind = ValueKind::Unknown;
  ElementType element = ElementType::Undefined;
  std::optional<std::vector<Dim>> shape;     // Nothing when the rank is unknown.
  std::optional<std::vector<Dim>> elements;  // Row-major, for small tensors whose values follow from sizes.
  bool declared = false;                     // Rests on a shape stored in the file, after an unknown operator.

  // When every axis is a number.
  std::optional<Dims> dims() const;
  // When the rank and every axis are known.
  bool isComplete() const;
};

// "[batch, sequence, 64]", "[batch, ?]", or "?" when the rank is unknown.
std::string shapeText(const ValueShape& shape);

}  // namespace onnxscope
