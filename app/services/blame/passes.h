#pragma once

#include <string>
#include <string_view>
#include <vector>

// The passes of ONNX Runtime's optimiser that can be turned off. A release ignores a name that it lacks.
namespace onnxscope {

using Passes = std::vector<std::string>;

// In the order in which they run. The log names them only once they have finished, and so never one that throws.
const Passes& graphTransformers();
// The log names only the transformer that applies these. One that is missing here leaves that transformer to be blamed.
const Passes& rewriteRules();
bool appliesRules(const std::string& pass);

// Those that an error message names, itself or by the source file that it quotes. Lines of the log which only say that
// a pass went well do not count.
Passes passesNamedIn(std::string_view message);

}  // namespace onnxscope
