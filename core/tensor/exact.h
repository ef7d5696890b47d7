#pragma once

#include "core/tensor/tensor.h"

// Conversions for what users feed. Floats may round; any other change of a value is an error that names it.
namespace onnxscope {

Result<Tensor> castExactly(const Tensor& tensor, ElementType to);

// Takes "1.5", "-2e3", "nan", "inf", "true" and "false", in any letter case.
std::optional<double> parseNumber(std::string_view text);
Result<> setElement(Tensor& tensor, int64_t index, std::string_view text);

// Takes "1x32x64", "[1, 32, 64]", and "scalar" or nothing for no axes.
Result<Dims> parseDims(std::string_view text);

}  // namespace onnxscope
