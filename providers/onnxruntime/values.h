#pragma once

#include "core/tensor/datum.h"
#include "providers/onnxruntime/library.h"

namespace onnxscope::ort {

// It may point into the datum, which must outlive it.
Owned<OrtValue> toValue(const Library& library, const Datum& datum);
Datum toDatum(const Library& library, OrtValue* value);

}  // namespace onnxscope::ort
