#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

// What an edit may have done to the shapes that inference cannot work out.
namespace onnxscope {

struct InferredModel {
  ModelPtr model;
  ShapesPtr shapes;
};

struct InputChange {
  // Names whose every axis became one and the same thing, so that a stored shape can simply follow.
  std::map<std::string, DeclaredDim, std::less<>> renames;
  // Inputs that accept shapes which they did not accept before.
  std::vector<ValueId> loosened;
};

InputChange compareInputs(const InferredModel& before, const Model& after);

// The ordering is by how much of a stored type is left to trust.
enum class Doubt : uint8_t { None, Sizes, Everything };

// For each value, by index. `resized` are values whose stored sizes are known to be out of date. `before` may be empty.
std::vector<Doubt> spreadDoubt(const InferredModel& before, const InferredModel& after,
                               std::span<const ValueId> resized);

// The axes of a tensor, or of the tensors in a sequence or an optional.
const DeclaredType& tensorPart(const DeclaredType& type);
DeclaredType& tensorPart(DeclaredType& type);

}  // namespace onnxscope
