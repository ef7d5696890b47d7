#include "app/services/explain/investigation.h"

#include <algorithm>

#include "core/diagnose/wording.h"

namespace onnxscope::explain {

std::unique_ptr<Stepper> Investigation::newStepper(ModelPtr stepped) const {
  return std::make_unique<Stepper>(worker, std::move(stepped), run.feeds.data, run.config);
}

std::unique_ptr<Stepper> Investigation::finishedStepper(ModelPtr stepped) const {
  std::unique_ptr<Stepper> steps = newStepper(std::move(stepped));
  orThrow(steps->advance({}, progress));
  return steps;
}

const StepState& Investigation::stepThrough() {
  if (!stepper) {
    stepper = newStepper(analysis().model);
    orThrow(stepper->advance({}, progress));
  }
  return stepper->state();
}

Datum Investigation::valueOf(ValueId id) const {
  return id ? Experiment::optional(stepper->value(id, progress)).value_or(Datum()) : Datum();
}

std::optional<RunResult> Investigation::runWith(const Edit& edit, const RunOptions& options) {
  const auto edited = edit.apply(analysis().model);
  if (!edited) return {};
  return orThrow(worker.run(*edited, run.feeds.data, run.config, options, progress));
}

bool Investigation::stepsThroughWith(const Edit& edit) {
  const auto edited = edit.apply(analysis().model);
  return edited && !finishedStepper(*edited)->state().failure;
}

bool hasCode(const Diagnostic& found, std::initializer_list<const char*> among) {
  return std::ranges::count(among, found.code) > 0;
}

Cause rangeCause(const Model& model, ValueId value, const Statistics& range) {
  return valueCause(model, value,
                    fmt::format("{} runs from {:.4g} to {:.4g}", model.value(value).name, range.min, range.max));
}

}  // namespace onnxscope::explain
