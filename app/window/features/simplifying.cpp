#include <QMenu>

#include <algorithm>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/panels/simplify_page.h"
#include "app/style/actions.h"
#include "app/style/text.h"
#include "app/window/features/features.h"
#include "app/window/notice_bar.h"
#include "app/window/workbench.h"
#include "core/model/by_name.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

const QString simplifyJob = "Simplifying";
const QString simplifyChoice = "Simplify";

bool hasPinnedAnAxis(const Model& before, const Model& after) {
  return std::ranges::any_of(after.feedInputs(), [&](ValueId input) {
    const ValueId old = findAgain(input, after, before);
    if (!old) return false;
    const auto& was = before.value(old).declared.shape;
    const auto& now = after.value(input).declared.shape;
    if (!was || !now || was->size() != now->size()) return false;
    return !std::ranges::equal(*was, *now, [](const DeclaredDim& a, const DeclaredDim& b) {
      return a.size.value_or(-1) >= 0 || b.size.value_or(-1) < 0;
    });
  });
}

// Simplifies and proves in the background, and makes the result one undo step.
class Simplifier : public QObject {
 public:
  explicit Simplifier(Workbench& workbench)
      : QObject(workbench.window()), workbench_(workbench), document_(workbench.document()) {
    for (const auto signal : {&Document::opened, &Document::reloaded})
      connect(&document_, signal, this, [this] { previous_ = nullptr; });
    connect(&document_, &Document::modelChanged, this, &Simplifier::followModel);
  }

  void start() {
    workbench_.notices().withdraw(simplifyChoice);
    document_.whenAnalysed(this, [this](const AnalysisPtr& analysis) {
      document_.jobs().start<ProvenSimplification>(
          simplifyJob, this,
          [analysis, worker = document_.worker(),
           config = preferringBundled(document_.providerConfig())](const Progress& progress) {
            return simplifyAndProve(*worker, analysis->model, analysis->plan, config, progress);
          },
          std::bind_front(&Simplifier::finish, this));
    });
  }

 private:
  void followModel() {
    if (document_.jobs().isRunning(simplifyJob)) {
      document_.jobs().cancel(simplifyJob);
      emit document_.noticed("Simplify was cancelled, because the model changed.");
    }
    const ModelPtr before = std::exchange(previous_, document_.model());
    if (!before || !hasPinnedAnAxis(*before, *document_.model())) return workbench_.notices().withdraw(simplifyChoice);
    workbench_.notices().offer("An axis is fixed now, so the nodes that compute with its size can be folded away.",
                               simplifyChoice, [this] { start(); });
  }

  void finish(const Result<ProvenSimplification>& result) {
    if (!result) return emit document_.failed(qs(result.error().message));
    const ModelPtr original = document_.model();
    if (!result->proof.holds() || result->simplification.steps.empty()) return show(original, *result);
    const ModelPtr simplified = result->simplification.model;
    const auto replace = [original, simplified](const ModelPtr& current) -> Result<ModelPtr> {
      if (current != original) return fail("Simplify was cancelled, because the model changed.");
      return simplified;
    };
    document_.apply({"Simplify", replace}, Document::EditOrigin::Simplify);
    document_.whenAnalysed(this, [=, this, proven = *result](const AnalysisPtr& analysis) {
      if (analysis->model == simplified) show(original, proven);
    });
  }

  void show(const ModelPtr& original, const ProvenSimplification& result) {
    if (page_ == nullptr) {
      page_ =
          new SimplifyPage(document_, [this](const QString& id) { findAction(*workbench_.window(), id)->trigger(); });
      workbench_.addPanel(page_, "Simplify");
    }
    page_->setResult(original, result);
    workbench_.showPanel(page_);
  }

  Workbench& workbench_;
  Document& document_;
  SimplifyPage* page_ = nullptr;
  ModelPtr previous_;
};

}  // namespace

void addSimplifying(Workbench& workbench) {
  auto* simplifier = new Simplifier(workbench);
  QMenu* menu = workbench.menu(Workbench::Menu::Edit);
  menu->addSeparator();
  workbench.addAction(
      "edit.simplify", menu, "Simp&lify", QKeySequence("Ctrl+Alt+S"), [simplifier] { simplifier->start(); },
      [&workbench] { return !workbench.document().jobs().isRunning(simplifyJob); });
}

}  // namespace onnxscope
