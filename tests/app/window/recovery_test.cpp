#include <QDialog>
#include <QDir>
#include <QDirIterator>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>

#include "app/style/text.h"
#include "app/widgets/file_prompt.h"
#include "app/window/storage/preferences.h"
#include "core/model/editor.h"
#include "core/model/save.h"
#include "core/passes/by_hand/names.h"
#include "core/passes/changes.h"
#include "tests/app/window/window_fixture.h"
#include "tests/core/model/fixtures.h"
#include "tests/support/paths.h"

namespace onnxscope {

class RecoveryTest : public QObject {
  Q_OBJECT

  static constexpr int64_t count = 1 << 16;

  std::optional<Scratch> folder_;
  std::optional<WindowFixture> app_;

  QString modelPath() const { return qs(folder_->path("m.onnx")); }
  static QDir store() { return QFileInfo(preferences::modelFile("", "")).dir(); }
  static QStringList storedEdits() { return store().entryList({"*.edits-*"}); }

  // In place, as exporters do.
  void writeData(float first) const {
    QTest::qSleep(20);
    folder_->write("m.data", ramp(count, first).packed());
  }

  void writeInline(float first, std::string_view body = "y = Add(x, w)") const {
    const ModelPtr model =
        modelFromText(fmt::format("g (float[n] x) => (float[n] y) <float w = {{0}}> {{ {} }}", body));
    ModelEditor editor(model);
    editor.value(valueNamed(*model, "w")).weight = Weight::of(ramp(count, first));
    QTest::qSleep(20);
    folder_->write("m.onnx", serializeModel(*editor.finish()).value());
  }

  // The window goes without being closed, as in a crash.
  void restart() {
    app_.emplace(true);
    app_->open(modelPath());
  }

  void rename(const std::string& name) {
    app_->document.apply(renameNode({0}, name));
    app_->settle();
  }

  void waitForNotice(const char* text) {
    app_->waitUntil([&] { return app_->notice().contains(text); }, text);
  }

  void recover() {
    waitForNotice("never exported");
    app_->click("Recover Them");
  }

  std::string nodeName() const { return app_->document.model()->node({0}).name; }
  bool weightStartsAt(float first) const { return weightOf(app_->document.model())->read() == ramp(count, first); }

  // Puts what release 0.1.0 stored for the model of tests/stored/0.1.0 where it would be for a copy of that model.
  void installFilesOfRelease() {
    app_.reset();
    const auto stored = [](const std::string& name) { return contentsOf(sourcePath("tests/stored/0.1.0/" + name)); };
    for (const char* name : {"m.onnx", "m.data"}) folder_->write(name, stored(name));
    for (const char* suffix : {"feeds", "edits-1.onnx"})
      orThrow(writeFile(preferences::modelFile(modelPath(), suffix).toStdString(), stored(std::string("m.") + suffix)));
    QSettings().sync();
    QDir().mkpath(QFileInfo(QSettings().fileName()).path());
    orThrow(writeFile(QSettings().fileName().toStdString(), stored("onnxscope.conf")));
    QSettings().sync();
  }

 private slots:
  void init() {
    folder_.emplace();
    writeData(0);
    folder_->write("m.onnx", externalModel({{"location", "m.data"}}, count));
    restart();
  }

  void cleanup() {
    app_.reset();
    store().removeRecursively();
    QSettings().clear();
  }

  void anEditStoresOnlyWhatChanged() {
    writeInline(0);
    restart();
    rename("edited");
    app_.reset();
    int64_t bytes = 0;
    for (QDirIterator each(store().path(), QDir::Files, QDirIterator::Subdirectories); each.hasNext();)
      bytes += each.nextFileInfo().size();
    QVERIFY(bytes > 0 && bytes < 1000);
    restart();
    recover();
    QVERIFY(nodeName() == "edited" && weightStartsAt(0));
  }

  void editsOfAnOlderExportGoOntoTheNewGraphAndWeights() {
    rename("edited");
    app_.reset();
    writeInline(5, "y = Add(x, w) [added] z = Neg(x)");
    restart();
    waitForNotice("older version");
    recover();
    QVERIFY(nodeName() == "edited" && weightStartsAt(5) && app_->document.model()->findNode("added"));
  }

  void editsThatNoLongerFitAreRefusedAndKept() {
    rename("edited");
    app_.reset();
    writeInline(5, "y = Mul(x, w)");
    restart();
    recover();
    QVERIFY(app_->notice().contains("do not fit") && app_->notice().contains("never exported"));
    QVERIFY(!app_->document.isModified());
  }

  void anEditAndAnUndoLeaveEditsThatWereNotRecovered() {
    rename("before the crash");
    restart();
    waitForNotice("never exported");
    rename("another");
    app_->press(Qt::Key_Z, Qt::ControlModifier);
    QVERIFY(app_->window.close());
    restart();
    recover();
    QCOMPARE(nodeName(), "before the crash");
  }

  void theEditsOfTwoCrashesAreBothOffered() {
    rename("first");
    restart();
    app_->document.apply(describeModel({.doc = "second"}));
    app_->settle();
    restart();
    recover();
    recover();
    QVERIFY(nodeName() == "first" && app_->document.model()->header().doc == "second");
    app_.reset();
    QCOMPARE(storedEdits().size(), 1);
  }

  void aSecondWindowLeavesLiveEditsAlone() {
    rename("live");
    app_->waitUntil([] { return storedEdits().size() == 2; }, "the edits and their lock");
    {
      WindowFixture second(true);
      second.open(modelPath());
      second.document.apply(renameNode({0}, "other"));
      second.settle();
      QCOMPARE(second.notice(), "");
      second.window.close();
      second.click("Discard the Edits");
    }
    restart();
    recover();
    QCOMPARE(nodeName(), "live");
  }

  void editsCanBeAppliedToAFileThatWasRewrittenInPlace() {
    writeInline(0);
    restart();
    rename("edited");
    writeInline(5, "y = Mul(x, w)");
    waitForNotice("changed on disk");
    app_->click("Apply the Edits to It");
    QVERIFY(app_->notice().contains("do not fit") && nodeName() == "edited");

    writeInline(9);
    waitForNotice("changed on disk");
    app_->click("Apply the Edits to It");
    QVERIFY(nodeName() == "edited" && weightStartsAt(9) && app_->document.isModified());
    VERIFY_OK(saveModel(*app_->document.model(), folder_->path("out.onnx")));
    app_->press(Qt::Key_Z, Qt::ControlModifier);
    QVERIFY(nodeName().empty() && weightStartsAt(9));
  }

  void aDataFileThatIsWrittenAgainIsNoticed() {
    rename("edited");
    writeData(5);
    waitForNotice("changed on disk");
    app_->press(Qt::Key_R, Qt::ControlModifier);
    app_->click("Apply Them to the New File");
    QVERIFY(nodeName() == "edited" && weightStartsAt(5));
  }

  void noDialogSavesOverTheModelsData() {
    QFile::rename(qs(folder_->path("m.data")), qs(folder_->path("w.npz")));
    folder_->write("m.onnx", externalModel({{"location", "w.npz"}}, count));
    restart();
    VERIFY_FAILS(checkMaySave(&app_->window, qs(folder_->path("w.npz")), MayReplace::Feeds), "the model's weights");
    VERIFY_FAILS(checkMaySave(&app_->window, modelPath(), MayReplace::Nothing), "is the model");

    const std::string feed = folder_->write("x.csv", "1,2\n");
    app_->document.loadFeeds(qs(feed));
    app_->settle();
    app_->press(Qt::Key_S, Qt::ControlModifier);
    app_->find<QLineEdit>("Save as")->setText(qs(feed));
    app_->find<QPushButton>("Export")->click();
    QVERIFY(WindowFixture::textOf(app_->find<QDialog>("Export Model")).contains("is a feed"));
  }

  void allThatRelease010StoredOpens() {
    installFilesOfRelease();
    QCOMPARE(preferences::theme(), ThemeChoice::Dark);
    QCOMPARE(preferences::recentFiles(), QStringList{"/tmp/models/m.onnx"});
    QCOMPARE(preferences::provider().threads, 3);
    QCOMPARE(preferences::provider().optimization, Optimization::None);
    QCOMPARE(preferences::layout("window").size(), 66);
    QCOMPARE(preferences::layout("hidden"), "000");
    restart();
    const Document& document = app_->document;
    QVERIFY(document.feedPlan().given == (NamedData{{"x", Tensor::of<float>({2, 3}, {1, 2, 3, 4, 5, 6})}}));
    QCOMPARE(document.feedPlan().seed, 5);
    QCOMPARE(document.breakpoints(), std::set{nodeNamed(*document.model(), "last")});
    recover();
    std::vector<std::string> subjects;
    for (const Change& change : describeChanges(*document.originalModel(), *document.model()))
      subjects.push_back(change.subject);
    QCOMPARE(subjects, (std::vector<std::string>{"node relu", "node last, input 0"}));
    QVERIFY(weightOf(document.model())->read() == ramp(3));
    restart();
    recover();
    QVERIFY(!app_->document.model()->findNode("relu"));
  }

  void aCopyOfRelease010DoesNotGetNewWeights() {
    installFilesOfRelease();
    QTest::qSleep(20);
    folder_->write("m.data", ramp(3, 5).packed());
    restart();
    recover();
    QVERIFY(app_->notice().contains("they need the old weights") && !app_->document.isModified());
    QVERIFY(QFile::exists(preferences::modelFile(modelPath(), "edits-1.onnx")));
  }
};

REGISTER_TEST(RecoveryTest)

}  // namespace onnxscope

#include "recovery_test.moc"
