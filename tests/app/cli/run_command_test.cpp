#include <QJsonArray>

#include "core/tensor/npy.h"
#include "tests/app/cli/program.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class RunCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

 private slots:
  void initTestCase() {
    program_.writeModel("chain.onnx", R"(g (float[3] x) => (float[3] y) {
      [root] a = Sqrt(x)
      [twice] b = Add(a, a)
      [negate] y = Neg(b) })");
    program_.folder.write("x.csv", "1,4,9");
  }

  void savesOutputsOrOneNodes_data() {
    QTest::addColumn<QByteArray>("tensor");
    QTest::addColumn<float>("first");
    QTest::newRow("--provider onnxruntime") << QByteArray("y") << -2.0F;
    QTest::newRow("--step") << QByteArray("y") << -2.0F;
    QTest::newRow("--step --until twice") << QByteArray("b") << 2.0F;
    QTest::newRow("--until #0 --provider eigen") << QByteArray("a") << 1.0F;
  }

  void savesOutputsOrOneNodes() {
    QFETCH(QByteArray, tensor);
    QFETCH(float, first);
    const QStringList options = QString(QTest::currentDataTag()).split(' ');
    VERIFY_EXITS(program_.call(QStringList{"run", "chain.onnx", "--feed", "x.csv", "--save", "out.npz"} + options), 0,
                 "Ran on");
    const NamedData saved = readNpz(program_.folder.path("out.npz")).value();
    QCOMPARE(saved.size(), 1);
    QVERIFY(saved.at(tensor.toStdString()).tensor == Tensor::of<float>({3}, {first, 2 * first, 3 * first}));
  }

  void savesNothingOfAFailedRun() {
    VERIFY_EXITS(program_.callOnExample("run", "cache-mask", "bad.npz", {"--step", "--save", "none.npz"}), 1,
                 "none.npz was not written");
    QVERIFY(!program_.folder.names().contains("none.npz"));
  }

  void saysThatInputsWereGenerated() {
    VERIFY_EXITS(program_.call({"run", "chain.onnx", "--seed", "7"}), 0, "Generated x as float32 [3], with seed 7");
  }

  void checksTheOptimiserAfterPrintingTheOutputs() {
    program_.writeModel("pool.onnx", R"(g (float[1,1,1,3] x) => (y) <int64[8] p = {0, 0, 0, 1, 0, 0, 0, 1}> {
      n = Neg(x)  q = Pad(n, p)  [pool] y = MaxPool<kernel_shape = [1, 2]>(q) })");
    const QStringList run{"run", "pool.onnx", "--feed", "x.csv"};
    const Outcome text = program_.call(run);
    VERIFY_EXITS(text, 1, "\nerror[optimizer-fault] pool (MaxPool)");
    QVERIFY(text.output.startsWith("y: float32") && !text.output.contains("no problems"));
    QCOMPARE(program_.call(run + QStringList{"--json"}).json()["optimizer_check"]["outcome"].toString(), "fault");
    VERIFY_EXITS(program_.call(run + QStringList{"--disable-pass", "Pad_Fusion"}), 0, "The outputs agree");
    const Outcome unchecked = program_.call(run + QStringList{"--no-optimizer-check", "--json"});
    QVERIFY(unchecked.status == 0 && unchecked.json()["optimizer_check"].isNull());
  }

  void profilesEveryNode() {
    VERIFY_EXITS(program_.call({"run", "chain.onnx", "--profile"}), 0, "Slowest nodes");
    const QJsonValue profile = program_.call({"run", "chain.onnx", "--profile", "--json"}).json()["profile"];
    QStringList names;
    for (const QJsonValue row : profile["nodes"].toArray()) names << row["name"].toString();
    names.sort();
    QCOMPARE(names, (QStringList{"negate", "root", "twice"}));
    QCOMPARE(profile["operators"].toArray().size(), 3);
  }
};

REGISTER_TEST(RunCommandTest)

}  // namespace onnxscope

#include "run_command_test.moc"
