#pragma once

#include "core/diff/diff.h"

namespace onnxscope {

void printDiff(const ModelDiff& diff);

}  // namespace onnxscope
