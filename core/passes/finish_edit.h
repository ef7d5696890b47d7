#pragma once

#include "core/passes/stored_shapes.h"
#include "core/rewrite/rewriter.h"

namespace onnxscope {

// Ends an edit that may have changed what the graph computes, so that the shapes stored in the file must follow.
inline Result<ModelPtr> finishEdit(Rewriter& rewriter) {
  return withRefreshedShapes(rewriter.finish(), rewriter.snapshot());
}

}  // namespace onnxscope
