#pragma once

#include "app/services/diagnosed_run.h"
#include "app/services/partitions.h"
#include "app/services/profile.h"
#include "app/services/reports/json.h"

namespace onnxscope {

// Null if the run has no placement.
Json partitionsJson(const Model& model, const Partitions& partitions);
Json runJson(const DiagnosedRun& run, const std::optional<Profile>& profile = {});
Json providerJson(const ProviderInfo& info);

}  // namespace onnxscope
