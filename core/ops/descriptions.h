#pragma once

#include "core/ops/ops.h"

namespace onnxscope::ops {

struct DescribedOperators {
  std::string_view operators;  // As operator_names.h reads them.
  Description description;
};

std::vector<DescribedOperators> allDescriptions();

}  // namespace onnxscope::ops
