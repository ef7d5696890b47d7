#include <QFileInfo>
#include <QMenu>

#include "app/document/document.h"
#include "app/document/sample_set.h"
#include "app/panels/inputs/sample_bar.h"
#include "app/widgets/file_prompt.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/model/model.h"

namespace onnxscope {

void addSamples(Workbench& workbench) {
  Document& document = workbench.document();
  SampleSet& set = SampleSet::of(document);
  QWidget* window = workbench.window();
  QMenu* menu = workbench.menu(Workbench::Menu::File)->addMenu("Sam&ples");
  workbench.addAction(
      "samples.load", menu, "&Load a Folder…", {},
      [&document, window] {
        askForFolder(window, "Load Samples", QFileInfo(document.path()).path(),
                     [&document, window](const QString& path) { feedSamples(document, {path}, window); });
      },
      [&document] { return !document.model()->feedInputs().empty(); });
  workbench.addAction(
      "samples.previous", menu, "&Previous Sample", QKeySequence("Ctrl+Shift+PgUp"),
      [&set] { set.select(set.current() - 1); }, [&set] { return set.current() > 0; });
  workbench.addAction(
      "samples.next", menu, "&Next Sample", QKeySequence("Ctrl+Shift+PgDown"),
      [&set] { set.select(set.current() + 1); }, [&set] { return set.current() + 1 < set.size(); });
  workbench.addAction(
      "samples.run-all", menu, "&Run All Samples", {}, [&set] { set.runAll(); },
      [&set] { return set.size() > 0 && !set.isRunningAll(); });
  for (const auto signal : {&SampleSet::changed, &SampleSet::currentChanged})
    QObject::connect(&set, signal, window, [&workbench] { workbench.updateActions(); });
}

}  // namespace onnxscope
