#pragma once

#include "core/base/guarded.h"
#include "core/base/progress.h"

namespace onnxscope {

// For loops that grow with the model. guarded() catches it where the work was asked for.
inline void throwIfCancelled(const Progress& progress) {
  if (progress.cancelled()) throw cancelled().value();
}

// For a step of longer work: it is cancelled with that work, and reports nothing of its own.
inline Progress quietly(const Progress& progress) { return {.isCancelled = progress.isCancelled}; }

}  // namespace onnxscope
