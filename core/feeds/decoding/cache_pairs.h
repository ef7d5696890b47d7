#pragma once

#include <optional>
#include <vector>

#include "core/model/ids.h"
#include "core/shapes/shapes.h"

namespace onnxscope::decoding {

struct CachePair {
  ValueId output;
  ValueId input;
};

// The outputs that are the next step's inputs, as their names, types and ranks tell: present.0.key is
// past_key_values.0.key, and state_out is state_in. Where no name tells, an output is paired with the input that it
// extends.
std::vector<CachePair> cachePairsOf(const Model& model);

// The inputs of `decoder` that are named like outputs of `encoder`. Each output is a value of the encoder.
std::vector<CachePair> pairsByName(const Model& encoder, const Model& decoder);

// Of these outputs, those that hand on one of these inputs and have its shape: through operators that only move,
// append or overwrite elements, or as the state of an LSTM, a GRU or an RNN. `onlyRecurrent` asks for the latter.
std::vector<CachePair> pairsByFlow(const Model& model, const Shapes& symbolic, std::span<const ValueId> outputs,
                                   std::span<const ValueId> inputs, bool onlyRecurrent);
// Those that are computed from an input and have exactly its shape, where neither has another such partner.
std::vector<CachePair> pairsByShape(const Model& model, const Shapes& symbolic, std::span<const ValueId> outputs,
                                    std::span<const ValueId> inputs);

bool isRecurrent(const Node& node);

struct Extension {
  ValueId input;
  int64_t axis = 0;  // As Concat has it, so it may count from the end.
};

// If the value is an input of the model with more appended.
std::optional<Extension> extensionIn(const Model& model, ValueId value);

}  // namespace onnxscope::decoding
