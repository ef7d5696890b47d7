#pragma once

#include <cstddef>

#include "core/tensor/element_type.h"

namespace onnxscope {

// The floating types of 16 bits or fewer, all of whose values a float holds exactly.
bool isSmallFloat(ElementType type);
void decodeSmallFloats(ElementType type, const void* codes, size_t count, float* values);
// Rounds to nearest, ties to even; Float8E8M0 rounds up. With `saturate`, the 8-bit types do not overflow.
void encodeSmallFloats(ElementType type, const float* values, size_t count, void* codes, bool saturate);

}  // namespace onnxscope
