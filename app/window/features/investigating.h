#pragma once

#include "app/services/compare.h"

namespace onnxscope {

class Workbench;

// Shows the Compare panel, and has it compare the open model with what the request or the path names.
void startComparison(Workbench& workbench, CompareRequest request, std::string otherModel);

}  // namespace onnxscope
