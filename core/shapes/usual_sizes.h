#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// Like chooseSizes, and where it can also keeps to what operators expect without checking it: that a decoder's total
// length is that of its cache and its new tokens.
std::optional<Sizes> usualSizes(const Model& model, const Shapes& shapes, const Sizes& fixed = {});

}  // namespace onnxscope
