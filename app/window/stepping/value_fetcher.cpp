#include "app/window/stepping/value_fetcher.h"

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/window/stepping/step_session.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

const QString job = "Computing values";

}  // namespace

ValueFetcher::ValueFetcher(Document& document, StepSession& session, Fetched fetched, QObject* parent)
    : QObject(parent), document_(document), session_(session), fetched_(std::move(fetched)) {
  for (const auto signal : {&Document::modelChanged, &Document::feedsChanged, &Document::providerChanged}) {
    connect(&document, signal, this, &ValueFetcher::forget);
  }
  connect(&document, &Document::stopped, this, [this] {
    if (wanted_) fetched_(wanted_, fail("Stopped before it was computed."), {});
    forget();
  });
}

void ValueFetcher::forget() {
  wanted_ = {};
  ahead_.reset();
  iterations_.reset();
  document_.jobs().cancel(job);
}

// A job under way is left to finish, since cancelling it would kill the worker and all that it has computed.
void ValueFetcher::fetch(ValueId id, std::optional<int64_t> iteration) {
  iteration_ = iteration;
  wanted_ = id;
  isStale_ = true;
  startWanted();
}

void ValueFetcher::startWanted() {
  if (!wanted_ || document_.jobs().isRunning(job)) return;
  const ValueId id = wanted_;
  const ModelPtr model = document_.model();
  const std::string& name = model->value(id).name;
  const bool isMain = model->value(id).graph == model->mainGraph().id;
  const bool isInput = isMain && model->isGraphInput(id);
  const Pause* pause = session_.pause();
  const DiagnosedRunPtr run = document_.lastRun();

  if (const auto given = document_.feedPlan().given.find(name); isInput && given != document_.feedPlan().given.end()) {
    return fetched_(std::exchange(wanted_, {}), given->second, "As fed");
  }
  if (const WeightPtr weight = model->storedData(id)) {
    return start(id, "Stored in the model", [weight](const Progress&) -> Result<Datum> { return weight->read(); });
  }
  if (iteration_) return startAtIteration(id, *iteration_);
  if (pause && pause->state.observed.contains(id)) {
    const std::optional<int64_t> iteration = iterationOf(*model, pause->state, id);
    const QString origin = iteration ? QString("From iteration %1").arg(*iteration) : "As stepped";
    return start(id, isInput ? "Generated" : origin,
                 [stepped = session_.run(), id](const Progress& progress) { return stepped->value(id, progress); });
  }
  if (!pause && isMain && run && run->result.outputs.contains(name)) {
    return fetched_(std::exchange(wanted_, {}), run->result.outputs.at(name), "From the last run");
  }
  if (!ahead_) {
    return document_.whenAnalysed(this, [this](const AnalysisPtr& analysis) {
      if (!ahead_) ahead_ = std::make_shared<SteppedRun>(document_.worker(), analysis, document_.providerConfig());
      startWanted();
    });
  }
  QString origin = isInput ? "Generated" : pause ? "Computed ahead of the current node" : "Computed by stepping";
  if (!isInput && document_.feedPlan().given.empty()) origin += ", on generated inputs";
  if (!isMain) origin += "; the last pass through its graph";
  start(id, origin, [ahead = ahead_, id](const Progress& progress) { return ahead->reach(id, progress); });
}

void ValueFetcher::startAtIteration(ValueId id, int64_t iteration) {
  if (!iterations_) {
    return document_.whenAnalysed(this, [this](const AnalysisPtr& analysis) {
      if (!iterations_)
        iterations_ = std::make_shared<IterationReader>(document_.worker(), analysis, document_.providerConfig());
      startWanted();
    });
  }
  start(id, QString("From iteration %1").arg(iteration),
        [reader = iterations_, id, iteration](const Progress& progress) {
          return reader->read(id, iteration, progress);
        });
}

void ValueFetcher::start(ValueId id, const QString& origin, std::function<Result<Datum>(const Progress&)> work) {
  isStale_ = false;
  document_.jobs().start<Datum>(job, this, std::move(work), [this, id, origin](const Result<Datum>& datum) {
    if (isStale_) return startWanted();
    wanted_ = {};
    fetched_(id, datum, origin);
  });
}

}  // namespace onnxscope
