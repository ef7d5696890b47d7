#pragma once

#include "app/cli/reports/json.h"
#include "app/services/profile.h"

namespace onnxscope {

// The slowest nodes, operators and modules.
void printProfile(const Profile& profile);
// All of them.
Json profileJson(const Profile& profile);

}  // namespace onnxscope
