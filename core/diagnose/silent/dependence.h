#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// What can change a value from one run to the next.
enum class Dependence : uint8_t {
  None,
  InputShapes,
  Values,  // The elements of the inputs, chance, or something that is not known.
};

// By the index of each value of the main graph. The `unchanging` inputs count as constants.
std::vector<Dependence> dependenceOnInputs(const Model& model, const Shapes& shapes,
                                           std::span<const ValueId> unchanging = {});

// Whether it is a Softmax or an ArgMax along an axis of one position, whose result is the same for any input.
bool choosesAmongOne(const Model& model, const Shapes& shapes, const Node& node);

}  // namespace onnxscope
