#pragma once

#include "app/services/diagnosed_run.h"
#include "app/services/profile.h"
#include "app/services/reports/json.h"

namespace onnxscope {

Json runJson(const DiagnosedRun& run, const std::optional<Profile>& profile = {});
Json providerJson(const ProviderInfo& info);

}  // namespace onnxscope
