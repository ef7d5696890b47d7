#pragma once

#include <string>
#include <string_view>
#include <vector>

// Starting the other programs of onnxscope. All of this throws when the system refuses.
namespace onnxscope {

// The path of a program that is built and installed with this one. Throws if it is missing.
std::string helperProgramPath(std::string_view name);

// Gives the child `descriptors` as its 1, 2, 3 and so on, and no others. In a process group of its own, it is spared
// the terminal's Ctrl+C and can clean up when that ends its parent.
int spawn(std::vector<std::string> arguments, const std::vector<int>& descriptors);

}  // namespace onnxscope
