#pragma once

#include <string>

#include "core/model/model.h"

// What a saved model's data file is called, and when an older one may go.
namespace onnxscope::format {

// MODEL.data, or MODEL.2.data and so on: a file that exists may be another model's, or that of the model which is
// being replaced and must work until it has been.
std::string unusedDataPath(const std::string& modelPath);

// The data files that an earlier save wrote for the model now at `modelPath`, and that neither `replacement` nor any
// other model in that folder uses.
std::vector<std::string> supersededDataPaths(const std::string& modelPath, const Model& replacement);

bool readsDataFrom(const Model& model, const std::string& path);

}  // namespace onnxscope::format
