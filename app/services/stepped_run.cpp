#include "app/services/stepped_run.h"

#include <algorithm>

#include "app/services/non_finite.h"
#include "core/model/queries.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

using Kind = StepCommand::Kind;

}  // namespace

std::vector<StepFrame> framesOfPause(const Model& model, const Pause& pause) {
  std::vector<StepFrame> frames = pause.state.frames;
  if (!pause.isAfterNode() || frames.empty() || frames.back().iteration == 0) return frames;
  if (pause.state.next == model.sortedNodes(frames.back().graph).front()) --frames.back().iteration;
  return frames;
}

std::optional<int64_t> iterationOf(const Model& model, const StepState& state, ValueId id) {
  const auto frame = std::ranges::find(state.frames, model.value(id).graph, &StepFrame::graph);
  if (frame == state.frames.end()) return {};
  if (const Node& loop = model.node(frame->node); !loop.is("Loop") && !loop.is("Scan")) return {};
  const NodeId current = frame + 1 == state.frames.end() ? state.next : frame[1].node;
  const auto nodes = model.sortedNodes(frame->graph);
  const bool isStillToRun =
      std::find(std::ranges::find(nodes, current), nodes.end(), model.producer(id)) != nodes.end();
  if (isStillToRun && frame->iteration == 0) return {};
  return frame->iteration - (isStillToRun ? 1 : 0);
}

Result<> SteppedRun::start() {
  if (stepper_) return {};
  Result<Feeds> feeds = makeFeeds(*analysis_->model, *analysis_->symbolic, analysis_->plan);
  if (!feeds) return fail(feeds.error());
  stepper_.emplace(*worker_, analysis_->model, std::move(feeds->data), config_);
  return {};
}

Result<> SteppedRun::inferShapesOnFeeds(const Progress& progress) {
  if (inferred_) return {};
  const Model& model = *analysis_->model;
  InferenceOptions options;
  for (const auto& [input, dims] : analysis_->feedShapes.inputs) options.inputs[input] = {dims};
  const Result<ShapesPtr> shapes = analysis_->concrete ? analysis_->concrete : inferShapes(model, options, progress);
  if (!shapes) return fail(shapes.error());
  inferred_.emplace();
  for (const ValueId id : model.allValues()) {
    // Inference describes only a function's first call.
    if (isInFunction(model, model.value(id).graph)) continue;
    if (std::optional<Dims> dims = (*shapes)->of(id).dims()) inferred_->emplace(id, *std::move(dims));
  }
  return {};
}

Result<Pause> SteppedRun::advance(StepCommand command, bool breakOnShapes, const Progress& progress) {
  const std::lock_guard lock(mutex_);
  if (const Result<> started = start(); !started) return fail(started.error());
  if (breakOnShapes) {
    if (const Result<> inferred = inferShapesOnFeeds(progress); !inferred) return fail(inferred.error());
    command.expectedShapes = *inferred_;
  }
  const NodeId first = stepper_->state().next;
  const bool isStep = command.kind != Kind::Continue && !command.skip.contains(first);
  if (!std::exchange(hasAdvanced_, true) && (isStep || command.breakpoints.contains(first))) command.kind = Kind::Back;
  if (const Result<> moved = stepper_->advance(command, progress); !moved) return fail(moved.error());
  return Pause{stepper_->state(), disagreement(), nodesThatMadeNonFinite(*analysis_->model, stepper_->state())};
}

std::string SteppedRun::disagreement() const {
  const StepState& state = stepper_->state();
  if (state.reason != StepState::Reason::ShapeDiffers) return {};
  const Model& model = *analysis_->model;
  for (const ValueId output : model.node(state.last).outputs) {
    if (!inferred_->contains(output) || !state.observed.contains(output)) continue;
    const Dims& seen = state.observed.at(output).dims;
    if (seen == inferred_->at(output)) continue;
    return fmt::format("{} is {}, but was inferred as {}", model.value(output).name, dimsText(seen),
                       dimsText(inferred_->at(output)));
  }
  return "a shape differs from the inferred one";
}

Result<Datum> SteppedRun::value(ValueId id, const Progress& progress) {
  const std::lock_guard lock(mutex_);
  return start().and_then([&] { return stepper_->value(id, progress); });
}

Result<Datum> SteppedRun::reach(ValueId id, const Progress& progress) {
  const std::lock_guard lock(mutex_);
  if (const Result<> started = start(); !started) return fail(started.error());
  const Model& model = *analysis_->model;
  const StepState& state = stepper_->state();
  const bool isNested = model.value(id).graph != model.mainGraph().id;
  if (isNested || (model.producer(id) && !state.observed.contains(id))) {
    const Result<> moved = stepper_->advance({.until = isNested ? NodeId{} : model.producer(id)}, progress);
    if (!moved) return fail(moved.error());
    const std::string& name = model.value(id).name;
    if (!state.observed.contains(id) && state.failure) {
      const std::string culprit = state.failure->node ? model.displayName(state.failure->node) : "the run";
      return fail("{} is never computed, because {} fails: {}", name, culprit, state.failure->message);
    }
    if (!state.observed.contains(id))
      return fail("{} is never computed: its graph does not run on these inputs.", name);
  }
  return stepper_->value(id, progress);
}

}  // namespace onnxscope
