#include "app/document/sample_set.h"

#include <algorithm>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

const QString readingSample = "Reading a sample";
const QString runningSamples = "Running the samples";

FeedPlan withoutFeedsOf(FeedPlan plan, const std::set<std::string>& inputs) {
  for (const std::string& input : inputs) {
    plan.given.erase(input);
    plan.origins.erase(input);
  }
  return plan;
}

}  // namespace

SampleSet& SampleSet::of(Document& document) {
  auto* set = document.findChild<SampleSet*>({}, Qt::FindDirectChildrenOnly);
  return set != nullptr ? *set : *new SampleSet(document);
}

SampleSet::SampleSet(Document& document) : QObject(&document), document_(document) {
  document.makeRunsWaitFor(readingSample);
  connect(&document, &Document::opened, this, &SampleSet::clear);
  connect(&document, &Document::feedsChanged, this, [this] {
    if (!origin_.empty() && fedInputs().empty()) clear();
  });
  for (const auto signal : {&Document::modelChanged, &Document::providerChanged})
    connect(&document, signal, this, &SampleSet::forgetRuns);
}

std::set<std::string> SampleSet::fedInputs() const {
  std::set<std::string> inputs;
  for (const auto& [input, origin] : document_.feedPlan().origins) {
    if (origin == origin_) inputs.insert(input);
  }
  return inputs;
}

Samples SampleSet::samples() const {
  if (samples_.empty()) return {};
  const std::set<std::string> own = fedInputs();
  return samples_.mapped([own, model = document_.model(), symbolic = document_.symbolicShapes(),
                          plan = withoutFeedsOf(document_.feedPlan(), own)](NamedData data) {
    return makeFeeds(*model, *symbolic, withFeeds(plan, *model, *symbolic, std::move(data), {})).map([&](Feeds feeds) {
      // A sample that lacks what the others give does not fit.
      std::erase_if(feeds.data,
                    [&](const auto& feed) { return own.contains(feed.first) && feeds.generated.contains(feed.first); });
      return std::move(feeds.data);
    });
  });
}

void SampleSet::use(Samples samples) {
  samples_ = std::move(samples);
  current_ = 0;
  forgetRuns();
  emit changed();
  select(0);
}

void SampleSet::clear() {
  if (samples_.empty()) return;
  document_.jobs().cancel(readingSample);
  samples_ = {};
  origin_.clear();
  current_ = 0;
  forgetRuns();
  emit changed();
}

void SampleSet::select(size_t index) {
  if (index >= samples_.size()) return;
  current_ = index;
  emit currentChanged();
  document_.jobs().start<NamedData>(
      readingSample, this,
      [samples = samples_, model = document_.model(), index](const Progress&) {
        return samples.readUnchecked(*model, index);
      },
      [this, index](Result<NamedData> feeds) {
        if (!feeds) return emit document_.failed(qs(printable(feeds.error().message)));
        const FeedPlan plan = withoutFeedsOf(document_.feedPlan(), fedInputs());
        // Not an image's path, since reading that again would not give these values.
        origin_ = isImageFile(samples_.path(index)) || samples_.path(index).empty() ? samples_.name(index)
                                                                                    : samples_.path(index);
        document_.setFeedPlan(
            withFeeds(plan, *document_.model(), *document_.symbolicShapes(), std::move(*feeds), origin_));
      });
}

void SampleSet::runAll() {
  document_.whenAnalysed(this, [this](const AnalysisPtr& analysis) {
    if (samples_.empty()) return;
    document_.jobs().start<SampleRuns>(
        runningSamples, this,
        [all = samples(), analysis, worker = document_.worker(), config = document_.providerConfig()](
            const Progress& progress) { return runSamples(*worker, analysis->model, all, config, progress); },
        [this](Result<SampleRuns> result) {
          if (!result) return emit document_.failed(qs(result.error().message));
          runs_ = std::move(*result);
          emit runsChanged();
          const std::optional<size_t> bad = runs_.firstBad();
          if (!bad) return emit document_.noticed(qs(runs_.summary() + '.'));
          select(*bad);
          document_.run();
          // New feeds clear the notices.
          document_.whenAnalysed(this, [this, text = fmt::format("{}. {}", runs_.summary(), runs_.runs[*bad].problem)](
                                           const AnalysisPtr&) { emit document_.failed(qs(printable(text))); });
        });
  });
}

bool SampleSet::isRunningAll() const { return document_.jobs().isRunning(runningSamples); }

void SampleSet::forgetRuns() {
  document_.jobs().cancel(runningSamples);
  if (!std::exchange(runs_, {}).runs.empty()) emit runsChanged();
}

}  // namespace onnxscope

#include "moc_sample_set.cpp"
