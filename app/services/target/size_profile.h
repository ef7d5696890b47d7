#pragma once

#include "core/diagnose/analysis.h"
#include "providers/api/config.h"
#include "providers/api/run.h"

namespace onnxscope::target {

// The shapes of the inputs that have a dynamic axis, by name. All three sets meet the model's requirements.
struct SizeProfile {
  using Inputs = std::vector<std::pair<std::string, Dims>>;

  Inputs smallest;
  Inputs usual;
  Inputs largest;
  std::vector<std::string> unlimited;  // The symbols for which no largest size is known.
};

// Nothing for a model without dynamic axes, or if the feeds break a requirement.
std::optional<SizeProfile> sizeProfileOf(const Analysis& analysis);
// With the options that providers/python/targets/tensorrt.py reads.
ProviderConfig withSizeProfile(ProviderConfig config, const SizeProfile& profile);
// A note with the trtexec command, or a warning if the range was refused.
Diagnostic sizeProfileDiagnostic(const Analysis& analysis, const SizeProfile& profile,
                                 const std::optional<RunFailure>& refusal);
// The command for an edited model names no real file until this is called.
void nameExportedFile(Diagnostics& diagnostics, const std::string& path);

}  // namespace onnxscope::target
