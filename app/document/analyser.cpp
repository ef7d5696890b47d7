#include "app/document/analyser.h"

#include "app/document/job_list.h"
#include "app/services/node_loading.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "core/diagnose/examination.h"

namespace onnxscope {
namespace {

const QString checking = "Checking";
const QString startingRuntime = "Starting the runtime";

}  // namespace

void Analyser::start(Snapshot snapshot, FeedPlan plan) {
  snapshot_ = std::move(snapshot);
  plan_ = std::move(plan);
  current_ = nullptr;
  jobs_.cancel(checking);
  resume();
}

void Analyser::resume() {
  if (!snapshot_.model || current_ || jobs_.isRunning(checking)) return;
  if (!traits_) return startRuntime();
  jobs_.start<AnalysisPtr>(
      checking, this,
      [snapshot = snapshot_, plan = restrictedTo(plan_, *snapshot_.model, *snapshot_.shapes), runtime = *traits_,
       loader = loader_](const Progress& progress) {
        return analyse(snapshot.model, plan, runtime, snapshot.shapes, progress, loader);
      },
      [this](const Result<AnalysisPtr>& result) {
        if (!result) return emit failed(qs(result.error().message));
        current_ = *result;
        emit analysed();
      });
}

void Analyser::useRuntime(ProviderConfig config) {
  config_ = std::move(config);
  traits_.reset();
  jobs_.cancel(startingRuntime);
}

void Analyser::startRuntime() {
  if (traits_ || jobs_.isRunning(startingRuntime)) return;
  jobs_.start<ProviderInfo>(
      startingRuntime, this,
      [worker = worker_, config = config_](const Progress& progress) { return worker->describe(config, progress); },
      [this](const Result<ProviderInfo>& info) {
        // A provider that is missing says so when it is asked to run.
        traits_ = info ? info->traits : RuntimeTraits{};
        loader_ = info ? nodeLoaderFor(worker_, config_) : nullptr;
        resume();
      });
}

}  // namespace onnxscope

#include "moc_analyser.cpp"
