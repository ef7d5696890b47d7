#pragma once

#include <string>
#include <vector>

namespace onnxscope {

struct OptionHelp {
  std::vector<std::string> names;  // "-o", "--output".
  std::string value;               // "OUT.onnx" or "{light,dark}"; empty for a flag.
  std::string text;
  std::string group;
  bool required = false;
};

struct CommandHelp {
  std::string name;  // Empty for the window.
  std::string text;
  std::string footer;
  std::vector<std::string> models;  // The names of its positional arguments: "MODEL".
  std::vector<OptionHelp> options;
};

// What the argument parser accepts, the window first. The man page and the shell completions are made from it.
std::vector<CommandHelp> describeCommands();

}  // namespace onnxscope
