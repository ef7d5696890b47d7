#pragma once

#include "app/services/profile.h"

namespace onnxscope {

// The times of whole runs, the slowest nodes, operators and modules, and the sweep.
void printProfile(const Profile& profile);

}  // namespace onnxscope
