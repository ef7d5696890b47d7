#include <QJsonArray>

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

  void refusesSizesThatBreakARequirement() {
    const ProgramRun program;
    program.writeModel("m.onnx", R"(g (float[1, 4, h, w] x) => (float[1, 16, ?, ?] y) {
      [pack] y = SpaceToDepth<blocksize = 2>(x) })");
    VERIFY_EXITS(program.call({"edit", "m.onnx", "-o", "out.onnx", "--dim", "h=33"}), 2, "h must be even");
    VERIFY_EXITS(program.call({"edit", "m.onnx", "-o", "out.onnx", "--axis", "x:3=7"}), 2, "pack (SpaceToDepth)");
    QCOMPARE(program.folder.names(), QStringList{"m.onnx"});
    VERIFY_EXITS(program.call({"edit", "m.onnx", "-o", "out.onnx", "--dim", "h=32"}), 0, "[1, 16, 16, ?]");
  }

  void withNoOptionChangesOnlyWhatCheckReports() {
    const ProgramRun program;
    const char* text = R"(g (float[n, 4] x) => (float[] y, float[n, 4] z) <float[%1, 4] r, int64[1] zero = {0}> {
      r = Relu(x)  y = Neg(r)  z = ReduceMean(x, zero) })";
    for (const auto& [rows, changes] : {std::pair{"n", 0}, {"8", 1}}) {
      program.writeModel("m.onnx", QString(text).arg(rows).toStdString());
      const Outcome edited = program.call({"edit", "m.onnx", "-o", "out.onnx", "--json"});
      QCOMPARE(edited.status, 0);
      QCOMPARE(edited.json()["changes"].toArray().size(), changes);
    }
  }

  void storesNoSizeThatFollowsFromADefault() {
    const ProgramRun program;
    program.writeModel("m.onnx", R"(g (float[1, 8] x, int64[1] k) => (int64[2] y) <int64[1] k = {5}> {
      v, i = TopK(x, k)  y = Shape(v) })");
    QCOMPARE(program.call({"edit", "m.onnx", "-o", "out.onnx", "--store-shapes"}).status, 0);
    const ModelPtr model = loadModel(program.folder.path("out.onnx")).value();
    QVERIFY(!model->value(valueNamed(*model, "v")).declared.shape->at(1).size);
  }

  void changesInputsAndTheOpset() {
    const Outcome edited = edit({"--retype", "x=float16", "--freeze", "k=v:1=[1, 2]", "--opset", "13"});
    VERIFY_EXITS(edited, 0, "opset");
    QCOMPARE(written("x"), "float16 [n, 4]");
    QCOMPARE(written("k=v:1"), "float32 [2]");
  }

  void writesNothingOnABadOption_data() {
    QTest::addColumn<QByteArray>("message");
    QTest::newRow("--axis z:0=1") << QByteArray("INPUT is x, x:0 or k=v:1");
    QTest::newRow("--axis x:2=1") << QByteArray("has no axis 2");
    QTest::newRow("--axis x:0=-1") << QByteArray("give it a name");
    QTest::newRow("--axis x:0=") << QByteArray("needs a name or a size");
    QTest::newRow("--retype x=wide") << QByteArray("no element type named wide");
    QTest::newRow("--freeze z=1") << QByteArray("the model takes x, x:0 and k=v:1");
    QTest::newRow("--freeze x=absent.npy") << QByteArray("no file absent.npy");
    QTest::newRow("--remove-input x") << QByteArray("needs x");
    QTest::newRow("--opset 99") << QByteArray("only between opsets 7 and");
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
