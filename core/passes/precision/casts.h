#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace onnxscope {

// The nodes compute in `to` what they computed in `from`; one type is float16 and the other float32. Constants follow
// their readers, and Casts stand only where the two types meet. A large weight is converted when it is read.
Result<ModelPtr> withFloatType(const ModelPtr& model, std::vector<NodeId> nodes, ElementType from, ElementType to,
                               const Progress& progress = {});

// The data of a constant, or the one number of a ConstantOfShape; otherwise null.
WeightPtr constantOrFill(const Model& model, ValueId value);

}  // namespace onnxscope
