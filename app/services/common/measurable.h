#pragma once

#include "core/feeds/samples.h"

namespace onnxscope {

// The figures of accuracy cover only the finite numbers of the original's outputs, so any model would pass on a sample
// that makes them NaN. Throws an Error that names such a sample. The outputs go by the names that `model` has for them.
void refuseUnmeasurable(const Model& model, const NamedData& outputs, const Samples& samples, size_t index);

}  // namespace onnxscope
