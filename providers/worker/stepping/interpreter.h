#pragma once

#include <functional>

#include "providers/api/dynamism.h"
#include "providers/api/provider.h"
#include "providers/worker/stepping/control_flow.h"
#include "providers/worker/stepping/value_store.h"

namespace onnxscope {

// What is stepped through, and on what.
struct Program {
  ModelPtr model;
  NamedData feeds;
  std::shared_ptr<Provider> provider;
  // Told before each step, if there is one.
  std::function<void(NodeId node, int64_t position, float fraction)> announce;
};

// Walks a model one step at a time. A step runs a node, or enters its body; a body that thereby ends is left, or begun
// again, in the same step. The position counts the steps, a failed one included.
class Interpreter {
 public:
  Interpreter(const Program& program, int64_t budget);

  void step();
  // Goes back to the position or to shortly before it, without running anything. False if it cannot.
  bool rewind(int64_t position);

  bool canStep() const { return next() && !failure_; }
  int64_t position() const { return position_; }
  NodeId next() const;
  NodeId last() const { return last_; }
  size_t depth() const { return frames_.size() - 1; }
  std::vector<StepFrame> frames() const;
  const std::vector<NodeId>& done() const { return done_; }
  // The nodes that the last step completed, innermost first.
  const std::vector<NodeId>& justDone() const { return justDone_; }
  bool justMadeNonFinite() const { return justMadeNonFinite_; }
  const std::optional<RunFailure>& failure() const { return failure_; }
  ValueStore& values() { return values_; }

  // Both throw Fault.
  StepValue read(ValueId id);
  std::vector<StepValue> compute(NodeId id, const std::vector<StepValue>& inputs);

 private:
  struct Frame {
    std::span<const NodeId> nodes;
    size_t cursor = 0;
    std::unique_ptr<ControlFlow> flow;  // Null for the main graph.
    const Node* caller = nullptr;       // Of the function that it is in.
    const FunctionHeader* function = nullptr;
  };

  // The main graph between two nodes.
  struct Checkpoint {
    int64_t position;
    size_t done;
    NodeId last;
  };

  const Node& bind(const Node& node);
  const Node& bound(NodeId id) const;
  void enter(const Node& node, std::unique_ptr<ControlFlow> flow);
  void beginPass();
  void settle();
  void complete(std::vector<StepValue> outputs);
  void checkOutputs();
  void planReleases(const Graph& graph);
  std::vector<Datum> computeWithBodies(const Node& node);

  const Program& program_;
  const Model& model_;
  Dynamism dynamism_;
  ValueStore values_;
  std::vector<Frame> frames_;
  int64_t position_ = 0;
  NodeId last_;
  std::vector<NodeId> done_;
  std::vector<NodeId> justDone_;
  bool justMadeNonFinite_ = false;
  std::optional<RunFailure> failure_;
  std::vector<Checkpoint> checkpoints_;           // One for each place of the main graph's cursor so far.
  std::map<NodeId, Node> boundNodes_;             // As they last ran, with the caller's attributes and a seed.
  std::vector<std::vector<ValueId>> lastUsedBy_;  // By node.
  std::vector<bool> isDone_;                      // By node.
  Result<> callsEnd_;                             // Its functions neither recurse nor expand past the limit.
};

}  // namespace onnxscope
