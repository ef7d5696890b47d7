#pragma once

#include "core/shapes/shapes.h"

// Between inferred shapes and the shapes stored in a file.
namespace onnxscope {

// What a stored axis claims: a number, or a name that parses over the input symbols. Unknown for a mere label.
Expr claimOf(const DeclaredDim& stored, const Shapes& shapes);

// A form that misleads no runtime: two axes get one name only if they are equal for every input that runs.
DeclaredType toDeclared(const ValueShape& shape, const Shapes& shapes);

}  // namespace onnxscope
