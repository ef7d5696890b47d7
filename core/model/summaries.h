#pragma once

#include "core/model/model.h"

// The parts of a model in a few words, for messages and lists of changes.
namespace onnxscope {

// Empty for "none".
std::string valueName(const Model& model, ValueId value);
std::vector<std::string> valueNames(const Model& model, std::span<const ValueId> values);

// The type whose number an attribute such as "to" or "dtype" holds; otherwise Undefined.
ElementType typeNamedBy(const Attribute& attribute);

inline constexpr int64_t mostElementsInSummary = 8;
// "float32 [64, 3]", or the type and the elements if they are few.
std::string weightSummary(const Weight& weight);
std::string attributeSummary(const Attribute& attribute);
// "Conv(x, w, group=2)".
std::string callSummary(const Model& model, const Node& node);

}  // namespace onnxscope
