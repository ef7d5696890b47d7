#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// Its name, or "axis 1 of attention_mask" if it has no usable one.
std::string symbolInWords(const Model& model, const Shapes& shapes, const std::string& identifier);

// The condition's sentence, in which a symbol that has no usable name is called by its place: "axis 1 of
// attention_mask must be at least past + sequence".
std::string requirementSentence(const Model& model, const Shapes& shapes, const Condition& condition);

}  // namespace onnxscope
