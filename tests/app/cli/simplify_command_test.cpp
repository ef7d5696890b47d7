#include <QJsonArray>

#include "core/model/load.h"
#include "tests/app/cli/program.h"
#include "tests/support/formula.h"
#include "tests/support/test.h"

namespace onnxscope {

class SimplifyCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  Outcome simplify(const QStringList& options) const {
    return program_.call(QStringList{"simplify", "in.onnx", "-o", "out.onnx"} + options);
  }

  std::string written() const { return formulaOf(*loadModel(program_.folder.path("out.onnx")).value()); }

 private slots:
  void initTestCase() {
    program_.writeModel("in.onnx", R"(g (float[n, 4] x) => (float[n, 4] y) <int64 first = {0}> {
      a = Identity(x)  d = Shape(a)  n = Gather(d, first)  f = Cast<to = 1>(n)  y = Div(a, f) })");
  }

  void keepsAxesDynamicAndSaysWhatItChecked() {
    VERIFY_EXITS(simplify({}), 0, "for n = 1; for n = 0");
    QCOMPARE(written(), "Div(x,Cast<1>(Gather(Shape(x),0)))");
  }

  void pinsFirst() {
    const Outcome pinned = simplify({"--dim", "n=3", "--json"});
    VERIFY_EXITS(pinned, 0, "Fold constants");
    QCOMPARE(pinned.json()["nodes_after"].toInt(), 1);
    QCOMPARE(written(), "Div(x,3)");
    VERIFY_EXITS(simplify({"--dim", "rows=3"}), 2, "rows");
  }

  void saysWhenOutputsCouldNotBeChecked() {
    program_.writeModel("custom.onnx", R"(<ir_version: 10, opset_import: ["": 20, "mine": 1]>
      g (float[2] x) => (float[2] y) { a = Identity(x)  y = mine.Secret(a) })");
    VERIFY_EXITS(program_.call({"simplify", "custom.onnx", "-o", "out.onnx"}), 0, "Not checked whether it");
    QCOMPARE(written(), "Secret(x)");
  }
};

REGISTER_TEST(SimplifyCommandTest)

}  // namespace onnxscope

#include "simplify_command_test.moc"
