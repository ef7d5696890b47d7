#pragma once

#include "app/services/culprits.h"
#include "core/passes/precision/roundings.h"

// Both throw an Error.
namespace onnxscope::culprits {

// By name, and by structure where the converter did not keep the names.
Counterparts findCounterparts(const Roundings& roundings, const Model& original, const Progress& progress);

// With weights that have the converter's factors.
Counterparts rescaled(Counterparts counterparts, const Roundings& roundings, Rescaling rescaling);

}  // namespace onnxscope::culprits
