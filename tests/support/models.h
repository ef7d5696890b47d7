#pragma once

#include <string_view>

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// All its arrays.
Result<NamedData> readNpz(const std::string& path);

// These throw on a bad fixture, which fails the test.

// ONNX text format. Text that does not start with '<' gets the header <ir_version: 10, opset_import: ["": 20]>.
ModelPtr modelFromText(std::string_view text);
ModelPtr exampleModel(std::string_view example);
NodeId nodeNamed(const Model& model, std::string_view name);
ValueId valueNamed(const Model& model, std::string_view name);

}  // namespace onnxscope
