#pragma once

#include "providers/api/config.h"
#include "providers/onnxruntime/library.h"

namespace onnxscope::ort {

// The runtime's defaults, but for what the user chose.
Owned<OrtSessionOptions> sessionOptions(Library& library, const ProviderConfig& config);
// For the model of a single node: quick to create, and with nothing kept between runs.
Owned<OrtSessionOptions> nodeSessionOptions(Library& library, ProviderConfig config);

}  // namespace onnxscope::ort
