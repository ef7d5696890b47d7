#pragma once

#include "providers/api/run.h"

namespace onnxscope::ort {

// The kernels of the last run in the runtime's profile, in the order in which they first ran and without their
// nodes. The time of an If, Loop or Scan leaves out that of its body.
std::vector<KernelTime> readProfile(const std::string& path);

}  // namespace onnxscope::ort
