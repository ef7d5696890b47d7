#pragma once

#include "core/base/result.h"
#include "core/shapes/shapes.h"

namespace onnxscope::rewrite {

// Stores the shape of each tensor of the main graph, with which ONNX Runtime loads a large model three times as fast.
// `exact` are the model's shapes if they hold for every input that runs, and otherwise null. Stale shapes are corrected
// in either case: a runtime can now work out more of them, and would refuse one.
Result<ModelPtr> withFinalShapes(const ModelPtr& model, const ShapesPtr& exact);

}  // namespace onnxscope::rewrite
