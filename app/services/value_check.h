#pragma once

#include "app/services/diagnosed_run.h"

namespace onnxscope {

// Whether the run gave outputs that may be wrong without showing it: it had no error, and no NaN.
bool needsValueCheck(const DiagnosedRun& run);

// The run again, with a diagnostic for a float16 overflow that a later node hides, or for an output that does not
// change with the feeds. It runs the model once more, and steps through one that computes in float16. It fails only
// when cancelled.
Result<DiagnosedRunPtr> checkValues(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress = {});

namespace explain {

struct Investigation;

// The same for an investigation that is under way.
void addSilentValueFaults(Investigation& investigation);

}  // namespace explain
}  // namespace onnxscope
