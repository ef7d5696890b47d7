#pragma once

#include <filesystem>
#include <string>

// What this process was started with.
namespace onnxscope {

enum class StandardStream { Output, Error };

bool isTerminal(StandardStream stream);

std::filesystem::path programFolder();

// Call these before other threads read the environment.
void setEnvironmentVariable(const char* name, const std::string& value);
void unsetEnvironmentVariable(const char* name);

}  // namespace onnxscope
