#pragma once

#include "core/passes/precision/roundings.h"
#include "core/rewrite/evaluator.h"

namespace onnxscope::quantized {

// Integers of up to 8 bits, and more than a few of them.
bool canHoldQuantizedWeight(const Weight& weight);

// Those outside functions. The nodes of a subgraph come just before its owner.
std::vector<NodeId> nodesInRunningOrder(const Model& model);

// In that order. Besides DequantizeLinear, a weight may be Cast(integers) * scale.
std::vector<QuantizedPair> findPairs(const PairForm& form);

// Computes a node of a pair, whatever the model's opset and the node's domain.
Result<std::vector<Datum>> evaluatePairNode(const Evaluator& evaluate, const Model& model, const Node& node,
                                            std::span<const Datum> inputs);
// The floats of a pair whose integers are stored. They are computed each time that they are read.
WeightPtr dequantizedWeight(const Evaluator& evaluate, const ModelPtr& pairForm, const QuantizedPair& pair);

// The model without these roundings, which are quantised. Weights with no counterpart keep their rounded values.
// The stored shapes are left as they are. Throws an Error.
ModelPtr withoutPairs(const Roundings& roundings, std::span<const RoundedTensor* const> taken,
                      const Counterparts& counterparts, const Evaluator& evaluate);
// The same for a model that is in pair form wherever these roundings touch it.
ModelPtr withoutPairsInForm(const PairForm& form, std::span<const RoundedTensor* const> taken,
                            const Counterparts& counterparts, const Evaluator& evaluate);

}  // namespace onnxscope::quantized
