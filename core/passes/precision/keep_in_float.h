#pragma once

#include "core/passes/precision/roundings.h"
#include "core/rewrite/evaluator.h"

// Roundings are named by their index in Roundings::all.
namespace onnxscope {

// Those that keep these nodes of the converted model from computing in float. Of a weight in float16, any reader will
// do.
std::vector<size_t> roundingsAt(const Roundings& roundings, std::span<const NodeId> nodes);

// Adds those without which a runtime would undo the change: ONNX Runtime quantises the float weight of a Conv or a Gemm
// again if both its input and its output are quantised.
std::vector<size_t> withCompanions(const Roundings& roundings, std::vector<size_t> taken);

// The converted model without those roundings. Weights come from their counterparts, and otherwise keep their rounded
// values. `halfNodes` compute in float32 as well.
Result<ModelPtr> withoutRoundings(const Roundings& roundings, std::span<const size_t> taken,
                                  const Counterparts& counterparts, const Evaluator& evaluate,
                                  std::vector<NodeId> halfNodes = {}, const Progress& progress = {});

}  // namespace onnxscope
