#include "app/services/compare.h"

#include <atomic>

#include "app/services/blame.h"
#include "core/model/editor.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

const ProviderConfig eigen{.provider = "eigen"};
const ProviderConfig unoptimised{.optimization = Optimization::None};
const NamedData ramp{{"x", Tensor::of<float>({4}, {1, 2, 3, 4})}};

ModelPtr scaling(std::string_view factor) {
  return modelFromText(fmt::format(R"(g (float[4] x) => (float[4] y, float[4] z) <float k = {{{}}}> {{
    [before] a = Sqrt(x)
    [scale] b = Mul(a, k)
    [after] y = Neg(b)
    [aside] z = Abs(a) }})",
                                   factor));
}

// ONNX Runtime rewrites (1 / x) * y as y / x, which is not the same for integers.
ModelPtr reciprocal() {
  return modelFromText(R"(g (int64[2] x, int64[2] y) => (int64[2] out) <int64 one = {1}> {
    [before] a = Abs(x)
    [divide] b = Div(one, a)
    [multiply] c = Mul(b, y)
    [after] out = Neg(c) })");
}
const NamedData integers{{"x", Tensor::of<int64_t>({2}, {2, 3})}, {"y", Tensor::of<int64_t>({2}, {8, 9})}};

// The stored shape of `a` is left over from when the input had 2 elements.
ModelPtr stale() {
  return modelFromText(R"(g (float[n] x) => (float[m] y) <float[2] a> {
    [relu] a = Relu(x)
    [size] s = Shape(a)
    [reshape] y = Reshape(x, s) })");
}

}  // namespace

class CompareTest : public QObject {
  Q_OBJECT

  Worker worker_;

  static std::string name(const Comparison& comparison, NodeId node) {
    return node ? comparison.model->displayName(node) : "none";
  }

  static std::string_view verdict(const Comparison& comparison, std::string_view node) {
    return comparison.find(nodeNamed(*comparison.model, node))->verdict();
  }

 private slots:
  void providersAgreeOnAWorkingModel() {
    const ModelPtr model = exampleModel("cache-mask");
    const auto result =
        compareRuns(worker_, {model, {}, {readNpz(examplePath("cache-mask", "good.npz")).value()}, eigen});
    VERIFY_OK(result);
    QVERIFY(result->agrees() && !result->first);
    QCOMPARE(result->nodes.size(), model->allNodes().size());
  }

  // OpenVINO computes int64 in 32 bits.
  void findsTheNodeWhereProvidersPart() {
    const ModelPtr model = modelFromText(R"(g (int64[2] x) => (int64[2] y) {
      [before] a = Abs(x)
      [square] b = Mul(a, a)
      [after] y = Abs(b) })");
    const NamedData feeds{{"x", Tensor::of<int64_t>({2}, {3, 100'000})}};
    const auto result = compareRuns(worker_, {model, {.provider = "openvino"}, {feeds}, {}});
    VERIFY_OK(result);
    QCOMPARE(result->headline(), "The runs of ONNX Runtime and OpenVINO first differ at square (Mul)");
    QCOMPARE(verdict(*result, "square"), "makes the error");
  }

  void stepsPastSequencesOnOpenVino() {
    const ModelPtr model = modelFromText(R"(g (int64[2] x) => (int64[2] y) <int64 first = {0}> {
      a = Abs(x)
      both = SequenceConstruct(a, x)
      b = SequenceAt(both, first)
      [square] y = Mul(b, b) })");
    const NamedData feeds{{"x", Tensor::of<int64_t>({2}, {3, 100'000})}};
    const auto result = compareRuns(worker_, {model, {.provider = "openvino"}, {feeds}, {}});
    VERIFY_OK(result);
    QCOMPARE(name(*result, result->maker), "square");
  }

  // The Expand has no kernel for bfloat16, so the model runs only once the optimiser has removed it.
  void saysWhereSteppingStopped() {
    const ModelPtr model = modelFromText(R"(<ir_version: 8, opset_import: ["": 17]>
      g (float[4] x) => (float[4] y) <int64[1] s = {4}> {
        b = Cast<to = 16>(x)  [idle] c = Expand(b, s)  y = Cast<to = 1>(c) })");
    const auto result = compareRuns(worker_, {model, eigen, {ramp}, {}});
    VERIFY_OK(result);
    QVERIFY(result->agrees() && !result->notes.empty());
    QVERIFY(result->notes.front().find("ONNX Runtime fails at idle") != std::string::npos);
  }

  // Its values come to several legs. OpenVINO computes int64 in 32 bits.
  void followsALargeRunThatDropsItsValues() {
    const ModelPtr model = modelFromText(R"(g (int64[1] x) => (int64[n] y) <int64[1] length = {1500000}> {
      [wide] a = Expand(x, length)
      [early] b = Abs(a)  c = Neg(b)  d = Neg(c)  e = Neg(d)  f = Neg(e)
      [square] h = Mul(f, a)
      i = Neg(h)  j = Neg(i)  k = Neg(j)
      [last] y = Abs(k) })");
    const NamedData feeds{{"x", Tensor::of<int64_t>({1}, {100'000})}};
    const auto result = compareRuns(
        worker_, {.model = model, .config = {.provider = "openvino"}, .feeds = {feeds}, .isBrowsed = false});
    VERIFY_OK(result);
    QCOMPARE(result->nodes.size(), model->allNodes().size());
    QCOMPARE(name(*result, result->first), "square");
    QCOMPARE(verdict(*result, "square"), "makes the error");
    QCOMPARE(verdict(*result, "early"), "");
    QCOMPARE(result->valuesOf(model->findValue("c"), {}).value().actual.tensor.integer(7), -100'000);
  }

  // The sums agree, and their halves, which the structure pairs, do not.
  void blamesNoTensorThatOnlyLooksLikeTheOthers() {
    const ModelPtr reference = modelFromText(R"(g (float[4] x) => (float[4] y) <float w = {10}, float v = {20}> {
      p = Add(x, w)
      sum = Add(p, v)
      root = Sqrt(sum)
      q = Add(root, w)
      again = Add(q, v)
      y = Log(again) })");
    const ModelPtr model = modelFromText(R"(g (float[4] x) => (float[4] y) <float w = {25}, float v = {5}> {
      r = Add(x, w)
      sum = Add(r, v)
      root = Sqrt(sum)
      s = Add(root, w)
      [fault] again = Sub(s, v)
      y = Log(again) })");
    const auto result = compareRuns(worker_, {model, {}, {ramp}, {}, reference});
    VERIFY_OK(result);
    QCOMPARE(name(*result, result->first), "fault");
    QCOMPARE(result->uncompared, 1);
  }

  void tellsErrorThatIsMadeFromErrorThatIsInherited() {
    const auto result = compareRuns(worker_, {scaling("2.5"), {}, {ramp}, {}, scaling("2")});
    VERIFY_OK(result);
    QCOMPARE(name(*result, result->first), "scale");
    QCOMPARE(verdict(*result, "before"), "");
    QCOMPARE(verdict(*result, "scale"), "makes the error");
    QCOMPARE(verdict(*result, "after"), "inherits the error");
    QVERIFY(!result->outputs[0].difference.agrees() && result->outputs[1].difference.agrees());
    const auto pair = result->valuesOf(valueNamed(*result->model, "b"), {});
    VERIFY_OK(pair);
    QCOMPARE(subtract(*pair).value().number(3), 1.0);

    const auto lenient = compareRuns(
        worker_, {.model = scaling("2.5"), .feeds = {ramp}, .referenceModel = scaling("2"), .tolerance = 0.5});
    QVERIFY(lenient.value().agrees());
  }

  void blamesNoNodeForRoundingThatTheModelMagnifies() {
    const auto model = [](std::string_view factor) {
      return modelFromText(fmt::format(R"(g (float[4] x) => (float[4] y) <float k = {{{}}}> {{
        [scale] a = Mul(x, k)
        [wave] b = Sin(a)
        [after] y = Neg(b) }})",
                                       factor));
    };
    const auto result = compareRuns(worker_, {model("1000.01"), {}, {ramp}, {}, model("1000.0")});
    VERIFY_OK(result);
    QVERIFY(!result->agrees() && result->headline().ends_with("drift apart, though no node makes the error"));
    QCOMPARE(result->magnifiers, std::vector{nodeNamed(*result->model, "wave")});
    QVERIFY(compareRuns(worker_, {model("1100.0"), {}, {ramp}, {}, model("1000.0")}).value().magnifiers.empty());
  }

  void passesOverADifferenceThatDiesOut() {
    const auto model = [](int floor, int factor) {
      return modelFromText(fmt::format(R"(g (float[4] x) => (float[4] y) <float floor = {{{}}}, float k = {{{}}}> {{
        [mask] m = Mul(x, floor)
        [cover] a = Max(x, m)
        [scale] y = Mul(a, k) }})",
                                       floor, factor));
    };
    const auto result = compareRuns(worker_, {model(-1000, 2), {}, {ramp}, {}, model(-9000, 3)});
    VERIFY_OK(result);
    QCOMPARE(name(*result, result->first), "scale");
  }

  void looksInsideALoop() {
    const auto model = [](int step) {
      return modelFromText(
          fmt::format(R"(g (float[4] x) => (float[4] y) <int64 n = {{3}}, bool go = {{1}}, float k = {{{}}}> {{
        [loop] y = Loop(n, go, x) <body = b (int64 i, bool c, float[4] s) => (bool d, float[4] u) {{
          [keep] d = Identity(c)
          [root] t = Sqrt(s)
          [add] u = Add(t, k) }}> }})",
                      step));
    };
    const auto result = compareRuns(worker_, {model(1), {}, {ramp}, {}, model(2)});
    VERIFY_OK(result);
    QCOMPARE(name(*result, result->first), "add");
  }

  void followsRenamesThroughEdits() {
    const ModelPtr original = scaling("2");
    ModelEditor editor(original);
    editor.value(valueNamed(*original, "x")).name = "image";
    editor.value(valueNamed(*original, "y")).name = "scores";
    editor.node(nodeNamed(*original, "after")).opType = "Exp";
    const auto result =
        compareRuns(worker_, {editor.finish(), {}, {NamedData{{"image", ramp.at("x")}}}, {}, original, true});
    VERIFY_OK(result);
    QCOMPARE(result->headline(), "The runs of the original and the edited model first differ at after (Exp)");
  }

  void findsWhatOnlyTheOptimiserDoes() {
    const auto result = compareRuns(worker_, {reciprocal(), {}, {integers}, unoptimised});
    VERIFY_OK(result);
    QVERIFY(result->onlyWhenWhole);
    QCOMPARE(name(*result, result->first), "multiply");
  }

  // The mask is past the tolerance, but only a trace of that reaches the output.
  void aSmallDifferenceDoesNotHideTheOptimiser() {
    const auto model = [](int floor) {
      return modelFromText(
          fmt::format(R"(g (int64[2] x, int64[2] y) => (float[2] out) <int64 one = {{1}}, float k = {{{}}}> {{
        [divide] b = Div(one, x)
        [multiply] c = Mul(b, y)
        [cast] d = Cast<to = 1>(c)
        [mask] m = Neg(k)
        [fade] e = Sigmoid(m)
        [add] out = Add(d, e) }})",
                      floor));
    };
    const auto result = compareRuns(worker_, {model(-12), {}, {integers}, unoptimised, model(-13)});
    VERIFY_OK(result);
    QVERIFY(result->onlyWhenWhole);
  }

  void aFailureOnOneSideIsADifference() {
    const NamedData feeds = readNpz(examplePath("shared-symbol", "bad.npz")).value();
    const auto result = compareRuns(worker_, {exampleModel("shared-symbol"), {}, {feeds}, eigen});
    VERIFY_OK(result);
    QVERIFY(!result->agrees() && result->onlyWhenWhole);
    QCOMPARE(name(*result, result->first), "/MatMul_7");
  }

  void comparesWithSavedOutputs() {
    const Scratch folder;
    const std::string path = folder.path("saved.npz");
    const auto against = [&](const NamedData& saved) {
      return writeNpz(path, saved).and_then([&] {
        return compareRuns(worker_, {.model = scaling("2"), .feeds = {ramp}, .savedOutputs = path});
      });
    };
    const NamedData right = worker_.run(scaling("2"), ramp, {}).value().outputs;
    QVERIFY(against(right).value().agrees());
    QVERIFY(against({{"arr_0", right.at("y")}, {"arr_1", right.at("z")}}).value().agrees());
    const Comparison wrong = against({{"y", right.at("z")}}).value();
    QVERIFY(!wrong.agrees() && !wrong.first && !wrong.onlyWhenWhole && wrong.nodes.empty());
    QCOMPARE(wrong.extraOutputs, std::vector<std::string>{"z"});
    const Comparison inner = against({{"y", right.at("z")}, {"b", right.at("z")}}).value();
    QVERIFY(inner.headline().ends_with("first differ at or before scale (Mul)"));
    VERIFY_FAILS(against({{"logits", right.at("y")}}), "holds logits, but the model's outputs are y and z");
  }

  void aTensorOfNothingButRoundingIsNoDifference() {
    for (const char* nodes : {"a = Sub(x, far) b = Sigmoid(a) y = Transpose(b)", "a = Sub(x, near) y = Gelu(a)",
                              "m = ReduceMean(x, axis) c = Sub(x, m) y = ReduceMean(c, axis)"}) {
      const ModelPtr model =
          modelFromText(fmt::format("g (float[40, 64] x) => (float[?, ?] y) <float far = {{25}}, float near = {{6}}, "
                                    "int64[1] axis = {{1}}> {{ {} }}",
                                    nodes));
      QVERIFY2(compareRuns(worker_, {.model = model, .referenceConfig = eigen}).value().agrees(), nodes);
    }
  }

  void pairsNodesByStructureAndNotByName() {
    const ModelPtr model =
        modelFromText("g (float[4] x) => (float[4] y) { a = Exp(x) b = Sqrt(a) [odd] c = Sin(b) y = Neg(c) }");
    const ModelPtr other =
        modelFromText("g (float[4] x) => (float[4] y) { c = Exp(x) a = Sqrt(c) b = Cos(a) y = Neg(b) }");
    const Comparison result = compareRuns(worker_, {model, {}, {ramp}, {}, other}).value();
    QVERIFY(result.headline().ends_with("first differ at odd (Sin)") && result.nodes.size() == 4);
  }

  void aLostOutputIsADifference() {
    const ModelPtr both = modelFromText("g (float[4] x) => (float[4] a, float[4] b) { a = Relu(x) b = Sigmoid(x) }");
    const ModelPtr one = modelFromText("g (float[4] x) => (float[4] a) { a = Relu(x) }");
    const Comparison lost = compareRuns(worker_, {one, {}, {ramp}, {}, both}).value();
    QVERIFY(!lost.agrees() && lost.headline().find("lacks the output b") != std::string::npos);
    const Comparison gained = compareRuns(worker_, {both, {}, {ramp}, {}, one}).value();
    QVERIFY(gained.agrees() && gained.headline().ends_with("in the outputs that both have"));
  }

  void aBranchInFloat16LoosensNoOtherOutput() {
    const auto scaled = [](const char* factor) {
      return modelFromText(
          fmt::format("g (float[4] x) => (float[4] y, float16[4] h) <float k = {{{}}}> "
                      "{{ y = Mul(x, k)  h = Cast<to = 10>(x) }}",
                      factor));
    };
    QVERIFY(!compareRuns(worker_, {scaled("1.008"), {}, {ramp}, {}, scaled("1.0")})->agrees());
  }

  void saysWhenAnOutputHasAnotherType() {
    const ModelPtr wide = modelFromText("g (float[4] x) => (double[4] y) { y = Cast<to = 11>(x) }");
    const ModelPtr same = modelFromText("g (float[4] x) => (float[4] y) { y = Identity(x) }");
    QVERIFY(compareRuns(worker_, {wide, {}, {ramp}, {}, same})
                ->notes.at(0)
                .starts_with("The output y is float64, but float32"));
  }

  void saysWhatWasRenamed() {
    const ModelPtr model = modelFromText("g (float[4] x) => (float[4] a, float[4] b) { a = Relu(x) b = Exp(x) }");
    const ModelPtr other = modelFromText("g (float[4] in) => (float[4] a, float[4] c) { a = Relu(in) c = Exp(in) }");
    const Comparison result = compareRuns(worker_, {model, {}, {ramp}, {}, other}).value();
    QVERIFY(result.agrees() && result.outputs.size() == 2 && result.notes.size() == 2);
    QVERIFY(result.notes[0].starts_with("The input x is named in"));
    QVERIFY(result.notes[1].starts_with("The output b is named c"));
  }

  void nanOnBothSidesIsNoAgreement() {
    const ModelPtr model = modelFromText("g (float[4] x) => (float[4] y) { a = Neg(x) y = Log(a) }");
    const Comparison result = compareRuns(worker_, {model, {}, {ramp}, eigen}).value();
    QVERIFY(!result.agrees() && !result.first);
    QCOMPARE(result.headline(), "Both Eigen and ONNX Runtime give NaN in y");
  }

  void feedsEachModelWhatItNeeds() {
    const ModelPtr model = modelFromText("g (float[n, 3] x) => (float[n, 3] y) { y = Relu(x) }");
    const ModelPtr other = modelFromText(R"(g (double[7, 3] x, float[1] unused) => (float[7, 3] y) {
      c = Cast<to = 1>(x)
      y = Relu(c) })");
    const Comparison result = compareRuns(worker_, {.model = model, .referenceModel = other}).value();
    QVERIFY(result.agrees());
    QCOMPARE(result.feeds.data.at("x").tensor.dims(), (Dims{7, 3}));
    QVERIFY(result.notes.at(0).ends_with("Cast x to float64."));
    QVERIFY(result.notes.at(1).ends_with("takes the input unused, which was given generated values."));
    VERIFY_FAILS(compareRuns(worker_, {.model = model, .feeds = {.generateMissing = false}, .referenceModel = other}),
                 "no feed gives x");
  }

  void clearsNoNodeThatItDidNotCompare() {
    const ModelPtr model = modelFromText("g (float[4] x) => (float[4] y) { a = Exp(x) b = Sin(a) y = Neg(b) }");
    const ModelPtr other = modelFromText("g (float[4] x) => (float[4] y) { y = Neg(x) }");
    const Comparison result = compareRuns(worker_, {model, {}, {ramp}, {}, other}).value();
    QVERIFY(!result.agrees() && !result.onlyWhenWhole && result.magnifiers.empty());
    QCOMPARE(result.uncompared, 2);
  }

  void anUnsortedTopKHasNoOrder() {
    const auto model = [](int sorted) {
      return modelFromText(
          fmt::format(R"(g (float[2, 200] x) => (float[2, 20] y, int32[2, 20] j) <int64[1] k = {{20}}> {{
        v, i = TopK<sorted = {}>(x, k)
        y = Exp(v)
        j = Cast<to = 6>(i) }})",
                      sorted));
    };
    const Comparison result = compareRuns(worker_, {.model = model(0), .referenceConfig = eigen}).value();
    QVERIFY(result.agrees());
    QVERIFY(std::ranges::all_of(result.nodes, [](const NodeDifference& node) { return node.verdict().empty(); }));
    // The reference promises an order, which this model has lost.
    QVERIFY(!compareRuns(worker_, {.model = model(0), .referenceModel = model(1)}).value().agrees());

    const Scratch folder;
    VERIFY_OK(writeNpz(folder.path("y.npz"), worker_.run(model(1), result.feeds.data, {}).value().outputs));
    const auto againstSaved = [&](uint64_t seed) {
      return compareRuns(worker_, {.model = model(0), .feeds = {.seed = seed}, .savedOutputs = folder.path("y.npz")});
    };
    QVERIFY(againstSaved(0).value().agrees() && !againstSaved(1).value().agrees());
  }

  void canBeCancelled() {
    std::atomic isCancelled = false;
    const Progress progress{
        [&] { return isCancelled.load(); },
        [&](std::string_view stage, double) { isCancelled = isCancelled || stage == "Comparing node by node"; }};
    const auto result = compareRuns(worker_, {scaling("2"), {}, {ramp}, eigen}, progress);
    QVERIFY(!result && result.error().cancelled);
  }
};

class BlameTest : public QObject {
  Q_OBJECT

  Worker worker_;

 private slots:
  void namesThePassThatAStaleShapeMisleads() {
    const auto blame = blameOptimizer(worker_, {stale(), {}, ramp});
    VERIFY_OK(blame);
    QCOMPARE(blame->headline(), "ConstantFolding makes the model fail");
    QCOMPARE(blame->untruths, std::vector<std::string>{"a is stored as float32 [2], but is [4]"});
    QVERIFY(blame->optimizedModel && !blame->optimizedModel->findNode("size"));
    QVERIFY(worker_.run(stale(), ramp, blame->cured).value().outputs.at("y") == ramp.at("x"));
  }

  void namesARuleInsideATransformer() {
    const auto blame = blameOptimizer(worker_, {reciprocal(), {}, integers});
    VERIFY_OK(blame);
    QCOMPARE(blame->headline(), "DivMulFusion makes the model change its results");
    QVERIFY(blame->untruths.empty());
    QCOMPARE(blame->settings().front().second, R"(ort.InferenceSession(path, disabled_optimizers=["DivMulFusion"]))");
  }

  void namesARuleThatThrows() {
    const ModelPtr model = modelFromText(
        "g (double[2] x) => (double[2] y) <double low = {1}, double high = {6}> { t = Relu(x) y = Clip(t, low, high) "
        "}");
    const auto blame = blameOptimizer(worker_, {model, {}, {{"x", Tensor::of<double>({2}, {-1, 9})}}});
    VERIFY_OK(blame);
    QCOMPARE(blame->passes, std::vector<std::string>{"FuseReluClip"});
  }

  void clearsTheOptimiser() {
    QVERIFY(blameOptimizer(worker_, {scaling("2"), {}, ramp}).value().outcome == Blame::Outcome::NoChange);
    const NamedData feeds = readNpz(examplePath("position-table", "bad.npz")).value();
    const auto blame = blameOptimizer(worker_, {exampleModel("position-table"), {}, feeds});
    QVERIFY(blame.value().outcome == Blame::Outcome::FailsAnyway);
    VERIFY_FAILS(blameOptimizer(worker_, {scaling("2"), eigen, ramp}), "only ONNX Runtime");
  }
};

REGISTER_TEST(CompareTest)
REGISTER_TEST(BlameTest)

}  // namespace onnxscope

#include "compare_test.moc"
