#pragma once

#include "core/edit/repairs/baked_sizes.h"

namespace onnxscope {

// A few lines that name the numbers for which a repair of baked sizes is a guess.
std::vector<std::string> doubtLines(const Model& model, const Unbaking& unbaking);

}  // namespace onnxscope
