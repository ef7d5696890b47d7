#pragma once

#include "core/shapes/shapes.h"

namespace onnxscope {

// What the graph needs of the values of an input.
struct InputUse {
  // When it indexes tables: the values from `indexStart` up to but not including `indexEnd` are within all of them.
  double indexStart = 0;
  std::optional<double> indexEnd;
  // When it is a mask, a length, a shape, a count or the like: values that work, to be repeated. Otherwise empty.
  std::vector<double> values;
  // When an encoder looks it up: the strings that it knows.
  std::vector<std::string> words;
};

// Follows the input through casts, reshapes and arithmetic with constants to the operators that give it a meaning.
InputUse useOf(const Model& model, const Shapes& symbolic, const Sizes& sizes, ValueId input);

}  // namespace onnxscope
