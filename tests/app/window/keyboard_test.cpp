#include <QAccessible>
#include <QApplication>
#include <QDialog>
#include <QMenuBar>
#include <QTabWidget>
#include <QToolBar>
#include <QtTest/qtest_widgets.h>

#include "app/canvas/graph_view.h"
#include "app/panels/inputs/axes_tree.h"
#include "app/window/notice_bar.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

// The menu bar's own entries, and then those of every menu under it.
QList<QList<QAction*>> menusUnder(const QWidget& top) {
  QList<QList<QAction*>> menus{top.actions()};
  for (const QAction* action : top.actions()) {
    if (action->menu() != nullptr) menus << menusUnder(*action->menu());
  }
  return menus;
}

// The controls that Tab reaches and that a screen reader could not name.
QString unnamedControls(QWidget& window) {
  QStringList unnamed;
  for (QWidget* widget : window.findChildren<QWidget*>()) {
    if (!widget->isVisible() || (widget->focusPolicy() & Qt::TabFocus) == 0 || widget->focusProxy() != nullptr)
      continue;
    if (!widget->accessibleName().isEmpty()) continue;
    // A button is named by its text, and a tab bar by its tab.
    const bool namesItself = widget->inherits("QAbstractButton") || widget->inherits("QTabBar");
    if (namesItself && !QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty()) continue;
    unnamed << QString("%1 in %2").arg(widget->metaObject()->className(), widget->window()->windowTitle());
  }
  return unnamed.join("; ");
}

}  // namespace

class KeyboardTest : public QObject {
  Q_OBJECT

  std::optional<WindowFixture> app_;

  bool hasFocus(const QString& pane) const {
    return app_->find<QTabWidget>(pane)->isAncestorOf(app_->window.focusWidget());
  }

 private slots:
  void init() {
    app_.emplace();
    QCOMPARE(unnamedControls(app_->window), "");
    app_->openText("g (float[n, 2] x) => (float[n, 2] y) <float[2, 2] w = {1, 2, 3, 4}> { [gemm] y = Gemm(x, w) }");
    app_->document.select({nodeNamed(*app_->document.model(), "gemm")});
  }

  void cleanup() { app_.reset(); }

  void everyActionIsInAMenu() {
    QSet<QAction*> inMenus;
    for (const auto& menu : menusUnder(*app_->window.menuBar())) inMenus += QSet(menu.begin(), menu.end());
    QList<QAction*> offered = app_->window.contextMenu()->actions() + app_->window.toolBar()->actions();
    for (QAction* action : app_->window.findChildren<QAction*>()) {
      if (!action->shortcut().isEmpty() || action->parent() == &app_->window) offered << action;
    }
    for (QAction* action : offered) {
      const bool isCommand = !action->isSeparator() && !action->inherits("QWidgetAction");
      QVERIFY2(!isCommand || inMenus.contains(action), qPrintable(action->text()));
    }
  }

  void everyCommandHasAnIdOfItsOwn() {
    for (const auto& menu : menusUnder(*app_->window.menuBar())) {
      for (QAction* action : menu) {
        if (action->isSeparator() || action->menu() != nullptr) continue;
        QVERIFY2(action->objectName().contains('.') && app_->action(action->objectName()) == action,
                 qPrintable(action->text()));
      }
    }
  }

  void theListOfShortcutsHasThoseOfSubmenusToo() {
    app_->trigger("help.shortcuts");
    const QString list = app_->find<QTextBrowser>("Keyboard shortcuts")->toPlainText();
    for (const char* id : {"run.whole", "tools.diff", "samples.next"})
      QVERIFY2(list.contains(app_->action(id)->shortcut().toString(QKeySequence::NativeText)), id);
  }

  void noKeyHasTwoMeanings() {
    for (const bool isStepping : {false, true}) {
      if (isStepping) app_->press(Qt::Key_F10);
      QMap<QKeySequence, QString> owners;
      const auto claim = [](QMap<QKeySequence, QString>& taken, const QKeySequence& key, const QAction& action) {
        QVERIFY2(key.isEmpty() || !taken.contains(key), qPrintable(action.text() + " and " + taken.value(key)));
        taken[key] = action.text();
      };
      for (const QAction* title : app_->window.menuBar()->actions())
        claim(owners, QKeySequence::mnemonic(title->text()), *title);
      for (const QAction* action : app_->window.findChildren<QAction*>()) {
        for (const QKeySequence& key : action->shortcuts()) claim(owners, key, *action);
      }
      for (const auto& menu : menusUnder(*app_->window.menuBar())) {
        QMap<QKeySequence, QString> letters;
        for (const QAction* action : menu) claim(letters, QKeySequence::mnemonic(action->text()), *action);
      }
    }
  }

  void everyPanelNamesItsControlsAndFitsASmallScreen() {
    for (const char* action : {"run.whole", "tools.profile", "tools.blame", "run.step"}) app_->trigger(action);
    app_->trigger("tools.compare");
    app_->click("Compare");
    const auto visitTabs = [&] {
      for (QTabWidget* tabs : app_->window.findChildren<QTabWidget*>()) {
        for (int tab = 0; tab < tabs->count(); ++tab) {
          tabs->setCurrentIndex(tab);
          app_->settle();
          QCOMPARE(unnamedControls(app_->window), "");
          QVERIFY(app_->window.minimumSizeHint().width() <= 1366 && app_->window.minimumSizeHint().height() <= 700);
        }
      }
    };
    QVERIFY(app_->window.toolBar()->sizeHint().width() <= 1366);
    visitTabs();
    app_->openExample("shared-symbol");
    app_->press(Qt::Key_F5);
    visitTabs();
  }

  void everyDialogNamesItsControlsAndFitsASmallScreen() {
    int opened = 0;
    for (QAction* action : app_->window.findChildren<QAction*>()) {
      if (!action->text().endsWith(u'…') || !action->isEnabled()) continue;
      action->trigger();
      app_->settle();
      auto* dialog = app_->find<QDialog>();
      if (dialog == nullptr) continue;
      ++opened;
      if (!dialog->inherits("QFileDialog")) QCOMPARE(unnamedControls(*dialog), "");
      QVERIFY2(dialog->width() <= 1366 && dialog->height() <= 700, qPrintable(action->text()));
      QTest::keyClick(dialog, Qt::Key_Escape);
      app_->settle();
      QVERIFY2(!app_->find<QDialog>(), qPrintable(action->text()));
    }
    QVERIFY(opened >= 15);
  }

  void theFocusGoesRoundThePanes() {
    for (const char* pane : {"Results", "Inspector", "Sidebar"}) {
      app_->press(Qt::Key_F6);
      QVERIFY2(hasFocus(pane), pane);
    }
    app_->press(Qt::Key_3, Qt::AltModifier);
    QVERIFY(app_->window.graphView().isAncestorOf(app_->window.focusWidget()));
    app_->press(Qt::Key_F6, Qt::ShiftModifier);
    QVERIFY(hasFocus("Sidebar"));
  }

  void anOfferIsTakenFromTheKeyboard() {
    bool isTaken = false;
    app_->window.notices().offer("It has changed.", "Take It", [&] { isTaken = true; });
    app_->press(Qt::Key_F6);
    app_->press(Qt::Key_Space);
    QVERIFY(isTaken);
    QCOMPARE(app_->notice(), "");
  }

  void deleteInTheInputsClearsASizeAndNoNode() {
    app_->document.setFeedPlan({.sizes = {{"n", 7}}});
    app_->settle();
    auto* tree = app_->find<AxesTree>();
    tree->setFocus();
    tree->setCurrentIndex(tree->axisCell(valueNamed(*app_->document.model(), "x"), 0, AxesTree::Size));
    app_->press(Qt::Key_Delete);
    QVERIFY(!app_->document.isModified());
    QVERIFY(app_->document.feedPlan().saysNothingOfSizes());
  }
};

REGISTER_TEST(KeyboardTest)

}  // namespace onnxscope

#include "keyboard_test.moc"
