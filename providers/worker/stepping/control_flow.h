#pragma once

#include "core/model/model.h"
#include "providers/worker/stepping/step_value.h"

namespace onnxscope {

// An If, Loop, Scan or function call under way: it says what its body gets on each pass, and collects what it gives.
// It throws Fault.
class ControlFlow {
 public:
  explicit ControlFlow(const Graph& body) : body_(body) {}
  virtual ~ControlFlow() = default;

  const Graph& body() const { return body_; }
  int64_t iteration() const { return iteration_; }

  // The body's inputs, or nothing when there are no more passes.
  virtual std::optional<std::vector<StepValue>> beginPass() = 0;
  void endPass(std::vector<StepValue> outputs) {
    collect(std::move(outputs));
    ++iteration_;
  }
  virtual std::vector<StepValue> results() = 0;

 private:
  virtual void collect(std::vector<StepValue> outputs) = 0;

  const Graph& body_;
  int64_t iteration_ = 0;
};

// Null for any other node.
std::unique_ptr<ControlFlow> startControlFlow(const Model& model, const Node& node,
                                              const std::vector<StepValue>& inputs);

}  // namespace onnxscope
