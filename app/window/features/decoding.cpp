#include <QDir>
#include <QFileInfo>
#include <QMenu>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/panels/decoding/decode_dialog.h"
#include "app/panels/decoding/timeline_panel.h"
#include "app/services/plan_edits.h"
#include "app/services/recording.h"
#include "app/style/text.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/decoding/first_feeds.h"
#include "core/model/model.h"
#include "providers/api/stopwatch.h"

namespace onnxscope {
namespace {

const QString decodingJob = "Decoding";
const QString goingToStepJob = "Going to the step";
const QString decodeSessionName = "Decode session";
constexpr std::string_view stepOrigin = "step ";

// The step whose feeds the plan holds; 0 if it holds the user's own.
int64_t stepOfPlan(const FeedPlan& plan) {
  for (const auto& [name, origin] : plan.origins) {
    if (origin.starts_with(stepOrigin)) return numberFrom<int64_t>(origin.substr(stepOrigin.size())).value_or(0);
  }
  return 0;
}

// Exporters name the two files alike.
std::string encoderBeside(const QString& decoderPath) {
  const QFileInfo decoder(decoderPath);
  QString alike = decoder.fileName().replace("decoder", "encoder").remove("_merged").remove("_with_past");
  for (const QString& name : {alike, QString("encoder_model.onnx"), QString("encoder.onnx")}) {
    if (name != decoder.fileName() && decoder.dir().exists(name)) return decoder.dir().filePath(name).toStdString();
  }
  return {};
}

// The open model's loop: what the user chose, the latest timeline, and the step that the document is fed with.
class DecodeSession : public QObject {
 public:
  explicit DecodeSession(Workbench& workbench)
      : QObject(workbench.window()), workbench_(workbench), document_(workbench.document()) {
    setObjectName(decodeSessionName);
    document_.makeRunsWaitFor(goingToStepJob);
    connect(&document_, &Document::opened, this, &DecodeSession::forget);
    connect(&document_, &Document::modelChanged, this, [this] { loop_.reset(); });
    connect(&document_, &Document::feedsChanged, this, [this] {
      const bool hasLeft = panel_ != nullptr && stepOfPlan(document_.feedPlan()) != panel_->chosenStep();
      if (hasLeft && !document_.jobs().isRunning(goingToStepJob)) panel_->chooseStep(0);
    });
    connect(&document_.jobs(), &JobList::changed, this, &DecodeSession::noticeStop, Qt::QueuedConnection);
  }

  // Its work refers to this object.
  ~DecodeSession() override { *isAlive_ = false; }

  const decoding::Loop& loop() {
    const Model& model = *document_.model();
    const Shapes& symbolic = *document_.symbolicShapes();
    if (loop_) return *loop_;
    // A correction may name what an edit has removed.
    if (!decoding::findLoop(model, symbolic, encoder_.get(), choices_.corrections)) choices_.corrections.clear();
    return loop_.emplace(decoding::findLoop(model, symbolic, encoder_.get(), choices_.corrections).value());
  }

  void ask() {
    loop();
    if (!std::exchange(hasAsked_, true) && decoding::needsEncoder(*document_.model(), *document_.symbolicShapes()))
      choices_.encoder = encoderBeside(document_.path());
    auto* dialog = new DecodeDialog(document_, baseRequest(), choices_, workbench_.window());
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
      choices_ = dialog->choices();
      loop_.reset();
      decode(0);
    });
    dialog->open();
  }

  void decodeSteps(int64_t steps) {
    choices_.steps = steps;
    document_.whenAnalysed(this, [this](const AnalysisPtr&) { decode(0); });
  }

  // Along the timeline while that goes on, and otherwise from the last run.
  void takeStep() {
    if (!decoding::checkAllAreFed(*document_.model(), loop(), currentPlan().given)) return ask();
    const int64_t step = stepOfPlan(document_.feedPlan());
    const bool isOnTimeline = panel_ != nullptr && panel_->chosenStep() > 0;
    if (isOnTimeline && timeline_->find(panel_->chosenStep() + 1) != nullptr)
      return panel_->chooseStep(panel_->chosenStep() + 1);
    if (step == 0 && document_.feedPlan().given.contains(loop().inputWith(decoding::Role::Stream)) && !hasRun())
      return decode(1);
    if (const DiagnosedRunPtr run = document_.lastRun()) return stepFrom(*run, std::max<int64_t>(step, 1));
    const Result<Feeds> feeds =
        decoding::firstFeeds(*document_.model(), *document_.symbolicShapes(), loop(), currentPlan());
    if (!feeds) return emit document_.failed(qs(feeds.error().message));
    feedStep(std::max<int64_t>(step, 1), feeds->data);
    document_.run();
  }

  void replay(const Recording& recording) {
    start(0, [recording, request = baseRequest(), loop = loop()](Worker& worker, const Progress& progress,
                                                                 const TimelineListener& listener) {
      return replayRecording(worker, recording, request.model, loop, request.config, progress, listener);
    });
  }

 private:
  using Work = std::function<Result<Timeline>(Worker&, const Progress&, const TimelineListener&)>;

  bool hasRun() const { return document_.lastRun() && !document_.lastRun()->result.failure; }

  FeedPlan currentPlan() const {
    const Model& model = *document_.model();
    return restrictedTo(withoutUnknownFeeds(document_.feedPlan(), model), model, *document_.symbolicShapes());
  }

  // A loop starts from the user's own feeds, and not from the step that is on show.
  DecodeRequest baseRequest() const {
    FeedPlan plan = currentPlan();
    if (stepOfPlan(plan) > 0) {
      for (const auto& [name, origin] : plan.origins) {
        if (origin.starts_with(stepOrigin)) plan.given.erase(name);
      }
      plan.given.merge(restrictedTo(ownPlan_, *document_.model(), *document_.symbolicShapes()).given);
    }
    return {.model = document_.model(),
            .symbolic = document_.symbolicShapes(),
            .config = document_.providerConfig(),
            .plan = plan,
            .encoder = encoder_};
  }

  void forget() {
    choices_ = {};
    hasAsked_ = false;
    ownPlan_ = {};
    encoder_ = nullptr;
    timeline_ = nullptr;
    isUnderWay_ = false;
    if (panel_ != nullptr) panel_->setTimeline(nullptr, "Decode runs the model step by step.");
  }

  void decode(int64_t stepToShow) {
    start(stepToShow, [base = baseRequest(), choices = choices_](Worker& worker, const Progress& progress,
                                                                 const TimelineListener& listener) {
      std::vector<std::string> remarks;
      Result<Timeline> timeline =
          requestWith(base, choices, remarks, progress).and_then([&](const DecodeRequest& request) {
            return decodeLoop(worker, request, progress, listener);
          });
      if (timeline) timeline->notes.insert(timeline->notes.end(), remarks.begin(), remarks.end());
      return timeline;
    });
  }

  // A finding's step is shown in place of `stepToShow`.
  void start(int64_t stepToShow, Work work) {
    if (panel_ == nullptr) {
      panel_ = new TimelinePanel(document_, {[this](int64_t step) { goToStep(step); }, [this] { ask(); }});
      workbench_.addPanel(panel_, "Timeline");
    }
    document_.jobs().cancel(goingToStepJob);
    show(nullptr, "Starting…");
    workbench_.showPanel(panel_);
    isUnderWay_ = true;
    const auto job = [work = std::move(work), worker = document_.worker(), listener = growthListener()](
                         const Progress& progress) { return work(*worker, progress, listener); };
    document_.jobs().start<Timeline>(decodingJob, this, job, [this, stepToShow](Result<Timeline> timeline) {
      isUnderWay_ = false;
      if (!timeline) return show(timeline_, qs(timeline.error().message));
      encoder_ = timeline->encoder;
      loop_.reset();
      show(std::make_shared<const Timeline>(*std::move(timeline)), {});
      panel_->chooseStep(timeline_->findings.empty() ? stepToShow : timeline_->findings.front().step);
    });
  }

  // It is called on the job's thread. Copying a long timeline takes a while, so that is done ever more seldom.
  TimelineListener growthListener() {
    return [this, isAlive = isAlive_, document = &document_, run = ++runs_,
            since = std::optional<Stopwatch>()](const Timeline& grown) mutable {
      if (since && since->seconds() < 0.2 + 2e-5 * static_cast<double>(grown.steps.size())) return;
      since.emplace();
      QMetaObject::invokeMethod(document, [this, isAlive, run, copy = std::make_shared<const Timeline>(grown)] {
        if (*isAlive && isUnderWay_ && run == runs_) show(copy, {});
      });
    };
  }

  void noticeStop() {
    if (!isUnderWay_ || document_.jobs().isRunning(decodingJob)) return;
    isUnderWay_ = false;
    show(timeline_, "It was stopped.");
  }

  void show(TimelinePtr timeline, const QString& status) {
    timeline_ = std::move(timeline);
    panel_->setTimeline(timeline_, status);
  }

  void goToStep(int64_t step) {
    const auto work = [worker = document_.worker(), timeline = timeline_, step](const Progress& progress) {
      return feedsAtStep(*worker, *timeline, step, progress);
    };
    document_.jobs().start<NamedData>(goingToStepJob, this, work, [this, step](const Result<NamedData>& feeds) {
      if (!feeds) return emit document_.failed(qs(feeds.error().message));
      feedStep(step, *feeds);
      document_.whenAnalysed(this, [this, step](const AnalysisPtr& analysis) { showFindings(step, analysis); });
    });
  }

  void showFindings(int64_t step, const AnalysisPtr& analysis) {
    if (!timeline_ || stepOfPlan(analysis->plan) != step) return;
    Diagnostics found;
    for (const StepFinding& finding : timeline_->findings) {
      if (finding.step == step && finding.model == analysis->model) found.push_back(finding.diagnostic);
    }
    if (found.empty()) return;
    for (Diagnostic& each : found)
      each.details.insert(each.details.begin(), fmt::format("at step {} of the loop", step));
    document_.showDiagnostics(analysis, std::move(found));
    document_.focusDiagnostic(0);
  }

  void feedStep(int64_t step, const NamedData& feeds) {
    const FeedPlan& before = document_.feedPlan();
    if (stepOfPlan(before) == 0) ownPlan_ = before;
    FeedPlan plan{.given = feeds, .seed = before.seed};
    for (const auto& [name, datum] : feeds) plan.origins[name] = fmt::format("{}{}", stepOrigin, step);
    document_.setFeedPlan(std::move(plan));
  }

  void stepFrom(const DiagnosedRun& run, int64_t step) {
    if (run.result.failure)
      return emit document_.failed(QString("Step %1 failed, so there is no step after it.").arg(step));
    NamedData feeds = run.feeds.data;
    const auto tokens = decoding::likeliestTokens(loop(), feeds, run.result.outputs);
    const Result<> advanced = tokens.and_then(
        [&](const auto& chosen) { return decoding::advance(loop(), feeds, run.result.outputs, chosen); });
    if (!advanced) return emit document_.failed(qs(advanced.error().message));
    feedStep(step + 1, feeds);
    document_.run();
    std::vector<std::string> ids;
    for (const int64_t token : *tokens) ids.push_back(std::to_string(token));
    const std::string fed =
        ids.empty() ? "the state of" : (ids.size() > 1 ? "the tokens " : "the token ") + listed(ids) + " from";
    emit document_.noticed(qs(fmt::format("Step {} is fed {} step {}.", step + 1, fed, step)));
  }

  Workbench& workbench_;
  Document& document_;
  std::shared_ptr<bool> isAlive_ = std::make_shared<bool>(true);
  DecodeChoices choices_;
  bool hasAsked_ = false;
  std::optional<decoding::Loop> loop_;
  FeedPlan ownPlan_;  // From before a step's feeds took its place.
  ModelPtr encoder_;  // Held, so that it stays loaded in the runtime.
  TimelinePtr timeline_;
  TimelinePanel* panel_ = nullptr;
  int runs_ = 0;
  bool isUnderWay_ = false;
};

DecodeSession* decodeSessionOf(Workbench& workbench) {
  return static_cast<DecodeSession*>(workbench.window()->findChild<QObject*>(decodeSessionName));
}

}  // namespace

void addDecoding(Workbench& workbench) {
  auto* session = new DecodeSession(workbench);
  Document& document = workbench.document();
  QMenu* run = workbench.menu(Workbench::Menu::Run);
  run->addSeparator();
  workbench.addAction(
      "run.decode", run, "Decode Token by To&ken…", QKeySequence("Ctrl+Shift+B"), [session] { session->ask(); },
      [&document] { return !document.model()->feedInputs().empty(); });
  workbench.addAction(
      "run.decode-step", run, "T&ake a Decoding Step", QKeySequence("Ctrl+B"), [session] { session->takeStep(); },
      [session, &document] { return !document.isRunning() && session->loop().canStep(); });
}

void startDecoding(Workbench& workbench, int steps) { decodeSessionOf(workbench)->decodeSteps(steps); }

void showRecording(Workbench& workbench, const QString& path) {
  Document& document = workbench.document();
  const Result<Recording> recording = openRecording(path.toStdString());
  if (!recording) return emit document.failed(qs(recording.error().message));
  auto* session = decodeSessionOf(workbench);
  document.open(qs(recording->model), [session, recording = *recording] { session->replay(recording); });
}

}  // namespace onnxscope
