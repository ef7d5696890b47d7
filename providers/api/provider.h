#pragma once

#include <span>

#include "providers/api/config.h"
#include "providers/api/run.h"

namespace onnxscope {

// A runtime, configured. It lives in the worker process, which is killed to stop it.
class Provider {
 public:
  virtual ~Provider() = default;

  virtual ProviderInfo info() const = 0;

  // Runs the whole model as the user's own program would.
  virtual Result<RunResult> run(const ModelPtr& model, const NamedData& feeds, const RunOptions& options) = 0;

  // Runs one node that has no subgraph, for stepping; random operators are seeded. There is a Datum for every slot,
  // None where the node leaves one out. `node` need not belong to `model`, which supplies only its functions.
  // The error is the runtime's own words.
  virtual Result<std::vector<Datum>> runNode(const Model& model, const Node& node, int64_t opset,
                                             std::span<const Datum> inputs) = 0;
};

}  // namespace onnxscope
