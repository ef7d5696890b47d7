#pragma once

#include "app/services/blame/reference.h"
#include "app/services/diagnosed_run.h"
#include "app/services/optimizer/rounding.h"

// Outputs may differ because a pass is wrong, or because the model magnifies a difference in rounding, as an ArgMax or
// a quantiser does. A wrong pass shows locally: from the very same inputs, the optimised graph computes another value
// than the nodes that it replaced.
namespace onnxscope::optimizer {

struct LocalError {
  enum class Verdict { Found, Rounding, Unknown };

  Verdict verdict = Verdict::Unknown;
  std::vector<NodeId> nodes;  // Those that were replaced, in order. The last gives the value that differs.
};

// `outputs` are those of the run that differ from the reference's.
LocalError findLocalError(const Experiment& experiment, const DiagnosedRun& run, const Rounding& rounding,
                          const std::vector<ValueId>& outputs, const ReferenceRun& reference);

}  // namespace onnxscope::optimizer
