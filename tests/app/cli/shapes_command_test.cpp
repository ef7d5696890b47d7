#include <QJsonArray>

#include "tests/app/cli/program.h"
#include "tests/support/test.h"

namespace onnxscope {

class ShapesCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

 private slots:
  void writesOneJsonObject() {
    program_.writeModel("model.onnx", R"(g (float["my rows",4] "größe", float[] z) => (y, w) {
      [cut] y, middle, rest = Split<num_outputs=3>("größe")
      w = Relu(z)
    })");
    const Outcome shapes = program_.call({"shapes", "model.onnx", "--json", "--dim", "my rows=5"});
    QCOMPARE(shapes.status, 0);
    const QJsonDocument report = shapes.json();
    QCOMPARE(report["tensors"]["größe"]["type"], "float32");
    QCOMPARE(report["tensors"]["y"]["shape"].toArray(), (QJsonArray{"(my_rows + 2) // 3", 4}));
    QCOMPARE(report["tensors"]["y"]["sizes"].toArray(), (QJsonArray{2, 4}));
    QVERIFY(report["tensors"]["w"]["shape"].isNull());
    QCOMPARE(report["symbols"]["my_rows"], "my rows");
    QCOMPARE(report["requirements"][0]["node"], "cut");
    QCOMPARE(report["requirements"][0]["met"], true);
  }

  void showsWhatAFeedBreaksAndStillSucceeds() {
    const Outcome shapes = program_.callOnExample("shapes", "position-table", "bad.npz");
    VERIFY_EXITS(shapes, 0, "✕ (height // 16) * (width // 16) must be 504  for /Add");
    QVERIFY(shapes.output.contains("/Add fails: cannot broadcast [1, 9, 32] with [1, 505, 32]: axis 1 is 9 and 505"));
    QVERIFY(shapes.output.contains("Nearest sizes that work"));
  }
};

REGISTER_TEST(ShapesCommandTest)

}  // namespace onnxscope

#include "shapes_command_test.moc"
