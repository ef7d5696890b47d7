#pragma once

#include <set>

#include "core/passes/edit.h"
#include "core/shapes/value_shape.h"

namespace onnxscope {

// Rewrites the shapes that the file stores for outputs and inner tensors, in subgraphs too, from inference. An axis
// that inference cannot confirm loses its claim if the change from `before` could have made it untrue.
Result<ModelPtr> withRefreshedShapes(const ModelPtr& model, const ModelPtr& before = {});

Edit refreshStoredShapes();
// The same as a repair: an input's symbol stays on the axes of outputs, except `relabelled`. Where it is untrue it may
// be the only sign of a fault in the graph, which mending something else must not hide.
Edit correctStoredShapes(std::set<Place> relabelled = {});
// Stores the inferred shape of every tensor.
Edit storeInferredShapes();

}  // namespace onnxscope
