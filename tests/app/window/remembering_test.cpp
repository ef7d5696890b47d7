#include <QComboBox>
#include <QDir>
#include <QLineEdit>
#include <QSettings>
#include <QTabWidget>
#include <QtTest/qtest_widgets.h>

#include "app/panels/investigation/new_window.h"
#include "app/style/text.h"
#include "app/window/storage/model_memory.h"
#include "app/window/storage/preferences.h"
#include "core/model/save.h"
#include "core/passes/axes.h"
#include "core/platform/atomic_file.h"
#include "core/tensor/npy.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class RememberingTest : public QObject {
  Q_OBJECT

  static constexpr auto relu =
      "g (float[batch, 3] x) => (float[batch, 3] y) { [first] t = Relu(x) [second] y = Neg(t) }";

  std::optional<Scratch> folder_;
  std::optional<WindowFixture> app_;

  QString kept() const { return qs(folder_->path("kept.onnx")); }

  // The window goes without being closed, as in a crash.
  void restart() {
    app_.emplace(true);
    app_->click("kept.onnx");
  }

  void renameBatch() {
    app_->document.apply(changeSymbol("batch", {.name = "rows"}));
    app_->settle();
  }

  bool hasStoredEdits() const {
    const QFileInfo stem(preferences::modelFile(kept(), "edits-"));
    return !stem.dir().entryList({stem.fileName() + "*"}).empty();
  }

  void waitForRecovery() {
    app_->waitUntil([&] { return app_->notice().contains("never exported"); });
  }

 private slots:
  void init() {
    folder_.emplace();
    VERIFY_OK(saveModel(*modelFromText(relu), kept().toStdString()));
    app_.emplace(true);
    app_->open(kept());
  }

  void cleanup() {
    app_.reset();
    preferences::forgetRecentFiles();
    QSettings().clear();
  }

  void feedsBreakpointsAndEditsOutliveTheWindow() {
    const FeedPlan plan{.given = {{"x", Tensor::of<float>({1, 3}, {1, 2, 3})}}, .origins = {{"x", "typed"}}, .seed = 5};
    app_->document.setFeedPlan(plan);
    app_->document.setBreakpoints({nodeNamed(*app_->document.model(), "second")});
    renameBatch();
    restart();
    QVERIFY(app_->document.feedPlan() == plan);
    QCOMPARE(app_->document.breakpoints(), std::set{nodeNamed(*app_->document.model(), "second")});
    waitForRecovery();
    emit app_->document.noticed("Other news leaves the offer alone.");
    app_->click("Recover Them");
    QVERIFY(app_->document.symbolicShapes()->findSymbol("rows") != nullptr);
    QVERIFY(app_->document.isModified());
  }

  void editsFromBeforeACrashCanBeDiscarded() {
    renameBatch();
    restart();
    waitForRecovery();
    app_->click("Discard");
    app_.reset();
    QVERIFY(!hasStoredEdits());
  }

  void editsAreNotOfferedForAnotherModel() {
    renameBatch();
    restart();
    waitForRecovery();
    app_->openText(relu);
    QCOMPARE(app_->notice(), "");
    app_->open(kept());
    waitForRecovery();
  }

  void editsAreKeptUntilTheyHaveLeftTheWindow() {
    renameBatch();
    app_->open(app_->path("absent.onnx"));
    app_->click("Discard the Edits");
    restart();
    waitForRecovery();
    app_->click("Recover Them");
    app_->window.close();
    app_->click("Discard the Edits");
    app_.reset();
    QVERIFY(!hasStoredEdits());
  }

  void feedsThatWereNotCopiedAreAllReadAgain() {
    const QString path = app_->openText("g (float[1] a, float[1] b) => (float[1] y) { y = Add(a, b) }");
    app_->open(kept());
    const NamedData feeds{{"a", Tensor::of<float>({1}, {1})}, {"b", Tensor::of<float>({1}, {2})}};
    const std::string file = folder_->path("large.npz");
    VERIFY_OK(writeNpz(file, feeds));
    VERIFY_OK(writeModelMemory(preferences::modelFile(path, "feeds").toStdString(),
                               {{.origins = {{"a", file}, {"b", file}}}}));
    app_->open(path);
    QVERIFY(app_->document.feedPlan().given == feeds);
  }

  void rememberedFeedsGiveWayToNewerOnesAndRunsWaitForThem() {
    const Tensor remembered = Tensor::of<float>({1, 3}, {1, 2, 3});
    app_->document.setFeedPlan({.given = {{"x", remembered}}, .origins = {{"x", "typed"}}});
    app_->document.open(kept(), [&] { app_->document.run(); });
    app_->settle();
    QVERIFY(app_->document.lastRun()->feeds.data.at("x").tensor == remembered);
    app_->document.open(kept(), [&] { app_->document.setFeedPlan({.seed = 9}); });
    app_->settle();
    QVERIFY(app_->document.feedPlan() == FeedPlan{.seed = 9});
  }

  void feedsOfALaterFormatAreReportedAndLeftAlone() {
    app_.reset();
    const std::string file = preferences::modelFile(kept(), "feeds").toStdString();
    const std::string later = QByteArray::fromHex("a166666f726d617402").toStdString();
    VERIFY_OK(writeFile(file, later));
    restart();
    QVERIFY(app_->notice().contains("from a newer onnxscope"));
    app_.reset();
    QCOMPARE(contentsOf(file), later);
  }

  // These bytes are what release 0.1 stores. They must open in every later one.
  void memoryOfFormatOneOpens() {
    const QByteArray stored = QByteArray::fromHex(
        "a566666f726d61740165676976656ea14178830781014807000000000000006573697a6573a1416e046473656564056b62726561"
        "6b706f696e7473814161");
    const std::string path = folder_->write("memory", stored.toStdString());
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
    app_->document.setProviderConfig(config);
    QVERIFY(preferences::provider() == config);
  }

  void anExampleOnlyBorrowsItsProvider() {
    const ProviderConfig own{.optimization = Optimization::Basic, .threads = 3};
    app_->document.setProviderConfig(own);
    app_->openExample("dynamic-rank");
    QCOMPARE(app_->document.providerConfig().provider, "openvino");
    QVERIFY(preferences::provider() == own);
    app_->open(kept());
    QVERIFY(app_->document.providerConfig() == own);

    app_->openExample("dynamic-rank");
    QTest::keyClick(app_->find<QComboBox>("Provider"), Qt::Key_Home);
    QVERIFY(app_->document.providerConfig() == own && preferences::provider() == own);
  }

  void theLayoutAndTheThemeAreRemembered() {
    app_->press(Qt::Key_3, Qt::AltModifier);
    app_->trigger("theme.light");
    app_->window.resize(780, 560);
    QVERIFY(app_->window.close());
    restart();
    QVERIFY(app_->find<QTabWidget>("Sidebar") && !app_->find<QTabWidget>("Inspector"));
    QCOMPARE(app_->window.height(), 560);
    QCOMPARE(preferences::theme(), ThemeChoice::Light);
    QCOMPARE(QSettings().value("format"), 1);
  }

  void aTemporaryModelIsNeitherListedNorExportedBeside() {
    const QTemporaryDir temporary(temporaryModelPrefix() + "XXXXXX");
    QVERIFY(QFile::copy(kept(), temporary.filePath("reduced.onnx")));
    app_->open(temporary.filePath("reduced.onnx"));
    QCOMPARE(preferences::recentFiles(), QStringList{kept()});
    app_->trigger("file.export");
    QCOMPARE(app_->find<QLineEdit>("Save as")->text(), QDir::home().filePath("reduced.fixed.onnx"));
  }

  void aNewWindowIsToldTheProvider() {
    QCOMPARE(providerArguments({}), QStringList{"--provider=onnxruntime"});
    const ProviderConfig config{
        .device = "CPU", .optimization = Optimization::None, .options = {{"a", "b=c"}}, .disabledPasses = {"Fold"}};
    QCOMPARE(providerArguments(config).join(' '),
             "--provider=onnxruntime:CPU --optimize=none --provider-option=a=b=c --disable-pass=Fold");
  }
};

REGISTER_TEST(RememberingTest)

}  // namespace onnxscope

#include "remembering_test.moc"
