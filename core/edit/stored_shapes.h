#pragma once

#include "core/edit/edit.h"

namespace onnxscope {

// Rewrites the shapes that the file stores for outputs and inner tensors, in subgraphs too, from inference. An axis
// that inference cannot confirm loses its claim if the change from `before` could have made it untrue.
Result<ModelPtr> withRefreshedShapes(const ModelPtr& model, const ModelPtr& before = {});

Edit refreshStoredShapes();
// Stores the inferred shape of every tensor.
Edit storeInferredShapes();

}  // namespace onnxscope
