#pragma once

#include "core/model/attribute.h"

// Constants and attributes as people type them. Each text that is offered for editing reads back as the same value.
namespace onnxscope {

inline constexpr int64_t mostEditableElements = 1024;

// "2", "[1, -1]", "1, -1", "[[1, 2], [3, 4]]", or any of these after a type: "float16 0.5". With no type from either
// side, whole numbers are int64 and others float32.
Result<Tensor> parseTensorText(std::string_view text, ElementType type = ElementType::Undefined);
std::string editableText(const Tensor& tensor);

// Undefined takes the kind from the text. A whole number may be written as the element type that it stands for.
Result<Attribute> parseAttribute(std::string name, AttributeKind kind, std::string_view text);
// Nothing for what cannot be typed: graphs, types, references and large tensors.
std::optional<std::string> editableText(const Attribute& attribute);
// "a list of whole numbers".
std::string_view attributeKindText(AttributeKind kind);

}  // namespace onnxscope
