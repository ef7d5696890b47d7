#include <QToolBar>
#include <QUndoStack>
#include <QtTest/qtest_widgets.h>

#include "app/canvas/graph_view.h"
#include "app/panels/inputs/axes_tree.h"
#include "app/window/notice_bar.h"
#include "core/model/save.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class WindowLayoutTest : public QObject {
  Q_OBJECT

  std::optional<WindowFixture> app_;

  ValueId input(std::string_view name) const { return valueNamed(*app_->document.model(), name); }
  QRect placeOf(const QWidget* widget) const { return {widget->mapTo(&app_->window, QPoint()), widget->size()}; }

  void openDecoder(int layers) {
    VERIFY_OK(saveModel(*layeredModel(layers), app_->scratch.path("decoder.onnx")));
    app_->open(app_->path("decoder.onnx"));
  }

  void enter(const QModelIndex& cell, const QString& text) {
    app_->find<AxesTree>()->enter(cell, text);
    app_->settle();
  }

 private slots:
  void init() { app_.emplace(); }
  void cleanup() { app_.reset(); }

  void numberedInputsShareOneGroup() {
    openDecoder(8);
    const auto* tree = app_->find<AxesTree>();
    const QModelIndex name = tree->axisCell(input("past.5"), 1, AxesTree::Name);
    QCOMPARE(name, tree->axisCell(input("past.0"), 1, AxesTree::Name));
    QCOMPARE(name.parent().data(), "past.*");
    enter(name, "cached");
    QCOMPARE(app_->document.model()->value(input("past.7")).declared.shape->at(1).name, "cached");
    QCOMPARE(app_->document.undoStack()->count(), 1);

    app_->document.setFeedPlan({.shapes = {{"past.3", {2, 9, 2}}}, .sizes = {{"cached", 4}}});
    app_->settle();
    QCOMPARE(tree->axisCell(input("past.0"), 1, AxesTree::Size).data(), "4 ≠ 9");
  }

  void flagsAndScalarsShowAndTakeTheirValues() {
    app_->openText(
        R"(g (float[n] x, bool flag, float[3] scales) => (y, z) { y = Where(flag, x, x)  z = Neg(scales) })");
    const auto* tree = app_->find<AxesTree>();
    QVERIFY(!tree->valuesCell(input("x")).isValid());
    QVERIFY(QStringList({"true", "false"}).contains(tree->valuesCell(input("flag")).data().toString()));
    enter(tree->valuesCell(input("flag")), "false");
    enter(tree->valuesCell(input("scales")), "0.5, 1, 2");
    QCOMPARE(tree->valuesCell(input("flag")).data(), "false");
    QCOMPARE(tree->valuesCell(input("scales")).data(), "0.5, 1, 2");
    QVERIFY(app_->document.feedPlan().given.at("scales").tensor == Tensor::of<float>({3}, {0.5, 1, 2}));
    enter(tree->valuesCell(input("scales")), "1, 2");
    QVERIFY2(app_->notice().contains("takes 3 values, not 2"), qPrintable(app_->notice()));
  }

  void editingAnAxisMovesNoRow() {
    app_->openText("g (float[batch, n] a, float[batch, n] b, float[k] c, float[m] d) => (y) { y = Add(a, b) }");
    const auto* tree = app_->find<AxesTree>();
    const auto placeOfLastInput = [&] { return tree->visualRect(tree->axisCell(input("d"), 0, AxesTree::Name)).top(); };
    const int before = placeOfLastInput();
    const QModelIndex symbols = tree->model()->index(0, 0);
    enter(tree->model()->index(0, AxesTree::Name, symbols), "1");
    QCOMPARE(tree->model()->index(0, AxesTree::Size, symbols).data(), "1");
    enter(tree->axisCell(input("b"), 1, AxesTree::Name), "other");
    enter(tree->axisCell(input("c"), 0, AxesTree::Name), "m");
    QCOMPARE(app_->document.undoStack()->count(), 3);
    QCOMPARE(placeOfLastInput(), before);
    for (int edit = 0; edit < 3; ++edit) app_->trigger("edit.undo");
    QCOMPARE(placeOfLastInput(), before);
    QVERIFY(tree->model()->index(0, AxesTree::Name, symbols).data(AxesTree::EditableRole).toBool());
  }

  void aNoticeMovesNothing() {
    openDecoder(2);
    const QRect canvas = placeOf(&app_->window.graphView());
    app_->window.notices().offer("It has changed.", "Take It", [] {});
    app_->settle();
    const QRect offer = placeOf(&app_->window.notices());
    emit app_->document.failed(QString("Something went wrong. ").repeated(8));
    app_->settle();
    const QRect both = placeOf(&app_->window.notices());
    QCOMPARE(placeOf(&app_->window.graphView()), canvas);
    QVERIFY(canvas.contains(both) && both.height() > offer.height() && both.bottom() == offer.bottom());
  }

  void compareLeavesTheCanvasHalfOfASmallScreen() {
    openDecoder(2);
    app_->window.resize(1366, 768);
    app_->trigger("tools.compare");
    app_->click("Compare");
    const QSize canvas = app_->window.graphView().size();
    QVERIFY2(canvas.width() * canvas.height() >= 1366 * 768 / 2, qPrintable(QDebug::toString(canvas)));
    app_->trigger("run.whole");
    QVERIFY(app_->find<AxesTree>());
  }

  void stopAndFindStayInReachOfANarrowWindow() {
    openDecoder(2);
    app_->window.resize(960, 500);
    app_->press(Qt::Key_F10);
    QCOMPARE(app_->window.size(), QSize(960, 500));
    for (QAction* action : {app_->action("run.stop"), app_->window.graphView().findAction()})
      QVERIFY2(app_->window.toolBar()->widgetForAction(action)->isVisible(), qPrintable(action->text()));
    QVERIFY(app_->window.graphView().width() > 600);
  }

  void theTitleNamesTheFolder() {
    const QString path = app_->openText("g (float[2] x) => (float[2] y) { y = Neg(x) }");
    QVERIFY2(app_->window.windowTitle().startsWith(path.section('/', -2)), qPrintable(app_->window.windowTitle()));
  }
};

REGISTER_TEST(WindowLayoutTest)

}  // namespace onnxscope

#include "layout_test.moc"
