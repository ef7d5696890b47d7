#pragma once

#include "core/diagnose/examination.h"
#include "core/passes/repairs/baked_sizes.h"

namespace onnxscope {

// The repair that frees traced axes, with its assumption and all that the file holds against it.
Fix freeingGuess(const Examination& exam, std::string title, const BakedSizeRepair& repair, const Tracing& tracing);

}  // namespace onnxscope
