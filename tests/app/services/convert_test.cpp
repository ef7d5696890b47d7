#include "app/services/convert.h"

#include <algorithm>

#include "app/services/convert/batch_run.h"
#include "core/model/weight_data.h"
#include "core/passes/precision/float32.h"
#include "core/passes/precision/rounding_probe.h"
#include "core/tensor/precision/weight_rows.h"
#include "tests/support/formula.h"
#include "tests/support/models.h"
#include "tests/support/random_weights.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

using enum ElementType;

constexpr auto twoProducts =
    R"(g (float[n, 64] x, float[64, 64] w1, float[64] wb, float[64, 64] w2) => (float[n, 64] y) {
  [first] a = MatMul(x, w1)  b = Add(a, wb)  c = Relu(b)  [second] y = MatMul(c, w2) })";

constexpr auto residualBlock = R"(<ir_version: 6, opset_import: ["": 11]>
  g (float[1, 4, 12, 12] x, float[16, 4, 3, 3] w0, float[16] wb0, float[16, 16, 3, 3] w1, float[16, 16, 3, 3] w2,
     float[16, 16, 3, 3] w3) => (float[1, 16, 1, 1] y) {
  a = Conv<pads = [1, 1, 1, 1]>(x, w0, wb0)  b = Relu(a)  p = MaxPool<kernel_shape = [2, 2]>(b)
  c = Conv<pads = [1, 1, 1, 1]>(p, w1)  d = Relu(c)  e = Conv<pads = [1, 1, 1, 1]>(d, w2)
  f = Add(e, p)  h = Relu(f)  i = Conv(h, w3)  y = GlobalAveragePool(i) })";

int64_t countOf(const Model& model, std::string_view opType) {
  return std::ranges::count(model.allNodes(), opType,
                            [&](NodeId id) { return std::string_view(model.node(id).opType); });
}

std::vector<std::string> nodesOfStep(const ConvertedModel& converted, std::string_view words) {
  std::vector<std::string> names;
  for (const ConvertedModel::Step& step : converted.steps)
    for (const NodeId id : step.nodes)
      if (step.title.find(words) != std::string::npos) names.push_back(converted.model->displayName(id));
  return names;
}

bool isInStep(const ConvertedModel& converted, std::string_view words, std::string_view node) {
  return std::ranges::count(nodesOfStep(converted, words), node) > 0;
}

// Multiplies channel 3 by the factor. A channel is `stride` elements in a row.
Tensor withLargeChannel(Tensor tensor, int64_t stride, int64_t channels, float factor) {
  for (int64_t i = 0; i < tensor.count(); ++i)
    if (i / stride % channels == 3) tensor.mutableAs<float>()[i] *= factor;
  return tensor;
}

}  // namespace

class ConvertTest : public QObject {
  Q_OBJECT

  Worker worker_;

  ConvertedModel converted(const ModelPtr& model, ElementType to, std::vector<NamedData> feeds, Quality quality = {}) {
    const Result<ConvertedModel> result =
        convertModel(worker_, {.model = model, .to = to, .samples = Samples::of(std::move(feeds)), .quality = quality});
    if (!result) throw std::runtime_error(result.error().message);
    if (!result->model) throw std::runtime_error(conversionHeadline(*result) + ": " + result->proof.summary());
    return *result;
  }

  // On eigen, which rounds every node and fuses none.
  double decibelsOn(const NamedData& feeds, const ModelPtr& original, const ModelPtr& other) {
    ModelAccuracy accuracy;
    accuracy.add(feeds, worker_.run(original, feeds, {}).value().outputs,
                 worker_.run(other, feeds, {.provider = "eigen"}).value().outputs);
    return accuracy.snrDb();
  }

  ModelPtr fused(const ModelPtr& model) {
    return worker_.optimizedModel(model, {.optimization = Optimization::Extended}).value();
  }

 private slots:
  void probeRoundsALargeWeightOnlyWhenAsked() {
    const ModelPtr model =
        modelWithWeights("g (float[1, 256] x, float[256, 256] w) => (float[1, 256] y) { y = MatMul(x, w) }");
    const NodeId product = model->allNodes().front();
    const auto negate = [](Rewriter&, NodeBuilder& builder, ValueId exact) { return builder.add("Neg", {exact}); };
    const RoundingProbe probe = makeRoundingProbe(
        model, {{model->findValue("w"), {{product, 1}}, negate}, {model->findValue("x"), {{product, 0}}, negate}});
    QCOMPARE(countOf(*probe.model, "If"), 1);
    NamedData feeds = randomFeeds({1, 256}, 1).front();
    const double exact = worker_.run(model, feeds, {}).value().outputs.at("y").tensor.number(0);
    for (const bool weight : {false, true}) {
      for (const bool input : {false, true}) {
        feeds[probe.switches] = Tensor::of<uint8_t>({2}, {weight, input}).cast(Bool).value();
        const double got = worker_.run(probe.model, feeds, {}).value().outputs.at("y").tensor.number(0);
        QVERIFY(std::abs(got / exact - (weight == input ? 1 : -1)) < 1e-3);
      }
    }
  }

  void float16KeepsTheInterfaceWithTwoCasts() {
    const ModelPtr model = modelWithWeights(twoProducts);
    const ConvertedModel half = converted(model, Float16, randomFeeds({8, 64}, 8));
    QVERIFY(half.keepsQuality() && half.areTestSamplesUnseen);
    QCOMPARE(half.calibrationSamples, 6);
    QCOMPARE(half.testSamples, 2);
    QCOMPARE(half.after.weightBytes * 2, half.before.weightBytes);
    QCOMPARE(countOf(*half.model, "Cast"), 2);
    for (const char* port : {"x", "y"})
      QCOMPARE(half.model->value(valueNamed(*half.model, port)).declared.element, Float32);
  }

  void float16KeepsOnlyWhatOverflows() {
    const ModelPtr model =
        modelWithWeights(R"(g (float[n, 64] x, float[64, 64] w1, float[64, 64] w2) => (float[n, 64] y)
      <float k = {400}> { [first] a = MatMul(x, w1)  b = Mul(a, k)  [square] c = Mul(b, b)  [root] d = Sqrt(c)
        e = Div(d, k)  [second] y = MatMul(e, w2) })");
    const ConvertedModel half = converted(model, Float16, randomFeeds({8, 64}, 4));
    QCOMPARE(nodesOfStep(half, "float16's range"), (std::vector<std::string>{"square", "root"}));
    QVERIFY(decibelsOn(randomFeeds({8, 64}, 1, 7)[0], model, half.model) > 50);
  }

  void float16KeepsWhatHarms() {
    // Nothing overflows, but the sum is rounded to steps of 2.
    const ModelPtr model =
        modelWithWeights(R"(g (float[n, 64] x, float[64, 64] w1, float[64, 64] w2) => (float[n, 64] y)
      <float k = {3000}> { [first] a = MatMul(x, w1)  [up] b = Add(a, k)  [down] c = Sub(b, k)  y = MatMul(c, w2) })");
    const ConvertedModel half = converted(model, Float16, randomFeeds({8, 64}, 4));
    QCOMPARE(nodesOfStep(half, "harms"), (std::vector<std::string>{"up", "down"}));
    QVERIFY(half.keepsQuality());
  }

  void float16ClampsMasksButNoOtherLargeConstant() {
    const ModelPtr model = modelWithWeights(R"(g (float[8, 64] x, float[64, 64] w1) => (float[8, 64] y, float[8, 64] z)
      <float least = {-3.4e38}, float zero = {0}, float large = {1e6}> {
        a = MatMul(x, w1)  hidden = Less(x, zero)  m = Where(hidden, least, zero)  b = Add(a, m)  y = Softmax(b)
        [scaled] z = Mul(a, large) })");
    const ConvertedModel half = converted(model, Float16, randomFeeds({8, 64}, 4));
    const auto numberOf = [&](const char* name) {
      return half.model->constant(valueNamed(*half.model, name))->read()->number(0);
    };
    QCOMPARE(numberOf("least"), -10000);
    QCOMPARE(numberOf("large"), 1e6);
    QCOMPARE(nodesOfStep(half, "float16's range"), std::vector<std::string>{"scaled"});
  }

  void float16KeepsPositionsExactBeyondTheSamples() {
    const ModelPtr model =
        modelWithWeights(R"(g (float[2, 64] x, int64[2, 1] position, float[64, 64] w1) => (float[2, 64] y)
      <float rate = {0.7}> { p = Cast<to = 1>(position)  angle = Mul(p, rate)  s = Sin(angle)  a = MatMul(x, w1)  y = Mul(a, s) })");
    NamedData feeds{{"x", randomTensor({2, 64}, 1)}, {"position", Tensor::of<int64_t>({2, 1}, {1, 2})}};
    const ConvertedModel half = converted(model, Float16, {feeds});
    feeds["position"] = Tensor::of<int64_t>({2, 1}, {30001, 90001});
    QVERIFY(decibelsOn(feeds, model, half.model) > 40);
  }

  void float16LooksIntoBranchesAndSaysWhichItNeverSaw() {
    const ModelPtr model =
        modelWithWeights(R"(g (float[8, 64] x, bool flag, float[64, 64] w1) => (float[8, 64] y) <float k = {1000}> {
      y = If(flag) <then_branch = t () => (float[8, 64] r) { a = MatMul(x, w1)  b = Mul(a, k)  [square] c = Mul(b, b)  r = Sqrt(c) },
                    else_branch = e () => (float[8, 64] s) { s = MatMul(x, w1) }> })");
    const ConvertedModel half =
        converted(model, Float16, {{{"x", randomTensor({8, 64}, 1)}, {"flag", Tensor::of<bool>({}, {true})}}});
    QVERIFY(isInStep(half, "float16's range", "square"));
    QVERIFY(half.after.weightBytes < half.before.weightBytes * 0.51);
    QVERIFY(half.cautions.front().starts_with("No sample reached"));
  }

  void anOverflowOnAHeldBackSampleIsLearntAndSaid() {
    const ModelPtr model = modelWithWeights(
        "g (float[8, 64] x, float[64, 64] w1) => (float[8, 64] y) { a = MatMul(x, w1)  [square] y = Mul(a, a) }");
    std::vector<NamedData> feeds = randomFeeds({8, 64}, 4);
    feeds.back()["x"] = randomTensor({8, 64}, 9, 300);
    const ConvertedModel half = converted(model, Float16, feeds);
    QVERIFY(isInStep(half, "float16's range", "square") && !half.areTestSamplesUnseen);
  }

  void keepingInFloat32LeavesNoNeedlessCast() {
    const ModelPtr half = modelFromText(R"(g (float[4] x) => (float16[4] y) <float16 two = {16384}> {
      h = Cast<to = 10>(x)  [a] p = Mul(h, two)  [b] q = Neg(p)  [c] r = Abs(q)  y = Relu(r) })");
    ModelPtr kept = half;
    for (const char* name : {"a", "c", "b"}) kept = keepInFloat32({nodeNamed(*half, name)}).apply(kept).value();
    QCOMPARE(formulaOf(*kept), "Relu(Cast<10>(Abs(Neg(Mul(x,2)))))");
    QVERIFY(!keepInFloat32({nodeNamed(*half, "a")}).apply(kept));
  }

  void int8ProductsAreFusedAndSmoothed() {
    const ModelPtr model =
        modelWithWeights(twoProducts, {{"w1", withLargeChannel(randomTensor({64, 64}, 1, 0.12F), 64, 64, 0.01F)}});
    std::vector<NamedData> feeds = randomFeeds({32, 64}, 8);
    for (NamedData& feed : feeds) feed["x"] = withLargeChannel(feed["x"].tensor, 1, 64, 100);
    const ConvertedModel small = converted(model, Int8, feeds, {.snrDb = 30});
    QVERIFY(small.keepsQuality() && isInStep(small, "Smooth", "first"));
    QCOMPARE(countOf(*fused(small.model), "DynamicQuantizeMatMul"), 2);
    QVERIFY(small.after.weightBytes < small.before.weightBytes * 0.3);
  }

  void int8ConvolutionsAreFusedAndEqualised() {
    const ModelPtr model = modelWithWeights(
        residualBlock, {{"w1", withLargeChannel(randomTensor({16, 16, 3, 3}, 1, 0.1F), 144, 16, 100)},
                        {"w2", withLargeChannel(randomTensor({16, 16, 3, 3}, 2, 0.1F), 9, 16, 0.01F)}});
    const ConvertedModel small = converted(model, Int8, randomFeeds({1, 4, 12, 12}, 16), {.snrDb = 30});
    QVERIFY(small.keepsQuality() && !nodesOfStep(small, "Smooth").empty());
    QCOMPARE(small.model->opset(), 13);
    const ModelPtr optimized = fused(small.model);
    QCOMPARE(countOf(*optimized, "QLinearConv"), 4);
    QCOMPARE(countOf(*optimized, "QLinearAdd"), 1);
    QCOMPARE(countOf(*optimized, "QuantizeLinear"), 1);
    QVERIFY(decibelsOn(randomFeeds({1, 4, 12, 12}, 1, 7)[0], model, small.model) > 30);
  }

  void int8GivesUpTheHarmfulLayerFirst() {
    // The second product's input has one row so large that the rows which count are rounded away.
    const ModelPtr model =
        modelWithWeights(R"(g (float[4, 64] x, float[64, 64] w1, float[64, 64] w2, float[64, 64] w3) => (float[4, 64] y)
      <float[4, 1] k = {300, 1, 1, 1}> { [first] a = MatMul(x, w1)  b = Mul(a, k)  [second] c = MatMul(b, w2)  d = Div(c, k)
        [third] y = MatMul(d, w3) })");
    const ConvertedModel small = converted(model, Int8, randomFeeds({4, 64}, 16));
    QVERIFY(small.keepsQuality());
    QCOMPARE(nodesOfStep(small, "Dynamic"), (std::vector<std::string>{"first", "third"}));
    QCOMPARE(nodesOfStep(small, "Weights only"), std::vector<std::string>{"second"});
  }

  void int8SaysWhenTheAccuracyCannotBeKept() {
    const Result<ConvertedModel> result = convertModel(worker_, {.model = modelWithWeights(twoProducts),
                                                                 .to = Int8,
                                                                 .samples = Samples::of(randomFeeds({8, 64}, 4)),
                                                                 .quality = {.snrDb = 90}});
    QVERIFY(!result.value().model);
    QCOMPARE(conversionHeadline(*result), "Nothing can be converted to int8 and still keep 90 dB");
  }

  void int8KeepsInFloatTheWeightThatHarms() {
    // One hidden channel is huge, and the weights that read it are so small that they round to 0.
    const ModelPtr model = modelWithWeights(
        R"(g (float[n, 64] x, float[64, 64] w1, float[64, 64] w2, float[64, 64] w3) => (float[n, 64] y) {
      a = MatMul(x, w1)  b = Relu(a)  [second] c = MatMul(b, w2)  d = Relu(c)  y = MatMul(d, w3) })",
        {{"w1", withLargeChannel(randomTensor({64, 64}, 1, 0.12F), 1, 64, 3e6F)},
         {"w2", withLargeChannel(randomTensor({64, 64}, 2, 0.12F), 64, 64, 1e-6F)}});
    for (const Quality& quality : {Quality(), Quality{.cosine = 0.997}}) {
      const ConvertedModel small = converted(model, Int8, randomFeeds({8, 64}, 12), quality);
      QVERIFY(small.keepsQuality());
      QCOMPARE(nodesOfStep(small, "Kept in float32"), std::vector<std::string>{"second"});
    }
  }

  void int8KeepsASharedWeightInFloatForAllItsReaders() {
    const ModelPtr model = modelWithWeights(
        R"(g (float[n, 64] x, float[64, 64] w1, float[64, 64] w2, float[64, 64] w3) => (float[n, 64] y) {
      a = MatMul(x, w1)  b = Relu(a)  [second] c = MatMul(b, w2)  [again] d = MatMul(c, w2)  y = MatMul(d, w3) })",
        {{"w1", withLargeChannel(randomTensor({64, 64}, 1, 0.12F), 1, 64, 3e6F)},
         {"w2", withLargeChannel(randomTensor({64, 64}, 2, 0.12F), 64, 64, 1e-6F)}});
    const ConvertedModel small = converted(model, Int8, randomFeeds({8, 64}, 12), {.cosine = 0.997});
    QVERIFY(small.keepsQuality());
    QCOMPARE(nodesOfStep(small, "Kept in float32"), (std::vector<std::string>{"second", "again"}));
  }

  void refusesASampleOnWhichTheOriginalGivesNan() {
    const ModelPtr model =
        modelWithWeights("g (float[n, 64] x, float[64, 64] w) => (float[n, 64] y) { y = MatMul(x, w) }");
    // One that tunes, one that judges, and one that only calibrates.
    for (const size_t bad : {0, 3, 1}) {
      std::vector<NamedData> feeds = randomFeeds({2, 64}, 32);
      feeds[bad]["x"].tensor.mutableAs<float>()[0] = NAN;
      const Samples samples = Samples::of(feeds);
      const std::string words = samples.name(bad) + " the original gives NaN in y";
      VERIFY_FAILS(convertModel(worker_, {.model = model, .to = Int8, .samples = samples}), words.c_str());
    }
  }

  void int8StoresATiedTableOnce() {
    const ModelPtr model = modelWithWeights(R"(g (int64[n] ids, float[256, 64] w) => (float[n, 256] y) {
      a = Gather(w, ids)  t = Transpose(w)  y = MatMul(a, t) })");
    const ConvertedModel small = converted(model, Int8, {{{"ids", Tensor::of<int64_t>({3}, {0, 17, 255})}}});
    QVERIFY(small.keepsQuality() && small.after.weightBytes < small.before.weightBytes * 0.3);
    QCOMPARE(countOf(*small.model, "MatMulInteger"), 1);
  }

  void generatedValuesCalibrateNoScale() {
    const ConvertedModel small = converted(modelWithWeights(residualBlock), Int8, {});
    QVERIFY(small.cautions.front().starts_with("Generated values prove little"));
    QCOMPARE(countOf(*small.model, "QuantizeLinear"), 0);
    QVERIFY(small.after.weightBytes < small.before.weightBytes * 0.45);
  }

  void noPairOfWeightsCanSaturate() {
    const RowLayout layout{.rows = 1, .inputs = 3, .taps = 49, .kernelWidth = 7};
    const RowRounding rounding{.neighbourCorrelation = 0.95F, .avoidsSaturation = true};
    for (unsigned seed = 0; seed < 50; ++seed) {
      Tensor weights = randomTensor({147}, seed, 0.01F);
      for (float& weight : weights.mutableAs<float>()) weight += seed % 2 == 0 ? 1 : -1;
      std::vector<int8_t> codes(147);
      RowQuantizer(layout, rounding).quantize(0, weights.as<float>(), codes);
      const auto inOrder = [&](int index) { return int{codes[index % 3 * 49 + index / 3]}; };
      for (int index = 1; index < 147; index += 2) QVERIFY(std::abs(inOrder(index - 1) + inOrder(index)) <= 128);
    }
  }

  void aModelCutIntoPartsGivesTheSameOutputs() {
    // Each watched value takes 240 MB.
    const ModelPtr model = modelFromText(
        R"(g (float[1] x) => (float[1] y, float[1] early, float k) <float k = {2}, int64[1] size = {60000000},
        int64[1] zero = {0}, int64[1] one = {1}> {
      early = Mul(x, k)  a = Expand(early, size)  b = Slice(a, zero, one)  c = Expand(b, size)  d = Slice(c, zero, one)
      s = Add(d, early)  e = Expand(s, size)  f = Slice(e, zero, one)  h = Expand(f, size)  i = Slice(h, zero, one)  y = Mul(i, k) })");
    convert::BatchRun batch{
        .model = model, .count = 1, .feeds = [](size_t) { return NamedData{{"x", Tensor::of<float>({1}, {3})}}; }};
    std::vector<double> seen;
    for (const char* name : {"a", "c", "e", "h"}) batch.watched.push_back(valueNamed(*model, name));
    batch.watch = [&](ValueId, const Tensor& tensor) { seen.push_back(tensor.number(0)); };
    batch.finish = [&](size_t, const NamedData&, const NamedData& outputs) {
      for (const char* name : {"y", "early", "k"}) seen.push_back(outputs.at(name).tensor.number(0));
    };
    QCOMPARE(convert::runBatch(worker_, batch, {}).parts, 4);
    QCOMPARE(seen, (std::vector<double>{6, 6, 12, 12, 24, 6, 2}));
  }

  void canBeCancelledAtEveryStage() {
    const ConvertRequest request{.model = modelWithWeights(residualBlock),
                                 .to = Int8,
                                 .samples = Samples::of(randomFeeds({1, 4, 12, 12}, 4)),
                                 .quality = {.snrDb = 70}};
    for (const std::string_view stop :
         {"Running the original", "Calibrating", "Rounding the weights", "Measuring where rounding harms"}) {
      bool isCancelled = false;
      const Progress progress{[&] { return isCancelled; },
                              [&](std::string_view stage, double) { isCancelled |= stage == stop; }};
      const Result<ConvertedModel> result = convertModel(worker_, request, progress);
      QVERIFY2(!result && result.error().cancelled, stop.data());
    }
  }
};

REGISTER_TEST(ConvertTest)

}  // namespace onnxscope

#include "convert_test.moc"
