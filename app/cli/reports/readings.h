#pragma once

#include "app/cli/options.h"
#include "app/services/diagnosed_run.h"
#include "app/services/reports/json.h"

// The outputs of a run as people read them: in the view that --view names, or else in the likely one.
// These throw an Error when the job cannot be done.
namespace onnxscope {

// By output, each with its "view".
Json readingsJson(const Options& options, const DiagnosedRun& run);
void printReadings(const Json& readings);

// Writes a WAV file, a picture with boxes or a mask, or else an npz, as the suffix says.
void saveOutputs(const Options& options, const DiagnosedRun& run);

}  // namespace onnxscope
