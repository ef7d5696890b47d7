#pragma once

#include <string>
#include <string_view>

// Reading what an importer says.
namespace onnxscope::target {

// Whether the message says that the target has no such operator at all.
bool lacksOperator(std::string_view message);
// In plain words, to read after "because". Empty if the message gives no reason.
std::string reasonIn(std::string_view message);

}  // namespace onnxscope::target
