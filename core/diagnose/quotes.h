#pragma once

#include <string_view>

#include "core/model/runtime_traits.h"
#include "core/tensor/dims.h"
#include "core/tensor/element_type.h"

// What can be read out of the error message of any runtime. Of a long log, only the last few of each kind.
namespace onnxscope {

// In any of the usual notations.
std::vector<Dims> quotedShapes(std::string_view message);
// Those that stand alone, which leaves out those of names, versions, errors and source lines. The last come first.
std::vector<int64_t> quotedNumbers(std::string_view message);
// As in "Actual: (tensor(double)) , expected: (tensor(float))", or "data-type is 'FP64'".
std::vector<ElementType> quotedTypes(std::string_view message);
// The runtime that wrote it may be older or stricter than ours.
RuntimeTraits traitsOf(std::string_view message);

}  // namespace onnxscope
