#pragma once

#include "core/feeds/decoding/loop.h"
#include "core/shapes/shapes.h"

// Working out a model's loop, showing it, and correcting it.
namespace onnxscope::decoding {

// What the user says in place of what was found: for an input, a role as bindingText() writes it; or "logits" for an
// output.
using Corrections = std::vector<std::pair<std::string, std::string>>;

// From the names of the inputs and outputs, and from how the graph uses them. `encoder` may be null. Fails only for
// a correction that names nothing.
Result<Loop> findLoop(const Model& model, const Shapes& symbolic, const Model* encoder = nullptr,
                      const Corrections& corrections = {});

// Says what is missing if the loop cannot take a step.
Result<> checkCanStep(const Loop& loop);
// Fails, and says what to bind or feed, if an input has no role and is not given: a loop on generated values would
// look like the model's own.
Result<> checkAllAreFed(const Model& model, const Loop& loop, const NamedData& given);

// The input that takes a text's tokens. In a graph that holds an encoder and a decoder, it is the encoder's.
ValueId textInputOf(const Model& model, const Shapes& symbolic);
// Whether it has an input that is named like an encoder's result.
bool needsEncoder(const Model& model, const Shapes& symbolic);

// "mask", "cache:present.0.key".
std::string bindingText(const Binding& binding);
// All that an input can be bound to, as bindingText() writes them. Of the caches, only outputs of its type and rank.
std::vector<std::string> bindingChoices(const Model& model, ValueId input, const Model* encoder);
// For people: "the output present.0.key of the step before".
std::string bindingSentence(const Loop& loop, const Binding& binding);

}  // namespace onnxscope::decoding
