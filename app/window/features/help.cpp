#include <QApplication>
#include <QDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QTextBrowser>
#include <QVBoxLayout>

#include "app/style/actions.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {
namespace {

QString shortcutRows(const QMenu& menu) {
  QString rows;
  for (const QAction* action : menu.actions()) {
    if (action->menu() != nullptr) rows += shortcutRows(*action->menu());
    if (action->shortcut().isEmpty()) continue;
    const bool isInSubmenu = qobject_cast<QMenu*>(menu.parent()) != nullptr;
    const QString name = (isInSubmenu ? menu.menuAction()->iconText() + ": " : "") + action->iconText().remove(u'…');
    const QString keys =
        QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText).replace("; ", " or ");
    rows += "<tr><td width=220>" + name.toHtmlEscaped() + "</td><td>" + keys.toHtmlEscaped() + "</td></tr>";
  }
  return rows;
}

// Read off the menus, so that it cannot drift from them.
QString shortcutTable(const QMenuBar& bar) {
  QString tables;
  for (const QAction* title : bar.actions()) {
    const QString rows = shortcutRows(*title->menu());
    if (!rows.isEmpty()) tables += "<h4>" + title->iconText() + "</h4><table cellspacing=3>" + rows + "</table>";
  }
  return tables;
}

void showShortcuts(QWidget* window) {
  auto* dialog = new QDialog(window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Keyboard Shortcuts");
  auto* page = new QTextBrowser;
  page->setAccessibleName("Keyboard shortcuts");
  page->document()->setDocumentMargin(16);
  page->setHtml(shortcutTable(*window->findChild<QMenuBar*>()));
  auto* layout = new QVBoxLayout(dialog);
  layout->setContentsMargins({});
  layout->addWidget(page);
  dialog->resize(460, 620);
  dialog->show();
}

}  // namespace

void addHelp(Workbench& workbench) {
  QMenu* menu = workbench.menu(Workbench::Menu::Help);
  QWidget* window = workbench.window();
  withId("help.shortcuts",
         menu->addAction("&Keyboard Shortcuts", Qt::Key_F1, window, [window] { showShortcuts(window); }));
  withId("help.about", menu->addAction("&About onnxscope", window, [window] {
    QMessageBox::about(window, "About onnxscope",
                       "<h3>onnxscope " + QApplication::applicationVersion() +
                           "</h3><p>The debugger for ONNX models.</p>"
                           "<p>Free software under the GNU General Public License, version 3. It is built on Qt, onnx, "
                           "Eigen and QCustomPlot, with icons from KDE's Breeze.</p>");
  }));
}

}  // namespace onnxscope
