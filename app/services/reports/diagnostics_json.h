#pragma once

#include "app/services/reports/json.h"
#include "core/diagnose/diagnostic.h"

namespace onnxscope {

Json fixJson(const Fix& fix);
Json diagnosticsJson(const Model& model, const Diagnostics& diagnostics);

}  // namespace onnxscope
