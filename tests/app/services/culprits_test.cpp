#include <algorithm>

#include "app/services/compare.h"
#include "app/services/keep_in_float.h"
#include "app/services/restore_accuracy.h"
#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "tests/support/models.h"
#include "tests/support/small_network.h"
#include "tests/support/test.h"

Q_DECLARE_METATYPE(onnxscope::SmallNetwork::Form)

namespace onnxscope {

class CulpritsTest : public QObject {
  Q_OBJECT

  using Form = SmallNetwork::Form;
  using Reason = Culprit::Reason;

  Worker worker_;

  Comparison compared(const ModelPtr& converted, const ModelPtr& original, const std::vector<NamedData>& samples) {
    const auto result =
        compareRuns(worker_, {.model = converted, .referenceModel = original, .samples = Samples::of(samples)});
    if (!result) throw std::runtime_error(result.error().message);
    return *result;
  }

  Culprit worstOf(const std::string& converted, const std::string& original, const NamedData& feeds) {
    return compared(modelFromText(converted), modelFromText(original), {feeds}).culprits->ranked.at(0);
  }

  static int countOf(const Model& model, std::string_view opType) {
    return static_cast<int>(
        std::ranges::count_if(model.allNodes(), [&](NodeId id) { return model.node(id).opType == opType; }));
  }

  static NamedData wave(int64_t count, float height) {
    std::vector<float> values(count);
    for (int i = 0; i < count; ++i) values[i] = height * std::sin(static_cast<float>(i) * 1.7F + 0.3F);
    return {{"x", Tensor::of<float>({1, count}, values)}};
  }

  static ModelPtr withoutNames(const ModelPtr& model) {
    ModelEditor editor(model);
    for (const NodeId id : model->allNodes()) editor.node(id).name.clear();
    for (const ValueId id : model->allValues()) {
      if (!model->isGraphInput(id) && !model->isGraphOutput(id)) editor.value(id).name = fmt::format("t{}", id.index);
    }
    return editor.finish();
  }

 private slots:
  void ranksAPlantedBadScaleFirst_data() {
    QTest::addColumn<Form>("form");
    QTest::newRow("pairs") << Form::Pairs;
    QTest::newRow("operators") << Form::Operators;
    QTest::newRow("dynamic") << Form::Dynamic;
  }

  void ranksAPlantedBadScaleFirst() {
    QFETCH(Form, form);
    for (unsigned seed = 0; seed < 12; ++seed) {
      const SmallNetwork network(seed);
      const unsigned kind = form == Form::Dynamic ? 0 : seed % 3;
      const SmallNetwork::BadScale bad{fmt::format("{}{}", kind == 0 ? 'w' : 'h', seed % 4),
                                       std::array{0.6, 30.0, 0.2}[kind]};
      const Comparison comparison = compared(modelFromText(network.quantizedText(form, bad)),
                                             modelFromText(network.floatText()), network.samples());
      const Culprit& worst = comparison.culprits->ranked.at(0);
      QCOMPARE(worst.tensor, bad.tensor);
      QCOMPARE(comparison.model->displayName(worst.node), fmt::format("product{}", seed % 4));
      QVERIFY2(worst.reason == (std::array{Reason::OtherValues, Reason::WideRange, Reason::Clipped}[kind]),
               worst.why.c_str());
      // The runtime's own run has that error, and little else.
      QVERIFY(std::abs(worst.snrDb - comparison.accuracy->snrDb()) < 1);
      QVERIFY(comparison.culprits->notes.empty());
    }
  }

  void aFoldedReluIsNoError() {
    const SmallNetwork network(1);
    const ModelPtr original = modelFromText(network.floatText());
    const ModelPtr converted = modelFromText(network.quantizedText(Form::Pairs));
    for (const ModelPtr& model :
         {converted, withoutNames(converted), withoutNames(modelFromText(network.quantizedText(Form::Operators)))}) {
      const auto culprits = compared(model, original, network.samples()).culprits;
      QCOMPARE(culprits->ranked.size(), 9);
      QVERIFY(culprits->notes.empty());
      for (const Culprit& culprit : culprits->ranked) {
        QVERIFY2(culprit.snrDb > 30 && *culprit.ownSnrDb > 30, culprit.tensor.c_str());
        QVERIFY2(original->findValue(culprit.tensor) && !culprit.tensor.starts_with('p'), culprit.tensor.c_str());
      }
    }
  }

  void eitherModelMayComeFirst() {
    const SmallNetwork network(2);
    const ModelPtr converted = modelFromText(network.quantizedText(Form::Pairs, {"h1", 30}));
    const Comparison comparison = compared(modelFromText(network.floatText()), converted, network.samples());
    QVERIFY(comparison.model == converted);
    QCOMPARE(comparison.culprits->ranked.at(0).tensor, "h1");
  }

  // The first tensor has the larger error, but the model all but ignores it.
  void ranksByHarmAndNotByLocalError() {
    const char* graph = R"(g (float[1, 64] x) => (float[1, 64] y) <float tiny = {{0.001}}, float coarse = {{0.5}},
        float fine = {{0.05}}, int8 zero = {{0}}> {{ a = Sin(x)  b = Cos(x)  {}  c = Mul({}, tiny)  y = Add(c, {}) }})";
    const std::string pairs =
        "qa = QuantizeLinear(a, coarse, zero)  da = DequantizeLinear(qa, coarse, zero) "
        "qb = QuantizeLinear(b, fine, zero)  db = DequantizeLinear(qb, fine, zero)";
    const auto ranked = compared(modelFromText(fmt::format(fmt::runtime(graph), pairs, "da", "db")),
                                 modelFromText(fmt::format(fmt::runtime(graph), "", "a", "b")), {wave(64, 3)})
                            .culprits->ranked;
    QCOMPARE(ranked.at(0).tensor, "b");
    QVERIFY(*ranked.at(1).ownSnrDb < *ranked.at(0).ownSnrDb);
  }

  void saysWhyAnActivationHurts() {
    const auto reasonFor = [&](float spike, const char* scale, int zero) {
      const char* graph =
          "g (float[1, 512] x) => (float[1, 512] y) <float s = {{{}}}, uint8 z = {{{}}}> {{ {}  y = Tanh(a) }}";
      NamedData feeds = wave(512, 1);
      feeds["x"].tensor.mutableAs<float>()[7] = spike;
      return worstOf(fmt::format(fmt::runtime(graph), scale, zero,
                                 "q = QuantizeLinear(x, s, z)  a = DequantizeLinear(q, s, z)"),
                     fmt::format(fmt::runtime(graph), scale, zero, "a = Identity(x)"), feeds)
          .reason;
    };
    QVERIFY(reasonFor(-10000, "39.3", 255) == Reason::Mask);
    QVERIFY(reasonFor(50, "0.2", 5) == Reason::Outliers);
    QVERIFY(reasonFor(1, "0.0079", 128) == Reason::Rounding);
  }

  void findsUnlikeChannelsInAWeightThatIsCastAndScaled() {
    const Culprit worst = worstOf(R"(g (float[1, 2] x) => (float[1, 4] y)
        <int8[2, 4] w_int8 = {127, 1, 2, -1, -100, 3, -2, 2}, float s = {0.1}> { c = Cast<to = 1>(w_int8)  d = Mul(c, s)  y = MatMul(x, d) })",
                                  "g (float[1, 2] x) => (float[1, 4] y) <float[2, 4] w = {12.7, 0.14, 0.17, -0.06, "
                                  "-10.0, 0.26, -0.23, 0.16}> { y = MatMul(x, w) }",
                                  wave(2, 1));
    QCOMPARE(worst.tensor, "w");
    QVERIFY2(worst.reason == Reason::UnlikeChannels, worst.why.c_str());
  }

  void looksIntoBranchesAndPastOperatorsOfOtherDomains() {
    const char* graph = R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
      g (float[1, 8] x) => (float[1, 8] y) <float s = {{0.5}}, int8 z = {{0}}, float one = {{1.0}}> {{
        total = ReduceSumSquare<keepdims = 0>(x)  c = Greater(total, one)
        b = If(c) <then_branch = t () => (float[1, 8] r) {{ a = Sin(x)  {} }}, else_branch = e () => (float[1, 8] n) {{ n = Neg(x) }}>
        y = com.microsoft.FastGelu(b) }})";
    const Comparison comparison =
        compared(modelFromText(fmt::format(fmt::runtime(graph),
                                           "q = QuantizeLinear(a, s, z)  d = DequantizeLinear(q, s, z)  r = Neg(d)")),
                 modelFromText(fmt::format(fmt::runtime(graph), "r = Neg(a)")), {wave(8, 2)});
    QCOMPARE(comparison.culprits->ranked.at(0).tensor, "a");
    QVERIFY(std::abs(comparison.culprits->ranked[0].snrDb - comparison.accuracy->snrDb()) < 0.1);
  }

  void saysSoWhenRoundingIsNotTheCause() {
    const SmallNetwork network(3);
    std::string original = network.floatText();
    original.replace(original.find("Relu(p1)"), 4, "Tanh");
    const auto culprits =
        compared(modelFromText(network.quantizedText(Form::Dynamic)), modelFromText(original), network.samples())
            .culprits;
    QVERIFY(culprits->notes.at(0).starts_with("Rounding is not the only cause"));
  }

  void findsAndRepairsAnOverflowThatTheProviderHides() {
    const ModelPtr original = modelFromText(
        "g (float[1, 8] x) => (float[1, 8] y) { a = Abs(x)  [square] b = Mul(a, a)  c = Div(b, a)  y = Log(c) }");
    const ModelPtr half = modelFromText(R"(g (float[1, 8] x) => (float[1, 8] y) {
        h = Cast<to = 10>(x)  a = Abs(h)  [square] b = Mul(a, a)  c = Div(b, a)  d = Log(c)  y = Cast<to = 1>(d) })");
    const Comparison comparison = compared(half, original, {wave(8, 400)});
    QVERIFY(!comparison.runsDiffer() && !comparison.agrees() && comparison.culprits->inTrueHalf);
    QVERIFY(comparison.first == nodeNamed(*half, "square"));
    QVERIFY(comparison.culprits->ranked.at(0).reason == Reason::Overflow);

    const auto restored = restoreAccuracy(worker_, {half, original, Samples::of({wave(8, 400)})});
    VERIFY_OK(restored);
    QVERIFY(restored->isReached && restored->taken.size() == 1);
    QVERIFY(compared(restored->model, original, {wave(8, 400)}).agrees());
  }

  void keepingEveryNodeInFloatGivesTheOriginal_data() { ranksAPlantedBadScaleFirst_data(); }

  void keepingEveryNodeInFloatGivesTheOriginal() {
    QFETCH(Form, form);
    const SmallNetwork network(4);
    const ModelPtr original = modelFromText(network.floatText());
    const ModelPtr converted = modelFromText(network.quantizedText(form));
    const std::vector all(converted->allNodes().begin(), converted->allNodes().end());
    const auto kept = keepNodesInFloat(all, {original}).apply(converted);
    VERIFY_OK(kept);
    QCOMPARE((*kept)->allNodes().size(), original->allNodes().size());
    QVERIFY(checkerFindings(**kept).empty());
    QVERIFY(compared(*kept, original, network.samples()).agrees());
    VERIFY_FAILS(keepNodesInFloat(all, {original}).apply(*kept), "Nothing there is quantised");

    // Without the original, the weights stay rounded, and the ranges tell where a Relu was.
    const auto alone = keepNodesInFloat(all, {}).apply(converted);
    VERIFY_OK(alone);
    QCOMPARE(countOf(**alone, "Relu"), 3);
    QVERIFY(compared(*alone, original, network.samples()).accuracy->snrDb() > 35);
  }

  void otherNodesKeepTheirIntegerKernels() {
    const SmallNetwork network(5);
    const ModelPtr converted = modelFromText(network.quantizedText(Form::Dynamic));
    const auto kept =
        keepNodesInFloat({nodeNamed(*converted, "product1")}, {modelFromText(network.floatText())}).apply(converted);
    VERIFY_OK(kept);
    QCOMPARE(countOf(**kept, "MatMulInteger"), 3);
    QCOMPARE(countOf(**kept, "MatMul"), 1);
  }

  // ONNX Runtime would otherwise quantise the float weight again, with one scale.
  void aWeightThatIsKeptStaysInFloatInTheRuntime() {
    const ModelPtr original = modelFromText(
        "g (float[1, 2] x) => (float[1, 2] y) <float[2, 2] w = {0.3, 100.0, 0.2, 0.0}> { y = Gemm(x, w) }");
    const ModelPtr converted = modelFromText(R"(g (float[1, 2] x) => (float[1, 2] y)
        <int8[2, 2] w_quantized = {0, 100, 0, 0}, float one = {1.0}, float fine = {0.02}, int8 zero = {0}> {
        q = QuantizeLinear(x, one, zero)  d = DequantizeLinear(q, one, zero)  v = DequantizeLinear(w_quantized, one, zero)
        p = Gemm(d, v)  r = QuantizeLinear(p, fine, zero)  y = DequantizeLinear(r, fine, zero) })");
    const std::vector<NamedData> samples{{{"x", Tensor::of<float>({1, 2}, {0, 5})}}};
    const auto culprits = compared(converted, original, samples).culprits;
    const auto kept = keepCulpritsInFloat({culprits->ranked.at(0)}, culprits->original).apply(converted);
    VERIFY_OK(kept);
    QVERIFY(compared(*kept, original, samples).agrees());
  }

  void unpacksMatMulNBits() {
    // Each byte holds two of a column's values, the first in its low half. They count from 8.
    const ModelPtr converted = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
        g (float[1, 4] x) => (float[1, 2] y) <float[2] s = {0.5, 0.25},
          uint8[2, 1, 8] w_Q4 = {169, 103, 136, 136, 136, 136, 136, 136, 12, 143, 136, 136, 136, 136, 136, 136}> {
        y = com.microsoft.MatMulNBits<K = 4, N = 2, bits = 4, block_size = 16>(x, w_Q4, s) })");
    const ModelPtr original = modelFromText(
        "g (float[1, 4] x) => (float[1, 2] y) <float[4, 2] w = {0.6, 1.1, 0.9, -2.0, -0.4, 1.7, -1.2, 0.1}> { y = "
        "MatMul(x, w) }");
    const Comparison comparison = compared(converted, original, {wave(4, 1)});
    QVERIFY(std::abs(comparison.culprits->ranked.at(0).snrDb - comparison.accuracy->snrDb()) < 0.1);
    const auto kept = keepCulpritsInFloat(comparison.culprits->ranked, {original, Rescaling::None}).apply(converted);
    VERIFY_OK(kept);
    QVERIFY(compared(*kept, original, {wave(4, 1)}).agrees());
  }

  // The converter divided the input's channels by factors, and multiplied the weight's rows by them.
  void allowsForAWeightThatWasSmoothed() {
    const ModelPtr original = modelFromText(
        "g (float[1, 2] x) => (float[1, 4] y) <float[2, 4] w = {1.003, -0.507, 0.252, 0.756, 0.1004, 0.0493, -0.1203, "
        "0.0306}> { y = MatMul(x, w) }");
    const ModelPtr converted = modelFromText(R"(g (float[1, 2] x) => (float[1, 4] y)
        <int8[2, 4] w_quantized = {100, -51, 25, 76, 100, 49, -120, 31}, float s = {0.01}, float[2] f = {1.0, 0.1}> {
        a = Mul(x, f)  v = DequantizeLinear(w_quantized, s)  y = MatMul(a, v) })");
    const auto culprits = compared(converted, original, {wave(2, 1)}).culprits;
    QVERIFY(culprits->original.rescaling != Rescaling::None && culprits->ranked.at(0).snrDb > 40);
    const auto kept = keepCulpritsInFloat(culprits->ranked, {original}).apply(converted);
    VERIFY_OK(kept);
    QVERIFY(compared(*kept, original, {wave(2, 1)}).accuracy->snrDb() > 40);
  }

  // The first weight's second column is ten times the original's, and the second weight's second row a tenth.
  void factorsThatCancelBetweenLayersAreNoCulprits() {
    const ModelPtr original = modelFromText(R"(g (float[1, 4] x) => (float[1, 4] y)
        <float[4, 2] a = {1.003, 0.1004, -0.507, 0.0493, 0.252, -0.1203, 0.756, 0.0306},
         float[2, 4] b = {0.603, -0.907, 0.452, 1.106, 10.04, -4.93, 7.03, 3.06}> { h = MatMul(x, a)  y = MatMul(h, b) })");
    const ModelPtr converted = modelFromText(R"(g (float[1, 4] x) => (float[1, 4] y) <float s = {0.01},
        int8[4, 2] a_quantized = {100, 100, -51, 49, 25, -120, 76, 31},
        int8[2, 4] b_quantized = {60, -91, 45, 111, 100, -49, 70, 31}> {
        u = DequantizeLinear(a_quantized, s)  v = DequantizeLinear(b_quantized, s)  h = MatMul(x, u)  y = MatMul(h, v) })");
    QVERIFY(compared(converted, original, {wave(4, 1)}).culprits->ranked.at(0).snrDb > 30);
  }

  void restoresAccuracyWithTheFewestCulprits() {
    const SmallNetwork network(6);
    RestoreRequest request{modelFromText(network.quantizedText(Form::Operators, {"h1", 0.1})),
                           modelFromText(network.floatText()), Samples::of(network.samples())};
    request.quality = {.snrDb = 28};
    const auto one = restoreAccuracy(worker_, request);
    VERIFY_OK(one);
    QVERIFY(one->isReached && one->before.snrDb() < 10 && one->after.snrDb() > 28);
    QCOMPARE(one->taken.size(), 1);
    QCOMPARE(countOf(*one->model, "QLinearMatMul"), 2);

    request.quality = {.snrDb = 90};
    QCOMPARE(restoreAccuracy(worker_, request).value().taken.size(), 9);
    request.quality = {.snrDb = 400};
    QVERIFY(!restoreAccuracy(worker_, request).value().isReached);
    request.converted = request.original;
    VERIFY_FAILS(restoreAccuracy(worker_, request), "is not a float16 or quantised version");
  }

  void refusesASampleOnWhichTheOriginalGivesNan() {
    const ModelPtr original = modelFromText("g (float[1, 8] x) => (float[1, 8] y) { y = Neg(x) }");
    const ModelPtr converted = modelFromText(R"(g (float[1, 8] x) => (float[1, 8] y) <float s = {0.01}, int8 z = {0}> {
        q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  y = Neg(d) })");
    const Samples samples = Samples::of({wave(8, 1), wave(8, NAN)});
    const std::string words = samples.name(1) + " the original gives NaN in y";
    VERIFY_FAILS(compareRuns(worker_, {.model = converted, .referenceModel = original, .samples = samples}),
                 words.c_str());
    VERIFY_FAILS(restoreAccuracy(worker_, {converted, original, samples}), words.c_str());
  }

  void seesAProductThatReadsTheRowsOfAQuantisedTable() {
    const ModelPtr original = modelFromText(R"(g (int64[2] i) => (float[2, 2] y)
        <float[2, 2] e = {1.002, -0.5, 0.25, 0.75}, float[2, 2] w = {1.2, -1.8, 0.9, 2.2}> { r = Gather(e, i)  y = MatMul(r, w) })");
    const ModelPtr converted = modelFromText(R"(g (int64[2] i) => (float[2, 2] y)
        <int8[2, 2] e_quantized = {100, -50, 25, 75}, int8[2, 2] w_quantized = {60, -90, 45, 110}, float se = {0.01}, float sw = {0.08}> {
        r = Gather(e_quantized, i)  p = MatMulInteger(r, w_quantized)  c = Cast<to = 1>(p)  s = Mul(se, sw)  y = Mul(c, s) })");
    const std::vector<NamedData> samples{{{"i", Tensor::of<int64_t>({2}, {1, 0})}}};
    const Culprit worst = compared(converted, original, samples).culprits->ranked.at(0);
    QVERIFY(worst.tensor == "w" && worst.reason == Reason::OtherValues);
    RestoreRequest request{converted, original, Samples::of(samples)};
    request.quality = {.snrDb = 40};
    const auto restored = restoreAccuracy(worker_, request);
    VERIFY_OK(restored);
    QVERIFY(restored->isReached && restored->taken.size() == 1);
  }

  void aCorrectedBiasGoesBackWithItsWeight() {
    const ModelPtr original = modelFromText(R"(g (float[1, 2] x) => (float[1, 2] y)
        <float[2, 2] w = {0.4, -0.3, 10.0, 7.0}, float[2] b = {1.0, 2.0}> { y = Gemm(x, w, b) })");
    const ModelPtr converted = modelFromText(R"(g (float[1, 2] x) => (float[1, 2] y)
        <int8[2, 2] w_quantized = {0, 0, 10, 7}, float s = {1.0}, float[2] b_corrected = {12.0, -4.0}> {
        v = DequantizeLinear(w_quantized, s)  y = Gemm(x, v, b_corrected) })");
    const std::vector<NamedData> samples{{{"x", Tensor::of<float>({1, 2}, {10, 1})}}};
    const Comparison comparison = compared(converted, original, samples);
    QVERIFY(comparison.culprits->notes.empty());
    // It gives (22, 3) in place of (15, 6).
    QVERIFY(std::abs(comparison.culprits->ranked.at(0).snrDb - 10 * std::log10(261.0 / 58)) < 0.01);
    const auto kept = keepCulpritsInFloat(comparison.culprits->ranked, comparison.culprits->original).apply(converted);
    VERIFY_OK(kept);
    QVERIFY(compared(*kept, original, samples).agrees());
  }

  void aBiasWithACoarseStepHoldsNoMask() {
    for (const char* step : {"0.4", "8.0"}) {
      const Culprit worst = worstOf(
          fmt::format("g (float[1, 2] x) => (float[1, 2] y) <int32[2] b_quantized = {{0, 0}}, float s = {{{}}}> "
                      "{{ d = DequantizeLinear(b_quantized, s)  y = Add(x, d) }}",
                      step),
          "g (float[1, 2] x) => (float[1, 2] y) <float[2] b = {0.1, -0.15}> { y = Add(x, b) }", wave(2, 1));
      QVERIFY2(worst.reason == Reason::WideRange && worst.why.find("too coarse") != std::string::npos,
               worst.why.c_str());
    }
  }

  void canBeCancelled() {
    const SmallNetwork network(7);
    bool hasBegun = false;
    const Progress progress{
        [&] { return hasBegun; },
        [&](std::string_view stage, double) { hasBegun |= stage.starts_with("Measuring the harm"); }};
    const CompareRequest request{.model = modelFromText(network.quantizedText(Form::Pairs)),
                                 .config = {.threads = 1},
                                 .referenceModel = modelFromText(network.floatText())};
    VERIFY_FAILS(compareRuns(worker_, request, progress), "Cancelled");
  }
};

REGISTER_TEST(CulpritsTest)

}  // namespace onnxscope

#include "culprits_test.moc"
