#pragma once

#include "app/services/common/accuracy_meter.h"
#include "app/services/culprits.h"
#include "core/passes/precision/roundings.h"

namespace onnxscope::culprits {

// The narrow types that the first model uses and the second does not.
NarrowTypes narrowerTypes(const Model& converted, const Model& original);

struct Study {
  Roundings roundings;  // The nodes of one in float16 include those that would overflow in its place.
  Counterparts counterparts;
  Culprits culprits;
  // Every rounding that does harm, the worst first. One that was measured in a group counts for its share of it.
  std::vector<size_t> order;
};

// Measures what each rounding of the meter's model does to its outputs. `measured` is what the meter gave for that
// model. Throws an Error.
Study studyRoundings(const Experiment& experiment, AccuracyMeter& meter, const ConfiguredModel& converted,
                     const ModelPtr& original, const ModelAccuracy& measured);

}  // namespace onnxscope::culprits
