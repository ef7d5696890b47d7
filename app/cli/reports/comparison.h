#pragma once

#include "app/services/blame.h"
#include "app/services/compare.h"

namespace onnxscope {

void printComparison(const Comparison& comparison);

void printBlame(const Blame& blame);

}  // namespace onnxscope
