#include "core/model/load.h"
#include "tests/app/cli/program.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class EditCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  Outcome edit(const QStringList& options) const {
    QFile::remove(program_.folder.path("out.onnx").c_str());
    return program_.call(QStringList{"edit", "in.onnx", "-o", "out.onnx"} + options);
  }

  std::string written(std::string_view name) const {
    const ModelPtr model = loadModel(program_.folder.path("out.onnx")).value();
    return declaredTypeText(model->value(valueNamed(*model, name)).declared);
  }

 private slots:
  void initTestCase() {
    program_.writeModel("in.onnx", R"(
      g (float[n, 4] "x", float[n, 4] "x:0", float["a=b"] "k=v:1") => (float[n, 4] y) { s = Add(x, "x:0")  y = Relu(s) })");
  }

  void findsWhereANameEnds() {
    VERIFY_EXITS(edit({"--axis", "x:0=rows", "--axis", "x:0:-2=rows", "--axis", "k=v:1:0=p=q"}), 0,
                 "+ float32 [rows, 4]");
    QCOMPARE(written("x:0"), "float32 [rows, 4]");
    QCOMPARE(written("y"), "float32 [rows, 4]");
    QCOMPARE(written("k=v:1"), "float32 [p=q]");
  }

  void pinsSymbolsAndStoresShapes() {
    const Outcome edited = edit({"--dim", "n=2", "--dim", "a=b=3", "--store-shapes", "--json"});
    QCOMPARE(edited.status, 0);
    QCOMPARE(written("s"), "float32 [2, 4]");
    QCOMPARE(written("k=v:1"), "float32 [3]");
    QCOMPARE(edited.json()["changes"][0]["before"].toString(), "float32 [n, 4]");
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
    VERIFY_EXITS(edit(QString(QTest::currentDataTag()).split(' ')), 2, message);
    QCOMPARE(program_.folder.names(), QStringList{"in.onnx"});
  }
};

REGISTER_TEST(EditCommandTest)

}  // namespace onnxscope

#include "edit_command_test.moc"
