#pragma once

#include <unordered_map>

#include "core/model/model.h"
#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {

// How a node is run: by a kernel, by a function of the model, by the standard's function body, or else by the lender.
struct Implementation {
  int64_t opset = 0;
  const OperatorSchema* schema = nullptr;
  Kernel kernel = nullptr;
  GraphId function;
};

struct Step {
  const Node* node = nullptr;
  std::vector<bool> takesInput;   // Per slot: nothing reads the value later, so the node may have its buffer.
  std::vector<ValueId> released;  // What nothing reads after this node.
  bool hasReferences = false;     // Some attribute comes from the caller of its function.
  std::optional<Implementation> implementation;
  std::optional<Datum> constant;  // The output of a Constant, once read.
  uint32_t visits = 0;
};

// A graph, ready to run.
struct Plan {
  std::vector<Step> steps;
  std::vector<std::pair<ValueId, Tensor>> weights;
  bool running = false;
};

// A model with its plans, its weights in memory and the values of the run in progress. Functions cannot recurse, so
// one table holds the values of every graph.
class Program {
 public:
  explicit Program(const Model& model) : model_(model) {}

  const Model& model() const { return model_; }
  // Made on first use. Throws a RunFailure if a weight cannot be read.
  Plan& plan(GraphId graph);
  // Nothing for a value that has not been computed or has been released. Its graph must have a plan.
  std::optional<Datum>& value(ValueId id) { return values_[id.index]; }
  // Forgets what the last run left behind.
  void reset();

 private:
  const Model& model_;
  std::unordered_map<GraphId, Plan> plans_;
  std::vector<std::optional<Datum>> values_;
};

}  // namespace onnxscope::eigen
