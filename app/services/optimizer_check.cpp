#include "app/services/optimizer_check.h"

#include <algorithm>

#include "app/services/common/nan.h"
#include "app/services/explain/investigation.h"
#include "app/services/optimizer/fault.h"
#include "app/services/optimizer/local_error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/runtime_gist.h"
#include "core/diagnose/wording.h"
#include "providers/api/capabilities.h"
#include "providers/api/runtime_copy.h"

namespace onnxscope {
namespace {

class OptimizerChecker {
 public:
  OptimizerChecker(Worker& worker, DiagnosedRun& run, const Progress& progress)
      : worker_(worker),
        run_(run),
        progress_(progress),
        experiment_(worker, progress),
        model_(run.analysis->model),
        rounding_(*model_, *run.analysis->symbolic, run.config) {}

  OptimizerCheck check() {
    using enum OptimizerCheck::Outcome;
    experiment_.report("Checking the outputs with optimisation off");
    // The user's run drew other random numbers than the seeded ones.
    optimized_ =
        hasRandomNodes(*model_) ? experiment_.run(model_, run_.feeds.data, run_.config).outputs : run_.result.outputs;
    if (optimized_.empty()) refuse("the model fails on other random numbers");
    reference_ = referenceRun(experiment_, model_, run_.feeds.data, run_.config);
    if (const auto& failure = reference_.result.failure)
      refuse("the model then fails: {}", runtimeGist(failure->message));
    const std::vector<ValueId> differing =
        filtered(model_->mainGraph().outputs, [&](ValueId id) { return differs(id, optimized_); });
    if (differing.empty()) return {Agrees, agreementText()};
    if (!isRepeatable()) refuse("they change from run to run anyway");

    const std::string difference = differenceText(differing.front(), optimized_);
    const optimizer::LocalError local = optimizer::findLocalError(experiment_, run_, rounding_, differing, reference_);
    if (local.verdict == optimizer::LocalError::Verdict::Rounding)
      return {Rounding, fmt::format("The model magnifies the rounding of optimised kernels ({})", difference)};
    if (local.verdict == optimizer::LocalError::Verdict::Unknown || !report(local.nodes, difference))
      return {Unknown, fmt::format("Optimisation changes the outputs, perhaps only by rounding ({})", difference)};
    return {Fault, fmt::format("The outputs differ from those of a run {}", reference_.setting())};
  }

 private:
  const NamedData& plain() const { return reference_.result.outputs; }

  const Datum& valueIn(const NamedData& outputs, ValueId id) const { return outputs.at(model_->value(id).name); }

  bool differs(ValueId id, const NamedData& outputs) const {
    return rounding_.isExceeded(id, valueIn(plain(), id), valueIn(outputs, id));
  }

  std::string differenceText(ValueId id, const NamedData& outputs) const {
    const Difference difference =
        differenceBetween(valueIn(plain(), id), valueIn(outputs, id), rounding_.toleranceOf(id));
    return fmt::format("{}: {}", model_->value(id).name, difference.text());
  }

  std::string agreementText() const {
    const bool isLoose = std::ranges::any_of(model_->mainGraph().outputs, [&](ValueId id) {
      return !differenceBetween(valueIn(plain(), id), valueIn(optimized_, id), rounding_.toleranceOf(id)).agrees();
    });
    return fmt::format("The outputs agree with those of a run {}{}", reference_.setting(),
                       isLoose ? ", within the wide margin of a quantised model" : "");
  }

  // A kernel may read memory that nothing has written, or draw numbers that cannot be seeded.
  bool isRepeatable() const {
    const auto repeats = [&](const ProviderConfig& config, const NamedData& first) {
      const RunResult again = experiment_.run(model_, run_.feeds.data, config);
      return !again.failure && std::ranges::none_of(model_->mainGraph().outputs, [&](ValueId id) {
        return rounding_.isExceeded(id, valueIn(first, id), valueIn(again.outputs, id));
      });
    };
    return repeats(reference_.config, plain()) && repeats(run_.config, optimized_);
  }

  // A quantised model stays somewhat off even once the fault is gone.
  std::string remainingDifference(const NamedData& outputs) const {
    constexpr double shareOfErrorLeft = 1.0 / 16;
    for (const ValueId id : model_->mainGraph().outputs) {
      if (!differs(id, outputs)) continue;
      const auto errorIn = [&](const NamedData& run) {
        return optimizer::squaredError(valueIn(plain(), id), valueIn(run, id));
      };
      if (!rounding_.isQuantized(id) || errorIn(outputs) >= shareOfErrorLeft * errorIn(optimized_))
        return differenceText(id, outputs);
    }
    return {};
  }

  // False if the difference does not come back.
  bool report(const std::vector<NodeId>& nodes, const std::string& difference) {
    const BlameRequest request{.model = model_,
                               .config = run_.config,
                               .feeds = run_.feeds.data,
                               .difference = [this](const NamedData& outputs) { return remainingDifference(outputs); },
                               .listsAlternatives = false,
                               .reference = reference_};
    const Blame blame = orThrow(blameOptimizer(worker_, request, progress_));
    if (!blame.found()) return false;
    Diagnostics& diagnostics = run_.diagnostics;
    if (!firstWithNan(plain()))
      std::erase_if(diagnostics, [](const Diagnostic& found) { return found.code == codes::nonFinite; });

    // If the file misled the optimiser, that is the fault, and it has a repair of its own.
    const auto misleading = std::ranges::find_if(diagnostics, [&](const Diagnostic& found) {
      return !blame.untruths.empty() && explain::hasCode(found, {codes::staleShape, codes::sharedSymbol});
    });
    if (misleading == diagnostics.end()) {
      const auto isRight = [this](const RunResult& result) {
        return !result.failure && remainingDifference(result.outputs).empty();
      };
      diagnostics.insert(diagnostics.begin(),
                         optimizer::explainWrongValues(worker_, run_, blame, nodes, isRight, progress_));
    } else {
      std::rotate(diagnostics.begin(), misleading, misleading + 1);
      const std::string victim = blame.passes.empty() ? "the optimiser" : "the optimiser's " + listed(blame.passes);
      diagnostics.front().details.push_back("it misleads " + victim);
    }
    Diagnostic& found = diagnostics.front();
    found.details.push_back(fmt::format("against a run {}, {}", reference_.setting(), difference));
    if (found.code == codes::optimizerFault) {
      found.severity = run_.feeds.generated.empty() ? Severity::Error : Severity::Warning;
      if (!run_.feeds.generated.empty()) found.details.emplace_back(explain::generatedFeedsCaveat);
    } else {
      found.severity = Severity::Error;
    }
    fillPath(*model_, found);
    std::ranges::stable_sort(diagnostics, {}, &Diagnostic::severity);
    return true;
  }

  Worker& worker_;
  DiagnosedRun& run_;
  const Progress& progress_;
  Experiment experiment_;
  ModelPtr model_;
  optimizer::Rounding rounding_;
  NamedData optimized_;
  ReferenceRun reference_;
};

}  // namespace

bool usesOptimizer(const ProviderConfig& config) {
  return capabilitiesOf(config).hasOptimizer && config.optimization != Optimization::None;
}

bool needsOptimizerCheck(const DiagnosedRun& run) { return !run.result.failure && usesOptimizer(run.config); }

Result<DiagnosedRunPtr> checkOptimizer(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress) {
  if (!needsOptimizerCheck(*run)) return run;
  DiagnosedRun checked = *run;
  const Result<OptimizerCheck> check = guarded([&] { return OptimizerChecker(worker, checked, progress).check(); });
  if (!check && check.error().cancelled) return fail(check.error());
  if (!check) checked = *run;
  checked.optimizerCheck =
      check ? *check
            : OptimizerCheck{OptimizerCheck::Outcome::Unknown,
                             "The outputs could not be checked with optimisation off: " + check.error().message};
  return std::make_shared<const DiagnosedRun>(std::move(checked));
}

}  // namespace onnxscope
