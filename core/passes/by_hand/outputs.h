#pragma once

#include "core/model/editor.h"
#include "core/passes/edit.h"

// Edits of where a model begins and ends.
namespace onnxscope {

Edit addOutput(ValueId value);
// Also removes the nodes and weights that only it needed. The inputs stay.
Edit removeOutput(ValueId value);
// Keeps what computes `outputs` from `inputs`, and from those of the model's own inputs that it still needs.
Edit extractPart(std::vector<ValueId> inputs, std::vector<ValueId> outputs);

// Gives values that become inputs or outputs the declared type that those need.
Result<> declarePorts(ModelEditor& editor, std::span<const ValueId> values);

}  // namespace onnxscope
