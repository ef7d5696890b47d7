#pragma once

#include "providers/api/config.h"
#include "providers/onnxruntime/library.h"

// Finding an execution provider: in the user's plugin, in the library itself, or among the Python's plugins.
namespace onnxscope::ort {

// The user's own, else that of the named Python or of the plugin's environment if it loads, else ours.
Library& libraryFor(const ProviderConfig& config);

// All that `config` may name as its device, those of its plugin first. Whether they load is not tried.
std::vector<std::string> executionProviderNames(const Library& library, const ProviderConfig& config);

// Gives the session the execution provider that `config` names, which is not the CPU's.
void appendExecutionProvider(Library& library, OrtSessionOptions* session, const ProviderConfig& config,
                             const std::map<std::string, std::string>& options);

// "CUDA cannot be used: libcudnn.so.9 is missing.", from the runtime's message and its log.
Failure unusableProvider(Library& library, const std::string& name, std::string_view message);

}  // namespace onnxscope::ort
