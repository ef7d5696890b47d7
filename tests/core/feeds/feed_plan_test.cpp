#include "core/feeds/feed_plan.h"

#include "core/shapes/infer.h"
#include "core/tensor/statistics.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

Result<Feeds> feedsFor(const std::string& text, const FeedPlan& plan = {}) {
  const ModelPtr model = modelFromText(text);
  return makeFeeds(*model, **inferShapes(*model), plan);
}

// What is generated for the input named x.
Tensor generated(const std::string& inputs, const std::string& nodes, const FeedPlan& plan = {}) {
  return feedsFor("g (" + inputs + ") => (float[] y) {" + nodes + "}", plan).value().data.at("x").tensor;
}

QPointF rangeOf(const Tensor& tensor) { return {statisticsOf(tensor).min, statisticsOf(tensor).max}; }

}  // namespace

class FeedPlanTest : public QObject {
  Q_OBJECT

 private slots:
  void fedInputsFixTheSizesOfGeneratedOnes() {
    const FeedPlan plan{.given = {{"a", *Tensor::zeros(ElementType::Float32, {5, 7})}}};
    QCOMPARE(generated("float[B,S] a, float[B,T] x", "y = Add(a, x)", plan).dims(), (Dims{5, 7}));
  }

  void inputsOfUnknownRankGetAShapeThatWorks() {
    QCOMPARE(generated("float[] x, float[] k", "y = MatMul(x, k)").dims(), (Dims{3, 3}));
    QCOMPARE(generated("int8[2,3] q, float s, int8[] x", "y = DequantizeLinear(q, s, x)").dims(), Dims{});
  }

  void anImageHasAUsualSizeThatTheModelAccepts() {
    const std::string weight = ", float[8, 3, 16, 16] w";
    QCOMPARE(generated("float[1, 3, h, v] x" + weight, "y = Conv(x, w)").dims(), (Dims{1, 3, 224, 320}));
    QCOMPARE(generated("float[1, h, v, 3] x" + weight, "t = Transpose<perm = [0, 3, 1, 2]>(x)  y = Conv(t, w)").dims(),
             (Dims{1, 224, 320, 3}));
    QCOMPARE(generated("float[1, 3, h, v] x, float[1, 8, 14, 14] table" + weight,
                       "p = Conv<strides = [16, 16]>(x, w)  y = Concat<axis = 1>(p, table)")
                 .dims(),
             (Dims{1, 3, 224, 224}));
    QVERIFY(generated("float[1, 3, past, 64] x", "y = Neg(x)").dims()[2] < 16);
  }

  void aStatedShapeOverridesItsSymbols() {
    const auto feeds = feedsFor("g (float[S] a, float[S] b) => (float[] y) { y = Add(a, b) }",
                                {.shapes = {{"a", {1}}}, .sizes = {{"S", 32}}});
    QCOMPARE(feeds->data.at("a").tensor.dims(), Dims{1});
    QCOMPARE(feeds->data.at("b").tensor.dims(), Dims{32});
  }

  void weightsListedAsInputsAreFedOnlyWhenGiven() {
    const std::string text = "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }";
    QVERIFY(!feedsFor(text)->data.contains("w"));
    QVERIFY(feedsFor(text, {.given = {{"w", Tensor::of<float>({2}, {3, 4})}}})->data.contains("w"));
    QVERIFY(feedsFor(text, {.generateMissing = false})->data.empty());
  }

  void indicesStayWithinEveryTableThatTheyReach() {
    QCOMPARE(rangeOf(generated("int32[500] x, float[9,20] t, float[12] u",
                               "c = Cast<to = 7>(x) two = Constant<value_int = 2>() s = Add(c, two) r = Identity(s)"
                               "y = Gather<axis = 1>(t, c) z = Gather(u, r)")),
             QPointF(1, 9));
  }

  void indicesAreFollowedIntoBranches() {
    QCOMPARE(rangeOf(generated("int64[500] x, float[4] t, bool c",
                               "y = If(c) <then_branch = a () => (float[] p) { p = Gather(t, x) }, else_branch = b () "
                               "=> (float[] q) { q = Relu(t) }>")),
             QPointF(1, 3));
  }

  void aDepthThatIsNoNumberLeavesOneClass() {
    QCOMPARE(rangeOf(generated("int64[50] x, float[2] v", "d = Constant<value = float {nan}>() y = OneHot(x, d, v)")),
             QPointF(0, 0));
  }

  void masksHideNothing() {
    const std::string constants = "one = Constant<value_float = 1.0>() low = Constant<value_float = -10000.0>()";
    QCOMPARE(rangeOf(generated("float[2,5] x", constants + "i = Sub(one, x) y = Mul(i, low)")), QPointF(1, 1));
    QCOMPARE(rangeOf(generated("bool[2,5] x", constants + "y = Where(x, low, one)")), QPointF(0, 0));
    QCOMPARE(rangeOf(generated("bool[2,5] x", constants + "n = Not(x) y = Where(n, low, one)")), QPointF(1, 1));
  }

  void lengthsCoverTheirSequence() {
    QCOMPARE(generated("float[7,2,3] s, int64[2] x", "y = ReverseSequence(s, x)").integers(), (Dims{7, 7}));
  }

  void shapesAndCountsAreOnesThatWork() {
    QCOMPARE(generated("float[2,3,4] d, int64[2] x", "y = Reshape(d, x)").integers(), (Dims{2, 12}));
    QCOMPARE(generated("float[7] d, int64[2] x", "y, z = Split(d, x)").integers(), (Dims{3, 4}));
    QCOMPARE(generated("int64 x", "rate = Constant<value_int = 22050>() y = Equal(x, rate)").integers(), Dims{22050});
    QCOMPARE(generated("float[1,1,2,2] d, float[4] x", "y = Resize(d, , x)").integers(), (Dims{1, 1, 1, 1}));
  }

  void positionsFollowTheCache() {
    const auto feeds =
        feedsFor("g (int64[1,2] position_ids, int64[1,5] mask) => (int64[] y) { y = Abs(position_ids) }");
    QCOMPARE(feeds->data.at("position_ids").tensor.integers(), (Dims{3, 4}));
  }

  void anInputOfNoRankTakesTheShapeThatItsOperatorWants() {
    QCOMPARE(generated("float[] x, float[8,3,3,3] w", "r = Relu(x) y = Conv(r, w)").dims(), (Dims{1, 3, 32, 32}));
    QCOMPARE(generated("float[] x, float[N,4] a", "y = Add(a, x)", {.sizes = {{"N", 5}}}).dims(), (Dims{5, 4}));
  }

  void fillsAsAsked() {
    const auto filled = [](Fill fill) {
      return generated("int64[2,2] x", "y = Abs(x)", {.fills = {{"x", fill}}}).integers();
    };
    QCOMPARE(filled(Fill::Zeros), (Dims{0, 0, 0, 0}));
    QCOMPARE(filled(Fill::Ones), (Dims{1, 1, 1, 1}));
    QCOMPARE(filled(Fill::Range), (Dims{0, 1, 2, 3}));
  }

  void theSeedAloneDecidesTheValues() {
    const auto values = [](uint64_t seed) {
      return generated("int64[4] x, float[1000] t", "y = Gather(t, x)", {.seed = seed}).integers();
    };
    QCOMPARE(values(0), (Dims{791, 215, 410, 631}));
    QVERIFY(values(1) != values(0));
  }

  void generatesEveryKindOfValue() {
    for (const char* type : {"string[2]", "float16[0]", "bfloat16", "float8e4m3fn[3]", "uint4[3]", "complex64[1]",
                             "seq(float[N])", "optional(int64[2])", "map(string, float)"}) {
      const auto feeds = feedsFor(fmt::format("g ({} x) => (float[] y) {{ y = Identity(x) }}", type));
      VERIFY_OK(feeds);
      QVERIFY2(feeds->data.at("x").kind != Datum::Kind::None && feeds->generated.contains("x"), type);
    }
  }

  void refusesToGenerateMoreThanTheLimit() {
    VERIFY_FAILS(feedsFor("g (float[3000000000] a, float[3000000000] b) => (float[] y) { y = Add(a, b) }"), "16.0 GiB");
    VERIFY_FAILS(feedsFor("g (seq(float[3000000000]) a) => (float[] y) { y = Identity(a) }"), "16.0 GiB");
  }
};

REGISTER_TEST(FeedPlanTest)
#include "feed_plan_test.moc"
