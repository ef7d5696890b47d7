#pragma once

#include <string>
#include <string_view>

namespace onnxscope {

// A file of a built-in example, such as examplePath("shared-symbol", "bad.npz").
std::string examplePath(std::string_view example, std::string_view file = "model.onnx");
std::string sourcePath(std::string_view relative);
// Holds one folder per node test of the ONNX standard.
std::string nodeTestsPath();
std::string olderOnnxRuntimePath();
std::string newestOnnxRuntimePath();
// It has numpy, onnx and ONNX Runtime.
std::string testPythonPath();
// For PYTHONPATH.
std::string tokenizersPath();

}  // namespace onnxscope
