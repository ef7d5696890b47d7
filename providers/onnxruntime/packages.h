#pragma once

#include <map>
#include <string>

// What the named Python's packages hold for ONNX Runtime. None of them is imported. With no Python, there is nothing.
namespace onnxscope::ort::packages {

// The libonnxruntime.so of the package that `import onnxruntime` would find. With no such package, that of the one
// which is installed beside the plugin. Empty if there is none.
std::string runtimeLibrary(const std::string& plugin);

// The library of each plugin execution provider, by the name that its package suggests.
std::map<std::string, std::string> plugins();

// Loads the libraries of CUDA, cuDNN and TensorRT, which ONNX Runtime's providers then find by their names.
void loadNvidiaLibraries();

// If the loader's message names a library as missing, loads it from `folder` or from NVIDIA's packages, with whatever
// it needs in turn. True if it is worth trying again.
bool loadMissingLibrary(std::string_view message, const std::string& folder);
// "libcuda.so.1", or empty if the message is about something else.
std::string missingLibraryIn(std::string_view message);

}  // namespace onnxscope::ort::packages
