#include <QDialog>
#include <QSignalSpy>
#include <QtTest/qtest_widgets.h>

#include "app/style/text.h"
#include "app/window/source_watch.h"
#include "core/model/save.h"
#include "core/passes/axes.h"
#include "tests/app/window/window_fixture.h"
#include "tests/providers/worker/fixtures.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

constexpr auto relu = "g (float[batch, 3] x) => (float[batch, 3] y) { [first] t = Relu(x) [second] y = Neg(t) }";

void renameBatch(WindowFixture& fixture) {
  fixture.document.apply(changeSymbol("batch", {.name = "rows"}));
  fixture.settle();
}

bool hasSymbol(const WindowFixture& fixture, const char* name) {
  return fixture.document.symbolicShapes()->findSymbol(name) != nullptr;
}

}  // namespace

// Opening, reloading and closing, with and without edits.
class OpeningTest : public QObject {
  Q_OBJECT

 private slots:
  void badFilesLeaveTheModelAndItsEdits_data() {
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QString>("cause");
    QTest::newRow("empty") << QByteArray() << "empty";
    QTest::newRow("pointer") << QByteArray("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
                             << "LFS";
    QTest::newRow("text") << QByteArray("These are notes, and no model.") << "ONNX";
  }

  void badFilesLeaveTheModelAndItsEdits() {
    QFETCH(QByteArray, bytes);
    QFETCH(QString, cause);
    WindowFixture fixture;
    fixture.openText(relu);
    renameBatch(fixture);
    fixture.drop({qs(fixture.scratch.write("bad.onnx", bytes.toStdString()))});
    fixture.click("Discard the Edits");
    QVERIFY2(fixture.notice().contains(cause), qPrintable(fixture.notice()));
    QVERIFY(hasSymbol(fixture, "rows"));
  }

  void aFeedForNoInputIsRefused() {
    WindowFixture fixture;
    fixture.openText(relu);
    fixture.drop({qs(examplePath("shared-symbol", "bad.npz"))});
    QVERIFY2(fixture.notice().contains("decoder_input"), qPrintable(fixture.notice()));
    QVERIFY(fixture.document.feedPlan().given.empty());
  }

  void closingWithEditsAsksFirst() {
    WindowFixture fixture;
    fixture.openText(relu);
    renameBatch(fixture);
    QVERIFY(!fixture.window.close());
    fixture.click("Cancel");
    QVERIFY(fixture.window.isVisible());
    fixture.window.close();
    fixture.click("Discard the Edits");
    QVERIFY(!fixture.window.isVisible());
  }

  void aFileThatIsExportedAgainIsOfferedForReloading() {
    WindowFixture fixture;
    const QString path = fixture.openText(relu);
    fixture.document.setFeedPlan({.sizes = {{"batch", 7}}});
    QTest::qWait(20);
    VERIFY_OK(saveModel(*modelFromText("g (float[batch, 3] x) => (float[batch, 3] y) { [other] y = Abs(x) }"),
                        path.toStdString()));
    fixture.waitUntil([&] { return fixture.notice().contains("changed on disk"); });
    fixture.click("Reload");
    QVERIFY(fixture.document.model()->findNode("other"));
    QCOMPARE(fixture.document.analysis()->feedShapes.sizes.at("batch"), 7);
  }

  void reloadingFindsTheSelectionBreakpointsAndFeedsByName() {
    WindowFixture fixture;
    const QString path = fixture.openText(relu);
    const NodeId second = nodeNamed(*fixture.document.model(), "second");
    fixture.document.select({second});
    fixture.document.setBreakpoints({second});
    fixture.document.setFeedPlan({.given = {{"x", Tensor::of<float>({1, 3}, {1, 2, 3})}}});
    QTest::qWait(20);
    VERIFY_OK(saveModel(*modelFromText("g (float[2] z) => (float[2] y) { [second] y = Abs(z) }"), path.toStdString()));
    fixture.waitUntil([&] { return fixture.notice().contains("changed on disk"); });
    fixture.press(Qt::Key_R, Qt::ControlModifier);
    QCOMPARE(fixture.notice(), "");
    const NodeId moved = nodeNamed(*fixture.document.model(), "second");
    QVERIFY(moved != second && fixture.document.selection().node == moved);
    QCOMPARE(fixture.document.breakpoints(), std::set{moved});
    QVERIFY(!fixture.document.feedPlan().given.contains("z"));
  }

  void anExportOverTheSourceIsNoChangeOnDisk() {
    WindowFixture fixture;
    const QString path = fixture.openText(relu);
    const QSignalSpy changes(new SourceWatch(fixture.document, &fixture.window), &SourceWatch::changed);
    QTest::qWait(20);
    VERIFY_OK(saveModel(*modelFromText(relu), path.toStdString()));
    fixture.document.markExported(fixture.document.model(), path);
    // As with a large model, the reload has not ended when the watch looks.
    fixture.document.stop();
    QTest::qWait(800);
    QCOMPARE(changes.count(), 0);
  }

  void closingGoesOnAfterAnExport() {
    WindowFixture fixture;
    fixture.openText(relu);
    renameBatch(fixture);
    fixture.window.close();
    fixture.click("Export");
    fixture.click("Export");
    QVERIFY(QFile::exists(fixture.path("model.fixed.onnx")));
    QVERIFY(!fixture.window.isVisible());
  }

  void noEditIsLostWithoutAWord() {
    WindowFixture fixture;
    fixture.openText(relu);
    fixture.document.reload();
    fixture.document.apply(changeSymbol("batch", {.name = "rows"}));
    QVERIFY(fixture.notice().contains("The edit was not made"));
    fixture.settle();
    fixture.document.apply(changeSymbol("batch", {.name = "rows"}));
    QVERIFY(!fixture.window.close());
  }

  void aDialogDoesNotOutliveItsModel() {
    WindowFixture fixture;
    fixture.openText(relu);
    fixture.document.reload();
    fixture.trigger("edit.axes");
    QVERIFY(!fixture.find<QDialog>());
  }

  void aLinkOutOfTheFolderWaitsForTheUsersWord() {
    WindowFixture fixture;
    const Scratch elsewhere;
    writeExternalModel(fixture.path("linked.onnx"), qs(elsewhere.path("private")));
    fixture.scratch.link("w.bin", elsewhere.path("private"));
    fixture.open(fixture.path("linked.onnx"));
    QVERIFY(hasError(fixture.document.diagnostics()));
    fixture.click("Follow the Links");
    QVERIFY(!hasError(fixture.document.diagnostics()));
  }
};

}  // namespace onnxscope

using onnxscope::OpeningTest;
REGISTER_TEST(OpeningTest)

#include "opening_test.moc"
