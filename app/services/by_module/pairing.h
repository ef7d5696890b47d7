#pragma once

#include <functional>

#include "app/services/by_module/module_index.h"
#include "app/services/by_module/saved_modules.h"

namespace onnxscope {

// A saved array, and the value of the graph that stands for it.
struct PairedArray {
  ValueId value;
  std::string array;
  int call = 1;
  // If the array is not the module's own: the neighbour that it is of, which has no nodes. A BatchNorm that the
  // exporter folded into a convolution is one.
  std::string mergedModule;
  double distance = 1;  // Of their fingerprints.
};

struct PairedModule {
  std::string name;
  bool isCalledAgain = false;
  std::vector<NodeId> nodes;  // Of all its calls, in the order in which they run.
  std::vector<PairedArray> inputs;
  std::vector<PairedArray> outputs;
};

using FingerprintOf = std::function<std::optional<Fingerprint>(ValueId)>;

// Names say which nodes are a module's, but not which call or which item of a tuple a value is. Each array is therefore
// paired with the likest of the values that leave or enter those nodes. Modules with no paired output are left out.
std::vector<PairedModule> pairModules(const Model& model, const ModuleIndex& index, const SavedModules& saved,
                                      const FingerprintOf& fingerprintOf);

}  // namespace onnxscope
