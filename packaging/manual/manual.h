#pragma once

#include "app/cli/command_help.h"

// Made at build time from the argument parser, so that they cannot drift from it.
namespace onnxscope {

std::string manPage(const std::vector<CommandHelp>& commands);
std::string bashCompletion(const std::vector<CommandHelp>& commands);
std::string zshCompletion(const std::vector<CommandHelp>& commands);

}  // namespace onnxscope
