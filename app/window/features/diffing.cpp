#include <QFileInfo>
#include <QMenu>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"
#include "app/widgets/file_prompt.h"
#include "app/window/diff_window.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/load.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

// One of the two models. Getting it may take long, and throws.
struct DiffSide {
  QString name;
  std::function<ModelPtr(const Progress&)> get;
};

QString shownFileName(const QString& path) { return qs(printable(QFileInfo(path).fileName().toStdString())); }

DiffSide sideOf(QString name, ModelPtr model) {
  return {std::move(name), [model = std::move(model)](const Progress&) { return model; }};
}

void showDiff(Workbench& workbench, const DiffSide& before, const DiffSide& after) {
  using Shown = std::shared_ptr<const ShownDiff>;
  const auto work = [before, after](const Progress& progress) -> Result<Shown> {
    ModelDiff diff = orThrow(diffModels(before.get(progress), after.get(progress), progress));
    MergedGraph graph = orThrow(mergeGraphs(diff, progress));
    return std::make_shared<const ShownDiff>(ShownDiff{std::move(diff), std::move(graph), before.name, after.name});
  };
  const auto show = [&workbench](const Result<Shown>& shown) {
    if (shown) return (new DiffWindow(*shown, workbench.window()))->show();
    emit workbench.document().failed(qs(printable(shown.error().message)));
  };
  workbench.document().jobs().start<Shown>("Finding the differences", workbench.window(), work, show);
}

void diffWithFile(Workbench& workbench) {
  const Document& document = workbench.document();
  const auto chosen = [&workbench, &document](const QString& path) {
    const auto load = [file = path.toStdString()](const Progress& progress) {
      return orThrow(loadModel(file, {}, progress));
    };
    const bool needsFolder = shownFileName(path) == shownFileName(document.path());
    showDiff(workbench, {needsFolder ? qs(printable(path.toStdString())) : shownFileName(path), load},
             sideOf(shownFileName(document.path()), document.model()));
  };
  askForFile(workbench.window(), "Diff With", "ONNX models (*.onnx);;All files (*)", QFileInfo(document.path()).path(),
             chosen);
}

void diffWithOriginal(Workbench& workbench) {
  const Document& document = workbench.document();
  showDiff(workbench, sideOf(shownFileName(document.path()), document.originalModel()),
           sideOf("the edited model", document.model()));
}

void diffWithOptimized(Workbench& workbench) {
  const Document& document = workbench.document();
  const ProviderConfig config =
      capabilitiesOf(document.providerConfig()).hasOptimizer ? document.providerConfig() : ProviderConfig{};
  const auto optimize = [worker = document.worker(), model = document.model(), config](const Progress& progress) {
    return orThrow(worker->optimizedModel(model, config, progress));
  };
  showDiff(workbench, sideOf(shownFileName(document.path()), document.model()), {"the optimised graph", optimize});
}

}  // namespace

void addDiffing(Workbench& workbench) {
  const Document& document = workbench.document();
  QMenu* menu = workbench.menu(Workbench::Menu::Tools)->addMenu("&Diff With");
  workbench.addAction("tools.diff", menu, "&Another Model…", QKeySequence("Ctrl+Alt+D"),
                      [&workbench] { diffWithFile(workbench); });
  workbench.addAction(
      "tools.diff-original", menu, "The Model &Before Your Edits", {}, [&workbench] { diffWithOriginal(workbench); },
      [&document] { return document.model() != document.originalModel(); });
  workbench.addAction("tools.diff-optimized", menu, "ONNX Runtime's &Optimised Graph", {},
                      [&workbench] { diffWithOptimized(workbench); });
}

}  // namespace onnxscope
