#pragma once

#include "core/model/patch.h"
#include "core/passes/edit.h"

namespace onnxscope {

// Makes earlier edits again, on their own model or on another version of it. `patch` is called when it is applied.
Edit reapplyEdits(std::function<Result<Patch>()> patch);

}  // namespace onnxscope
