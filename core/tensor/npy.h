#pragma once

#include <functional>

#include "core/tensor/datum.h"

namespace onnxscope {

// numpy saves the 8- and 4-bit types of ml_dtypes as bytes of no type. This says which the array of that name holds.
using UntypedAs = std::function<ElementType(std::string_view name)>;

Result<Tensor> readNpy(const std::string& path, ElementType untyped = ElementType::Undefined);
Result<NamedData> readNpz(const std::string& path, const UntypedAs& untyped = {});

// Both replace the file in one step. A type that numpy lacks is widened to one that holds all its values.
Result<> writeNpy(const std::string& path, const Tensor& tensor);
// The elements of a sequence are saved as NAME/0, NAME/1 and so on, and a map as NAME/keys and NAME/values.
Result<> writeNpz(const std::string& path, const NamedData& data);

// The type that it is saved as.
ElementType numpyTypeFor(ElementType type);

}  // namespace onnxscope
