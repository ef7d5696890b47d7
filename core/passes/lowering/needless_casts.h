#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace onnxscope::lowering {

// Each lowering casts to the types that its neighbours expect. Where those are lowered too, a Cast to a type that the
// target lacks is followed by one back. This takes out such Casts, if one of them is new since `before`. Throws an
// Error.
ModelPtr withoutNeedlessCasts(const ModelPtr& model, const Model& before, const Progress& progress);

}  // namespace onnxscope::lowering
