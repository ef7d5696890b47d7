#include <QAbstractItemModelTester>
#include <QApplication>
#include <QLabel>
#include <QListView>
#include <QTreeView>

#include "core/shapes/infer.h"
#include "tests/app/canvas/shown_view.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

class CanvasPanelsTest : public QObject {
  Q_OBJECT

 private slots:
  void searchMarksHiddenHitsAndRevealsThem() {
    ShownView shown(layeredModel(12));
    const auto isStackMarked = [&] {
      return (shown.canvas.overlay().boxes[shown.boxTitled("layers 0–11")] & canvas::Found) != 0;
    };
    shown.press(Qt::Key_F, Qt::ControlModifier);
    QTest::keyClicks(QApplication::focusWidget(), "softmax");
    QCOMPARE(shown.view.findChild<QListView*>("searchHits")->model()->rowCount(), 12);
    QVERIFY(isStackMarked());
    shown.press(Qt::Key_Return);
    shown.press(Qt::Key_Return);
    const Selection second = shown.node("/model/layers.1/attn/Softmax");
    QCOMPARE(shown.chosen.back(), second);
    QVERIFY(shown.hasCard("/model/layers.1/attn/Softmax") && shown.isInView(second));
    shown.press(Qt::Key_Escape);
    QVERIFY(shown.canvas.hasFocus() && shown.canvas.emphasis().found.empty());
  }

  void outlineAndCanvasFollowOneAnother() {
    ShownView shown(layeredModel(12));
    const std::unique_ptr<QTreeView> outline(qobject_cast<QTreeView*>(shown.view.createOutline()));
    const QAbstractItemModelTester tester(outline->model());
    outline->show();
    shown.view.setSelection(shown.node("/model/layers.4/mlp/Relu"));
    const QModelIndex current = outline->currentIndex();
    QCOMPARE(current.data().toString(), "Relu");
    QCOMPARE(current.parent().parent().data().toString(), "layers.4");
    QVERIFY(shown.chosen.empty());

    QTest::mouseClick(outline->viewport(), Qt::LeftButton, {}, outline->visualRect(current.siblingAtRow(0)).center());
    shown.settle();
    QVERIFY((shown.chosen == std::vector{shown.node("/model/layers.4/mlp/up/MatMul")}));
    QVERIFY(shown.hasCard("/model/layers.4/mlp/up/MatMul") && shown.isInView(shown.chosen.front()));

    shown.show(modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "my": 1]>
      g (bool c, float[n] x) => (y) {
        y = If(c) <then_branch = t () => (p) { p = my.Twice(x) }, else_branch = e () => (q) { [inner] q = Neg(x) }>
      }
      <domain: "my", opset_import: ["": 20]> Twice (a) => (b) { b = Add(a, a) })"),
               false);
    QCOMPARE(outline->model()->index(1, 0).data().toString(), "Twice");
    shown.view.setSelection(shown.node("inner"));
    QCOMPARE(outline->currentIndex().parent().data().toString(), "else_branch");
  }
};

REGISTER_TEST(CanvasPanelsTest)
#include "panels_test.moc"
