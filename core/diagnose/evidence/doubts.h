#pragma once

#include "core/diagnose/examination.h"
#include "core/passes/repairs/baked_sizes.h"

namespace onnxscope {

// Who named the axes that a repair frees. Only the file's names say what an axis is.
enum class NamedBy { File, Repair };

// A few lines that say why a repair of baked sizes is a guess. None if it is certain.
std::vector<std::string> doubtsAbout(const Examination& exam, const Unbaking& unbaking, const Tracing& tracing,
                                     NamedBy namedBy);

}  // namespace onnxscope
