#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// What an input axis's name says of its size, as "past + sequence" does; unknown for a name that is a mere label.
// Nothing enforces it, so it is no requirement, but sizes are chosen to fit it where they can be.
Expr statedSize(const Symbol& symbol, const Shapes& shapes);

// Like chooseSizes, and where it can also keeps to what operators expect without checking it: that a decoder's total
// length is that of its cache and its new tokens. The `wishes` are further conditions of that kind.
std::optional<Sizes> usualSizes(const Model& model, const Shapes& shapes, const Sizes& fixed = {},
                                std::span<const Condition> wishes = {});

}  // namespace onnxscope
