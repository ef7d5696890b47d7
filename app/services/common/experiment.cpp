#include "app/services/common/experiment.h"

#include "core/shapes/infer.h"
namespace onnxscope {

void Experiment::report(std::string_view stage, double fraction) const {
  if (progress_.cancelled()) throw cancelled().value();
  progress_.report(stage, fraction);
}

RunResult Experiment::run(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config,
                          bool keepOptimizedModel) const {
  const RunOptions options{.keepOptimizedModel = keepOptimizedModel, .seedRandomOperators = true};
  return orThrow(worker_.run(model, feeds, config, options, quiet()));
}

std::unique_ptr<Stepper> Experiment::step(const ModelPtr& model, const NamedData& feeds,
                                          const ProviderConfig& config) const {
  auto stepper = std::make_unique<Stepper>(worker_, model, feeds, config, Stepper::defaultBudget / 2);
  // A model that cannot be stepped at all has simply shown no values.
  if (const Result<> done = stepper->advance({}, quiet()); !done && done.error().cancelled) throw done.error();
  return stepper;
}

Tolerances Experiment::tolerancesOf(const Model& model, const ProviderConfig& config) const {
  return {model, *orThrow(inferShapes(model, {}, quiet())), config};
}

std::string firstDifference(const NamedData& expected, const NamedData& actual, double tolerance) {
  for (const auto& [name, datum] : expected) {
    const auto other = actual.find(name);
    const Difference difference = differenceBetween(datum, other == actual.end() ? Datum() : other->second, tolerance);
    if (!difference.agrees()) return fmt::format("{}: {}", name, difference.text());
  }
  return {};
}

}  // namespace onnxscope
