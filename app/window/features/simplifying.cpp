#include <QMenu>

#include <algorithm>

#include "app/document/document.h"
#include "app/document/sample_set.h"
#include "app/panels/simplify_page.h"
#include "app/window/features/features.h"
#include "app/window/features/whole_model_edit.h"
#include "app/window/notice_bar.h"
#include "app/window/workbench.h"
#include "core/model/by_name.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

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

class Simplifier : public WholeModelEdit<SimplifyPage> {
 public:
  explicit Simplifier(Workbench& workbench)
      : WholeModelEdit(workbench, "Simplify", "Simplifying", Document::EditOrigin::Simplify),
        document_(workbench.document()),
        notices_(workbench.notices()) {
    for (const auto signal : {&Document::opened, &Document::reloaded})
      connect(&document_, signal, this, [this] { previous_ = nullptr; });
    connect(&document_, &Document::modelChanged, this, &Simplifier::offerAfterPinning);
  }

  void simplify() {
    notices_.withdraw(simplifyChoice);
    document_.whenAnalysed(this, [this](const AnalysisPtr& analysis) {
      start("Simplify", [analysis, worker = document_.worker(), samples = SampleSet::of(document_).samples(),
                         config = preferringBundled(document_.providerConfig())](const Progress& progress) {
        return simplifyAndProve(*worker, analysis->model, analysis->plan, config, samples, progress);
      });
    });
  }

 private:
  void offerAfterPinning() {
    const ModelPtr before = std::exchange(previous_, document_.model());
    if (!before || !hasPinnedAnAxis(*before, *document_.model())) return notices_.withdraw(simplifyChoice);
    notices_.offer("An axis is fixed now, so the nodes that compute with its size can be folded away.", simplifyChoice,
                   [this] { simplify(); });
  }

  Document& document_;
  NoticeBar& notices_;
  ModelPtr previous_;
};

}  // namespace

void addSimplifying(Workbench& workbench) {
  auto* simplifier = new Simplifier(workbench);
  QMenu* menu = workbench.menu(Workbench::Menu::Edit);
  menu->addSeparator();
  workbench.addAction(
      "edit.simplify", menu, "Simp&lify", QKeySequence("Ctrl+Alt+S"), [simplifier] { simplifier->simplify(); },
      [simplifier] { return !simplifier->isRunning(); });
}

}  // namespace onnxscope
