#pragma once

#include "providers/api/config.h"

// How a user would do in Python what a ProviderConfig says.
namespace onnxscope {

// "ORT_ENABLE_BASIC".
std::string_view ortLevelName(Optimization level);
// "[\"a\", \"b\"]".
std::string pythonList(const std::vector<std::string>& items);

// Each is a whole script that runs the model on the feeds of an npz file, and leaves a list in `outputs`.
std::string onnxRuntimeScript(const ProviderConfig& config, const std::string& modelFile, const std::string& feedsFile);
std::string openVinoScript(const ProviderConfig& config, const std::string& modelFile, const std::string& feedsFile);

}  // namespace onnxscope
