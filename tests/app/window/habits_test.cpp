#include <QMenu>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QtTest/qtest_widgets.h>

#include "app/canvas/graph_view.h"
#include "app/panels/callout.h"
#include "app/panels/details_page.h"
#include "app/style/text.h"
#include "app/window/storage/model_memory.h"
#include "app/window/storage/preferences.h"
#include "core/base/atomic_file.h"
#include "core/edit/axes.h"
#include "core/model/save.h"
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

// Follows the link of that text.
void follow(QTextBrowser& page, const QString& text) {
  QTextCursor cursor = page.document()->find(text);
  while (!cursor.isNull() && !cursor.charFormat().isAnchor()) cursor = page.document()->find(text, cursor);
  QVERIFY(!cursor.isNull());
  cursor.setPosition(cursor.selectionStart() + 1);
  QTest::mouseClick(page.viewport(), Qt::LeftButton, {}, page.cursorRect(cursor).center());
}

}  // namespace

class HabitsTest : public QObject {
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
    const QString path = fixture.scratch.filePath("bad.onnx");
    VERIFY_OK(writeFile(path.toStdString(), bytes.toStdString()));
    fixture.drop({path});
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

  void aLinkOutOfTheFolderWaitsForTheUsersWord() {
    WindowFixture fixture;
    const QTemporaryDir elsewhere;
    writeExternalModel(fixture.scratch.filePath("linked.onnx"), elsewhere.filePath("private"));
    QVERIFY(QFile::link(elsewhere.filePath("private"), fixture.scratch.filePath("w.bin")));
    fixture.open(fixture.scratch.filePath("linked.onnx"));
    QVERIFY(hasError(fixture.document.diagnostics()));
    fixture.click("Follow the Links");
    QVERIFY(!hasError(fixture.document.diagnostics()));
  }

  void feedsBreakpointsAndEditsOutliveTheWindow() {
    const QTemporaryDir folder;
    const QString path = folder.filePath("kept.onnx");
    VERIFY_OK(saveModel(*modelFromText(relu), path.toStdString()));
    const FeedPlan plan{.given = {{"x", Tensor::of<float>({1, 3}, {1, 2, 3})}}, .origins = {{"x", "typed"}}, .seed = 5};
    {
      // It goes without being closed, as in a crash.
      WindowFixture first(true);
      first.open(path);
      first.document.setFeedPlan(plan);
      first.document.setBreakpoints({nodeNamed(*first.document.model(), "second")});
      renameBatch(first);
    }
    WindowFixture second(true);
    second.click("kept.onnx");
    QVERIFY(second.document.feedPlan() == plan);
    QCOMPARE(second.document.breakpoints(), std::set{nodeNamed(*second.document.model(), "second")});
    second.click("Recover Them");
    QVERIFY(hasSymbol(second, "rows"));
    QVERIFY(second.document.isModified());
    preferences::forgetRecentFiles();
  }

  // These bytes are what release 0.1 stores. They must open in every later one.
  void memoryOfFormatOneOpens() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("memory").toStdString();
    const QByteArray stored = QByteArray::fromHex(
        "a566666f726d61740165676976656ea14178830781014807000000000000006573697a6573a1416e046473656564056b62726561"
        "6b706f696e7473814161");
    VERIFY_OK(writeFile(path, stored.toStdString()));
    const ModelMemory expected{{.given = {{"x", Tensor::of<int64_t>({1}, {7})}}, .sizes = {{"n", 4}}, .seed = 5},
                               {"a"}};
    QVERIFY(readModelMemory(path).value() == expected);
  }

  void theProviderIsRemembered() {
    const ProviderConfig config{.provider = "openvino",
                                .device = "CPU",
                                .optimization = Optimization::Basic,
                                .threads = 3,
                                .options = {{"a", "b=c"}}};
    preferences::setProvider(config);
    QVERIFY(preferences::provider() == config);
    preferences::setProvider({});
  }

  void aSizeShowsItsTrail() {
    WindowFixture fixture;
    fixture.openText(relu);
    const Model& model = *fixture.document.model();
    fixture.document.select({.value = valueNamed(model, "y")});
    auto* page = fixture.find<DetailsPage>();
    follow(*page, "batch");
    QVERIFY(page->toPlainText().contains("axis 0 of x"));
    QCOMPARE(fixture.window.graphView().marks().trail,
             std::set({valueNamed(model, "x"), valueNamed(model, "t"), valueNamed(model, "y")}));
  }

  void aPastedErrorLandsOnItsNode() {
    WindowFixture fixture;
    fixture.open(qs(examplePath("position-table")));
    fixture.trigger("Explain an Error");
    fixture.find<QPlainTextEdit>("Error message")
        ->setPlainText(
            "Non-zero status code returned while running Add node. Name:'/Add' Status Message: /Add: left "
            "operand cannot broadcast on dim 1 LeftShape: {1,9,32}, RightShape: {1,505,32}");
    fixture.click("Explain");
    const QString callout = WindowFixture::textOf(fixture.find<Callout>());
    QVERIFY2(callout.contains("/Add") && callout.contains("505") && callout.contains("LeftShape"), qPrintable(callout));
  }

  void aProblemOfTheWholeModelHasACalloutToo() {
    WindowFixture fixture;
    fixture.openText(std::string(R"(<ir_version: 14, opset_import: ["": 20]>)") + relu);
    fixture.press(Qt::Key_F8);
    QVERIFY(WindowFixture::textOf(fixture.find<Callout>()).contains("version-too-new"));
    fixture.click("Apply the Fix");
    QVERIFY(fixture.document.diagnostics().empty());
  }

  void namesStayText() {
    WindowFixture fixture;
    fixture.openText(R"(g (float[2] x) => (float[2] y) { ["<b>bold</b> &amp;"] y = Relu(x) })");
    fixture.document.select({fixture.document.model()->allNodes().front()});
    QVERIFY(fixture.find<DetailsPage>()->toPlainText().contains("<b>bold</b> &amp;"));
  }

  void everyActionIsInAMenuWithAKeyOfItsOwn() {
    WindowFixture fixture;
    fixture.openExample("shared-symbol");
    QSet<QAction*> inMenus;
    for (const QMenu* menu : fixture.window.menuBar()->findChildren<QMenu*>()) {
      for (QAction* action : menu->actions()) inMenus << action;
    }
    QSet<QString> keys;
    for (QAction* action : fixture.window.findChildren<QAction*>()) {
      if (action->shortcut().isEmpty() || action->shortcutContext() != Qt::WindowShortcut) continue;
      QVERIFY2(inMenus.contains(action), qPrintable(action->text()));
      QVERIFY2(!keys.contains(action->shortcut().toString()), qPrintable(action->text()));
      keys << action->shortcut().toString();
    }
    for (QAction* action : fixture.window.contextMenu()->actions()) {
      QVERIFY2(action->isSeparator() || inMenus.contains(action), qPrintable(action->text()));
    }
  }

  void itFitsASmallScreen() {
    WindowFixture fixture;
    fixture.openExample("shared-symbol");
    fixture.press(Qt::Key_F5);
    QVERIFY(fixture.window.minimumSizeHint().width() <= 1366);
    QVERIFY(fixture.window.minimumSizeHint().height() <= 700);
  }
};

}  // namespace onnxscope

using onnxscope::HabitsTest;
REGISTER_TEST(HabitsTest)
#include "habits_test.moc"
