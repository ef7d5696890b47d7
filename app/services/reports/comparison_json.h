#pragma once

#include "app/services/blame.h"
#include "app/services/compare.h"
#include "app/services/reports/json.h"
#include "core/diff/diff.h"

namespace onnxscope {

Json comparisonJson(const Comparison& comparison);
Json blameJson(const Model& model, const Blame& blame);
Json diffJson(const ModelDiff& diff);

}  // namespace onnxscope
