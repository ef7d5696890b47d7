#pragma once

#include "app/services/profile.h"
#include "app/services/reports/json.h"

namespace onnxscope {

Json profileJson(const Profile& profile);

}  // namespace onnxscope
