#include "core/base/guarded.h"
#include "core/tensor/npy.h"
#include "tests/app/cli/program.h"
#include "tests/support/test.h"

namespace onnxscope {

// The program computes block(x) = act(scale(x) + 1) with scale(x) = 2x and act(x) = -x, and then act once more.
class CompareByModuleTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  static Tensor pair(float first, float second) { return Tensor::of<float>({2}, {first, second}); }

  Outcome compare(int factor, int term, const char* lastOperator, const NamedData& saved, bool json = false) const {
    program_.writeModel("model.onnx",
                        fmt::format(R"(g (float[2] x) => (float[2] y) <float k = {{{}}}, float c = {{{}}}> {{
      ["/block/scale/Mul"] a = Mul(x, k)
      ["/block/Add"] b = Add(a, c)
      ["/block/act/Neg"] d = Neg(b)
      ["/block/act_1/Neg"] y = {}(d) }})",
                                    factor, term, lastOperator));
    program_.folder.write("x.json", "[1, 2]");
    orThrow(writeNpz(program_.folder.path("saved.npz"), saved));
    QStringList arguments{"compare", "model.onnx", "--feed", "x.json", "--expected", "saved.npz"};
    if (json) arguments << "--json";
    return program_.call(arguments);
  }

  static NamedData withInputs() {
    return {{"y", pair(3, 5)},
            {"block@1:0", pair(3, 5)},
            {"block.scale@1:0", pair(2, 4)},
            {"block.act@1:in0", pair(3, 5)},
            {"block.act@1:0", pair(-3, -5)},
            {"block.act@2:in0", pair(-3, -5)},
            {"block.act@2:0", pair(3, 5)}};
  }

 private slots:
  void isQuietWhenAllAgrees() { VERIFY_EXITS(compare(2, 1, "Neg", withInputs()), 0, "No difference"); }

  void takesPlainModuleNames() {
    const NamedData saved{{"y", pair(3, 5)}, {"block.scale", pair(2, 4)}, {"block.dropout", pair(2, 4)}};
    VERIFY_EXITS(compare(3, 1, "Neg", saved), 1, "first in the module block.scale, which makes the error");
  }

  void refusesNamesOfNoModule() {
    VERIFY_EXITS(compare(2, 1, "Neg", {{"y", pair(3, 5)}, {"encoder", pair(2, 4)}}), 2, "holds encoder");
  }

  void tellsTheCallsOfOneModuleApart() {
    const QJsonValue first = compare(2, 1, "Relu", withInputs(), true).json()["modules"]["first"];
    QCOMPARE(first["module"], "block.act");
    QCOMPARE(first["call"], 2);
  }

  void namesTheModuleFromWhichTheErrorIsInherited() {
    const Outcome compared = compare(2, 7, "Neg", withInputs());
    VERIFY_EXITS(compared, 1, "block.act (call 1), which inherits the error from block");
    VERIFY_EXITS(compared, 1, "/block/Add (Add)");
  }

  void doesNotBlameAModuleWhoseInputIsUnknown() {
    VERIFY_EXITS(compare(2, 7, "Neg", {{"y", pair(3, 5)}, {"block.act", pair(3, 5)}}), 1, "may only inherit");
  }

  void savesTheReportBesideTheText() {
    compare(2, 1, "Neg", withInputs());
    VERIFY_EXITS(program_.call({"check", "model.onnx", "--report", "report.json"}), 0, "Checked model.onnx");
    QVERIFY(QJsonDocument::fromJson(program_.folder.read("report.json").c_str())["diagnostics"].isArray());
    VERIFY_EXITS(program_.call({"check", "model.onnx", "--report", "model.onnx"}), 2, "not overwritten");
    VERIFY_EXITS(program_.call({"fix", "model.onnx", "-o", "new.onnx", "--report", "./new.onnx"}), 2, "of its own");
  }
};

REGISTER_TEST(CompareByModuleTest)

}  // namespace onnxscope

#include "modules_test.moc"
