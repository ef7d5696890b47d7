#pragma once

#include <span>

#include "providers/api/config.h"
#include "providers/api/run.h"

namespace onnxscope {

class Dynamism;

// One model on one runtime. The first run loads it, and it stays loaded for the next.
class ModelSession {
 public:
  virtual ~ModelSession() = default;

  // Runs the whole model as the user's own program would.
  virtual Result<RunResult> run(const NamedData& feeds, const RunOptions& options) = 0;

  // The graph that the runtime runs in place of the user's. See Capabilities::hasOptimizer.
  virtual Result<ModelPtr> optimizedModel() { return fail("This provider does not show its optimised graph."); }
};

// A runtime, configured. It lives in the worker process, which is killed to stop it.
class Provider {
 public:
  virtual ~Provider() = default;

  virtual ProviderInfo info() const = 0;

  // Any number of sessions may be open at once. The provider must outlive them.
  virtual std::unique_ptr<ModelSession> open(ModelPtr model) = 0;

  Result<RunResult> run(ModelPtr model, const NamedData& feeds, const RunOptions& options) {
    return open(std::move(model))->run(feeds, options);
  }

  // Runs one node that has no subgraph; random operators are seeded. There is a Datum for every slot, None where the
  // node leaves one out. `node` need not belong to `model`, which supplies only its functions.
  // The error is the runtime's own words.
  virtual Result<std::vector<Datum>> runNode(const Model& model, const Node& node, int64_t opset,
                                             std::span<const Datum> inputs) = 0;

  // As runNode, for a node of the model that is being stepped. A runtime that has other kernels for what it cannot
  // know when it loads the model picks those that a whole run would use.
  virtual Result<std::vector<Datum>> stepNode(const Model& model, const Node& node, int64_t opset,
                                              std::span<const Datum> inputs, const Dynamism&) {
    return runNode(model, node, opset, inputs);
  }
};

}  // namespace onnxscope
