#include <QUndoStack>

#include "app/document/job_list.h"
#include "app/document/sample_set.h"
#include "app/panels/simplify_page.h"
#include "core/passes/axes.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

constexpr auto withNoOps = R"(g (float[n, 4] x) => (float[n, 4] y) {
  a = Identity(x)  b = Identity(a)  [kept] c = Relu(b)  unread = Neg(c)  y = Abs(c) })";

// Nothing can be folded while n is dynamic.
constexpr auto dividesByItsLength = R"(g (float[n] x) => (float[n] y) {
  length = Shape(x)  count = Cast<to = 1>(length)  y = Div(x, count) })";

QString simplifyText(WindowFixture& app) {
  const auto* page = app.find<SimplifyPage>();
  return page == nullptr ? QString() : page->toPlainText();
}

}  // namespace

class SimplifyingTest : public QObject {
  Q_OBJECT

 private slots:
  void isOneUndoStepWhoseChangesAreListedByKind() {
    WindowFixture app;
    app.openText(withNoOps);
    const ModelPtr original = app.document.model();
    app.document.select({nodeNamed(*original, "kept")});
    app.press(Qt::Key_S, Qt::ControlModifier | Qt::AltModifier);
    QCOMPARE(app.document.model()->allNodes().size(), 2);
    QCOMPARE(app.document.undoStack()->count(), 1);
    QVERIFY(!app.document.isEditedByHand());
    QCOMPARE(app.document.selection().node, nodeNamed(*app.document.model(), "kept"));
    const QString text = simplifyText(app);
    QVERIFY2(text.contains("5 nodes") && text.contains("Checks"), qPrintable(text));
    const Simplification expected = simplifyModel(original).value();
    for (const Simplification::Step& step : expected.steps)
      QVERIFY2(text.contains(QString("%1\n%2").arg(step.count).arg(step.title.c_str())), qPrintable(text));

    app.trigger("edit.undo");
    QVERIFY(app.document.model() == original && !simplifyText(app).contains("Checks"));
    app.trigger("edit.redo");
    QCOMPARE(simplifyText(app), text);
  }

  void isCheckedOnTheSamples() {
    WindowFixture app;
    app.openText(withNoOps);
    const NamedData sample{{"x", Tensor::of<float>({1, 4}, {1, -2, 3, -4})}};
    SampleSet::of(app.document).use(Samples::of({sample, sample}));
    app.settle();
    app.trigger("edit.simplify");
    QVERIFY2(simplifyText(app).contains("Runs on all 2 samples"), qPrintable(simplifyText(app)));
  }

  void makesNoUndoStepWhenThereIsNothingToDo() {
    WindowFixture app;
    app.openText("g (float[n] x) => (float[n] y) { y = Relu(x) }");
    app.trigger("edit.simplify");
    QVERIFY(simplifyText(app).contains("nothing to simplify"));
    QVERIFY(!app.document.isModified());
  }

  void stopLeavesTheModelAsItWas() {
    WindowFixture app;
    app.openText(withNoOps);
    app.action("edit.simplify")->trigger();
    QVERIFY(app.document.jobs().isRunning("Simplifying"));
    app.trigger("run.stop");
    QVERIFY(!app.document.isModified() && simplifyText(app).isEmpty());
  }

  void neverUndoesAnEditThatWasMadeMeanwhile() {
    WindowFixture app;
    app.openText(withNoOps);
    app.action("edit.simplify")->trigger();
    app.document.apply(changeSymbol("n", {.name = "rows"}));
    app.settle();
    QVERIFY(app.document.symbolicShapes()->findSymbol("rows") != nullptr);
    QCOMPARE(app.document.undoStack()->count(), 1);
    QVERIFY2(app.notice().contains("Simplify was cancelled"), qPrintable(app.notice()));
  }

  void pinningAnAxisOffersIt() {
    WindowFixture app;
    app.openText(dividesByItsLength);
    app.document.apply(changeSymbol("n", {.name = "rows"}));
    app.settle();
    QCOMPARE(app.notice(), "");
    app.document.apply(changeSymbol("rows", parseAxis("3").value()));
    app.settle();
    app.click("Simplify");
    QCOMPARE(app.document.model()->allNodes().size(), 1);
    QCOMPARE(app.notice(), "");
  }
};

REGISTER_TEST(SimplifyingTest)

}  // namespace onnxscope

#include "simplifying_test.moc"
