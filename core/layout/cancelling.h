#pragma once

#include "core/base/guarded.h"
#include "core/base/progress.h"

namespace onnxscope::layout {

// Called from every loop that grows with the model. guarded() catches it where the work was asked for.
inline void throwIfCancelled(const Progress& progress) {
  if (progress.cancelled()) throw cancelled().value();
}

}  // namespace onnxscope::layout
