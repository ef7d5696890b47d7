#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Starting the other programs of onnxscope. All of this throws when the system refuses.
namespace onnxscope {

// The path of a program that is built and installed with this one. Throws if it is missing.
std::string helperProgramPath(std::string_view name);

// What a child does not inherit.
struct SpawnOptions {
  std::string folder;                            // The one that it starts in; empty for ours.
  std::map<std::string, std::string> variables;  // In place of ours of these names.
};

// Gives the child `descriptors` as its 1, 2, 3 and so on, and no others. In a process group of its own, it is spared
// the terminal's Ctrl+C and can clean up when that ends its parent.
int spawn(std::vector<std::string> arguments, const std::vector<int>& descriptors, const SpawnOptions& options = {});

}  // namespace onnxscope
