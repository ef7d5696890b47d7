#include <QRegularExpression>

#include "app/services/fix.h"
#include "app/services/output_checks.h"
#include "app/services/plan_edits.h"
#include "core/feeds/feed_files.h"
#include "core/shapes/infer.h"
#include "core/tensor/npy.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {

// Against the real ONNX Runtime.
class SilentFaultsTest : public QObject {
  Q_OBJECT

  Worker worker_;

  AnalysisPtr analysed(const ModelPtr& model, const FeedPlan& plan) {
    return analyse(model, plan, worker_.describe({}).value().traits).value();
  }

  // «wrong|right» marks where the faulty model differs from the one that it should become.
  static ModelPtr variant(QString text, bool right) {
    return modelFromText(text.replace(QRegularExpression("«([^|]*)\\|([^»]*)»"), right ? "\\2" : "\\1").toStdString());
  }

  static void row(const char* name, const QString& text, const char* feeds, const char* expected) {
    QTest::newRow(name) << text << QString(feeds) << QString(expected);
  }

  static void addColumns() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("feeds");
    QTest::addColumn<QString>("expected");
  }

 private slots:
  void repairsOnlyWhenAsked_data() {
    addColumns();
    row("last position", "g (float[length, 2] x) => (float[2] y) <int64 i = {«3|-1»}> { y = Gather(x, i) }", "x=6x2",
        "warning fixed-positions at y");
    row("row offsets",
        R"(g (float[batch, 4] x) => (float[?] y) <int64[1] flat = {-1}, int64[«1|3»] rows = {«0|0, 4, 8»}> {
          all = Reshape(x, flat)  best = ArgMax<axis = 1, keepdims = 0>(x)  at = Add(best, rows)  y = Gather(all, at) })",
        "x=3x4", "warning fixed-positions at y");
    row("folded batch", "g (float[batch, 2, 2] x) => (float[?, ?] y) <int64[2] s = {«1|0», -1}> { y = Reshape(x, s) }",
        "x=3x2x2", "warning lost-batch at y");
    row("window", R"(g (float[1, 2, h, w] x) => (float[1, ?] y) {
          p = «AveragePool<kernel_shape = [4, 4], strides = [4, 4]>|GlobalAveragePool»(x)  y = Flatten(p) })",
        "x=1x2x6x7", "warning baked-window at p");
    row("window over one axis", R"(g (float[1, 2, h, 3] x) => (float[?, ?, ?] y) <int64[1] two = {2}> {
          p = MaxPool<kernel_shape = [«2|3», 1], strides = [2, 1]>(x)  y = Squeeze(p, two) })",
        "x=1x2x3x3", "warning baked-window at p");
    row("divisor", "g (float[length] x) => (float[1] y) <float n = {«4|7»}> { s = ReduceSum(x)  y = Div(s, n) }", "x=7",
        "warning baked-divisor at y");
    row("count", R"(g (float[6] x) => (float[?] y) <int64[1] k = {«8|6»}, float low = {-2}> {
          keep = Greater(x, low)  some = Compress(x, keep)  y, i = TopK(some, k) })",
        "x=6", "error baked-count at y");
    row("training mode", R"(g (float[n, 2] x) => (float[n, 2] y)
          <float[2] a = {1, 2}, float[2] b = {3, 4}«, float p = {0.5}, bool train = {1}|»> {
          n«, m, v|» = BatchNormalization«<training_mode = 1>|»(x, a, b, a, b)  y = «Dropout(n, p, train)|Identity(n)» })",
        "x=3x2", "warning training-mode at n");
    row("swapped names", R"(g (int64[n] attention_mask, int64[n] token_type_ids) => (float[n, 1] y)
          <float[2, 1] table = {1, 2}, int64[1] one = {1}> {
          e = Gather(table, «attention_mask|token_type_ids»)  open = Cast<to = 9>(«token_type_ids|attention_mask»)
          column = Unsqueeze(open, one)  minus = Neg(e)  y = Where(column, e, minus) })",
        "attention_mask=16 token_type_ids=16", "warning misused-input at e");
    row("shared scale", R"(g (float[4] x) => (float[8] y) <float size = {300}, float scale = {2.5}, int8 zero = {0}> {
          m = Mul(x, size)  q = QuantizeLinear(m, scale, zero)  b = DequantizeLinear(q, scale, zero)  s = Sigmoid(x)
          «all|y» = Concat<axis = 0>(b, s)  «r = QuantizeLinear(all, scale, zero)  y = DequantizeLinear(r, scale, zero)|» })",
        "x=4", "warning shared-scale at r");
  }

  void repairsOnlyWhenAsked() {
    QFETCH(QString, text);
    QFETCH(QString, feeds);
    QFETCH(QString, expected);
    const ModelPtr model = variant(text, false);
    const FeedPlan plan = feedsOfShapes(*model, feeds);
    const FixOutcome plain = fixModel(worker_, analysed(model, plan), {}).value();
    QCOMPARE(summaryOf(*model, plain.found), expected);
    QVERIFY(plain.applied.empty());

    const NamedData right = worker_.run(variant(text, true), plan.given, {}).value().outputs;
    const FixOutcome outcome = fixModel(worker_, analysed(model, plan), {}, {.expected = right}).value();
    QCOMPARE(outcome.applied.size(), 1);
    QCOMPARE(summaryOf(*outcome.model, outcome.remaining), "");
    QVERIFY2(outcome.proof->holds(), outcome.proof->summary().c_str());
    QVERIFY(outcome.applied[0].isConfirmed);
  }

  void computesMissingInputs() {
    const ModelPtr model = modelFromText(R"(g (int64[b, t] input_ids, int64[b, t] attention_mask,
        int64[b, t] token_type_ids, int64[b, t] position_ids) => (int64[b, t] y) {
      a = Mul(input_ids, attention_mask)  b = Add(a, token_type_ids)  y = Add(b, position_ids) })");
    const FeedPlan plan{.given = {{"input_ids", Tensor::of<int64_t>({1, 3}, {10, 20, 30})}}, .generateMissing = false};
    const FixOutcome outcome = fixModel(worker_, analysed(model, plan), {}, {.guess = true}).value();
    QCOMPARE(summaryOf(*model, outcome.found), "error missing-feed");
    QVERIFY2(outcome.proof->holds(), outcome.proof->summary().c_str());
    const NamedData outputs = worker_.run(outcome.model, plan.given, {}).value().outputs;
    QCOMPARE(outputs.at("y").tensor.integers(), (Dims{10, 21, 32}));
  }

  void findsWrongValuesInRunAndStep_data() {
    addColumns();
    const QString half = R"(g (float[4, 8] x) => (float[4, 8] y) <float k = {%1}> {
      large = Mul(x, k)  h = Cast<to = 10>(large)  square = Mul(h, h)  %2  y = Cast<to = 1>(r) })";
    const char* norm = "mean = ReduceMean(square)  root = Sqrt(mean)  r = Div(h, root)";
    row("a norm that overflows", half.arg("1000", norm), "x=4x8", "warning swallowed-overflow at square");
    row("a norm that fits", half.arg("10", norm), "x=4x8", "");
    row("some elements overflow", half.arg("400", "root = Sqrt(square)  r = Div(h, root)"), "x=4x8",
        "warning swallowed-overflow at square");
    row("an Inf that saturates", half.arg("400", "t = Tanh(square)  r = Mul(h, t)"), "x=4x8", "");
    row("an Inf whose inverse is as good as 0", half.arg("400", "t = Reciprocal(square)  r = Add(h, t)"), "x=4x8", "");
    const QString zeros = R"(<ir_version: 10, opset_import: ["": 20], producer_name: "%1">
      g (float[4, 2] x) => (float[4, 1] y) <float[2, 1] w = {0, 0}> { m = MatMul(x, w)  y = Exp(m) })";
    row("an exported weight of zeros", zeros.arg("pytorch"), "x=4x2", "warning constant-output at m");
    row("zeros in a graph built by hand", zeros.arg(""), "x=4x2", "note constant-output at m");
    row("a scale too coarse", R"(g (float[32] x) => (float[32] y) <float scale = {9}> {
          q = QuantizeLinear(x, scale)  y = DequantizeLinear(q, scale) })",
        "x=32", "warning constant-output at q");
    row("a threshold that nothing passes", R"(g (float[32] x) => (float[32] y) <float high = {9}> {
          over = Greater(x, high)  gate = Cast<to = 1>(over)  a = Abs(x)  y = Mul(a, gate) })",
        "x=32", "");
  }

  void findsWrongValuesInRunAndStep() {
    QFETCH(QString, text);
    QFETCH(QString, feeds);
    QFETCH(QString, expected);
    const ModelPtr model = modelFromText(text.toStdString());
    const AnalysisPtr analysis = analysed(model, feedsOfShapes(*model, feeds));
    const ProviderConfig config{.optimization = Optimization::None};
    const DiagnosedRunPtr first = runAndDiagnose(worker_, analysis, config).value();
    QCOMPARE(summaryOf(*model, first->diagnostics), "");
    QCOMPARE(summaryOf(*model, checkOutputs(worker_, first).value()->diagnostics), expected);
    QCOMPARE(summaryOf(*model, stepAndDiagnose(worker_, analysis, config).value()->diagnostics), expected);
  }

  // The whole run has this overflow too, so the repair changes its outputs.
  void repairsASwallowedOverflow() {
    const ModelPtr model = modelFromText(R"(g (float16[4] x) => (float[4] y) {
      square = Mul(x, x)  root = Sqrt(square)  r = Div(x, root)  y = Cast<to = 1>(r) })");
    const Tensor large = Tensor::of<float>({4}, {300, -400, 500, 2}).cast(ElementType::Float16).value();
    const ProviderConfig config{.provider = "eigen"};
    const FeedPlan plan{.given = {{"x", large}}};
    const AnalysisPtr analysis = analyse(model, plan, worker_.describe(config).value().traits).value();
    const FixOutcome outcome = fixModel(worker_, analysis, config, {.guess = true}).value();
    QCOMPARE(summaryOf(*model, outcome.found), "warning swallowed-overflow at square");
    QVERIFY2(outcome.proof->holds(), outcome.proof->summary().c_str());
    const NamedData outputs = worker_.run(outcome.model, plan.given, config).value().outputs;
    QCOMPARE(outputs.at("y").tensor.integers(), (Dims{1, -1, 1, 1}));
  }

  void runsWithoutAnArrayThatIsNoInput() {
    const ModelPtr model = modelFromText("g (float[1] x) => (float[1] y) { y = Relu(x) }");
    const ShapesPtr shapes = inferShapes(*model).value();
    const Tensor one = Tensor::of<float>({1}, {1});
    const Scratch scratch;
    const std::string path = scratch.path("feeds.npz");
    QVERIFY(writeNpz(path, {{"x", one}, {"y", one}, {"labels", one}}));
    QCOMPARE(readFeeds(*model, path).value().size(), 1);

    const FeedPlan plan = withFeeds({}, *model, *shapes, readFeeds(*model, path, {}, OtherNames::Keep).value(), path);
    const DiagnosedRunPtr run =
        runAndDiagnose(worker_, analysed(model, restrictedTo(plan, *model, *shapes)), {}).value();
    QCOMPARE(summaryOf(*model, run->diagnostics), "error unknown-feed");
    QCOMPARE(run->diagnostics[0].message, "labels is fed, but the model has no such input");
    QVERIFY(run->result.outputs.contains("y"));
    QVERIFY(analysed(model, withoutUnknownFeeds(plan, *model))->diagnostics.empty());
  }
};

REGISTER_TEST(SilentFaultsTest)

}  // namespace onnxscope

#include "silent_faults_test.moc"
