#include <QJsonArray>

#include "tests/app/cli/program.h"
#include "tests/support/test.h"

namespace onnxscope {

class ReduceCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

 private slots:
  void writesASmallModelThatFailsTheSameWay() {
    const Outcome reduced =
        program_.callOnExample("reduce", "position-table", "bad.npz", {"-o", "small.onnx", "--json"});
    QCOMPARE(reduced.status, 0);
    QVERIFY(reduced.json()["nodes"].toArray().size() <= 3);
    QCOMPARE(program_.folder.names(), (QStringList{"small.npz", "small.onnx", "small_repro.py"}));
    const Outcome run = program_.call({"run", "small.onnx", "--feed", "small.npz", "--json"});
    QCOMPARE(run.status, 1);
    QCOMPARE(run.json()["diagnostics"][0]["runtime_message"], reduced.json()["symptom"]);
    VERIFY_EXITS(program_.call({"reduce", "small.onnx", "--feed", "small.npz", "-o", "small.onnx"}), 2,
                 "choose another name");
  }

  void theScriptKeepsTheSettingThatTheFaultNeeds() {
    program_.writeModel("gelu.onnx", R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
      g (float[4] x) => (float[4] y) { a = Neg(x)  y = com.microsoft.Gelu(a) })");
    VERIFY_EXITS(program_.call({"reduce", "gelu.onnx", "-o", "one.onnx", "--provider", "eigen", "--no-fallback"}), 0,
                 "Reduced 2 nodes to 1");
    QVERIFY(program_.folder.read("one_repro.py").find(R"("eigen", "--no-fallback"])") != std::string::npos);
  }

  void refusesAModelThatWorks() {
    VERIFY_EXITS(program_.callOnExample("reduce", "cache-mask", "good.npz", {"-o", "none.onnx"}), 2,
                 "nothing to reduce");
    QVERIFY(!program_.folder.names().contains("none.onnx"));
  }
};

REGISTER_TEST(ReduceCommandTest)

}  // namespace onnxscope

#include "reduce_command_test.moc"
