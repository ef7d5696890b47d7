#pragma once

#include <map>

#include "core/feeds/usual_inputs.h"
#include "core/model/model.h"
#include "core/passes/edit.h"

// Repairs of models that run, but compute something else than was meant.
namespace onnxscope {

// BatchNormalization nodes use their stored statistics, and Dropout nodes go.
Edit switchToEvaluationMode(std::vector<NodeId> nodes);
// All at once, so that inputs can take each other's names.
Edit exchangeInputNames(const Model& model, std::map<ValueId, std::string> names);
// Removes a QuantizeLinear and the DequantizeLinear nodes that read it.
Edit leaveUnquantized(NodeId quantize);

// An input that is a mask, token types or positions, and a fed input of the same shape.
struct InputDefault {
  ValueId input;
  UsualInput kind = UsualInput::None;
  ValueId like;
};

// The model computes the usual values itself, and no longer takes these inputs.
Edit computeInputs(const Model& model, std::vector<InputDefault> defaults);

}  // namespace onnxscope
