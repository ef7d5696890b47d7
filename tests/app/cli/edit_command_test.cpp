#include <QCoreApplication>
#include <QJsonDocument>
#include <QProcess>
#include <QTemporaryDir>

#include "core/model/load.h"
#include "core/model/save.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class EditCommandTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QByteArray printed_;

  int edit(const QStringList& options) {
    QFile::remove(folder_.filePath("out.onnx"));
    QProcess program;
    program.setWorkingDirectory(folder_.path());
    program.start(QCoreApplication::applicationDirPath() + "/onnxscope",
                  QStringList{"edit", "in.onnx", "-o", "out.onnx"} + options);
    program.waitForFinished(120'000);
    printed_ = program.readAllStandardOutput() + program.readAllStandardError();
    return program.exitStatus() == QProcess::NormalExit ? program.exitCode() : -1;
  }

  std::string written(std::string_view name) const {
    const ModelPtr model = loadModel(folder_.filePath("out.onnx").toStdString()).value();
    return declaredTypeText(model->value(valueNamed(*model, name)).declared);
  }

 private slots:
  void initTestCase() {
    const ModelPtr model = modelFromText(R"(
      g (float[n, 4] "x", float[n, 4] "x:0", float["a=b"] "k=v:1") => (float[n, 4] y) { s = Add(x, "x:0")  y = Relu(s) })");
    VERIFY_OK(saveModel(*model, folder_.filePath("in.onnx").toStdString()));
  }

  void findsWhereANameEnds() {
    QCOMPARE(edit({"--axis", "x:0=rows", "--axis", "x:0:-2=rows", "--axis", "k=v:1:0=p=q"}), 0);
    QCOMPARE(written("x:0"), "float32 [rows, 4]");
    QCOMPARE(written("y"), "float32 [rows, 4]");
    QCOMPARE(written("k=v:1"), "float32 [p=q]");
    QVERIFY(printed_.contains("+ float32 [rows, 4]"));
  }

  void pinsSymbolsAndStoresShapes() {
    QCOMPARE(edit({"--dim", "n=2", "--dim", "a=b=3", "--store-shapes", "--json"}), 0);
    QCOMPARE(written("s"), "float32 [2, 4]");
    QCOMPARE(written("k=v:1"), "float32 [3]");
    QCOMPARE(QJsonDocument::fromJson(printed_)["changes"][0]["before"].toString(), "float32 [n, 4]");
  }

  void writesNothingOnABadOption_data() {
    QTest::addColumn<QByteArray>("message");
    QTest::newRow("--axis z:0=1") << QByteArray("INPUT is x, x:0 or k=v:1");
    QTest::newRow("--axis x:2=1") << QByteArray("has no axis 2");
    QTest::newRow("--axis x:0=-1") << QByteArray("give it a name");
    QTest::newRow("--axis x:0=") << QByteArray("needs a name or a size");
    QTest::newRow("--dim m=1") << QByteArray("the model has n and a=b");
  }

  void writesNothingOnABadOption() {
    QFETCH(QByteArray, message);
    QCOMPARE(edit(QString(QTest::currentDataTag()).split(' ')), 2);
    QVERIFY2(printed_.contains(message), printed_);
    QVERIFY(!QFile::exists(folder_.filePath("out.onnx")));
  }
};

REGISTER_TEST(EditCommandTest)

}  // namespace onnxscope

#include "edit_command_test.moc"
