#pragma once

#include "app/cli/reports/json.h"
#include "providers/debug/blame.h"
#include "providers/debug/compare.h"

namespace onnxscope {

void printComparison(const Comparison& comparison);
Json comparisonJson(const Comparison& comparison);

void printBlame(const Blame& blame);
Json blameJson(const Model& model, const Blame& blame);

}  // namespace onnxscope
