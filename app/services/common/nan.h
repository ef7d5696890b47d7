#pragma once

#include "core/tensor/datum.h"

namespace onnxscope {

// Both look into sequences and maps.
bool isFinite(const Datum& datum);
bool holdsNan(const Datum& datum);

// The name of the first that holds a NaN.
std::optional<std::string> firstWithNan(const NamedData& data);

}  // namespace onnxscope
