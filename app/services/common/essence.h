#pragma once

#include <string>
#include <string_view>

// For telling whether two messages of a runtime are about the same fault.
namespace onnxscope {

// The message without what changes from one session to the next: the model's path, the call by which OpenVINO read it,
// the serial numbers that runtimes give their own nodes ("Reshape_123"), and a driver's warnings. Names and sizes stay.
std::string essenceOf(std::string_view message);
// Only its words, without names, paths and numbers: the same for one refusal in any piece of a model.
std::string essenceOfRefusal(std::string_view message);

}  // namespace onnxscope
