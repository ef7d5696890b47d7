#pragma once

#include <map>

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/passes/axes.h"
#include "core/shapes/shapes.h"

// The edits that diagnostics offer, one file per kind. Baked sizes and mixed types have headers of their own.
namespace onnxscope {

// The axes of one name, in groups that need not be equal.
struct SymbolSplit {
  std::string name;
  std::vector<std::vector<Place>> groups;
};

// The first group of axes keeps the symbol's name, and each other group gets one that the model does not use yet.
std::vector<AxisChange> splitSymbols(const Model& model, const std::vector<SymbolSplit>& splits);
// Names for fixed input axes that are to take the given sizes. Axes of different inputs that change alike share one.
std::vector<AxisChange> freeAxes(const Model& model, const std::map<Place, int64_t>& wantedSizes);

// Makes the Reshape nodes take a computed 0 as a size, instead of as "copy this axis".
Edit allowEmptyAxes(std::vector<NodeId> reshapes);
// Gives Squeeze nodes that have no axes these ones.
Edit nameSqueezedAxes(std::map<NodeId, std::vector<int64_t>> axes);
// Replaces what the file stores for these values.
Edit declareTypes(std::string title, std::map<ValueId, DeclaredType> types);
// The nodes compute in `to` what they computed in `from`, with Casts where they meet the rest of the model.
Edit computeIn(std::string title, std::vector<NodeId> nodes, ElementType from, ElementType to);

// Whatever reads or returns a missing value, the key, gets its replacement instead. An output keeps its name.
Edit reconnectReaders(const Model& model, std::map<ValueId, ValueId> replacements);
// Each of the `readers` also reads the value that it is paired with from then on.
Edit giveValuesFreshNames(std::string title, std::vector<ValueId> values, std::vector<std::pair<Use, ValueId>> readers);
Edit giveNodesFreshNames(std::vector<NodeId> nodes);
Edit removeUnreadWeights(std::vector<ValueId> weights);
Edit sortNodes();

// 0 leaves a version as it is. The operators are converted if the opset changes their meaning.
Edit changeVersions(int64_t irVersion, int64_t opset);
Edit lowerDomainVersion(const std::string& domain, int64_t version);
// For nodes that are already written for that opset.
Edit declareOpset(int64_t opset);

}  // namespace onnxscope
