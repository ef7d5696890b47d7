#pragma once

#include "core/model/schema.h"
#include "providers/api/run.h"

// What must hold before anything runs: a node against its operator's schema, and feeds against a model's inputs.
namespace onnxscope::eigen {

// These reject what the schema does not allow.
void checkSlotsAndAttributes(const Node& node, const OperatorSchema& schema, int64_t opset);
void checkInputTypes(const OperatorSchema& schema, std::span<const Datum> inputs);

std::optional<RunFailure> checkFeeds(const Model& model, const NamedData& feeds);

}  // namespace onnxscope::eigen
