#include <QDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QtTest/qtest_widgets.h>

#include "app/document/job_list.h"
#include "app/panels/changes_view.h"
#include "core/model/load.h"
#include "core/passes/axes.h"
#include "core/passes/by_hand/outputs.h"
#include "core/passes/by_hand/wiring.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class ExportingTest : public QObject {
  Q_OBJECT

  std::unique_ptr<WindowFixture> app_;

  QString shown(const QString& view) const { return app_->find<QTextBrowser>(view)->toPlainText(); }
  QString fixedPath() const { return app_->path("model.fixed.onnx"); }

  static QString typeIn(const QString& path, std::string_view name) {
    const ModelPtr model = loadModel(path.toStdString()).value();
    return QString::fromStdString(declaredTypeText(model->value(valueNamed(*model, name)).declared));
  }

 private slots:
  void init() {
    app_ = std::make_unique<WindowFixture>();
    app_->openText("g (float[1, 2] x) => (float[1, 2] y) { [exp] a = Exp(x)  [neg] y = Neg(a) }");
    app_->document.apply(changeAxes({{valueNamed(*app_->document.model(), "x"), 0, {.name = "batch"}}}));
    app_->settle();
  }

  void cleanup() { app_.reset(); }

  void showsTheChangesProvesThemAndSaves() {
    app_->press(Qt::Key_S, Qt::ControlModifier);
    QVERIFY(shown("Changes").contains("float32 [batch, 2]"));
    QVERIFY2(shown("Checks").contains("along batch"), qPrintable(shown("Checks")));
    app_->click("Store inferred shapes");
    QVERIFY(shown("Changes").contains("1 stored shape"));
    QTest::keyClick(app_->find<QLineEdit>("Save as"), Qt::Key_Return);
    app_->settle();
    QVERIFY(!app_->find<QDialog>());
    QVERIFY(!app_->document.isModified());
    QCOMPARE(typeIn(fixedPath(), "a"), "float32 [batch, 2]");
  }

  void reportsWhatAnEditByHandChanged() {
    app_->document.apply(bypassNodes({nodeNamed(*app_->document.model(), "neg")}));
    app_->trigger("file.export");
    QVERIFY(shown("Checks").contains("Gives other outputs than the original"));
    app_->click("Export");
    QVERIFY(QFile::exists(fixedPath()));
  }

  void provesAPartThatHasLostAFedInput() {
    app_->document.setFeedPlan({.given = {{"x", Tensor::of<float>({1, 2}, {1, 2})}}});
    const Model& model = *app_->document.model();
    app_->document.apply(extractPart({valueNamed(model, "a")}, model.mainGraph().outputs));
    app_->settle();
    app_->trigger("file.export");
    QVERIFY2(app_->find<QPushButton>("Export")->text() == "&Export", qPrintable(shown("Checks")));
  }

  void aFailedProofTakesAClickToOverrule() {
    app_->document.apply(deleteNodes({nodeNamed(*app_->document.model(), "exp")}));
    app_->trigger("file.export");
    QVERIFY(shown("Checks").contains("Does not run on the current feeds"));
    QTest::keyClick(app_->find<QLineEdit>("Save as"), Qt::Key_Return);
    app_->settle();
    QVERIFY(!QFile::exists(fixedPath()));
    app_->click("Export anyway");
    QVERIFY(QFile::exists(fixedPath()));
  }

  void theProofCanBeStoppedAndMadeAgain() {
    // The click is made from the event that starts the proof, before its end can be announced.
    const QObject once;
    connect(&app_->document.jobs(), &JobList::progressed, &once, [&](const QString& stage) {
      auto* stop = app_->find<QPushButton>("Stop the checks");
      if (stop && stage.contains("checker")) stop->click();
    });
    app_->trigger("file.export");
    QCOMPARE(app_->find<QPushButton>("Export")->text(), "&Export anyway");
    app_->document.jobs().disconnect(&once);
    app_->click("Check again");
    QCOMPARE(app_->find<QPushButton>("Export")->text(), "&Export");
  }

  void asksBeforeReplacingAndReloadsItsOwnSource() {
    const QString source = app_->document.path();
    app_->trigger("file.export");
    app_->find<QLineEdit>("Save as")->setText("model");
    app_->click("Export");
    QTest::keyClick(app_->find<QMessageBox>(), Qt::Key_Return);
    app_->settle();
    QCOMPARE(typeIn(source, "x"), "float32 [1, 2]");
    app_->click("Export");
    app_->click("Replace");
    QCOMPARE(typeIn(source, "x"), "float32 [batch, 2]");
    QVERIFY(app_->document.model()->isAsLoaded());
  }

  void staysOpenWhenTheFileCannotBeWritten() {
    app_->trigger("file.export");
    for (const QString& path : {QString("absent/model.onnx"), QString(300, 'x')}) {
      app_->find<QLineEdit>("Save as")->setText(path);
      app_->click("Export");
      QVERIFY(WindowFixture::textOf(app_->find<QDialog>()).contains(path.left(6)));
    }
    app_->click("Cancel");
    QVERIFY(app_->document.isModified());
  }

  void changesStayTextAndWrap() {
    ChangesView view;
    view.setChanges({{"<img src=x>", "%2 <b>", std::string(200, 'w')}});
    QVERIFY(view.toPlainText().contains("<img src=x>") && view.toPlainText().contains("%2 <b>"));
    QVERIFY(view.heightForWidth(380) > view.heightForWidth(3000));
  }
};

REGISTER_TEST(ExportingTest)

}  // namespace onnxscope

#include "exporting_test.moc"
