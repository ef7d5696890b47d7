#pragma once

#include <QObject>

#include "app/services/diagnosed_run.h"
#include "core/model/selection_set.h"

class QUndoStack;

namespace onnxscope {

class Costs;
class JobList;
class ProviderList;

namespace layout {
struct Structure;
}

// The open model with its undo stack, feeds, provider and results. Panels observe it and never each other.
// Every id that it gives out is of model(): it drops one that the model lacks, wherever that comes from.
class Document : public QObject {
  Q_OBJECT

 public:
  // Only an edit by hand may change the outputs.
  enum class EditOrigin { Repair, Simplify, Hand };

  explicit Document(QObject* parent = nullptr);
  ~Document() override;

  JobList& jobs();
  // Shared, so that a job can hold it.
  std::shared_ptr<Worker> worker() const;

  // The open model stays if the new one cannot be read. `then` is called once it is open.
  void open(const QString& path, std::function<void()> then = {}, bool followLinks = false);
  // Keeps the feeds and the view.
  void reload(bool followLinks = false);
  // Applies the edits to the file as it is now. If they do not fit it, nothing changes.
  void reloadWithEdits();
  QString path() const;
  bool followsLinks() const;
  // Null while nothing is open. It changes together with symbolicShapes().
  ModelPtr model() const;
  ShapesPtr symbolicShapes() const;
  ModelPtr originalModel() const;
  // The modules of model(), which must be set. They are found on the spot unless someone has offered them.
  std::shared_ptr<const layout::Structure> structure() const;
  // Those of another model are ignored.
  void offerStructure(std::shared_ptr<const layout::Structure> structure);
  // What the nodes cost at the current sizes, and how long they took in the last profile.
  Costs& costs();

  // Edits are applied in the background, in the order given. A repair is ignored while another edit is under way,
  // since it was found for a model that is about to go.
  void apply(Edit edit, EditOrigin origin = EditOrigin::Hand);
  QUndoStack* undoStack() const;
  // It has edits that were not exported, counting those under way.
  bool isModified() const;
  bool isEditedByHand() const;
  // Tells it that `exported` was written to a file.
  void markExported(const ModelPtr& exported, const QString& exportPath);
  // Empty until this model has been exported.
  QString exportPath() const;

  const FeedPlan& feedPlan() const;
  void setFeedPlan(FeedPlan plan);
  // Puts the plan under what was fed since the model was opened. It is ignored, with false, if one has been set since.
  bool restoreFeedPlan(FeedPlan plan);
  // Runs wait while a job of this name is under way.
  void makeRunsWaitFor(const QString& job);
  // Feeds what `make` gives, by input name. It is a job of that name, which a run waits for.
  void feed(const QString& job, const std::string& origin, std::function<Result<NamedData>(const Progress&)> make);
  // Feeds what the file holds, to one input or by name.
  void loadFeeds(const QString& feedPath, ValueId input = {});

  const ProviderConfig& providerConfig() const;
  void setProviderConfig(ProviderConfig config);
  // For this model only: the user's own provider comes back when another is opened.
  void borrowProvider(ProviderConfig config);
  // For when the same settings have come to mean another runtime, as with another Python.
  void reloadProvider();
  ProviderList& providerList();

  // What diagnostics() rest on, and so where every view takes its sizes from. It is of the current model, and null
  // until the first is done. After a change of feeds it lags for a moment.
  AnalysisPtr analysis() const;
  // Calls `action` once the current feeds are analysed, unless `context` has gone or `stopped` comes first.
  void whenAnalysed(QObject* context, std::function<void(const AnalysisPtr&)> action);

  void run(RunOptions options = {});
  bool isRunning() const;
  // Cancels every job, and what waits for one.
  void stop();
  // Null when the model, the feeds or the provider have changed since.
  DiagnosedRunPtr lastRun() const;

  // Those of the last run or stepping session, or of a pasted error, or else of the analysis.
  const Diagnostics& diagnostics() const;
  // Shows these until something changes, with the sizes of the analysis that they quote, and focuses the first error.
  // Those of an older model are ignored.
  void showDiagnostics(const AnalysisPtr& basis, Diagnostics diagnostics);
  // The one whose callout is open; -1 for none.
  int focusedDiagnostic() const;
  void focusDiagnostic(int index);

  const std::set<NodeId>& breakpoints() const;
  void setBreakpoints(std::set<NodeId> breakpoints);

  // All that is selected. After an edit it may name a module that is gone.
  const SelectionSet& selected() const;
  void setSelected(SelectionSet selected);
  // The selected nodes and all that are in a selected module, each once and by id.
  std::vector<NodeId> selectedNodes() const;
  // The selected node or value; none while a module or several things are selected.
  Selection selection() const;
  void select(Selection selection);
  // These select it and bring it into view.
  void reveal(Selection selection);
  void revealModule(const std::string& key);
  // Asks for the values of a weight, a feed, an output or an intermediate to be shown.
  void requestValues(ValueId value);

 signals:
  // Another file was opened; modelChanged follows.
  void opened();
  void modelChanged();
  void reloaded();
  void exported();
  void feedsChanged();
  void providerChanged();
  // By setProviderConfig, as opposed to borrowed or given back.
  void providerChosen();
  // Whatever was waiting for an analysis has been dropped.
  void stopped();
  void analysisChanged();
  void runChanged();
  // lastRun() has the same outputs, which have now been checked against a run with optimisation off.
  void runChecked();
  void diagnosticsChanged();
  void focusChanged();
  void breakpointsChanged();
  void selectionChanged();
  void revealRequested(onnxscope::Selection selection);
  void moduleRevealRequested(const std::string& key);
  void valuesRequested(onnxscope::ValueId value);
  // Anyone may emit these. The text is plain.
  void failed(QString message);
  void noticed(QString message);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace onnxscope
