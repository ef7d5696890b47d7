#include "app/document/document.h"

#include <QFileInfo>
#include <QPointer>

#include <algorithm>

#include "app/document/analyser.h"
#include "app/document/costs.h"
#include "app/document/history.h"
#include "app/document/job_list.h"
#include "app/document/picks.h"
#include "app/document/provider_list.h"
#include "app/document/runner.h"
#include "app/services/modules.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diagnose/examination.h"
#include "core/feeds/feed_files.h"
#include "core/layout/structure.h"
#include "core/model/load.h"
#include "core/passes/by_hand/reapply.h"

namespace onnxscope {
namespace {

const QString opening = "Opening";

}  // namespace

struct Document::State {
  explicit State(Document& owner) : document(owner) {}

  Document& document;
  std::shared_ptr<Worker> worker = std::make_shared<Worker>();
  JobList jobs;
  History history{jobs};
  Analyser analyser{jobs, worker};
  Runner runner{jobs, worker};
  ProviderList providerList;
  Costs costs{document};

  QString path;
  bool followLinks = false;
  ModelPtr exported;
  QString exportPath;

  FeedPlan plan;
  bool planWasSet = false;
  std::set<QString> feedJobs;
  std::set<QString> awaitedJobs;
  ProviderConfig config;
  std::optional<ProviderConfig> ownConfig;  // While another is borrowed.

  AnalysisPtr shownAnalysis;  // What the diagnostics rest on.
  std::vector<std::function<void(const AnalysisPtr&)>> awaitingAnalysis;
  bool runIsWaiting = false;
  Diagnostics diagnostics;
  int focused = -1;
  Picks picks;
  layout::StructurePtr structure;

  void load(const QString& file, bool follow, std::function<void(Snapshot)> loaded) {
    jobs.start<Snapshot>(
        opening, &document,
        [file = file.toStdString(), follow](const Progress& progress) {
          return snapshotOf(loadModel(file, {.followLinks = follow}, progress), false, progress);
        },
        [this, follow, loaded = std::move(loaded)](Result<Snapshot> snapshot) {
          if (!snapshot) return emit document.failed(qs(snapshot.error().message));
          followLinks = follow;
          exported = nullptr;
          loaded(std::move(*snapshot));
        });
  }

  void takeReloaded(Snapshot snapshot) {
    const Snapshot previous = history.restart(std::move(snapshot));
    picks = carriedOver(std::move(picks), *previous.model, *history.current().model);
    forgetResults();
    announceModel();
    emit document.reloaded();
  }

  void followEdit(const Snapshot& previous) {
    const Snapshot& current = history.current();
    plan = carriedOver(std::move(plan), *previous.model, *previous.shapes, *current.model, *current.shapes);
    picks = carriedOver(std::move(picks), *previous.model, *history.current().model);
    forgetResults();
    announceModel();
  }

  void forgetResults() {
    structure = nullptr;
    shownAnalysis = nullptr;
    diagnostics.clear();
    focused = -1;
    runner.forget();
    invalidateResults();
  }

  void announceModel() {
    emit document.modelChanged();
    emit document.diagnosticsChanged();
    emit document.focusChanged();
    emit document.runChanged();
    emit document.breakpointsChanged();
    emit document.selectionChanged();
  }

  void usePlan(FeedPlan next) {
    plan = std::move(next);
    invalidateResults();
    emit document.feedsChanged();
  }

  void useProvider(ProviderConfig next) {
    if (next == config) return;
    config = std::move(next);
    restartProvider();
  }

  void restartProvider() {
    analyser.useRuntime(config);
    invalidateResults();
    emit document.providerChanged();
  }

  void invalidateResults() {
    const bool hadRun = runner.last() != nullptr;
    runner.forget();
    analyser.start(history.current(), plan);
    if (hadRun) emit document.runChanged();
  }

  void showAnalysis() {
    const AnalysisPtr analysis = analyser.current();
    showSizesOf(analysis);
    replaceDiagnostics(analysis->diagnostics);
    serveAwaiting();
  }

  void failAnalysis(const QString& message) {
    dropAwaiting();
    emit document.stopped();
    emit document.failed(message);
  }

  void showSizesOf(const AnalysisPtr& next) {
    if (next == shownAnalysis) return;
    shownAnalysis = next;
    emit document.analysisChanged();
  }

  // A job of the user's that is still on its way would make the analysis stale at once.
  bool isSettled() const {
    const auto isRunning = [this](const QString& job) { return jobs.isRunning(job); };
    return analyser.current() && !history.isEditing() && !isRunning(opening) &&
           std::ranges::none_of(feedJobs, isRunning) && std::ranges::none_of(awaitedJobs, isRunning);
  }

  void serveAwaiting() {
    if (!isSettled()) return;
    const AnalysisPtr ready = analyser.current();
    for (const auto& action : std::exchange(awaitingAnalysis, {})) action(ready);
  }

  void dropAwaiting() {
    awaitingAnalysis.clear();
    runIsWaiting = false;
  }

  // An open callout stays open while its fault remains.
  void replaceDiagnostics(const Diagnostics& next) {
    int same = -1;
    for (int i = 0; focused >= 0 && same < 0 && i < std::ssize(next); ++i) {
      const Diagnostic& old = diagnostics[focused];
      if (next[i].code == old.code && next[i].node == old.node && next[i].value == old.value) same = i;
    }
    diagnostics = next;
    focused = same;
    emit document.diagnosticsChanged();
    emit document.focusChanged();
  }

  void showRun(const AnalysisPtr& quoted) {
    document.showDiagnostics(quoted, runner.last()->diagnostics);
    emit document.runChanged();
  }

  // It arrives unasked, so even a warning opens its callout.
  void showHiddenFault() {
    document.showDiagnostics(runner.last()->analysis, runner.last()->diagnostics);
    const auto fault = std::ranges::find_if(diagnostics, [](const Diagnostic& found) {
      return found.code == codes::optimizerFault || found.code == codes::swallowedOverflow ||
             found.code == codes::constantOutput;
    });
    if (focused < 0 && fault != diagnostics.end())
      document.focusDiagnostic(static_cast<int>(fault - diagnostics.begin()));
  }
};

Document::Document(QObject* parent) : QObject(parent), state_(std::make_unique<State>(*this)) {
  connect(&state_->history, &History::moved, this, [this](const Snapshot& previous) { state_->followEdit(previous); });
  connect(&state_->history, &History::failed, this, &Document::failed);
  connect(&state_->analyser, &Analyser::analysed, this, [this] { state_->showAnalysis(); });
  connect(&state_->analyser, &Analyser::failed, this,
          [this](const QString& message) { state_->failAnalysis(message); });
  connect(&state_->runner, &Runner::ran, this, [this](const AnalysisPtr& quoted) { state_->showRun(quoted); });
  connect(&state_->runner, &Runner::foundHiddenFault, this, [this] { state_->showHiddenFault(); });
  connect(&state_->runner, &Runner::checked, this, &Document::runChecked);
  connect(&state_->runner, &Runner::failed, this, &Document::failed);
  connect(&state_->jobs, &JobList::changed, this, [this] { state_->serveAwaiting(); }, Qt::QueuedConnection);
}

Document::~Document() = default;

JobList& Document::jobs() { return state_->jobs; }
std::shared_ptr<Worker> Document::worker() const { return state_->worker; }
QString Document::path() const { return state_->path; }
bool Document::followsLinks() const { return state_->followLinks; }
ModelPtr Document::model() const { return state_->history.current().model; }
ShapesPtr Document::symbolicShapes() const { return state_->history.current().shapes; }
ModelPtr Document::originalModel() const { return state_->history.original(); }
QUndoStack* Document::undoStack() const { return &state_->history.undoStack(); }
bool Document::isEditedByHand() const { return state_->history.current().editedByHand; }
QString Document::exportPath() const { return state_->exportPath; }
const FeedPlan& Document::feedPlan() const { return state_->plan; }
const ProviderConfig& Document::providerConfig() const { return state_->config; }
Costs& Document::costs() { return state_->costs; }
ProviderList& Document::providerList() { return state_->providerList; }
AnalysisPtr Document::analysis() const { return state_->shownAnalysis; }
bool Document::isRunning() const { return state_->runIsWaiting || state_->runner.isRunning(); }
DiagnosedRunPtr Document::lastRun() const { return state_->runner.last(); }
const Diagnostics& Document::diagnostics() const { return state_->diagnostics; }
int Document::focusedDiagnostic() const { return state_->focused; }
const std::set<NodeId>& Document::breakpoints() const { return state_->picks.breakpoints; }
const SelectionSet& Document::selected() const { return state_->picks.selected; }
Selection Document::selection() const { return state_->picks.selected.single(); }

layout::StructurePtr Document::structure() const {
  if (!state_->structure) state_->structure = layout::findStructure(model(), symbolicShapes());
  return state_->structure;
}

void Document::offerStructure(layout::StructurePtr structure) {
  if (structure && structure->model == model()) state_->structure = std::move(structure);
}

void Document::open(const QString& path, std::function<void()> then, bool followLinks) {
  const QString absolute = QFileInfo(path).absoluteFilePath();
  state_->analyser.startRuntime();
  state_->load(absolute, followLinks, [this, absolute, then = std::move(then)](Snapshot snapshot) {
    stop();
    state_->history.restart(std::move(snapshot));
    state_->path = absolute;
    state_->exportPath.clear();
    state_->plan = {};
    state_->planWasSet = false;
    state_->picks = {};
    state_->forgetResults();
    emit opened();
    state_->announceModel();
    emit feedsChanged();
    if (auto own = std::exchange(state_->ownConfig, {})) state_->useProvider(std::move(*own));
    if (then) then();
  });
}

void Document::reload(bool followLinks) {
  state_->load(state_->path, followLinks || state_->followLinks,
               [this](Snapshot snapshot) { state_->takeReloaded(std::move(snapshot)); });
}

void Document::reloadWithEdits() {
  if (state_->history.isEditing()) return emit failed("The model was not reloaded, because an edit is under way.");
  struct Reloaded {
    Snapshot plain;
    Snapshot edited;
  };
  const auto work = [path = state_->path.toStdString(), options = LoadOptions{.followLinks = state_->followLinks},
                     original = originalModel(), current = model()](const Progress& progress) {
    return guarded([&] {
      const Snapshot plain = orThrow(snapshotOf(loadModel(path, options, progress), false, progress));
      const Edit edit = reapplyEdits([&] { return makePatch(*original, *current); });
      return Reloaded{plain, orThrow(snapshotOf(edit.apply(plain.model, progress), true, progress))};
    });
  };
  state_->jobs.start<Reloaded>(opening, this, work, [this](Result<Reloaded> reloaded) {
    if (!reloaded) return emit failed(qs(reloaded.error().message));
    state_->exported = nullptr;
    state_->takeReloaded(std::move(reloaded->plain));
    state_->history.push("Apply the earlier edits", std::move(reloaded->edited));
  });
}

void Document::apply(Edit edit, EditOrigin origin) {
  // It would be thrown away with this model, and nobody would be asked.
  if (state_->jobs.isRunning(opening)) return emit failed("The edit was not made, because a model is being opened.");
  if (origin == EditOrigin::Repair && state_->history.isEditing()) return;
  state_->history.apply(std::move(edit), origin == EditOrigin::Hand);
}

bool Document::isModified() const {
  return state_->history.isEditing() || (model() != originalModel() && model() != state_->exported);
}

void Document::markExported(const ModelPtr& exported, const QString& exportPath) {
  state_->exported = exported;
  state_->exportPath = exportPath;
  // The snapshots read their weights from the file that was just replaced.
  if (QFileInfo(exportPath) == QFileInfo(state_->path)) reload();
  emit this->exported();
}

void Document::setFeedPlan(FeedPlan plan) {
  // Feeds that are still being read would land on top of these newer ones.
  if (plan.origins != state_->plan.origins) {
    for (const QString& job : std::exchange(state_->feedJobs, {})) state_->jobs.cancel(job);
  }
  state_->planWasSet = true;
  state_->usePlan(std::move(plan));
}

bool Document::restoreFeedPlan(FeedPlan plan) {
  if (state_->planWasSet) return false;
  for (const auto& [name, datum] : state_->plan.given)
    plan = withFeeds(std::move(plan), *model(), *symbolicShapes(), {{name, datum}}, state_->plan.origins[name]);
  if (plan != state_->plan) state_->usePlan(std::move(plan));
  return true;
}

void Document::makeRunsWaitFor(const QString& job) { state_->awaitedJobs.insert(job); }

void Document::feed(const QString& job, const std::string& origin,
                    std::function<Result<NamedData>(const Progress&)> make) {
  state_->feedJobs.insert(job);
  state_->jobs.start<NamedData>(job, this, std::move(make), [this, origin](Result<NamedData> feeds) {
    if (!feeds) return emit failed(qs(feeds.error().message));
    FeedPlan plan = withoutUnknownFeeds(state_->plan, *model());
    state_->usePlan(withFeeds(std::move(plan), *model(), *symbolicShapes(), std::move(*feeds), origin));
  });
}

// Each file and input has a job of its own, so that several at once are all read.
void Document::loadFeeds(const QString& feedPath, ValueId input) {
  const std::string file = feedPath.toStdString();
  const FeedNotice notice = [this](const std::string& text) { emit noticed(qs(printable(text))); };
  if (!input)
    return feed("Reading " + feedPath, file, [model = model(), file, notice](const Progress&) {
      return readFeeds(*model, file, notice, OtherNames::Keep);
    });
  if (!model()->contains(input)) return emit failed("That input is no longer in the model.");
  const std::string name = model()->value(input).name;
  feed("Reading " + qs(printable(name)) + " from " + feedPath, file,
       [model = model(), file, input, name, notice](const Progress&) {
         return readFeed(*model, input, file, notice).map([&](Datum datum) {
           return NamedData{{name, std::move(datum)}};
         });
       });
}

void Document::setProviderConfig(ProviderConfig config) {
  state_->ownConfig.reset();
  state_->useProvider(std::move(config));
  emit providerChosen();
}

void Document::borrowProvider(ProviderConfig config) {
  if (!state_->ownConfig) state_->ownConfig = state_->config;
  state_->useProvider(std::move(config));
}

void Document::reloadProvider() { state_->restartProvider(); }

void Document::whenAnalysed(QObject* context, std::function<void(const AnalysisPtr&)> action) {
  state_->awaitingAnalysis.emplace_back([alive = QPointer(context), action = std::move(action)](const auto& analysis) {
    if (alive) action(analysis);
  });
  state_->analyser.resume();
  state_->serveAwaiting();
}

void Document::run(RunOptions options) {
  if (!model() || std::exchange(state_->runIsWaiting, true)) return;
  whenAnalysed(this, [this, options](const AnalysisPtr& ready) {
    state_->runIsWaiting = false;
    state_->runner.start(ready, state_->config, options);
  });
}

void Document::stop() {
  state_->dropAwaiting();
  state_->history.dropPendingEdits();
  state_->jobs.cancelAll();
  emit stopped();
}

void Document::showDiagnostics(const AnalysisPtr& basis, Diagnostics diagnostics) {
  if (basis->model != model()) return;
  state_->showSizesOf(basis);
  state_->diagnostics = std::move(diagnostics);
  state_->focused = -1;
  emit diagnosticsChanged();
  const auto error = std::ranges::find(state_->diagnostics, Severity::Error, &Diagnostic::severity);
  focusDiagnostic(error == state_->diagnostics.end() ? -1 : static_cast<int>(error - state_->diagnostics.begin()));
}

void Document::focusDiagnostic(int index) {
  state_->focused = index < std::ssize(state_->diagnostics) ? index : -1;
  emit focusChanged();
  if (state_->focused < 0) return;
  const Diagnostic& diagnostic = state_->diagnostics[index];
  if (diagnostic.node || diagnostic.value) reveal({diagnostic.node, diagnostic.node ? ValueId{} : diagnostic.value});
}

void Document::setBreakpoints(std::set<NodeId> breakpoints) {
  state_->picks.breakpoints = containedIn(std::move(breakpoints), model());
  emit breakpointsChanged();
}

void Document::setSelected(SelectionSet selected) {
  selected = containedIn(std::move(selected), model());
  if (selected == state_->picks.selected) return;
  state_->picks.selected = std::move(selected);
  emit selectionChanged();
}

std::vector<NodeId> Document::selectedNodes() const {
  std::set<NodeId> nodes;
  for (const Selection part : selected().parts) {
    if (part.node) nodes.insert(part.node);
  }
  if (!selected().modules.empty()) {
    for (const NodeId node : nodesOfModules(*structure(), selected().modules)) nodes.insert(node);
  }
  return {nodes.begin(), nodes.end()};
}

void Document::select(Selection selection) { setSelected(SelectionSet::of(selection)); }

void Document::reveal(Selection selection) {
  select(selection);
  emit revealRequested(this->selection());
}

void Document::revealModule(const std::string& key) {
  setSelected({.modules = {key}});
  emit moduleRevealRequested(key);
}

void Document::requestValues(ValueId value) {
  if (model() && model()->contains(value)) emit valuesRequested(value);
}

}  // namespace onnxscope

#include "moc_document.cpp"
