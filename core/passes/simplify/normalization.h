#pragma once

#include "core/passes/simplify/rules.h"

// What the fusions of normalizations share.
namespace onnxscope::rewrite {

// The sizes of the axes that a ReduceMean averages over and keeps, if they are its input's last and are all numbers.
std::optional<Dims> averagedLastAxes(const Rewriter& rewriter, const Node& mean);
// A LayerNormalization or an RMSNormalization over those axes, with a scale of ones that a later rule may replace.
ValueId addNormalization(Site& site, std::string opType, ValueId input, const Dims& sizes, double epsilon);

}  // namespace onnxscope::rewrite
