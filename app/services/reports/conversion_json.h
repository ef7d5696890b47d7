#pragma once

#include "app/services/convert.h"
#include "app/services/reports/json.h"

namespace onnxscope {

Json conversionJson(const ConvertedModel& converted);

}  // namespace onnxscope
