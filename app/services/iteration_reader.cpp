#include "app/services/iteration_reader.h"

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

NodeId firstNodeOfBody(const Model& model, NodeId loop) {
  const GraphId body = model.node(loop).graphAttribute("body");
  if (!body || model.sortedNodes(body).empty()) refuse("The body of {} has no nodes.", model.displayName(loop));
  return model.sortedNodes(body).front();
}

void refuseIfStepFailed(const Model& model, const StepState& state) {
  if (!state.failure) return;
  refuse("It is never computed, because {} fails: {}",
         state.failure->node ? model.displayName(state.failure->node) : "the run", state.failure->message);
}

}  // namespace

NodeId loopAround(const Model& model, ValueId value) {
  NodeId owner = model.graph(model.value(value).graph).owner;
  while (owner && !model.node(owner).is("Loop") && !model.node(owner).is("Scan"))
    owner = model.graph(model.node(owner).graph).owner;
  return owner;
}

void IterationReader::restart() {
  stepper_.reset();
  Feeds feeds = orThrow(makeFeeds(*analysis_->model, *analysis_->symbolic, analysis_->plan));
  stepper_.emplace(*worker_, analysis_->model, std::move(feeds.data), config_);
}

void IterationReader::goToStartOf(NodeId loop, int64_t iteration, const Progress& progress) {
  const Model& model = *analysis_->model;
  const NodeId first = firstNodeOfBody(model, loop);
  const StepState& state = stepper_->state();
  int64_t iterations = loop_ == loop ? iteration_ + 1 : 0;
  while (state.next != first || state.frames.empty() || state.frames.back().iteration != iteration) {
    if (state.next == first && !state.frames.empty())
      iterations = std::max(iterations, state.frames.back().iteration + 1);
    refuseIfStepFailed(model, state);
    if (!state.next) {
      refuse("{} makes {} on these inputs, and they count from 0.", model.displayName(loop),
             counted(iterations, "iteration"));
    }
    progress.report("Stepping", static_cast<double>(iterations) / static_cast<double>(iteration + 1));
    orThrow(stepper_->advance({.breakpoints = {first}}, {.isCancelled = progress.isCancelled}));
  }
}

Result<Datum> IterationReader::read(ValueId value, int64_t iteration, const Progress& progress) {
  const std::lock_guard lock(mutex_);
  const Model& model = *analysis_->model;
  const NodeId loop = loopAround(model, value);
  Result<Datum> datum = guarded([&] {
    if (!loop) refuse("{} is in no loop.", model.value(value).name);
    if (loop != loop_ || iteration <= iteration_) {
      loop_ = {};
      restart();
    }
    goToStartOf(loop, iteration, progress);
    if (const NodeId producer = model.producer(value)) {
      const StepState& state = stepper_->state();
      orThrow(stepper_->advance({.breakpoints = {firstNodeOfBody(model, loop)}, .until = producer}, progress));
      // A breakpoint or the end came first if the value is in a branch that was not taken.
      const bool arrived = state.reason == StepState::Reason::Stepped || state.last == producer ||
                           model.value(value).graph == model.node(loop).graphAttribute("body");
      refuseIfStepFailed(model, state);
      if (!arrived) refuse("{} is not computed in iteration {}.", model.value(value).name, iteration);
    }
    return orThrow(stepper_->value(value, progress));
  });
  loop_ = datum ? loop : NodeId{};
  iteration_ = iteration;
  return datum;
}

}  // namespace onnxscope
