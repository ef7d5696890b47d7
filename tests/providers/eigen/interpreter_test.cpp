#include <QVersionNumber>

#include "tests/providers/eigen/running.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

const NamedData oneTwo = {{"x", Tensor::of<float>({2}, {1, 2})}};

// Answers every node with its first input.
class Echo : public Provider {
 public:
  ProviderInfo info() const override { return {.traits = {.name = "Echo"}}; }
  std::unique_ptr<ModelSession> open(ModelPtr) override { return nullptr; }
  Result<std::vector<Datum>> runNode(const Model&, const Node&, int64_t, std::span<const Datum> inputs) override {
    return std::vector{inputs.front()};
  }
};

constexpr const char* withCustomOperator = R"(<ir_version: 10, opset_import: ["": 20, "mine": 1]>
  g (float[2] x) => (y) { [first] a = mine.Op(x) [second] b = mine.Op(a) y = Neg(b) })";

constexpr const char* withLoop = R"(g (float[2] x, int64 n) => (last, y) {
  [loop] last, y = Loop(n, "", x) <body = b (int64 i, bool go, float[2] sum) => (bool more, float[2] next, float item) {
    more = Identity(go)
    next = Add(sum, x)
    [pick] item = Gather(next, i)
  }> })";

NamedData withTrips(int64_t trips) { return {*oneTwo.begin(), {"n", Tensor::of<int64_t>({}, {trips})}}; }

}  // namespace

class InterpreterTest : public QObject {
  Q_OBJECT

 private slots:
  void checksFeeds() {
    const ModelPtr model = modelFromText("g (float[n, 2] x) => (y) { y = Neg(x) }");
    const auto failure = [&](const NamedData& feeds) {
      return makeEigenProvider({})->run(model, feeds, {})->failure.value();
    };
    const Tensor good = Tensor::of<float>({1, 2}, {1, 2});
    QCOMPARE(failure({}).stage, RunFailure::Stage::Feed);
    QCOMPARE(failure(oneTwo).value, valueNamed(*model, "x"));
    QVERIFY(failure(oneTwo).message.ends_with("its rank is 1, not 2"));
    QVERIFY(failure({{"x", good.reshaped({2, 1})}}).message.ends_with("axis 1 is 1, not 2"));
    QVERIFY(
        failure({{"x", *good.cast(ElementType::Float64)}}).message.ends_with("its elements are float64, not float32"));
    QCOMPARE(failure({{"x", good}, {"z", good}}).message, "The model has no input \"z\"");
  }

  void overwritesNoFeedWeightOrValueThatIsReadLater() {
    const ModelPtr model = modelFromText(R"(g (float[2] x, float[2] w = {10, 20}) => (y) {
      c = Constant<value_floats = [100.0, 200.0]>()
      a = Neg(x) b = Neg(w) d = Neg(c) view = Identity(a) e = Add(a, a) y = Sum(view, b, d, e) })");
    const auto provider = makeEigenProvider({});
    QCOMPARE(textOf(*provider->run(model, oneTwo, {.repeats = 3})), "-113 -226");
    NamedData overriding = oneTwo;
    overriding["w"] = oneTwo.at("x");
    QCOMPARE(textOf(*provider->run(model, overriding, {})), "-104 -208");
    QCOMPARE(textOf(*provider->run(model, oneTwo, {})), "-113 -226");
  }

  void loopsOverOuterValues() {
    QCOMPARE(textOf(runText(withLoop, withTrips(2))), "2 6");
    QCOMPARE(runText(withLoop, withTrips(0)).outputs.at("y").tensor.dims(), Dims{0});
  }

  void blamesTheInnermostNodeAndRunsAgain() {
    const ModelPtr model = modelFromText(withLoop);
    const auto provider = makeEigenProvider({});
    const RunFailure failure = provider->run(model, withTrips(3), {})->failure.value();
    QCOMPARE(failure.node, nodeNamed(*model, "pick"));
    QVERIFY(failure.exact && failure.message.ends_with("(in iteration 2 of a Loop)"));
    QCOMPARE(textOf(*provider->run(model, withTrips(2), {})), "2 6");
  }

  void blamesTheUsersNodeForAFailureInAFunctionBody() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 23]>
      g (float[2] x) => (y) <float[3] scale = {1, 1, 1}> { a = Neg(x) [norm] y = RMSNormalization(a, scale) })");
    const RunFailure failure = makeEigenProvider({})->run(model, oneTwo, {})->failure.value();
    QCOMPARE(failure.node, nodeNamed(*model, "norm"));
    QVERIFY2(failure.message.find("(float32 [2], float32 [3])") != std::string::npos, failure.message.c_str());
  }

  void bindsTheAttributesOfFunctions() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "f": 1]>
      g (float[2] x) => (y) { [call] a = f.Outer<k = 10.0>(x) y = f.Scale(a) }
      <domain: "f", opset_import: ["f": 1]> Outer <k> (p) => (q) { q = f.Scale<by: float = @k>(p) }
      <domain: "f", opset_import: ["": 20]> Scale <by: float = 2.0> (p) => (q) {
        c = Constant<value_float: float = @by>() q = Mul(p, c) })");
    const auto provider = makeEigenProvider({});
    QCOMPARE(textOf(*provider->run(model, oneTwo, {})), "20 40");
    const auto alone = provider->runNode(*model, model->node(nodeNamed(*model, "call")), 1, {&oneTwo.at("x"), 1});
    VERIFY_OK(alone);
    QCOMPARE(alone->front().tensor, Tensor::of<float>({2}, {10, 20}));
  }

  void refusesBrokenGraphs() {
    QCOMPARE(textOf(runText("g () => (y) { y = Neg(ghost) }")), "Neg: it reads \"ghost\", which nothing defines");
    QCOMPARE(runText("g () => (y) { a = Neg(y) y = Neg(a) }").failure.value().stage, RunFailure::Stage::Load);
    QCOMPARE(textOf(runText("g () => (y) { }")), "Nothing computes the output \"y\"");
    const ModelPtr recursive = modelFromText(R"(<ir_version: 10, opset_import: ["f": 1]>
      g (float[2] x) => (y) { [call] y = f.F(x) } <domain: "f", opset_import: ["f": 1]> F (p) => (q) { q = f.F(p) })");
    const auto provider = makeEigenProvider({});
    QCOMPARE(provider->run(recursive, oneTwo, {})->failure.value().stage, RunFailure::Stage::Load);
    VERIFY_FAILS(provider->runNode(*recursive, recursive->node(nodeNamed(*recursive, "call")), 1, {&oneTwo.at("x"), 1}),
                 "calls itself");
  }

  void borrowsWhatItLacksAndSaysSo() {
    const ModelPtr model = modelFromText(withCustomOperator);
    int made = 0;
    const auto lender = [&]() -> Result<std::unique_ptr<Provider>> {
      ++made;
      return std::make_unique<Echo>();
    };
    const RunResult result = makeEigenProvider({}, lender)->run(model, oneTwo, {}).value();
    QCOMPARE(textOf(result), "-1 -2");
    QVERIFY((result.placement == std::map<NodeId, std::string>{{nodeNamed(*model, "first"), "Echo"},
                                                               {nodeNamed(*model, "second"), "Echo"}}));
    QCOMPARE(makeEigenProvider({.fallback = false}, lender)->run(model, oneTwo, {})->failure.value().node,
             nodeNamed(*model, "first"));
    QCOMPARE(made, 1);
  }

  void profilesEachNodeOnce() {
    const RunResult result = runText(withLoop, withTrips(2), {.profile = true, .repeats = 2});
    double total = 0;
    for (const KernelTime& kernel : result.profile) total += kernel.seconds;
    QCOMPARE(result.profile.size(), 4U);
    QVERIFY(total > 0 && total <= result.runSeconds);
  }

  void seedsRandomOperatorsOnRequest() {
    const char* text = "g () => (y) { a = RandomNormal<shape = [4]>() b = RandomNormal<shape = [4]>() y = Sub(a, b) }";
    const std::string seeded = textOf(runText(text, {}, {.seedRandomOperators = true}));
    QCOMPARE(textOf(runText(text, {}, {.seedRandomOperators = true, .repeats = 2})), seeded);
    QVERIFY(seeded != "0 0 0 0");
    QVERIFY(textOf(runText(text)) != textOf(runText(text)));
  }

  void runsALongChain() {
    std::string text = "g (float[2] x) => (y) { v0 = Neg(x) ";
    for (int i = 1; i < 50'000; ++i) text += fmt::format("v{} = Neg(v{}) ", i, i - 1);
    QCOMPARE(textOf(runText(text + "y = Identity(v49999) }", oneTwo)), "1 2");
  }

  void namesItsVersion() {
    QVERIFY(QVersionNumber::fromString(makeEigenProvider({})->info().traits.version.c_str()) >= QVersionNumber(3, 4));
  }
};

REGISTER_TEST(InterpreterTest)
#include "interpreter_test.moc"
