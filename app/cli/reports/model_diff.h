#pragma once

#include "app/cli/reports/json.h"
#include "core/diff/diff.h"

namespace onnxscope {

void printDiff(const ModelDiff& diff);
Json diffJson(const ModelDiff& diff);

}  // namespace onnxscope
