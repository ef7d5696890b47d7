#include "app/services/fix.h"
#include "core/diagnose/codes.h"
#include "core/passes/by_hand/split.h"
#include "providers/worker/stepper.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/targets.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

constexpr std::string_view twoGelusAndAMish = R"(g (float[n, 4] x) => (float[n, 4] y) {
  [first] a = Gelu(x)
  [between] b = Neg(a)
  [second] c = Gelu(b)
  [last] y = Mish(c)
})";

constexpr std::string_view fedAxes = R"(g (float[n, 4] x, int64[1] axes) => (float[n] y) {
  a = Neg(x)
  [sum] y = ReduceSum<keepdims = 0>(a, axes)
})";

QString refusalsIn(const DiagnosedRunPtr& run) { return summaryOf(*run->analysis->model, run->diagnostics); }

int64_t operatorCount(const Model& model, std::string_view opType) {
  return std::ranges::count_if(model.allNodes(), [&](NodeId id) { return model.node(id).opType == opType; });
}

NamedData axesOfOne() { return {{"axes", Tensor::of<int64_t>({1}, {1})}}; }

}  // namespace

// Asks a target, and repairs for it.
struct TargetFixture {
  Worker worker;

  AnalysisPtr analysed(std::string_view text, const ProviderConfig& config, const NamedData& more = {}) {
    const ModelPtr model = modelFromText(text);
    FeedPlan plan = feedsOfShapes(*model, "x=3x4");
    plan.given.insert(more.begin(), more.end());
    return analyse(model, plan, worker.describe(config).value().traits).value();
  }

  DiagnosedRunPtr ask(std::string_view text, const ProviderConfig& config, const NamedData& more = {}) {
    const auto run = runAndDiagnose(worker, analysed(text, config, more), config);
    if (!run) throw std::runtime_error(run.error().message);
    return *run;
  }

  FixOutcome fix(std::string_view text, const ProviderConfig& config, bool guess, const NamedData& more = {}) {
    return fixModel(worker, analysed(text, config, more), config, {.guess = guess}).value();
  }
};

// Against a provider in Python that refuses what it is told to.
class TargetTest : public QObject, TargetFixture {
  Q_OBJECT

 private slots:
  void init() { choosePython(testPythonPath()); }
  void cleanup() { choosePython({}); }

  void saysNothingOfAnAcceptedModel() {
    const DiagnosedRunPtr run = ask(twoGelusAndAMish, simulator());
    QCOMPARE(refusalsIn(run), "");
    QCOMPARE(run->result.outputs.at("y").tensor.dims(), (Dims{3, 4}));
  }

  void doesNotTakeNanOnBothRuntimesForAgreement() {
    const ModelPtr model = modelFromText("g (float[4] x) => (float[4] y) { e = Exp(x)  n = Neg(e)  y = Sqrt(n) }");
    const Proof proof = prove(worker, {.original = model, .edited = model, .config = simulator()}).value();
    QCOMPARE(proof.steps.back().detail, "Both runtimes give only NaN");
    QVERIFY(proof.steps.back().outcome == ProofStep::Outcome::Skipped);
  }

  void doesNotExcuseAnEditThatOnnxRuntimeNoLongerLoads() {
    const ModelPtr model = modelFromText("g (uint8[4] x) => (uint8[4] y) { y = Abs(x) }");
    const ModelPtr edited = modelFromText("g (uint8[4] x) => (uint8[4] y) { [wave] y = Sin(x) }");
    const Proof proof = prove(worker, {.original = model, .edited = edited, .config = simulator()}).value();
    QCOMPARE(proof.steps.at(1).title, "Does not run on the current feeds");
  }

  void findsEveryRefusedNode_data() {
    QTest::addColumn<QString>("manner");
    for (const char* manner : {"lacks", "chokes_on", "crashes_on"}) QTest::newRow(manner) << manner;
  }

  void findsEveryRefusedNode() {
    QFETCH(QString, manner);
    const DiagnosedRunPtr run = ask(twoGelusAndAMish, simulator({{manner.toStdString(), "Gelu,Mish"}}));
    QCOMPARE(refusalsIn(run), "error refused-by-target at first; error refused-by-target at last");
    QCOMPARE(run->diagnostics.front().alike, std::vector{nodeNamed(*run->analysis->model, "second")});
  }

  void rewritesOnlyWhatIsRefused() {
    const FixOutcome outcome = fix(twoGelusAndAMish, simulator({{"lacks", "Gelu"}}), false);
    QVERIFY(outcome.mayBeWritten());
    QCOMPARE(operatorCount(*outcome.model, "Gelu"), 0);
    QCOMPARE(operatorCount(*outcome.model, "Mish"), 1);
    QVERIFY(outcome.proof->summary().find("gives the same outputs on Simulator") != std::string::npos);
  }

  // Only the operator that is lowered says which lengths suit the sizes.
  void keepsGeneratedLengthsThroughARewrite() {
    const ModelPtr model = modelFromText(R"(<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
      g (float[B, S, 32] q, float[B, S, 16] k, float[B, S, 16] v, int32[B] lengths, int32 total)
        => (float[B, S, 32] y, float[B, 1, T, 16] keys, float[B, 1, T, 16] values) {
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1>(q, k, v, "", "", lengths, total) })");
    const ProviderConfig config = simulator({{"lacks", "GroupQueryAttention"}});
    const AnalysisPtr analysis = analyse(model, {}, worker.describe(config).value().traits).value();
    const FixOutcome outcome = fixModel(worker, analysis, config, {}).value();
    QVERIFY(outcome.mayBeWritten());
    QCOMPARE(operatorCount(*outcome.model, "GroupQueryAttention"), 0);
  }

  void looksPastANodeThatNothingRepairs() {
    const DiagnosedRunPtr run = ask(twoGelusAndAMish, simulator({{"lacks", "Neg,Mish"}}));
    QCOMPARE(refusalsIn(run), "error refused-by-target at between; error refused-by-target at last");
    QVERIFY(run->diagnostics[0].fixes.empty());
    QVERIFY(run->diagnostics[0].advice.back().find("--keep-before between") != std::string::npos);
    QCOMPARE(run->diagnostics[1].fixes.size(), size_t{1});
    QVERIFY(!fix(twoGelusAndAMish, simulator({{"lacks", "Neg,Mish"}}), true).mayBeWritten());
  }

  void repairsWhatAnotherRepairHasMadeRepairable() {
    const DiagnosedRunPtr run = ask(R"(g (float[n, 4] x) => (float y) <float zero = {0}> {
      mask = Greater(x, zero)
      [where] at = NonZero(mask)
      rows = Transpose(at)
      picked = GatherND(x, rows)
      [sum] y = ReduceSumSquare<keepdims = 0>(picked)
    })",
                                    simulator({{"lacks", "NonZero,ReduceSumSquare"}}));
    QCOMPARE(refusalsIn(run), "error refused-by-target at where; error refused-by-target at sum");
    QCOMPARE(run->diagnostics.front().fixes.size(), size_t{1});
  }

  void offersNoRewriteThatIsRefusedInTurn() {
    const DiagnosedRunPtr run = ask(twoGelusAndAMish, simulator({{"lacks", "Gelu,Erf,Tanh"}}));
    QCOMPARE(refusalsIn(run), "error refused-by-target at first");
    QVERIFY(run->diagnostics.front().fixes.empty());
  }

  void blamesOnlyTheNodesThatItRefuses() {
    constexpr std::string_view text =
        R"(g (float[n, 4] x) => (float[n, 1] y) <int64[1] one = {1}, int64[1] minus = {-1}> {
      [plain] a = ReduceSum(x, one)
      axes = Neg(minus)
      [computed] y = ReduceSum(a, axes)
    })";
    const DiagnosedRunPtr run = ask(text, simulator({{"constant", "ReduceSum"}}));
    QCOMPARE(refusalsIn(run), "error refused-by-target at computed");
    QVERIFY(run->diagnostics.front().alike.empty());
    QVERIFY(fix(text, simulator({{"constant", "ReduceSum"}}), false).mayBeWritten());
  }

  void freezesAnInputOnlyAsAGuess() {
    const ProviderConfig config = simulator({{"constant", "ReduceSum"}});
    QVERIFY(!fix(fedAxes, config, false, axesOfOne()).mayBeWritten());
    const FixOutcome outcome = fix(fedAxes, config, true, axesOfOne());
    QVERIFY(outcome.mayBeWritten());
    QVERIFY(outcome.applied.front().fix.assumption.starts_with("the input axes is always [1]"));
    QCOMPARE(outcome.model->feedInputs().size(), size_t{1});
  }

  void pinsAnAxisOnlyAsAGuess() {
    constexpr std::string_view text =
        "g (float[n, 4] x) => (float[m] y) <int64[1] flat = {-1}> { y = Reshape(x, flat) }";
    QVERIFY(!fix(text, simulator({{"static", "1"}}), false).mayBeWritten());
    const FixOutcome outcome = fix(text, simulator({{"static", "1"}}), true);
    QVERIFY(outcome.mayBeWritten());
    QVERIFY(outcome.applied.front().fix.assumption.starts_with("n is always 3"));
  }

  void doesNotBlameTheTargetForABrokenModel() {
    const DiagnosedRunPtr run =
        ask("g (float[n, 4] x) => (float[5] y) <int64[1] five = {5}> { [bad] y = Reshape(x, five) }", simulator());
    QCOMPARE(run->diagnostics.front().node, nodeNamed(*run->analysis->model, "bad"));
    QVERIFY(run->diagnostics.front().code != codes::refusedByTarget);
  }

  void givesUpOnATargetThatHangs() {
    const ProviderConfig config = simulator({{"hangs_on", "Mish"}, {"time_limit", "5"}});
    VERIFY_FAILS(runAndDiagnose(worker, analysed(twoGelusAndAMish, config), config), "no answer in 5 seconds");
    QCOMPARE(refusalsIn(ask(fedAxes, config, axesOfOne())), "");
  }

  void tellsAFaultOfTheScriptFromARefusal() {
    const Scratch scratch;
    const auto script = [&](const char* name, const char* text) {
      return ProviderConfig{.provider = "python", .device = scratch.write(name, text)};
    };
    VERIFY_FAILS(worker.describe(script("empty.py", "")), "has no function describe");
    VERIFY_FAILS(worker.describe(script("missing.py", "\nimport no_such_sdk")), "line 2: ModuleNotFoundError");
    const ProviderConfig typo = script("typo.py", "def describe(): return 'A', 1\ndef load(*_): return sdk.load()");
    VERIFY_FAILS(runAndDiagnose(worker, analysed(twoGelusAndAMish, typo), typo), "line 2: NameError");
  }

  void saysThatItOnlyBuilds() {
    const Scratch scratch;
    const ProviderConfig config{.provider = "python",
                                .device = scratch.write("a.py", "def describe(): return 'A', 1\ndef load(*_): pass")};
    const DiagnosedRunPtr run = ask(twoGelusAndAMish, config);
    QVERIFY(run->result.isOnlyBuilt && !run->result.failure);
    VERIFY_FAILS(worker.run(run->analysis->model, run->feeds.data, config), "only builds");
    VERIFY_FAILS(stepAndDiagnose(worker, run->analysis, config), "only builds");
  }

  void splitsIntoHalvesThatComputeTheWhole() {
    const ModelPtr model = modelFromText(R"(g (float[n, 4] x) => (float[n, 4] y, float[n, 4] side) <float two = {2}> {
      a = Mul(x, two)
      side = Abs(a)
      [cut] b = Neg(a)
      c = Add(b, x)
      y = Mul(c, two)
    })");
    NamedData values = feedsOfShapes(*model, "x=3x4").given;
    const NamedData expected = worker.run(model, values, {}).value().outputs;
    for (const Edit& half : {keepBefore({nodeNamed(*model, "cut")}), keepFrom({nodeNamed(*model, "cut")})}) {
      const ModelPtr part = half.apply(model).value();
      NamedData feeds;
      for (const ValueId input : part->feedInputs()) feeds.insert(*values.find(part->value(input).name));
      values.merge(worker.run(part, feeds, {}).value().outputs);
    }
    for (const auto& [name, datum] : expected) QVERIFY(values.at(name) == datum);
    VERIFY_FAILS(keepBefore({model->mainGraph().nodes.front()}).apply(model), "Nothing is computed before");
  }
};

REGISTER_TEST(TargetTest)

// Against OpenCV and TensorRT themselves: ./dev test-targets.
class RealTargetsTest : public QObject, TargetFixture {
  Q_OBJECT

 private slots:
  void initTestCase() {
    if (targetsPythonPath().empty()) QSKIP("./dev test-targets installs the wheels");
    choosePython(targetsPythonPath());
  }
  void cleanupTestCase() { choosePython({}); }

  void repairsFusedOperators_data() {
    QTest::addColumn<QString>("target");
    for (const char* target : {"opencv", "tensorrt"}) QTest::newRow(target) << target;
  }

  void repairsFusedOperators() {
    QFETCH(QString, target);
    constexpr std::string_view text = R"(<ir_version: 10, opset_import: ["": 17, "com.microsoft": 1]>
      g (float[1, n, 4] x) => (float[1, n, 4] y) <float[4] w = {1, 2, 3, 4}> {
        [gelu] a = com.microsoft.BiasGelu(x, w)
        b = Neg(a)
        [norm] y = com.microsoft.SkipLayerNormalization<epsilon = 1e-5>(b, x, w)
      })";
    const ProviderConfig config{.provider = target.toStdString()};
    const AnalysisPtr analysis = analyse(modelFromText(text), {}, worker.describe(config).value().traits).value();
    const FixOutcome outcome = fixModel(worker, analysis, config).value();
    QCOMPARE(summaryOf(*analysis->model, outcome.found),
             "error refused-by-target at gelu; error refused-by-target at norm");
    QCOMPARE(outcome.found.front().causes.front().message, "it has no such operator");
    QVERIFY(outcome.mayBeWritten());
  }

  void tensorRtNeedsConstantAxes() {
    const FixOutcome outcome = fix(fedAxes, {.provider = "tensorrt"}, true, axesOfOne());
    QCOMPARE(outcome.found.front().causes.front().message, "it needs the axes to be constant");
    QVERIFY(outcome.mayBeWritten());
  }

  void tensorRtMayRefuseOnlyTheRange() {
    const DiagnosedRunPtr run = ask(R"(g (float[n, m] x) => (float y) <int64[1] three = {3}, int64[1] first = {0}> {
      rows = Shape<end = 1>(x)
      isThree = Equal(rows, three)
      z = If(isThree) <then_branch = a () => (float[n, m] same) { same = Identity(x) },
                       else_branch = b () => (float[1, n, m] wider) { wider = Unsqueeze(x, first) }>
      y = ReduceSum<keepdims = 0>(z)
    })",
                                    {.provider = "tensorrt"});
    QVERIFY(!run->result.failure);
    const auto found = std::ranges::find(run->diagnostics, codes::sizeProfile, &Diagnostic::code);
    QVERIFY(found != run->diagnostics.end() && found->severity == Severity::Warning);
    QVERIFY(found->details.front().ends_with("--maxShapes=x:3x4"));
  }

  void tensorRtGetsSizesThatMeetTheRequirements() {
    const DiagnosedRunPtr run = ask(R"(g (float[n, m] x) => (float[n, k, 2] y) <int64[3] pairs = {0, -1, 2},
        float[8] table = {1, 2, 3, 4, 5, 6, 7, 8}, int64[1] zero = {0}> {
      length = Shape<start = 1>(x)
      positions = Slice(table, zero, length)
      sum = Add(x, positions)
      y = Reshape(sum, pairs)
    })",
                                    {.provider = "tensorrt"});
    QCOMPARE(run->diagnostics.back().details.front(),
             "trtexec --onnx=EXPORTED.onnx --minShapes=x:1x2 --optShapes=x:3x4 --maxShapes=x:12x8");
  }
};

REGISTER_TEST(RealTargetsTest)

}  // namespace onnxscope

#include "target_test.moc"
