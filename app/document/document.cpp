#include "app/document/document.h"

#include <QFileInfo>
#include <QTimer>
#include <QUndoStack>

#include <algorithm>
#include <deque>

#include "app/document/jobs.h"
#include "app/document/plan_edits.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/feeds/feed_files.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

const QString opening = "Opening";
const QString editing = "Editing";
const QString checking = "Checking";
const QString running = "Running";
const QString startingRuntime = "Starting the runtime";

struct Snapshot {
  ModelPtr model;
  ShapesPtr shapes;
  bool editedByHand = false;
};

Result<Snapshot> withShapes(const Result<ModelPtr>& model, bool editedByHand, const Progress& progress) {
  if (!model) return fail(model.error());
  return inferShapes(**model, {}, progress).map([&](ShapesPtr shapes) {
    return Snapshot{*model, std::move(shapes), editedByHand};
  });
}

class SwapSnapshot : public QUndoCommand {
 public:
  SwapSnapshot(const QString& title, Snapshot before, Snapshot after, std::function<void(const Snapshot&)> adopt)
      : QUndoCommand(title), before_(std::move(before)), after_(std::move(after)), adopt_(std::move(adopt)) {}

  void undo() override { adopt_(before_); }
  void redo() override { adopt_(after_); }

 private:
  Snapshot before_;
  Snapshot after_;
  std::function<void(const Snapshot&)> adopt_;
};

struct PendingEdit {
  Edit edit;
  Document::EditOrigin origin;
  std::function<void()> then;
};

}  // namespace

struct Document::State {
  explicit State(Document& owner) : document(owner) {}

  Document& document;
  std::shared_ptr<Worker> worker = std::make_shared<Worker>();
  QUndoStack undoStack;

  QString path;
  bool followLinks = false;
  Snapshot current;
  ModelPtr original;
  ModelPtr exported;
  std::deque<PendingEdit> pendingEdits;

  FeedPlan plan;
  std::set<QString> feedJobs;
  ProviderConfig config;
  std::optional<RuntimeTraits> traits;
  std::vector<ProviderInfo> providers;

  AnalysisPtr analysis;
  bool analysisIsCurrent = false;
  std::vector<std::function<void(const AnalysisPtr&)>> awaitingAnalysis;
  bool runIsWaiting = false;
  DiagnosedRunPtr lastRun;
  Diagnostics diagnostics;
  int focused = -1;
  std::set<NodeId> breakpoints;
  Selection selection;

  // Last, so that they stop before the rest goes. Nobody waits for the idle ones.
  Jobs idleJobs;
  Jobs jobs;

  void load(const QString& file, bool follow, std::function<void(Snapshot)> loaded) {
    jobs.start<Snapshot>(
        opening, &document,
        [file = file.toStdString(), follow](const Progress& progress) {
          return withShapes(loadModel(file, {.followLinks = follow}, progress), false, progress);
        },
        [this, follow, loaded = std::move(loaded)](Result<Snapshot> snapshot) {
          if (!snapshot) return emit document.failed(qs(snapshot.error().message));
          dropPendingEdits();
          followLinks = follow;
          original = snapshot->model;
          exported = nullptr;
          undoStack.clear();
          loaded(std::move(*snapshot));
        });
  }

  void dropPendingEdits() {
    pendingEdits.clear();
    jobs.cancel(editing);
  }

  // Ids mean nothing in the new model when it was read from a file again.
  void adopt(const Snapshot& next, bool idsSurvive) {
    if (idsSurvive) plan = carriedOver(std::move(plan), *current.model, *current.shapes, *next.model, *next.shapes);
    if (!idsSurvive || !(next.model->contains(selection.node) || next.model->contains(selection.value))) selection = {};
    std::set<NodeId> kept;
    for (const NodeId node : breakpoints) {
      const NodeId same = idsSurvive ? node : next.model->findNode(current.model->displayName(node));
      if (next.model->contains(same)) kept.insert(same);
    }
    breakpoints = std::move(kept);
    current = next;
    analysis = nullptr;
    diagnostics.clear();
    focused = -1;
    lastRun = nullptr;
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

  void applyNextEdit() {
    if (pendingEdits.empty() || jobs.isRunning(editing)) return;
    PendingEdit next = std::move(pendingEdits.front());
    pendingEdits.pop_front();
    const bool byHand = current.editedByHand || next.origin == EditOrigin::Hand;
    jobs.start<Snapshot>(
        editing, &document,
        [model = current.model, apply = next.edit.apply, byHand](const Progress& progress) {
          return withShapes(apply(model), byHand, progress);
        },
        [this, next](const Result<Snapshot>& edited) {
          if (!edited) {
            pendingEdits.clear();
            return emit document.failed(qs(edited.error().message));
          }
          // Undo cancels the edits that are under way, and pushing must not.
          auto later = std::move(pendingEdits);
          undoStack.push(new SwapSnapshot(withoutMnemonics(qs(printable(next.edit.title))), current, *edited,
                                          [this](const Snapshot& snapshot) {
                                            dropPendingEdits();
                                            adopt(snapshot, true);
                                            announceModel();
                                          }));
          pendingEdits = std::move(later);
          if (next.then) next.then();
          applyNextEdit();
        });
  }

  void invalidateResults() {
    analysisIsCurrent = false;
    jobs.cancel(running);
    if (std::exchange(lastRun, nullptr)) emit document.runChanged();
    startAnalysis();
  }

  void startAnalysis() {
    if (!current.model) return;
    if (!traits) {
      jobs.cancel(checking);
      return describeProvider();
    }
    jobs.start<AnalysisPtr>(
        checking, &document,
        [snapshot = current, plan = restrictedTo(plan, *current.model, *current.shapes), runtime = *traits](
            const Progress& progress) { return analyse(snapshot.model, plan, runtime, snapshot.shapes, progress); },
        [this](const Result<AnalysisPtr>& result) {
          if (!result) return emit document.failed(qs(result.error().message));
          analysis = *result;
          analysisIsCurrent = true;
          emit document.analysisChanged();
          replaceDiagnostics(analysis->diagnostics);
          serveAwaiting();
        });
  }

  // A job of the user's that is still on its way would make the analysis stale at once.
  bool isSettled() const {
    const auto isRunning = [this](const QString& job) { return jobs.isRunning(job); };
    return analysisIsCurrent && !isRunning(editing) && !isRunning(opening) && std::ranges::none_of(feedJobs, isRunning);
  }

  void serveAwaiting() {
    if (!isSettled()) return;
    const AnalysisPtr ready = analysis;
    for (const auto& action : std::exchange(awaitingAnalysis, {})) action(ready);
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

  void describeProvider() {
    if (jobs.isRunning(startingRuntime)) return;
    jobs.start<ProviderInfo>(
        startingRuntime, &document,
        [worker = worker, config = config](const Progress& progress) { return worker->describe(config, progress); },
        [this](const Result<ProviderInfo>& info) {
          // A provider that is missing says so when it is asked to run.
          traits = info ? info->traits : RuntimeTraits{};
          startAnalysis();
        });
  }

  // In a worker of its own, since loading every runtime takes long enough to delay a run.
  void listProviders() {
    idleJobs.start<std::vector<ProviderInfo>>(
        "Listing providers", &document,
        [config = config](const Progress& progress) { return Worker().describeAll(config, progress); },
        [this](Result<std::vector<ProviderInfo>> list) {
          providers = std::move(list).value_or(providers);
          emit document.providersListed();
        });
  }

  void startRun(const AnalysisPtr& ready, RunOptions options) {
    jobs.start<DiagnosedRunPtr>(
        running, &document,
        [worker = worker, ready, config = config, options](const Progress& progress) {
          return runAndDiagnose(*worker, ready, config, options, progress);
        },
        [this](const Result<DiagnosedRunPtr>& run) {
          if (!run) return emit document.failed(qs(run.error().message));
          lastRun = *run;
          document.showDiagnostics(lastRun->diagnostics);
          emit document.runChanged();
        });
  }
};

Document::Document(QObject* parent) : QObject(parent), state_(std::make_unique<State>(*this)) {
  QTimer::singleShot(1000, this, [this] { state_->listProviders(); });
  connect(&state_->jobs, &Jobs::changed, this, [this] { state_->serveAwaiting(); }, Qt::QueuedConnection);
}

Document::~Document() = default;

Jobs& Document::jobs() { return state_->jobs; }
std::shared_ptr<Worker> Document::worker() const { return state_->worker; }
QString Document::path() const { return state_->path; }
ModelPtr Document::model() const { return state_->current.model; }
ShapesPtr Document::symbolicShapes() const { return state_->current.shapes; }
ModelPtr Document::originalModel() const { return state_->original; }
QUndoStack* Document::undoStack() const { return &state_->undoStack; }
bool Document::isModified() const { return model() != state_->original && model() != state_->exported; }
bool Document::isEditedByHand() const { return state_->current.editedByHand; }
const FeedPlan& Document::feedPlan() const { return state_->plan; }
const ProviderConfig& Document::providerConfig() const { return state_->config; }
const std::vector<ProviderInfo>& Document::providers() const { return state_->providers; }
AnalysisPtr Document::analysis() const { return state_->analysis; }
bool Document::isRunning() const { return state_->runIsWaiting || state_->jobs.isRunning(running); }
DiagnosedRunPtr Document::lastRun() const { return state_->lastRun; }
const Diagnostics& Document::diagnostics() const { return state_->diagnostics; }
int Document::focusedDiagnostic() const { return state_->focused; }
const std::set<NodeId>& Document::breakpoints() const { return state_->breakpoints; }
Selection Document::selection() const { return state_->selection; }

void Document::open(const QString& path, std::function<void()> then, bool followLinks) {
  const QString absolute = QFileInfo(path).absoluteFilePath();
  if (!state_->traits) state_->describeProvider();
  state_->load(absolute, followLinks, [this, absolute, then = std::move(then)](const Snapshot& snapshot) {
    stop();
    state_->path = absolute;
    state_->plan = {};
    state_->breakpoints.clear();
    state_->adopt(snapshot, false);
    emit opened();
    state_->announceModel();
    emit feedsChanged();
    if (then) then();
  });
}

void Document::reload(bool followLinks) {
  state_->load(state_->path, followLinks || state_->followLinks, [this](const Snapshot& snapshot) {
    state_->adopt(snapshot, false);
    state_->announceModel();
    emit reloaded();
  });
}

void Document::apply(Edit edit, EditOrigin origin, std::function<void()> then) {
  state_->pendingEdits.push_back({std::move(edit), origin, std::move(then)});
  state_->applyNextEdit();
}

void Document::markExported(const ModelPtr& exported, const QString& exportPath) {
  state_->exported = exported;
  emit this->exported();
  // The snapshots read their weights from the file that was just replaced.
  if (QFileInfo(exportPath) == QFileInfo(state_->path)) reload();
}

void Document::setFeedPlan(FeedPlan plan) {
  state_->plan = std::move(plan);
  state_->invalidateResults();
  emit feedsChanged();
}

void Document::loadFeeds(const QString& feedPath, ValueId input) {
  const std::string file = feedPath.toStdString();
  // A job of its own for each file, so that several dropped at once are all read.
  const QString job = "Reading " + feedPath;
  state_->feedJobs.insert(job);
  state_->jobs.start<NamedData>(
      job, this,
      [model = model(), file, input](const Progress&) -> Result<NamedData> {
        if (!input) return readFeeds(*model, file);
        return readFeed(*model, input, file).map([&](Datum datum) {
          return NamedData{{model->value(input).name, std::move(datum)}};
        });
      },
      [this, file](Result<NamedData> feeds) {
        if (!feeds) return emit failed(qs(feeds.error().message));
        FeedPlan plan = state_->plan;
        for (auto& [name, datum] : *feeds) {
          plan.given[name] = std::move(datum);
          plan.origins[name] = file;
          plan.shapes.erase(name);
        }
        // The feeds now say what their symbols' sizes are.
        for (const Symbol& symbol : symbolicShapes()->symbols()) {
          for (const Place& axis : symbol.axes) {
            if (feeds->contains(model()->value(axis.value).name)) plan.sizes.erase(symbol.identifier);
          }
        }
        setFeedPlan(std::move(plan));
      });
}

void Document::setProviderConfig(ProviderConfig config) {
  if (config == state_->config) return;
  const bool libraryChanged = config.runtimeLibrary != state_->config.runtimeLibrary;
  state_->config = std::move(config);
  state_->traits.reset();
  state_->jobs.cancel(startingRuntime);
  state_->invalidateResults();
  if (libraryChanged) state_->listProviders();
  emit providerChanged();
}

void Document::whenAnalysed(std::function<void(const AnalysisPtr&)> action) {
  state_->awaitingAnalysis.push_back(std::move(action));
  // The user may have cancelled the last one.
  if (!state_->analysisIsCurrent && !state_->jobs.isRunning(checking)) state_->startAnalysis();
  state_->serveAwaiting();
}

void Document::run(RunOptions options) {
  if (!model() || std::exchange(state_->runIsWaiting, true)) return;
  whenAnalysed([this, options](const AnalysisPtr& ready) {
    state_->runIsWaiting = false;
    state_->startRun(ready, options);
  });
}

void Document::stop() {
  state_->awaitingAnalysis.clear();
  state_->pendingEdits.clear();
  state_->runIsWaiting = false;
  state_->jobs.cancelAll();
  emit stopped();
}

void Document::showDiagnostics(Diagnostics diagnostics) {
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
  state_->breakpoints = std::move(breakpoints);
  emit breakpointsChanged();
}

void Document::select(Selection selection) {
  if (std::exchange(state_->selection, selection) != selection) emit selectionChanged();
}

void Document::reveal(Selection selection) {
  select(selection);
  emit revealRequested(selection);
}

}  // namespace onnxscope

#include "moc_document.cpp"
