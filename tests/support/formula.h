#pragma once

#include <string>

#include "core/model/model.h"

namespace onnxscope {

// What the outputs compute, whatever the names in between: "Add(Relu(x),[1,2]); Neg(x)". A constant of more than eight
// elements is "W", and attributes that are integers follow their operator: "Transpose<1,0>(x)".
std::string formulaOf(const Model& model);

}  // namespace onnxscope
