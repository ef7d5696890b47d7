#pragma once

#include "app/services/decode/timeline.h"
#include "app/services/reports/json.h"

namespace onnxscope {

Json timelineJson(const Timeline& timeline);

}  // namespace onnxscope
