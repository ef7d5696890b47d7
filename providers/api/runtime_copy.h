#pragma once

#include "core/model/model.h"

// The little that changes in a model on its way to a runtime. Ids stay, and a model that needs no change is returned.
namespace onnxscope {

// Unnamed nodes are named "#114", so that the runtime's messages tell them apart.
ModelPtr withNodeNames(const ModelPtr& model);

// It draws random numbers, and has the standard's attribute "seed".
bool takesSeed(const Model& model, const Node& node);
bool hasRandomNodes(const Model& model);
// A random node's seed: its own, or one that follows from its output's name and so survives edits.
int64_t seedOf(const Model& model, const Node& node);
void setSeed(Node& node, int64_t seed);
ModelPtr withSeeds(const ModelPtr& model);

}  // namespace onnxscope
