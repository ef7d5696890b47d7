#pragma once

#include "app/services/cost_table.h"

namespace onnxscope {

// The totals, and the dearest modules, operators and nodes. Of the whole model if `module` is -1.
void printCost(const ModelCost& cost, const layout::Structure& structure, int module, bool withFormulas);

}  // namespace onnxscope
