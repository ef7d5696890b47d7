#pragma once

#include "app/services/cost_table.h"
#include "app/services/reports/json.h"

namespace onnxscope {

// Of the whole model if `module` is -1.
Json costJson(const ModelCost& cost, const layout::Structure& structure, int module);

}  // namespace onnxscope
