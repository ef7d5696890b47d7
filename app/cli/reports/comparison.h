#pragma once

#include "app/cli/reports/json.h"
#include "app/services/blame.h"
#include "app/services/compare.h"

namespace onnxscope {

void printComparison(const Comparison& comparison);
Json comparisonJson(const Comparison& comparison);

void printBlame(const Blame& blame);
Json blameJson(const Model& model, const Blame& blame);

}  // namespace onnxscope
