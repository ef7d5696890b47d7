#include <QDir>
#include <QFileInfo>
#include <QMenu>
#include <QSpinBox>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/panels/inputs/feed_actions.h"
#include "app/panels/inputs/media_feeds.h"
#include "app/services/media/text.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "app/widgets/file_prompt.h"
#include "app/widgets/form_dialog.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "core/feeds/input_type.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

void saveFeeds(Document& document, const QString& path) {
  document.jobs().start<int64_t>(
      "Saving " + path, &document,
      [model = document.model(), symbolic = document.symbolicShapes(), plan = document.feedPlan(),
       file = path.toStdString()](const Progress&) {
        return makeFeeds(*model, *symbolic, restrictedTo(plan, *model, *symbolic)).and_then([&](const Feeds& feeds) {
          return writeNpz(file, feeds.data).map([&] { return std::ssize(feeds.data); });
        });
      },
      [&document, path](const Result<int64_t>& count) {
        if (!count) return emit document.failed(qs(count.error().message));
        emit document.noticed(QString("Saved %1 to %2").arg(qs(counted(*count, "feed")), path));
      });
}

void askForSeed(Workbench& workbench) {
  Document& document = workbench.document();
  const uint64_t current = document.feedPlan().seed;
  auto* dialog = new FormDialog(workbench.window(), "New Seed",
                                QString("Inputs are generated from seed %1").arg(current), "Generate");
  auto* seed = new QSpinBox;
  seed->setRange(0, INT_MAX);
  seed->setValue(static_cast<int>((current + 1) % INT_MAX));
  dialog->addRow("New seed", seed);
  seed->setFocus();
  QObject::connect(dialog, &QDialog::accepted, &document, [&document, seed] {
    FeedPlan plan = document.feedPlan();
    plan.seed = seed->value();
    document.setFeedPlan(std::move(plan));
  });
  dialog->open();
}

// Old exports list their weights as inputs, which can then be fed too.
ValueId selectedInput(const Document& document) {
  const ValueId value = document.selection().value;
  const ModelPtr model = document.model();
  return model && model->contains(value) && findInput(*model, model->value(value).name) == value ? value : ValueId{};
}

void addSelectedInputMenu(Workbench& workbench) {
  Document& document = workbench.document();
  QMenu* menu = workbench.menu(Workbench::Menu::File)->addMenu("Feed the &Selected Input");
  workbench.contextMenu()->addMenu(menu);
  QObject::connect(menu, &QMenu::aboutToShow, menu, [&workbench, &document, menu] {
    menu->clear();
    if (const ValueId input = selectedInput(document)) fillFeedMenu(*menu, document, input, workbench.window());
  });
  const auto update = [&document, menu] { menu->menuAction()->setEnabled(static_cast<bool>(selectedInput(document))); };
  QObject::connect(&document, &Document::selectionChanged, menu, update);
  update();
}

}  // namespace

void addFeeding(Workbench& workbench) {
  Document& document = workbench.document();
  QWidget* window = workbench.window();
  QMenu* file = workbench.menu(Workbench::Menu::File);
  const auto hasInputs = [&document] { return !document.model()->feedInputs().empty(); };
  file->addSeparator();
  workbench.addAction("feeds.load", file, "Lo&ad Feeds…", QKeySequence("Ctrl+L"),
                      [&document, window] { feedFromChosenFile(document, {}, window); });
  workbench.addAction(
      "feeds.save", file, "Save &Feeds…", {},
      [&document, window] {
        askWhereToSave(
            window, "Save Feeds", "npz (*.npz)", QFileInfo(document.path()).dir().filePath("feeds.npz"),
            [&document](const QString& path) { saveFeeds(document, path); }, MayReplace::Feeds);
      },
      hasInputs);
  workbench.addAction(
      "feeds.text", file, "Feed &Text…", QKeySequence("Ctrl+T"), [&document, window] { askForText(document, window); },
      [&document] { return hasTokenizer(*document.model()); });
  addSelectedInputMenu(workbench);
  workbench.addAction("feeds.seed", file, "New See&d…", {}, [&workbench] { askForSeed(workbench); }, hasInputs);
  workbench.addAction(
      "feeds.clear", file, "&Clear Feeds", {}, [&document] { document.setFeedPlan({}); },
      [&document] {
        const FeedPlan& plan = document.feedPlan();
        return !plan.saysNothingOfSizes() || !plan.fills.empty() || plan.seed != 0;
      });
}

}  // namespace onnxscope
