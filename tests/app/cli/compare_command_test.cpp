#include <QJsonArray>

#include "tests/app/cli/program.h"
#include "tests/support/test.h"

namespace onnxscope {

class CompareCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  Outcome compare(const QStringList& options) const {
    return program_.call(QStringList{"compare", "reciprocal.onnx", "--feed", "feeds.json"} + options);
  }

 private slots:
  void initTestCase() {
    // ONNX Runtime rewrites (1 / x) * y as y / x, which is not the same for integers.
    program_.writeModel("reciprocal.onnx", R"(g (int64[2] x, int64[2] y) => (int64[2] out) <int64 one = {1}> {
      [divide] a = Div(one, x)
      [multiply] b = Mul(a, y)
      [after] out = Neg(b) })");
    program_.folder.write("feeds.json", R"({"x": [2, 3], "y": [8, 9]})");
  }

  void exitsZeroWhenProvidersAgree() {
    const Outcome compared = program_.callOnExample("compare", "cache-mask", "good.npz",
                                                    {"--provider", "onnxruntime", "--provider", "eigen", "--json"});
    QCOMPARE(compared.status, 0);
    QCOMPARE(compared.json()["agree"], true);
    QVERIFY(compared.json()["node"].isNull() && compared.json()["nodes_compared"].toInt() > 10);
  }

  void namesTheFirstNodeThatDiffers() {
    program_.writeModel("sum.onnx", "g (float[4] x) => (float[4] y) { a = Exp(x)  [mix] b = Add(a, x)  y = Neg(b) }");
    program_.writeModel("product.onnx",
                        "g (float[4] x) => (float[4] y) { a = Exp(x)  [mix] b = Mul(a, x)  y = Neg(b) }");
    VERIFY_EXITS(program_.call({"compare", "sum.onnx", "--against", "product.onnx"}), 1, "first differ at mix (Add)");
    QCOMPARE(program_.call({"compare", "sum.onnx", "--against", "product.onnx", "--json"}).json()["made_by"], "mix");
  }

  void namesANodeThatOnlyTheOtherModelHas() {
    program_.writeModel("short.onnx", "g (float[4] x) => (float[4] y) { [grow] y = Exp(x) }");
    program_.writeModel("long.onnx", "g (float[4] x) => (float[4] y) { [grow] a = Exp(x)  [flip] y = Neg(a) }");
    VERIFY_EXITS(program_.call({"compare", "short.onnx", "--against", "long.onnx"}), 1, "another node, flip (Neg)");
  }

  void diffListsChangesAndExitsOne() {
    program_.writeModel("a.onnx", "g (float[2] x) => (float[2] y) <float k = {2}> { t = Exp(x) y = Mul(t, k) }");
    program_.writeModel("b.onnx", "g (float[2] x) => (float[2] y) <float j = {2}> { u = Exp(x) y = Mul(u, j) }");
    program_.writeModel("c.onnx",
                        "g (float[2] x) => (float[2] y) <float j = {3}> { u = Exp(x) [scale] y = Mul(u, j) }");
    VERIFY_EXITS(program_.call({"diff", "a.onnx", "b.onnx"}), 0, "No difference");
    VERIFY_EXITS(program_.call({"diff", "a.onnx", "c.onnx"}), 1, "float32 2 → float32 3");
    const QJsonArray changes = program_.call({"diff", "a.onnx", "c.onnx", "--json"}).json()["changes"].toArray();
    QCOMPARE(changes.size(), 1);
    QVERIFY(changes[0]["kind"] == "weight" && changes[0]["node"] == "scale" && changes[0]["tensor"] == "j");
    QCOMPARE(program_.call({"diff", "a.onnx", "absent.onnx"}).status, 2);
  }

  void feedsMayBeForEitherModel() {
    program_.writeModel("one.onnx", "g (float[2] x) => (float[2] y) { y = Neg(x) }");
    program_.writeModel("two.onnx", "g (float[2] in, float[2] k) => (float[2] y) { y = Mul(in, k) }");
    program_.folder.write("two.json", R"({"in": [2, 3], "k": [-1, -1]})");
    VERIFY_EXITS(program_.call({"compare", "one.onnx", "--against", "two.onnx", "--feed", "two.json"}), 0,
                 "The input x is named in in two.onnx");
  }

  void comparesWithWhatRunSaved() {
    QCOMPARE(
        program_.call({"run", "reciprocal.onnx", "--feed", "feeds.json", "--optimize", "none", "--save", "right.npz"})
            .status,
        0);
    QCOMPARE(compare({"--expected", "right.npz", "--provider", "eigen"}).status, 0);
    QCOMPARE(compare({"--expected", "right.npz"}).status, 1);
  }

  void blamesAPassAndSaysHowToTurnItOff() {
    VERIFY_EXITS(compare({"--optimize", "none", "--optimize", "all"}), 1, "use --blame");
    VERIFY_EXITS(compare({"--blame", "--save-optimized", "optimised.onnx"}), 1, "--disable-pass DivMulFusion");
    QCOMPARE(program_.call({"shapes", "optimised.onnx"}).status, 0);
    QCOMPARE(compare({"--blame", "--json"}).json()["passes"].toArray(), QJsonArray{"DivMulFusion"});
    QCOMPARE(compare({"--blame", "--disable-pass", "DivMulFusion"}).status, 0);
  }

  void namesTheNodesThatGotNoSecondOpinion() {
    program_.writeModel("gelu.onnx", R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
      g (float[4] x) => (float[4] y) { a = Neg(x)  [foreign] y = com.microsoft.Gelu(a) })");
    VERIFY_EXITS(program_.call({"compare", "gelu.onnx"}), 0, "foreign");
    QCOMPARE(program_.call({"compare", "gelu.onnx", "--json"}).json()["borrowed"].toArray(), QJsonArray{"foreign"});
    VERIFY_EXITS(program_.call({"compare", "gelu.onnx", "--no-fallback"}), 1, "Gelu");
  }
};

REGISTER_TEST(CompareCommandTest)

}  // namespace onnxscope

#include "compare_command_test.moc"
