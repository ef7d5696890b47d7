#pragma once

#include "core/tensor/datum.h"
#include "providers/onnxruntime/library.h"

namespace onnxscope::ort {

// It may point into the datum, which must outlive it.
Owned<OrtValue> toValue(const Library& library, const Datum& datum);
// With `owner`, which holds the value, a tensor keeps its elements where they are, and with them the session's arena.
Datum toDatum(const Library& library, OrtValue* value, const std::shared_ptr<OrtValue>& owner = {});

}  // namespace onnxscope::ort
