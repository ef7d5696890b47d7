#pragma once

#include <string>
#include <vector>

#include "core/model/ids.h"

namespace onnxscope {

// "weights.bin → /elsewhere/file" for each data file that is a link out of the model's folder. Their weights cannot be
// read until the model is loaded again with LoadOptions::followLinks, which only the user may ask for.
const std::vector<std::string>& unfollowedLinks(const Model& model);

}  // namespace onnxscope
