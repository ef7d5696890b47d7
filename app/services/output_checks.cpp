#include "app/services/output_checks.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "app/services/explain/silent_values.h"
#include "app/services/optimizer_check.h"
#include "core/diagnose/codes.h"
#include "core/model/weight_data.h"
#include "core/ops/ops.h"
#include "providers/api/runtime_copy.h"

namespace onnxscope {
namespace {

// No two runs of such a model agree, and its warning says why.
bool dropsAtRandom(const DiagnosedRun& run) {
  const Model& model = *run.analysis->model;
  return std::ranges::count(run.diagnostics, codes::trainingMode, &Diagnostic::code) > 0 &&
         std::ranges::any_of(model.allNodes(),
                             [&](NodeId id) { return ops::drawsRandomNumbers(model, model.node(id)); });
}

}  // namespace

bool needsOutputChecks(const DiagnosedRun& run) {
  return !run.result.isOnlyBuilt && (explain::mayHideFault(run) || needsOptimizerCheck(run));
}

// The optimiser's check comes last, since it may unload the model that the others run.
Result<DiagnosedRunPtr> checkOutputs(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress,
                                     Worker* unoptimized) {
  if (run->result.isOnlyBuilt || dropsAtRandom(*run)) return run;
  const auto checked = std::make_shared<DiagnosedRun>(*run);
  const Result<> done = guarded([&] {
    explain::Investigation investigation{worker, *checked, progress};
    explain::findSilentValues(investigation);
  });
  return done.and_then([&] { return checkOptimizer(unoptimized ? *unoptimized : worker, checked, progress); });
}

bool canBeLoadedTwice(const Model& model) { return weightBytes(model) <= int64_t{1} << 30; }

// It waits for both, since a load that went on beside the run would spoil the run's time.
std::unique_ptr<Worker> loadBothWays(Worker& worker, const Analysis& analysis, const ProviderConfig& config,
                                     const Progress& progress) {
  // A device may have no room for two, and a model with random nodes is loaded anew for each run.
  const bool staysLoaded =
      config.device.empty() && canBeLoadedTwice(*analysis.model) && !hasRandomNodes(*analysis.model);
  if (!usesOptimizer(config) || !staysLoaded || hasError(analysis.diagnostics)) return nullptr;

  auto second = std::make_unique<Worker>();
  ProviderConfig plain = config;
  plain.optimization = Optimization::None;
  std::atomic isUnwanted = false;
  const auto loading = std::async(std::launch::async, [&] {
    const Progress quiet{.isCancelled = [&] { return isUnwanted || progress.cancelled(); }};
    std::ignore = second->run(analysis.model, {}, plain, {.loadOnly = true}, quiet);
  });
  const Result<RunResult> loaded = worker.run(analysis.model, {}, config, {.loadOnly = true}, progress);
  isUnwanted = !loaded || loaded->failure;
  loading.wait();
  return isUnwanted ? nullptr : std::move(second);
}

}  // namespace onnxscope
