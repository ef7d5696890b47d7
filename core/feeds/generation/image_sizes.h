#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// Adds a height and a width that people would use, for each image input that `sizes` leaves open. An input is an image
// if it reaches a 2-D convolution over at most four channels. It adds nothing where the requirements allow no such
// size.
Sizes withImageSizes(const Model& model, const Shapes& symbolic, Sizes sizes);

}  // namespace onnxscope
