#include <QMenu>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/document/sample_set.h"
#include "app/panels/investigation/compare_panel.h"
#include "app/services/keep_in_float.h"
#include "app/services/restore_accuracy.h"
#include "app/style/text.h"
#include "app/widgets/form_dialog.h"
#include "app/window/editing/quality_fields.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "core/idioms/idioms.h"
#include "core/passes/edit_targets.h"
#include "core/passes/precision/roundings.h"

namespace onnxscope {
namespace {

const QString restoringJob = "Restoring accuracy";

class RestoreDialog : public FormDialog {
 public:
  RestoreDialog(QWidget* parent, std::function<void(Quality)> chosen)
      : FormDialog(parent, "Restore Accuracy", "Keep as few culprits in float as reach this accuracy", "Restore"),
        chosen_(std::move(chosen)),
        fields_(*this) {
    fields_.setQuality(defaultRestoredQuality);
  }

  void accept() override {
    const Result<Quality> quality = fields_.quality();
    if (!quality) return showProblem(quality.error());
    if (!quality->cosine && !quality->snrDb) return showProblem({"Type at least one of the two figures."});
    chosen_(*quality);
    FormDialog::accept();
  }

 private:
  std::function<void(Quality)> chosen_;
  QualityFields fields_;
};

// Keep in Float, and Restore Accuracy.
class PrecisionEdits : public QObject {
 public:
  explicit PrecisionEdits(Workbench& workbench)
      : QObject(workbench.window()), workbench_(workbench), document_(workbench.document()) {
    connect(&document_, &Document::modelChanged, this, [this] { document_.jobs().cancel(restoringJob); });
  }

  bool canKeep() { return isNarrow() && !document_.selected().empty() && !selectedNodes().empty(); }

  // A tensor stands for the node that computes it, and a weight for its readers.
  std::vector<NodeId> selectedNodes() const {
    std::vector<NodeId> nodes = document_.selectedNodes();
    const Model& model = *document_.model();
    for (const Selection part : document_.selected().parts) {
      if (!part.value) continue;
      if (model.producer(part.value)) {
        nodes.push_back(model.producer(part.value));
      } else {
        for (const Use& use : model.uses(part.value)) nodes.push_back(use.node);
      }
    }
    return nodes;
  }

  struct Pattern {
    std::string title;
    int64_t matches = 0;
    std::vector<NodeId> nodes;
  };

  // The idiom that the selection lies in, or else its one operator.
  Pattern selectedPattern() {
    Pattern pattern;
    if (!canKeep()) return pattern;
    const Model& model = *document_.model();
    if (!idioms_) idioms_ = findIdioms(model, *document_.symbolicShapes());
    std::vector<NodeId> nodes = selectedNodes();
    const auto inIdiom = std::ranges::find_if(nodes, [&](NodeId id) { return idioms_->of(id) != nullptr; });
    if (inIdiom != nodes.end()) {
      const Idiom* chosen = idioms_->of(*inIdiom);
      if (std::ranges::any_of(nodes, [&](NodeId id) { return idioms_->of(id) && idioms_->of(id) != chosen; }))
        return pattern;
      pattern.title = chosen->title;
      for (const Idiom& idiom : idioms_->all) {
        if (idiom.title != chosen->title) continue;
        ++pattern.matches;
        pattern.nodes.insert(pattern.nodes.end(), idiom.nodes.begin(), idiom.nodes.end());
      }
    } else if (nodes.size() == 1) {
      pattern.title = model.node(nodes.front()).opType;
      std::ranges::copy_if(model.allNodes(), std::back_inserter(pattern.nodes),
                           [&](NodeId id) { return model.node(id).opType == pattern.title && !idioms_->of(id); });
      pattern.matches = std::ssize(pattern.nodes);
    }
    return pattern;
  }

  void keep(std::vector<NodeId> nodes, const std::string& title = {}) {
    const FloatOriginal known = original();
    Edit edit = keepNodesInFloat(std::move(nodes), known);
    if (!title.empty()) edit.title = title;
    document_.apply(std::move(edit));
    if (!known.model)
      emit document_.noticed(
          "Weights keep their rounded values. To get the original's back, compare with that model first.");
  }

  // The one that was compared with, or the file itself if it was converted here.
  FloatOriginal original() {
    const ComparePanel* panel = ComparePanel::in(*workbench_.window());
    if (panel != nullptr && panel->original().model) return panel->original();
    refresh();
    return {wasConvertedHere_ ? document_.originalModel() : nullptr};
  }

  bool canRestore() { return isNarrow() && original().model && !document_.jobs().isRunning(restoringJob); }

  void askForQuality() {
    (new RestoreDialog(workbench_.window(), [this](Quality quality) { restore(quality); }))->open();
  }

 private:
  void refresh() {
    if (model_.lock() == document_.model()) return;
    model_ = document_.model();
    idioms_.reset();
    isNarrow_ = narrowTypesOf(*document_.model()).any();
    wasConvertedHere_ =
        isNarrow_ && !document_.model()->isAsLoaded() && !narrowTypesOf(*document_.originalModel()).any();
  }

  bool isNarrow() {
    refresh();
    return isNarrow_;
  }

  void restore(Quality quality) {
    document_.whenAnalysed(this, [this, quality](const AnalysisPtr& analysis) {
      if (!canRestore()) return;
      RestoreRequest request{analysis->model, original().model, SampleSet::of(document_).samples(),
                             document_.providerConfig(), quality};
      if (request.samples.empty())
        request.samples = Samples::ofPlan(analysis->model, analysis->symbolic, analysis->plan, generatedSamples);
      document_.jobs().start<Restoration>(
          restoringJob, this,
          [request, worker = document_.worker()](const Progress& progress) {
            return restoreAccuracy(*worker, request, progress);
          },
          [this, request](const Result<Restoration>& result) { finish(request, result); });
    });
  }

  void finish(const RestoreRequest& request, const Result<Restoration>& result) {
    if (!result) return emit document_.failed(qs(printable(result.error().message)));
    const QString text = qs(printable(fmt::format("{} It reaches {}. {}", result->summary(), result->after.text(),
                                                  joined(result->notes, " "))))
                             .trimmed();
    if (!result->isReached) return emit document_.failed(text);
    if (!result->taken.empty())
      document_.apply(preparedEdit(fmt::format("Keep {} in float", counted(std::ssize(result->taken), "tensor")),
                                   request.converted, result->model));
    emit document_.noticed(text);
  }

  Workbench& workbench_;
  Document& document_;
  // What is known of the model that was last asked about.
  std::weak_ptr<const Model> model_;
  bool isNarrow_ = false;
  bool wasConvertedHere_ = false;
  std::optional<Idioms> idioms_;
};

}  // namespace

void addPrecision(Workbench& workbench) {
  auto* edits = new PrecisionEdits(workbench);
  QMenu* menu = workbench.menu(Workbench::Menu::Edit)->addMenu("A&ccuracy");
  QAction* keep = workbench.addAction(
      "edit.keep-in-float", menu, "&Keep in Float", {}, [edits] { edits->keep(edits->selectedNodes()); },
      [edits] { return edits->canKeep(); });
  const QString anyPattern = "Keep &Every Match in Float";
  QAction* keepAll = workbench.addAction(
      "edit.keep-all-in-float", menu, anyPattern, {},
      [edits] {
        const auto pattern = edits->selectedPattern();
        if (pattern.matches > 0) edits->keep(pattern.nodes, fmt::format("Keep every {} in float", pattern.title));
      },
      [edits] { return edits->selectedPattern().matches > 1; });
  workbench.addAction(
      "edit.restore-accuracy", menu, "&Restore Accuracy…", {}, [edits] { edits->askForQuality(); },
      [edits] { return edits->canRestore(); });
  workbench.contextMenu()->addSeparator();
  workbench.contextMenu()->addActions({keep, keepAll});
  Document& document = workbench.document();
  QObject::connect(&document, &Document::selectionChanged, keepAll, [=, &document] {
    const auto pattern = document.model() ? edits->selectedPattern() : PrecisionEdits::Pattern();
    const QString title = withoutMnemonics(qs(printable(pattern.title)));
    keepAll->setText(pattern.matches > 1
                         ? QString("Keep &Every %1 in Float (%2)").arg(title, QString::number(pattern.matches))
                         : anyPattern);
  });
}

}  // namespace onnxscope
