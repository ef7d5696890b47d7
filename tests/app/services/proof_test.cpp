#include "app/services/proof.h"

#include <array>

#include "core/model/editor.h"
#include "core/passes/axes.h"
#include "core/passes/by_hand/inputs.h"
#include "core/passes/by_hand/insertion.h"
#include "core/passes/by_hand/literals.h"
#include "core/passes/by_hand/names.h"
#include "core/passes/by_hand/outputs.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/by_hand/wiring.h"
#include "core/passes/stored_shapes.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

ModelPtr withConstant(const ModelPtr& model, std::string_view name, std::string_view text) {
  return setConstant(valueNamed(*model, name), parseTensorText(text).value()).apply(model).value();
}

ModelPtr withAxis(const ModelPtr& model, std::string_view input, int axis, std::string_view to) {
  return changeAxes({{valueNamed(*model, input), axis, parseAxis(to).value()}}).apply(model).value();
}

}  // namespace

class ProofTest : public QObject {
  Q_OBJECT

  Worker worker_;
  QString details_;

  // Of the checker, the run, the comparison with the original, the parts, and the user's program at other sizes.
  QString outcomes(const ProofRequest& request) {
    const auto proof = prove(worker_, request);
    if (!proof) return QString::fromStdString(proof.error().message);
    QStringList words;
    details_.clear();
    for (const ProofStep& step : proof->steps) {
      words << std::array{"pass", "FAIL", "skip", "differs"}.at(static_cast<size_t>(step.outcome));
      details_ += QString::fromStdString(step.title + ": " + step.detail + "\n");
    }
    return proof->holds() == words.contains("FAIL") ? "holds() is wrong" : words.join(' ');
  }

 private slots:
  void cleanup() {
    if (QTest::currentTestFailed()) qInfo().noquote() << details_;
  }

  void provesTheSplitOfASharedSymbol() {
    const ModelPtr model = exampleModel("shared-symbol");
    const FeedPlan bad{.given = readNpz(examplePath("shared-symbol", "bad.npz")).value()};
    QCOMPARE(outcomes({model, model, bad}), "pass FAIL");
    QVERIFY(details_.contains("/MatMul_7"));
    const ModelPtr split = withAxis(withAxis(model, "encoder_output", 1, "source"), "src_mask", 3, "source");
    QCOMPARE(outcomes({model, split, bad}), "pass pass pass");
    QCOMPARE(outcomes({model, storeInferredShapes().apply(split).value(), bad}), "pass pass pass");
  }

  void feedsTheOriginalWhatAnInputWasFrozenTo() {
    const ModelPtr model = modelFromText("g (float[3] x, float[3] k) => (float[3] y) { y = Mul(x, k) }");
    const ModelPtr frozen = freezeInputTo(valueNamed(*model, "k"), "[7, 8, 9]").apply(model).value();
    const ModelPtr retyped = retypeInput(valueNamed(*model, "x"), ElementType::Float64).apply(frozen).value();
    QCOMPARE(outcomes({model, retyped}), "pass pass pass");
  }

  void tellsRightRepairsOfABakedBatchFromWrongOnes() {
    const ModelPtr model = modelFromText(R"(
      g (float[batch, 6] x) => (float[?, ?, ?] y) <int64[3] s = {1, 2, 3}> { r = Reshape(x, s)  y = Softmax(r) })");
    const FeedPlan plan{.sizes = {{"batch", 4}}};
    QCOMPARE(outcomes({model, withConstant(model, "s", "-1, 2, 3"), plan}), "pass pass pass pass skip");
    QCOMPARE(outcomes({model, withConstant(model, "s", "-1, 3, 2"), plan}), "pass pass FAIL pass skip");
    // These two equal the original at its one size.
    QCOMPARE(outcomes({model, withConstant(model, "s", "1, -1, 3"), plan}), "pass pass pass FAIL skip");
    QCOMPARE(outcomes({model, withConstant(model, "s", "1, 2, -1"), plan}), "pass pass pass FAIL skip");
  }

  // The original also runs at 2×6 and 1×12, where it scrambles its data.
  void comparesAtTheSizesThatWereBaked() {
    const ModelPtr model = modelFromText(R"(
      g (float[h, w] x) => (float[?, ?] y) <int64[2] s = {4, 3}> { r = Reshape(x, s)  y = Softmax(r) })");
    QCOMPARE(outcomes({model, withConstant(model, "s", "0, 0"), {.sizes = {{"h", 2}, {"w", 5}}}}),
             "pass pass pass pass skip skip");
    QVERIFY(details_.contains("for x 4×3"));
  }

  void catchesShuffledRows() {
    const ModelPtr model = modelFromText(R"(
      g (float[batch, 4] x) => (float[batch, 4] y) <int64[2] s = {4, 1}> { r = Reshape(x, s)  y = Transpose(r) })");
    QCOMPARE(outcomes({model, withConstant(model, "s", "4, -1"), {.sizes = {{"batch", 2}}}}),
             "pass pass pass FAIL skip");
    QVERIFY(details_.contains("differs from part 0 run alone"));
  }

  void asksForEqualRowsOnlyWhereNothingMixesThem() {
    const ModelPtr model = modelFromText("g (float[1, 4] x) => (float[1, 4] y) { [soft] y = Softmax(x) }");
    QCOMPARE(outcomes({model, withAxis(model, "x", 0, "batch")}), "pass pass pass pass skip");
    QCOMPARE(outcomes({model, withAxis(model, "x", 1, "classes")}), "pass pass pass skip skip");
    QVERIFY(details_.contains("soft (Softmax) may mix"));
  }

  void aFreedAxisMustRunBeyondTheCurrentFeeds() {
    const ModelPtr model =
        modelFromText("g (float[1, 4] x) => (float[1, 2, 2] y) <int64[3] s = {1, 2, 2}> { y = Reshape(x, s) }");
    QCOMPARE(outcomes({model, withAxis(model, "x", 0, "batch"), {.sizes = {{"batch", 1}}}}),
             "pass pass pass FAIL skip");
  }

  void doesNotHoldARepairToWhatTheOriginalGotWrong() {
    const ModelPtr folded = modelFromText(R"(
      g (float[batch, 2, 2] x) => (float[batch, 4] y) <int64[2] s = {1, -1}> { y = Reshape(x, s) })");
    QCOMPARE(outcomes({folded, withConstant(folded, "s", "0, -1"), {.sizes = {{"batch", 3}}}}),
             "pass pass pass pass skip");
    const ModelPtr stale = modelFromText(R"(
      g (float[n] x) => (float[n] y) <float[8] a> { a = Relu(x)  d = Shape(a)  k = Cast<to = 1>(d)  y = Div(a, k) })");
    QCOMPARE(outcomes({stale, refreshStoredShapes().apply(stale).value(), {.sizes = {{"n", 5}}}}), "pass pass pass");
    QVERIFY(details_.contains("for x 8"));
  }

  void allowsForARaisedPrecision() {
    const ModelPtr model = modelFromText(R"(
      g (float[4] x) => (float[4] y) {
        [narrow] h = Cast<to = 10>(x)  w = Cast<to = 1>(h)  e = Mul(w, w)  y = Div(e, w) })");
    const ModelPtr wide = setAttributes(nodeNamed(*model, "narrow"), {Attribute::ofInt("to", 1)}).apply(model).value();
    QCOMPARE(outcomes({model, wide, {.given = {{"x", Tensor::of<float>({4}, {1, 2, 3, 1e6})}}}}), "pass pass pass");
  }

  void failsOnNanFromTheUsersFeeds() {
    const ModelPtr model = modelFromText("g (float[1] x) => (float[1] y) { y = Sqrt(x) }");
    QCOMPARE(outcomes({model, model, {.given = {{"x", Tensor::of<float>({1}, {-1})}}}}), "pass FAIL");
  }

  void doesNotTakeNanInAllPartsForAgreement() {
    const ModelPtr model =
        modelFromText("g (float[1, 4] x) => (float[1, 4] y) { e = Exp(x)  n = Neg(e)  y = Sqrt(n) }");
    QCOMPARE(outcomes({model, withAxis(model, "x", 0, "batch")}), "pass pass skip skip skip");
    QVERIFY(details_.contains("only NaN"));
  }

  void seedsRandomOperators() {
    const ModelPtr model = modelFromText("g (float[n] x) => (float[n] y) { r = RandomNormalLike(x)  y = Add(x, r) }");
    QCOMPARE(outcomes({model, withAxis(model, "x", 0, "length")}), "pass pass pass");
  }

  void comparesAtPinnedAndMergedSizes() {
    const ModelPtr model = modelFromText("g (float[m] a, float[n] b) => (float[?] y) { y = Concat<axis = 0>(a, b) }");
    QCOMPARE(outcomes({model, withAxis(model, "a", 0, "7")}), "pass pass pass");
    QCOMPARE(outcomes({model, withAxis(model, "a", 0, "n")}), "pass pass pass");
  }

  void comparesOnAnotherProviderIfTheChosenOneRefusesTheOriginal() {
    const ModelPtr model =
        modelFromText(R"(<ir_version: 14, opset_import: ["": 20]> g (float[2] x) => (float[2] y) { y = Abs(x) })");
    ModelEditor editor(model);
    editor.header().irVersion = 10;
    QCOMPARE(outcomes({model, editor.finish()}), "pass pass pass");
  }

  void reportsWhatEditsByHandChange() {
    const ModelPtr model = modelFromText("g (float[n] x) => (float[n] y) { a = Exp(x)  [neg] b = Neg(a)  y = Sin(b) }");
    const auto after = [&](const Edit& edit) {
      return outcomes({.original = model, .edited = edit.apply(model).value(), .editedByHand = true});
    };
    QCOMPARE(after(bypassNodes({nodeNamed(*model, "neg")})), "pass pass differs");
    QVERIFY(details_.contains("y: "));
    QCOMPARE(after(renameValue(valueNamed(*model, "x"), "input")), "pass pass pass");
    QCOMPARE(after(renameValue(valueNamed(*model, "y"), "output")), "pass pass pass");
    QCOMPARE(after(extractPart({valueNamed(*model, "a")}, {valueNamed(*model, "b")})), "pass pass pass");
    QCOMPARE(after(insertCast(valueNamed(*model, "a"), {}, ElementType::Bool)), "FAIL FAIL");
  }

  void aCheckerThatStopsAtAFaultOfTheOriginalHasNeitherPassedNorFailed() {
    // ONNX Runtime has this operator in the default domain, and onnx does not.
    const std::string rest = "[norm] y = SimplifiedLayerNormalization(a, w) }";
    const std::string head = "g (float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 2}> { [relu] a = Relu(";
    const ModelPtr model = modelFromText(head + "x) " + rest);
    QCOMPARE(outcomes({model, renameNode(nodeNamed(*model, "norm"), "rms").apply(model).value()}), "skip pass pass");
    const ModelPtr broken = modelFromText(head + "lost) " + rest);
    const auto mended = reconnectInput({nodeNamed(*broken, "relu"), 0}, valueNamed(*broken, "x")).apply(broken);
    QCOMPARE(outcomes({broken, mended.value()}), "skip pass skip");
    QCOMPARE(prove(worker_, {broken, mended.value()})->summary(),
             "Checked that it runs on the current feeds. Not checked whether it passes the onnx checker or gives the "
             "original's outputs.");
  }

  void feedsBothModelsAnInputThatHasADefault() {
    const ModelPtr model = modelFromText("g (float[n] x, float k) => (float[n] y) <float k = {2}> { y = Mul(x, k) }");
    const FeedPlan plan{.given = {{"x", Tensor::of<float>({2}, {1, 2})}, {"k", Tensor::of<float>({}, {5})}}};
    QCOMPARE(outcomes({model, withAxis(model, "x", 0, "length"), plan}), "pass pass pass");
  }

  void canBeCancelled() {
    const ModelPtr model = exampleModel("shared-symbol");
    const auto proof = prove(worker_, {model, model}, {.isCancelled = [] { return true; }});
    QVERIFY(!proof && proof.error().cancelled);
  }
};

REGISTER_TEST(ProofTest)

}  // namespace onnxscope

#include "proof_test.moc"
