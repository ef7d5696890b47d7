#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QFileInfo>
#include <QHeaderView>
#include <QLineEdit>
#include <QStackedWidget>
#include <QTabWidget>
#include <QTextBrowser>

#include "app/canvas/graph_view.h"
#include "app/document/job_list.h"
#include "app/panels/investigation/node_table.h"
#include "app/widgets/path_field.h"
#include "app/widgets/tensor_viewer.h"
#include "core/model/editor.h"
#include "core/model/load.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

QString pageText(const WindowFixture& app, const QString& name) {
  const auto* page = app.find<QTextBrowser>(name);
  return page != nullptr ? page->toPlainText() : "no page is shown";
}

void clickLink(WindowFixture& app, const QString& pageName, const QString& text) {
  auto* page = app.find<QTextBrowser>(pageName);
  QVERIFY(page != nullptr);
  QTextCursor cursor = page->document()->find(text);
  QVERIFY2(!cursor.isNull(), qPrintable(page->toPlainText()));
  cursor.setPosition(cursor.selectionStart() + 1);
  page->setTextCursor(cursor);
  QTest::mouseClick(page->viewport(), Qt::LeftButton, {}, page->cursorRect(cursor).center());
  app.settle();
}

}  // namespace

class InvestigatingTest : public QObject {
  Q_OBJECT

 private slots:
  void checksTheOptimiserAfterShowingTheOutputs() {
    WindowFixture app;
    app.openText(
        "g (float[1,1,4,4] x) => (y) <int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}> { e = Exp(x) n = Neg(e) "
        "q = Pad(n, p) [pool] y = MaxPool<kernel_shape = [2, 2]>(q) }");
    bool outputsCameFirst = false;
    connect(&app.document, &Document::runChanged, &app.window, [&] {
      const DiagnosedRunPtr run = app.document.lastRun();
      if (run) outputsCameFirst = !run->result.outputs.empty() && !run->optimizerCheck;
    });
    app.trigger("run.whole");
    QVERIFY(outputsCameFirst);
    QVERIFY(WindowFixture::textOf(app.find<QWidget>("callout")).contains("Pad_Fusion"));
    app.click("Turn the pass off and run");
    QVERIFY(app.document.diagnostics().empty());
    QVERIFY(app.document.lastRun()->optimizerCheck->outcome == OptimizerCheck::Outcome::Agrees);
  }

  void comparesAModelBeforeAndAfterAnEdit() {
    WindowFixture app;
    app.openText("g (float[4] x) => (float[4] y) { [first] a = Abs(x) [second] b = Sqrt(a) [third] y = Neg(b) }");
    const NodeId second = nodeNamed(*app.document.model(), "second");
    app.document.apply({"Change the operator", [second](const ModelPtr& model) {
                          ModelEditor editor(model);
                          editor.node(second).opType = "Exp";
                          return editor.finish();
                        }});
    app.settle();
    app.trigger("tools.compare");
    app.click("Compare");
    QVERIFY2(pageText(app, "Comparison").contains("first differ at second (Exp)"),
             qPrintable(pageText(app, "Comparison")));
    QVERIFY(app.document.selection().node == second);
    QCOMPARE(app.window.graphView().marks().heat.size(), 2);

    clickLink(app, "Comparison", "Show side by side");
    QVERIFY(WindowFixture::textOf(app.find<QWidget>("Side by Side")).contains("b: 4 of 4 elements differ"));
    QVERIFY(app.find<TensorViewer>("Difference") != nullptr);

    app.trigger("edit.undo");
    QVERIFY(app.window.graphView().marks().heat.empty());
    QVERIFY(app.find<QTextBrowser>("Comparison") == nullptr);
  }

  void comparesProvidersAndSaysWhatIsWrongWithAFile() {
    WindowFixture app;
    app.openText("g (float[4] x) => (float[4] y) { y = Tanh(x) }");
    app.trigger("tools.compare");
    app.click("Compare");
    QVERIFY(pageText(app, "Comparison").contains("No difference between Eigen and ONNX Runtime"));

    app.trigger("tools.compare");
    app.find<QComboBox>("Compare with")->setCurrentText("Another model");
    app.click("Compare");
    QVERIFY(WindowFixture::textOf(app.find<QWidget>("Compare Runs")).contains("Choose the model"));
    app.find<PathField>()->line()->setText("absent.onnx");
    app.click("Compare");
    QVERIFY(WindowFixture::textOf(app.find<QStackedWidget>("Comparing")).contains("absent.onnx does not exist"));
  }

  void blamesAPassAndTurnsItOff() {
    WindowFixture app;
    app.openText("g (float[n] x) => (float[m] y) <float[2] a> { a = Relu(x) s = Shape(a) y = Reshape(x, s) }");
    app.document.setFeedPlan({.sizes = {{"n", 5}}});
    app.trigger("tools.blame");
    QVERIFY(pageText(app, "Blame").contains("ConstantFolding makes the model fail"));
    QVERIFY(pageText(app, "Blame").contains("The model misled the optimiser"));
    clickLink(app, "Blame", "Save the optimised graph");
    app.chooseFile(app.path("optimised.onnx"));
    QVERIFY(loadModel(app.scratch.path("optimised.onnx")).value()->allNodes().size() < 3);
    clickLink(app, "Blame", "Turn it off and run");
    QVERIFY(app.document.lastRun() && !app.document.lastRun()->result.failure);
  }

  void profilesIntoATableAndHeat() {
    WindowFixture app;
    app.openText(R"(g (float[256, 256] x) => (float[256, 256] y) {
      [add] a = Add(x, x) [product] b = MatMul(a, x) [tanh] y = Tanh(b) })");
    app.trigger("tools.profile");
    auto* table = app.find<NodeTable>("Times");
    QVERIFY(table != nullptr);
    const QAbstractItemModelTester tester(table->model());
    QCOMPARE(table->model()->rowCount(), 3);
    QCOMPARE(app.window.graphView().marks().heat.size(), 3);

    QTest::mouseClick(table->header()->viewport(), Qt::LeftButton, {}, {20, 5});
    const QModelIndex middle = table->model()->index(1, 0);
    QCOMPARE(middle.data(), "product");
    QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, table->visualRect(middle).center());
    QVERIFY(app.document.selection().node == nodeNamed(*app.document.model(), "product"));

    app.find<QTabWidget>("Results")->setCurrentIndex(0);
    QVERIFY(app.window.graphView().marks().heat.empty());
  }

  void reducesCancelsAndSaves() {
    WindowFixture app;
    app.openExample("position-table");
    app.action("tools.reduce")->trigger();
    QVERIFY(app.document.jobs().isRunning("Reducing"));
    app.click("Cancel");
    QVERIFY(app.find<QTextBrowser>("Reduced model") == nullptr);

    app.click("Reduce the model");
    QVERIFY(pageText(app, "Reduced model").contains("It holds your own values"));
    clickLink(app, "Reduced model", "Use random numbers");
    QVERIFY(pageText(app, "Reduced model").contains("Its weights and feeds are random"));
    clickLink(app, "Reduced model", "Save with its feeds");
    app.chooseFile(app.path("small.onnx"));
    for (const char* name : {"small.onnx", "small.npz", "small_repro.py"}) QVERIFY(QFileInfo::exists(app.path(name)));
  }
};

REGISTER_TEST(InvestigatingTest)

}  // namespace onnxscope

#include "investigating_test.moc"
