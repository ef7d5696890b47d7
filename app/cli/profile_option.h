#pragma once

#include "app/cli/options.h"
#include "app/services/diagnosed_run.h"
#include "app/services/profile.h"

namespace onnxscope {

// What --profile, --runs and --sweep ask for, of a run that was made with `profiledRun`. Nothing if it failed.
std::optional<Profile> requestedProfile(const Options& options, Worker& worker, const DiagnosedRun& run);

}  // namespace onnxscope
