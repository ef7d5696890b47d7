#pragma once

#include "app/services/profile.h"

namespace onnxscope {

// The slowest nodes, operators and modules.
void printProfile(const Profile& profile);

}  // namespace onnxscope
