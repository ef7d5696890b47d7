#pragma once

#include "core/passes/edit.h"
#include "core/tensor/tensor.h"

// Edits of what a model is fed.
namespace onnxscope {

// Those with a default value too, but not the weights that old files had to list as inputs.
std::span<const ValueId> editableInputs(const Model& model);

// The input takes that type, and a Cast gives its readers the type that they had.
Edit retypeInput(ValueId input, ElementType to);
// The input becomes a weight. With no values, it keeps its default value.
Edit freezeInput(ValueId input, std::optional<Tensor> values = {});
// To the values in the feed file of that name, or else to typed ones as for parseTensorText.
Edit freezeInputTo(ValueId input, std::string textOrPath);
// Fails if a node needs it. A node for which it is optional does without.
Edit removeInput(ValueId input);

}  // namespace onnxscope
