#include <QActionGroup>
#include <QMenu>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/style/actions.h"
#include "app/window/features/features.h"
#include "app/window/storage/preferences.h"
#include "app/window/workbench.h"

namespace onnxscope {
namespace {

void bindGraphView(Document& document, GraphView& view) {
  auto shownPath = std::make_shared<QString>();
  QObject::connect(&document, &Document::opened, &view, [shownPath] { shownPath->clear(); });
  QObject::connect(&document, &Document::modelChanged, &view, [&document, &view, shownPath] {
    view.showModel(document.model(), document.symbolicShapes(),
                   std::exchange(*shownPath, document.path()) == document.path());
  });
  QObject::connect(&document, &Document::analysisChanged, &view,
                   [&] { view.setConcreteShapes(document.analysis()->concrete); });
  QObject::connect(&document, &Document::selectionChanged, &view, [&] { view.setSelected(document.selected()); });
  QObject::connect(&document, &Document::revealRequested, &view, &GraphView::reveal);
  QObject::connect(&document, &Document::moduleRevealRequested, &view, &GraphView::revealModule);
  QObject::connect(&view, &GraphView::selectedChanged, &document, &Document::setSelected);
  QObject::connect(&view, &GraphView::structureFound, &document, &Document::offerStructure);
}

void addThemeMenu(QMenu* viewMenu) {
  QMenu* menu = viewMenu->addMenu("Th&eme");
  auto* group = new QActionGroup(menu);
  const auto add = [&](const char* id, const QString& text, ThemeChoice choice) {
    QAction* action = menu->addAction(text, [choice] {
      applyTheme(choice);
      preferences::setTheme(choice);
    });
    action->setCheckable(true);
    action->setChecked(choice == preferences::theme());
    group->addAction(withId(id, action));
  };
  add("theme.system", "&System", ThemeChoice::System);
  add("theme.light", "&Light", ThemeChoice::Light);
  add("theme.dark", "&Dark", ThemeChoice::Dark);
}

}  // namespace

void addViewing(Workbench& workbench) {
  bindGraphView(workbench.document(), workbench.graphView());
  addThemeMenu(workbench.menu(Workbench::Menu::View));
}

}  // namespace onnxscope
