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

// Whether the value is a small constant whose every number that type holds exactly.
bool isConstantThatFits(const Model& model, ValueId value, ElementType type);

// The fewest conversions that we find after which every operator gets types that it takes. Infers again only if the
// shapes show that one does not.
Result<std::vector<Conversion>> planConversions(const Model& model, const Shapes& shapes, const Progress& progress);
// Converts constants and casts the rest. End with mended().
ModelPtr withConversions(const ModelPtr& model, const std::vector<Conversion>& conversions);

}  // namespace onnxscope
