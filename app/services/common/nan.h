#pragma once

#include "core/tensor/datum.h"

namespace onnxscope {

// Both look into sequences and maps.
bool isFinite(const Datum& datum);
bool holdsNan(const Datum& datum);

// Whether there are tensors, and they hold nothing but NaN. Such outputs agree with each other and show nothing.
bool areAllNan(const NamedData& data);
// The name of the first that holds a NaN.
std::optional<std::string> firstWithNan(const NamedData& data);

}  // namespace onnxscope
