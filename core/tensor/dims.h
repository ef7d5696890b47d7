#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace onnxscope {

// The shape of a real array.
using Dims = std::vector<int64_t>;

// Nothing when a size is negative or the product overflows.
std::optional<int64_t> elementCount(const Dims& dims);
// "[1, 32, 64]".
std::string dimsText(const Dims& dims);
// "1×32×64", or "scalar".
std::string compactDimsText(const Dims& dims);

}  // namespace onnxscope
