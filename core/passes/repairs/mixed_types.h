#pragma once

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// A value that must have another element type where it is read or returned.
struct Conversion {
  ValueId value;
  Use reader;       // No node for an output of a graph.
  ValueId partner;  // The value whose type it must share; "none" when the operator does not take its type at all.
  ElementType from = ElementType::Undefined;
  ElementType to = ElementType::Undefined;
};

// Whether converting `from` to `to` changes no value, nor whether division rounds.
bool holdsEveryValue(ElementType to, ElementType from);
// Whether the value is a small constant whose every number that type holds exactly.
bool isConstantThatFits(const Model& model, ValueId value, ElementType type);

// Whether an operator or an output gets a type that it does not take.
bool hasMixedTypes(const Model& model, const Shapes& shapes);
// Conversions after which none does. They only widen if the file allows that, and are otherwise the fewest that we
// find. Integers are computed in the wider type in either case.
Result<std::vector<Conversion>> planConversions(const Model& model, const Progress& progress);
// Converts constants and casts the rest. The stored shapes are left as they are.
ModelPtr withConversions(const ModelPtr& model, const std::vector<Conversion>& conversions);

}  // namespace onnxscope
