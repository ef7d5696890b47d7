#include "app/services/optimizer_check.h"

#include "app/services/explain_message.h"
#include "app/services/fix.h"
#include "app/services/optimizer/fault.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class OptimizerCheckTest : public QObject {
  Q_OBJECT

  using Outcome = OptimizerCheck::Outcome;

  Worker worker_;

  // Folded into the pool, the padding no longer counts as zeros.
  static ModelPtr paddedPool(const std::string& after = "y = Neg(pooled)") {
    return modelFromText(
        "g (float[1,1,4,4] x) => (y) <int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}> { a = Abs(x) low = Neg(a) "
        "[pad] padded = Pad(low, p) [pool] pooled = MaxPool<kernel_shape = [2, 2]>(padded) " +
        after + " }");
  }

  static ModelPtr throwingAtLoad() {
    return modelFromText(
        "g (double[2] x) => (double[2] y) <double low = {1}, double high = {6}> { [first] a = Neg(x) "
        "[relu] t = Relu(a) [clip] c = Clip(t, low, high) [last] y = Neg(c) }");
  }

  AnalysisPtr analysed(const ModelPtr& model, const QString& feeds) {
    return analyse(model, feedsOfShapes(*model, feeds), worker_.describe({}).value().traits).value();
  }

  DiagnosedRunPtr checked(const ModelPtr& model, const QString& feeds, const ProviderConfig& config = {}) {
    return checkOptimizer(worker_, runAndDiagnose(worker_, analysed(model, feeds), config).value()).value();
  }

 private slots:
  void namesThePassAndTheNode() {
    // The ArgMax differs too, but only inherits the fault.
    for (const char* after : {"y = Neg(pooled)", "r = Exp(pooled) y = ArgMax<axis = 3>(r)"}) {
      const ModelPtr model = paddedPool(after);
      const DiagnosedRunPtr run = checked(model, "x=1x1x4x4");
      QCOMPARE(summaryOf(*model, run->diagnostics), "error optimizer-fault at pool");
      QCOMPARE(optimizer::blamedPasses(run->diagnostics[0]), Passes{"Pad_Fusion"});
      QCOMPARE(run->diagnostics[0].causes.at(1).name, "pad");
      QVERIFY(checked(model, "x=1x1x4x4", {.disabledPasses = {"Pad_Fusion"}})->optimizerCheck->outcome ==
              Outcome::Agrees);
    }
  }

  void looksIntoTheBranchThatRuns() {
    const ModelPtr model = modelFromText(
        "g (float[1,1,4,4] x) => (y) <int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}, float low = {-9}> { m = "
        "ReduceMax<keepdims = 0>(x) c = Greater(m, low) "
        "y = If(c) <then_branch = t () => (a) { e = Exp(x) n = Neg(e) q = Pad(n, p) [pool] r = MaxPool<kernel_shape = "
        "[2, 2]>(q) a = Neg(r) }, "
        "else_branch = f () => (b) { b = Neg(x) }> }");
    const DiagnosedRunPtr run = checked(model, "x=1x1x4x4");
    QCOMPARE(summaryOf(*model, run->diagnostics), "error optimizer-fault at pool");
    QCOMPARE(run->diagnostics[0].fixes.size(), 1);
  }

  void onlyWarnsOnGeneratedFeeds() {
    const ModelPtr model = paddedPool();
    QCOMPARE(summaryOf(*model, checked(model, "")->diagnostics), "warning optimizer-fault at pool");
  }

  void findsAFaultBesideRandomNumbers() {
    const ModelPtr model = paddedPool("noise = RandomNormalLike(pooled) y = Add(pooled, noise)");
    QCOMPARE(summaryOf(*model, checked(model, "x=1x1x4x4")->diagnostics), "error optimizer-fault at pool");
  }

  void raisesNoFalseAlarm_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<bool>("differs");
    QTest::newRow("random") << "g (float[n] x) => (y) { r = RandomUniformLike(x) y = Add(x, r) }" << false;
    // Fused, 1 / a * x becomes x / a, whose last bit may differ.
    const QString quotient =
        "g (float[n] x) => (y) <float one = {1}, float shift = {3}, float large = {1e7}> { "
        "a = Add(x, shift) r = Div(one, a) q = Mul(r, x) %1 }";
    QTest::newRow("rounding") << quotient.arg("y = Mul(q, large)") << false;
    QTest::newRow("magnified by a wave") << quotient.arg("m = Mul(q, large) y = Sin(m)") << true;
    QTest::newRow("magnified by a step") << quotient.arg("m = Mul(q, large) y = Cast<to = 7>(m)") << true;
    QTest::newRow("quantised")
        << "g (float[n] x) => (y) <float s = {0.01}, uint8 z = {128}> { a = QuantizeLinear(x, s, z) "
           "b = DequantizeLinear(a, s, z) c = Softmax(b) d = QuantizeLinear(c, s, z) y = DequantizeLinear(d, s, z) }"
        << false;
  }

  void raisesNoFalseAlarm() {
    QFETCH(QString, text);
    QFETCH(bool, differs);
    const ModelPtr model = modelFromText(text.toStdString());
    const DiagnosedRunPtr run = checked(model, "x=100");
    QCOMPARE(summaryOf(*model, run->diagnostics), "");
    QVERIFY2(run->optimizerCheck->outcome == (differs ? Outcome::Rounding : Outcome::Agrees),
             run->optimizerCheck->summary.c_str());
  }

  void checksOnlyWhatAnOptimiserTouched() {
    QVERIFY(!checked(paddedPool(), "x=1x1x4x4", {.optimization = Optimization::None})->optimizerCheck);
    QVERIFY(!checked(paddedPool(), "x=1x1x4x4", {.provider = "eigen"})->optimizerCheck);
  }

  void blamesAStaleShapeThatMisleadsAPass() {
    const ModelPtr model =
        modelFromText("g (float[n] x) => (int64[1] y) <float[2] a> { a = Relu(x) s = Shape(a) y = Neg(s) }");
    const DiagnosedRunPtr run = checked(model, "x=4");
    QCOMPARE(run->diagnostics.size(), 1);
    QVERIFY(run->diagnostics[0].code == "stale-shape" && hasError(run->diagnostics));
    QVERIFY(joined(run->diagnostics[0].details).find("ConstantFolding") != std::string::npos);
  }

  void namesAPassThatThrowsAtLoad() {
    const ModelPtr model = throwingAtLoad();
    const DiagnosedRunPtr run = checked(model, "x=2");
    QCOMPARE(summaryOf(*model, run->diagnostics), "error optimizer-fault at clip");
    QCOMPARE(optimizer::blamedPasses(run->diagnostics[0]), Passes{"FuseReluClip"});
  }

  void repairsOnlyAsAGuess() {
    for (const AnalysisPtr& analysis : {analysed(paddedPool(), "x=1x1x4x4"), analysed(throwingAtLoad(), "x=2")}) {
      QVERIFY(!fixModel(worker_, analysis, {}).value().mayBeWritten());
      const FixOutcome outcome = fixModel(worker_, analysis, {}, {.guess = true}).value();
      QVERIFY(outcome.mayBeWritten());
      const NamedData& feeds = analysis->plan.given;
      QVERIFY(worker_.run(outcome.model, feeds, {}).value().outputs ==
              worker_.run(analysis->model, feeds, {.optimization = Optimization::None}).value().outputs);
    }
  }

  void reproducesAPastedMessage() {
    const ModelPtr model = throwingAtLoad();
    const std::string message = worker_.run(model, {}, {}).value().failure->message;
    const AnalysisPtr explained =
        explainMessage(worker_, analysed(model, ""), {}, "Uncaught Error: " + message).value();
    QCOMPARE(summaryOf(*model, explained->diagnostics), "error optimizer-fault at clip");
  }

  void believesAMessageThatNamesAPass() {
    const AnalysisPtr sound = analysed(modelFromText("g (float[n] x) => (float[n] y) { y = Relu(x) }"), "");
    const auto passesFor = [&](const char* message) {
      return optimizer::blamedPasses(explainMessage(worker_, sound, {}, message).value()->diagnostics.at(0));
    };
    QCOMPARE(passesFor("Exception during initialization: core/optimizer/skip_layer_norm_fusion.cc:12 x was false."),
             Passes{"SkipLayerNormFusion"});
    QCOMPARE(passesFor("GraphTransformer ReshapeFusion modified: 0 with status: OK\nSegmentation fault"), Passes{});
  }

  void repairsWhatOnlyAnotherRuntimeRefuses() {
    const ModelPtr forest = modelFromText(
        "<ir_version: 8, opset_import: [\"\": 17, \"ai.onnx.ml\": 1]> g (float[n,2] x) => (seq(map(int64, float)) "
        "maps, "
        "int64[n,1] label) { p = Softmax(x) maps = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 3]>(p) label = "
        "ArgMax<axis = 1>(p) }");
    const AnalysisPtr pasted =
        explainMessage(worker_, analysed(forest, "x=3x2"), {}, "Non tensor type is temporarily not supported.").value();
    QVERIFY(hasError(runAndDiagnose(worker_, pasted, {}).value()->diagnostics));
    QVERIFY(!fixModel(worker_, pasted, {}).value().mayBeWritten());
    const FixOutcome outcome = fixModel(worker_, pasted, {}, {.guess = true}).value();
    QVERIFY2(outcome.mayBeWritten(), outcome.proof->summary().c_str());
    const Value& first = outcome.model->value(outcome.model->mainGraph().outputs.at(0));
    QCOMPARE(first.name + ": " + declaredTypeText(first.declared), "maps: float32 [n, 2]");
  }
};

REGISTER_TEST(OptimizerCheckTest)

}  // namespace onnxscope

#include "optimizer_check_test.moc"
