#include <QTreeView>

#include "app/canvas/graph_view.h"
#include "core/model/editor.h"
#include "core/model/save.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class DiffingTest : public QObject {
  Q_OBJECT

  static QString summary(const WindowFixture& app) { return WindowFixture::textOf(app.find<QWidget>("Differences")); }

 private slots:
  void walksThroughWhatDiffersFromAnotherFile() {
    WindowFixture app;
    const ModelPtr old =
        modelFromText("g (float[4] x) => (float[4] y) { p = Abs(x) q = Exp(p) r = Elu(q) y = Neg(r) }");
    VERIFY_OK(saveModel(*old, app.scratch.path("old.onnx")));
    app.openText("g (float[4] x) => (float[4] y) { a = Abs(x) [elu] b = Elu<alpha = 2.0>(a) y = Neg(b) }");
    app.trigger("tools.diff");
    app.chooseFile(app.path("old.onnx"));
    QVERIFY2(summary(app).contains("1 removed, 1 attribute changed"), qPrintable(summary(app)));

    auto* window = app.find<QWidget>("Differences");
    auto* graph = window->findChild<GraphView*>();
    window->activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(window));
    for (const ChangeMark expected : {ChangeMark::Removed, ChangeMark::Changed, ChangeMark::Removed}) {
      QTest::keyClick(window, Qt::Key_F8);
      app.settle();
      QVERIFY(graph->marks().changedNodes.at(graph->selection().node) == expected);
    }
    QVERIFY(app.window.graphView().marks().changedNodes.empty());
  }

  void showsWhatEditsChanged() {
    WindowFixture app;
    app.openText("g (float[4] x) => (float[4] y) { [first] a = Abs(x) y = Neg(a) }");
    QVERIFY(!app.action("tools.diff-original")->isEnabled());
    app.document.apply({"Change the operator", [](const ModelPtr& model) {
                          ModelEditor editor(model);
                          editor.node(nodeNamed(*model, "first")).opType = "Exp";
                          return editor.finish();
                        }});
    app.settle();
    app.trigger("tools.diff-original");
    QCOMPARE(app.find<QTreeView>("Changes")->model()->index(0, 2).data().toString(), "Abs(x) → Exp(x)");
  }

  void showsWhatTheOptimiserDoes() {
    WindowFixture app;
    app.openText("g (float[4] x) => (float[4] y) { a = Abs(x) b = Identity(a) y = Neg(b) }");
    app.trigger("tools.diff-optimized");
    QVERIFY2(summary(app).startsWith("1 removed"), qPrintable(summary(app)));
  }
};

REGISTER_TEST(DiffingTest)

}  // namespace onnxscope

#include "diffing_test.moc"
