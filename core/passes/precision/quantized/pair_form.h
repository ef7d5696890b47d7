#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/model/model.h"

namespace onnxscope::quantized {

// A quantised model in which operators compute on floats, between pairs of QuantizeLinear and DequantizeLinear.
// Weights in blocks get a DequantizeLinear that the model's opset may lack, so they must not be left in a file.
struct PairForm {
  ModelPtr model;
  // For integers that it added: the value of the quantised model that they are known by.
  std::unordered_map<ValueId, ValueId> keys;

  ValueId keyOf(ValueId integers) const { return keys.contains(integers) ? keys.at(integers) : integers; }
};

// Rewrites QLinear and integer operators, MatMulNBits, GatherBlockQuantized, and nodes such as Reshape that move
// integers. With `only`, other nodes stay as they are. Ids stay. Throws an Error if a scale cannot be read.
PairForm pairFormOf(const ModelPtr& model, const std::unordered_set<NodeId>* only = nullptr);

// The nodes that pairFormOf must rewrite before these integers can be done without.
std::vector<NodeId> nodesOnIntegers(const Model& model, ValueId integers);

}  // namespace onnxscope::quantized
