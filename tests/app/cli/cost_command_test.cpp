#include <QJsonArray>

#include "core/model/save.h"
#include "tests/app/cli/program.h"
#include "tests/support/layered_model.h"
#include "tests/support/test.h"

namespace onnxscope {

class CostCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  Outcome costOfDecoder(const QStringList& options) const {
    return program_.call(
        QStringList{"cost", "decoder.onnx", "--dim", "batch=3", "--dim", "sequence=5", "--dim", "past=7"} + options);
  }

 private slots:
  void initTestCase() { VERIFY_OK(saveModel(*layeredModel(4), program_.folder.path("decoder.onnx"))); }

  void printsTheTotalsAndTheirFormulas() {
    VERIFY_EXITS(costOfDecoder({}), 0, "96 B more for each token, in 4 tensors");
    VERIFY_EXITS(costOfDecoder({"--formulas"}), 0, "= batch*32");
    const QJsonDocument cost = costOfDecoder({"--json"}).json();
    QCOMPARE(cost["parameters"], 4);
    QCOMPARE(cost["multiply_adds"], 14 * 3 * 5 * 4);
    QCOMPARE(cost["cache"]["formula"], "batch * 32");
    QVERIFY(cost["peak"]["node"].toString().startsWith("/model/layers."));
  }

  void sumsThePartsOfALongStackOverItsLayers() {
    VERIFY_OK(saveModel(*layeredModel(6), program_.folder.path("long.onnx")));
    VERIFY_EXITS(program_.call({"cost", "long.onnx"}), 0, "layers.*/mlp  ×6");
    VERIFY_EXITS(program_.call({"cost", "long.onnx", "--json"}), 0, "layers.5/mlp");
  }

  void describesAndExtractsOneModule() {
    const QJsonDocument cost = costOfDecoder({"--module", "layers.2.mlp", "--json"}).json();
    QCOMPARE(cost["multiply_adds"], 2 * 3 * 5 * 4);
    QCOMPARE(cost["inputs"][0]["name"], "middle2");
    QCOMPARE(cost["outputs"][0]["name"], "down2");
    VERIFY_EXITS(costOfDecoder({"--module", "mlp"}), 2, "4 modules are named mlp");
    VERIFY_EXITS(costOfDecoder({"--module", "lp"}), 2, "no module named lp");

    VERIFY_EXITS(program_.call({"render", "decoder.onnx", "--module", "layers.2/mlp", "-o", "mlp.svg"}), 0, "Wrote");
    VERIFY_EXITS(program_.call({"edit", "decoder.onnx", "--extract", "layers.2/mlp", "-o", "mlp.onnx"}), 0, "Wrote");
    VERIFY_EXITS(program_.call({"run", "mlp.onnx"}), 0, "down2: float32");
  }

  void timesManyRunsAndSweepsASymbol() {
    const QStringList profile{"run", "decoder.onnx", "--profile", "--runs", "4"};
    VERIFY_EXITS(program_.call(profile), 0, "in 4 runs");
    const QJsonValue report =
        program_.call(profile + QStringList{"--sweep", "sequence=8,1", "--json"}).json()["profile"];
    QVERIFY(report["timing"]["median_seconds"].toDouble() <= report["timing"]["p95_seconds"].toDouble());
    const QJsonArray points = report["sweep"]["points"].toArray();
    QCOMPARE(points.size(), 2);
    QCOMPARE(points[1]["sizes"]["sequence"], 8);
    QCOMPARE(points[1]["timing"]["runs"], 4);
    VERIFY_EXITS(program_.call(profile + QStringList{"--sweep", "width"}), 2, "they have batch");
    VERIFY_EXITS(program_.call(profile + QStringList{"--sweep", "batch=1,x"}), 2, "not \"x\"");
  }
};

REGISTER_TEST(CostCommandTest)

}  // namespace onnxscope

#include "cost_command_test.moc"
