#pragma once

#include "core/model/ids.h"

namespace onnxscope {

// Without what says who made the model and how: its producer, domain and version, the names of its graphs, and all doc
// strings, metadata, denotations and fields that we do not know. Ids stay.
ModelPtr withoutNotes(const Model& model);

}  // namespace onnxscope
