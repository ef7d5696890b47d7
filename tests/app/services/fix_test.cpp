#include "app/services/fix.h"

#include <QRegularExpression>

#include "core/diagnose/wording.h"
#include "core/model/editor.h"
#include "core/shapes/infer.h"
#include "core/tensor/difference.h"
#include "core/tensor/npy.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

// Against the real ONNX Runtime.
class FixTest : public QObject {
  Q_OBJECT

  Worker worker_;

  AnalysisPtr analysed(const ModelPtr& model, const FeedPlan& plan, const ProviderConfig& config = {}) {
    return analyse(model, plan, worker_.describe(config).value().traits).value();
  }

  void verifyGives(const FixOutcome& outcome, const FeedPlan& plan, const NamedData& expected,
                   double tolerance = 1e-4) {
    QVERIFY2(outcome.proof, qPrintable(summaryOf(*outcome.model, outcome.remaining)));
    for (const ProofStep& step : outcome.proof->steps)
      QVERIFY2(step.outcome != ProofStep::Outcome::Failed, step.detail.c_str());
    const NamedData outputs = outputsOf(outcome.model, plan);
    QVERIFY(!expected.empty());
    for (const auto& [name, value] : expected) {
      const Difference difference = differenceBetween(value, outputs.at(name), tolerance);
      QVERIFY2(difference.agrees(), difference.text().c_str());
    }
  }

  NamedData outputsOf(const ModelPtr& model, const FeedPlan& plan) {
    return worker_.run(model, plan.given, {}).value().outputs;
  }

  // «wrong|right» marks where the broken model differs from the one that it should become.
  static ModelPtr variant(QString text, bool right) {
    return modelFromText(text.replace(QRegularExpression("«([^|]*)\\|([^»]*)»"), right ? "\\2" : "\\1").toStdString());
  }

  static void row(const char* name, const char* text, const char* feeds, const char* expected, bool certain) {
    QTest::newRow(name) << QString(text) << QString(feeds) << QString(expected) << certain;
  }

  // As an exporter that traced the model on these sizes: a random share of the computed Reshape targets are numbers.
  static ModelPtr withBakedReshapes(const ModelPtr& model, const Sizes& traced, std::mt19937& random) {
    const ShapesPtr shapes = inferShapes(*model, {.sizes = traced}).value();
    ModelEditor editor(model);
    bool isFirst = true;
    for (const NodeId id : model->allNodes()) {
      const Node& node = model->node(id);
      if (!node.is("Reshape") || model->constant(node.input(1)) ||
          (!std::exchange(isFirst, false) && random() % 2 == 0))
        continue;
      const Dims target = shapes->of(node.output(0)).dims().value();
      editor.node(id).inputs[1] = editor.addInitializer(node.graph, editor.freshValueName("baked"),
                                                        Weight::of(Tensor::of({std::ssize(target)}, target)));
    }
    return editor.finish();
  }

 private slots:
  void aLackOfMemoryIsNoRefusal() {
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    QSKIP("A sanitizer's operator new ends the process where the real one throws.");
#endif
    const ModelPtr model = modelFromText(R"(g (float[1] x) => (float[n] y) {
      e = Exp(x) s = Cast<to = 7>(e) [fill] y = ConstantOfShape(s) })");
    const auto run = runAndDiagnose(worker_, analysed(model, {.given = {{"x", Tensor::of<float>({1}, {36})}}}), {});
    VERIFY_OK(run);
    QCOMPARE((*run)->diagnostics.front().message, "ONNX Runtime ran out of memory in this node");
  }

  void aMaskThatIsTooLongStaysAnErrorThoughItRuns() {
    const ModelPtr model = modelFromText(R"(g (float[p] past, float[s] x, float["p + s"] mask) => (float[?] y) {
      all = Concat<axis = 0>(past, x) n = Shape(all) zero = Constant<value_ints = [0]>()
      m = Slice(mask, zero, n) y = Add(all, m) })");
    const auto zeros = [](int64_t count) { return Tensor::zeros(ElementType::Float32, {count}).value(); };
    const FeedPlan plan{.given = {{"past", zeros(4)}, {"x", zeros(3)}, {"mask", zeros(9)}}};
    const auto run = runAndDiagnose(worker_, analysed(model, plan), {});
    VERIFY_OK(run);
    QVERIFY(!(*run)->result.failure && hasError((*run)->diagnostics));
  }

  void repairs_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("feeds");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<bool>("certain");
    row("constant shared with a node that needs it",
        R"(g (float[b, 4] x, float[4] k) => (float[b, 2, 2] y, float[1, 2, 2] z)
      <int64[3] s = {1, 2, 2}«|, int64[3] t = {-1, 2, 2}»> { y = Reshape(x, «s|t»)  z = Reshape(k, s) })",
        "x=3x4 k=4", "error baked-size at y", false);
    row("two sizes through a merge",
        R"(g (float[b, t, 2] x) => (float[b, t, 2] y) <int64[2] s = {«10|12», 2}, int64[3] u = {«2, 5|3, 4», 2}> {
      r = Reshape(x, s)  p = Softmax(r)  y = Reshape(p, u) })",
        "x=3x4x2", "error baked-size at r", false);
    row("batch merged with heads",
        R"(g (float[t, b, 4] x) => (float[t, b, 4] y) <int64[3] s = {«5, 2|7, 6», 2}, int64[3] u = {«5, 1|7, 3», 4}> {
      r = Reshape(x, s)  p = Softmax<axis = 0>(r)  y = Reshape(p, u) })",
        "x=7x3x4", "error baked-size at r", false);
    row("silent fold", R"(g (float[b, 2, 2] x) => (float[b, 4] y) <int64[2] s = {«1|0», -1}, int64[2] u = {-1, 4}> {
      r = Reshape(x, s)  p = Softmax(r)  y = Reshape(p, u) })",
        "x=3x2x2", "error folded-batch at r", false);
    row("expanded token", R"(g (float[b, 3] x) => (float[b, 4] y) <float[1, 1] c = {2}, int64[2] s = {«1|3», 1}> {
      e = Expand(c, s)  y = Concat<axis = 1>(e, x) })",
        "x=3x3", "error baked-size at y", false);
    row("resize", R"(g (float[1, 1, w] x) => (float[1, 2, w] y) <int64[3] s = {1, 1, «8|12»}> {
      d = MaxPool<kernel_shape = [2], strides = [2]>(x)  u = Resize(d, , , s)  y = Concat<axis = 1>(u, x) })",
        "x=1x1x12", "error baked-size at y", false);
    row("positions", "g (float[t] x) => (float[t] y) <float[«3|4»] p = {0, 1, 2«|, 3»}> { y = Add(x, p) }", "x=4",
        "error baked-size at y", false);
    row("causal mask",
        "g (float[t, t] x) => (float[t, t] y) <float[«2, 2|3, 3»] m = {«0, 9, 0, 0|0, 9, 9, 0, 0, 9, 0, 0, 0»}> { y = "
        "Sub(x, m) }",
        "x=3x3", "error baked-size at y", false);
    row("mean and last position",
        R"(g (float[t, 4] x) => (float[2, 2] y) <int64[3] s = {«5|8», 2, 2}, int64[1] a = {0}, float n = {«5|8»}, int64 i = {«4|7»}> {
      r = Reshape(x, s)  m = ReduceSum<keepdims = 0>(r, a)  d = Div(m, n)  l = Gather(r, i)  y = Add(d, l) })",
        "x=8x4", "error baked-size at r", false);
    row("carried row", R"(g (float[b, 2, 3] x) => (float[b, 3, 2] y) «<int64[1] a = {0}>|» {
      s = «Squeeze(x, a)|Identity(x)»  t = Transpose<perm = [«1, 0|0, 2, 1»]>(s)  p = Softmax<axis = «0|1»>(t)  y = «Unsqueeze(p, a)|Identity(p)» })",
        "x=3x2x3", "error baked-size at s", false);
    row("split by an attribute",
        R"(<ir_version: 7, opset_import: ["": 11]> g (float[t] x) => (float[1] y, float[u] z) { y, z = Split<split = [1, «5|8»]>(x) })",
        "x=9", "error baked-size at y", false);
    row("in a loop",
        R"(g (float[b, 4] x) => (float[b, 4] y) <int64 n = {2}> { y = Loop(n, , x) <body = l (int64 i, bool c, float[b, 4] s) => (bool d, float[b, 4] o) {
      k = Constant<value = int64[3] {«1|0», 2, 2}>()  d = Identity(c)  r = Reshape(s, k)  p = Softmax(r)  o = Flatten(p) }> })",
        "x=3x4", "error baked-size at r", false);
    row("in a function",
        R"(<ir_version: 10, opset_import: ["": 20, "f": 1]> g (float[b, 4] x) => (float[b, 2, 2] y) { y = f.F(x) }
      <domain: "f", opset_import: ["": 20]> F (a) => (p) { k = Constant<value = int64[3] {«1|0», 2, 2}>()  r = Reshape(a, k)  p = Softmax(r) })",
        "x=3x4", "error baked-size at r", false);
    row("fixed batch",
        "g (float[«1|b», 2, 2] x) => (float[«1|b», 4] y) <int64[2] s = {«1|0», 4}> { r = Reshape(x, s)  y = Softmax(r) "
        "}",
        "x=3x2x2", "error fixed-axis", false);
    row("fixed batch whose rows meet", "g (float[«2|b», 2] x) => (float[«2|b», 2] y) { y = Softmax<axis = 0>(x) }",
        "x=3x2", "error fixed-axis", false);
    row("squeeze of everything",
        "g (float[b, 4, 1] x) => (float[b, 4] y) { s = «Squeeze|Flatten»(x)  y = Softmax<axis = 1>(s) }", "x=1x4x1",
        "error loose-squeeze at y", false);
    row("empty axis", R"(g (float[b, t] x) => (float[t, b] y) { b1 = Shape<end = 1>(x)  t1 = Shape<start = 1>(x)
      s = Concat<axis = 0>(t1, b1)  y = Reshape«|<allowzero = 1>»(x, s) })",
        "x=2x0", "error empty-axis at y", true);
    row("stale and silent",
        R"(g (float[t] x) => (float[1] y) «<float[5] r>|» { r = Relu(x)  n = Shape(r)  f = Cast<to = 1>(n)  s = ReduceSum(r)  y = Div(s, f) })",
        "x=8", "error stale-shape at n", true);
    row("placeholders taken as one",
        R"(g (float[None, 6] a, float[«None|n», 6] b) => (float[1, 6] y) <int64[1] k = {0}> {
      t = Tanh(a)  u = Abs(t)  p = ReduceMean(u, k)  g = Sigmoid(p)  m = Mul(b, g)  s = Softsign(m)  y = ReduceMean(s, k) })",
        "a=3x6 b=6x6", "error shared-symbol at m", true);
    row("constant of another type", "g (float[2] x) => (float[2] y) <«double|float» c = {0.5}> { y = Mul(x, c) }",
        "x=2", "error mixed-types at y", false);
    row("integers that would overflow in the narrower type",
        R"(g (int32[8] x) => (float[8] y) <int32 k = {1700000000}, int64 c = {1000}> {
      a = Add(x, k)  w = «Identity|Cast<to = 7>»(a)  p = Mul(w, c)  y = Cast<to = 1>(p) })",
        "x=8", "error mixed-types at p", true);
    row("mask of integers",
        "g (float[4] x, int64[4] m) => (float[4] y) { k = «Identity|Cast<to = 1>»(m)  y = Mul(x, k) }", "x=4 m=4",
        "error mixed-types at y", false);
    row("stale type", "g (float[2] x) => (float[2] y) «<double[2] r>|» { r = Relu(x)  y = Tanh(r) }", "x=2",
        "error stale-type at r", true);
    row("no kernel", "g (float[2] x) => (float[2] y) { d = Cast<to = «11|1»>(x)  e = Erf(d)  y = Cast<to = 1>(e) }",
        "x=2", "error unsupported-operator at e", false);
    row("respelled name", "g (float[2] x) => (float[2] y) { act = Relu(x)  y = Neg(«Act|act») }", "x=2",
        "error dangling-name at y", true);
    row("lost output", "g (float[2] x) => (float[2] y) { «y_old|y» = Relu(x) }", "x=2", "error dangling-name", false);
    row("defined twice", "g (float[2] x) => (float[2] y) { h = Relu(x)  «h|k» = Tanh(x)  y = Sub(h, «h|k») }", "x=2",
        "error duplicate-name at h", false);
    row("node names", "g (float[2] x) => (float[2] y) { [n] h = Relu(x)  [«n|m»] y = Tanh(h) }", "x=2",
        "error repeated-node-name at n", true);
    row("cycle", "g (float[2] x) => (float[2] y) { r = Relu(x)  a = Add(x, «t|r»)  t = Tanh(a)  y = Neg(t) }", "x=2",
        "error cycle at a", false);
    row("unsorted, which the runtime forgives", "g (float[2] x) => (float[2] y) { y = Neg(a)  a = Relu(x) }", "x=2",
        "warning unsorted-nodes at y", true);
    row("unsorted in a branch, which it does not",
        R"(g (float[2] x, bool c) => (float[2] y) { y = If(c) <then_branch = t () => (float[2] r) { «r = Relu(k)  k = Neg(x)|k = Neg(x)  r = Relu(k)» },
      else_branch = e () => (float[2] q) { q = Tanh(x) }> })",
        "x=2 c=", "error unsorted-nodes at r", true);
    row("versions",
        R"(<ir_version: «14|10», opset_import: ["": «27|20»]> g (float[2] x) => (float[2] y) { c = Cast<to = 1>(x)  y = Softmax(c) })",
        "x=2", "error version-too-new", true);
    row("overflow",
        R"(g (float[8] x) => (float[8] y) <float k = {1e6}> { s = Mul(x, k)  h = Cast<to = «10|1»>(s)  f = Cast<to = 1>(h)  t = ReduceL1(f)  y = Div(f, t) })",
        "x=8", "error non-finite at h", false);
  }

  void repairs() {
    QFETCH(QString, text);
    QFETCH(QString, feeds);
    QFETCH(bool, certain);
    const ModelPtr model = variant(text, false);
    const FeedPlan plan = feedsOfShapes(*model, feeds);
    const FixOutcome plain = fixModel(worker_, analysed(model, plan), {}).value();
    QTEST(summaryOf(*model, plain.found), "expected");
    QCOMPARE(plain.mayBeWritten(), certain);
    verifyGives(certain ? plain : fixModel(worker_, analysed(model, plan), {}, {.guess = true}).value(), plan,
                outputsOf(variant(text, true), plan));
  }

  void explainsWhatOnlyARunShows_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("feeds");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<bool>("certain");
    const auto fails = [](const char* name, const char* text, const char* feeds, const char* expected) {
      row(name, text, feeds, expected, false);
    };
    fails("computed index",
          "g (int64[n] i) => (float[n] y) <float[2] t = {1, 2}, int64 one = {1}> { j = Add(i, one)  y = Gather(t, j) }",
          "i=40", "error index-out-of-range at y");
    fails("NaN after a harmless mask",
          R"(g (float[4] x) => (float[4] y) <float[4] keep = {1, 1, 0, 0}, float one = {1}> {
      mask = Log(keep)  a = Add(x, mask)  p = Softmax(a)  d = Sub(p, one)  root = Sqrt(d)  y = Neg(root) })",
          "x=4", "error non-finite at root");
    fails("NaN from generated feeds", "g (float[64] x) => (float[64] y) <float k = {9}> { d = Sub(x, k)  y = Sqrt(d) }",
          "", "warning non-finite at y");
    fails("a mask in an output",
          "g (float[2] x) => (float[2] y) <float[2] keep = {1, 0}> { mask = Log(keep)  y = Add(x, mask) }", "x=2", "");
    fails(
        "NaN in a loop",
        R"(g (float[4] x) => (float[4] y) <int64 n = {6}> { l = Loop(n, , x) <body = b (int64 i, bool c, float[4] s) => (bool d, float[4] e) {
      d = Identity(c)  e = Exp(s) }>  y = Div(l, l) })",
        "x=4", "error non-finite at e");
    fails(
        "no check knows",
        R"(g (float[n] x) => (float[?] y) { s = Cast<to = 8>(x)  t = StringConcat(s, s)  e = Cast<to = 8>(x)  w = Constant<value_string = "no">()
      u = StringConcat(w, t)  y = Cast<to = 1>(u) })",
        "x=2", "error runtime-failure at y");
  }

  void explainsWhatOnlyARunShows() {
    QFETCH(QString, text);
    QFETCH(QString, feeds);
    const ModelPtr model = variant(text, false);
    const AnalysisPtr analysis = analysed(model, feedsOfShapes(*model, feeds));
    QCOMPARE(summaryOf(*model, analysis->diagnostics), "");
    for (const DiagnosedRunPtr& run :
         {runAndDiagnose(worker_, analysis, {}).value(), stepAndDiagnose(worker_, analysis, {}).value()}) {
      QTEST(summaryOf(*model, run->diagnostics), "expected");
      if (run->result.failure)
        QVERIFY(!run->diagnostics[0].runtimeMessage.empty() && !run->diagnostics[0].details.empty());
    }
  }

  void namesTheFirstElementThatIsNotFinite() {
    const ModelPtr model = modelFromText(R"(g (float[2] x) => (float[2] y) <int64 n = {6}> {
      y = Loop(n, , x) <body = b (int64 i, bool c, float[2] s) => (bool d, float[2] e) {
      d = Identity(c)  e = Log(s) }> })");
    const FeedPlan plan{.given = {{"x", Tensor::of({2}, std::vector<float>{900, 2})}}};
    const Diagnostics found = runAndDiagnose(worker_, analysed(model, plan), {}).value()->diagnostics;
    QCOMPARE(summaryOf(*model, found), "error non-finite at e");
    const QString first = found[0].details.at(0).c_str();
    QVERIFY2(first.startsWith("the first is at [1], in iteration 2 of") && first.endsWith("Log(-0.3665)"),
             qPrintable(first));
  }

  // The Expand has no kernel for bfloat16, so the model runs only once the optimiser has removed it.
  void doesNotBlameTheOptimiserForANanThatCannotBeTraced() {
    const ModelPtr model = modelFromText(R"(<ir_version: 8, opset_import: ["": 17]>
      g (float[4] x) => (float[4] y) <int64[1] s = {4}> {
        b = Cast<to = 16>(x)  c = Expand(b, s)  d = Cast<to = 1>(c)  e = Exp(d)  n = Neg(e)  y = Sqrt(n) })");
    const DiagnosedRunPtr run = runAndDiagnose(worker_, analysed(model, FeedPlan()), {}).value();
    QCOMPARE(summaryOf(*model, run->diagnostics), "warning non-finite");
    QCOMPARE(run->diagnostics[0].message, "the output y holds NaN");
  }

  void blamesTheOptimiserForWhatRunsWithoutIt() {
    // Folded into the pool, the padding is too large for its kernel.
    const ModelPtr model = modelFromText(R"(g (float[1, 1, 4, 4] x) => (float[1, 1, 7, 7] y)
      <int64[8] p = {0, 0, 2, 2, 0, 0, 2, 2}> { a = Pad(x, p)  y = MaxPool<kernel_shape = [2, 2]>(a) })");
    const DiagnosedRunPtr run =
        runAndDiagnose(worker_, analysed(model, feedsOfShapes(*model, "x=1x1x4x4")), {}).value();
    QCOMPARE(summaryOf(*model, run->diagnostics), "error optimizer-fault at y");
  }

  void writesNothingWhenANumberMayComeFromTheTracedSize() {
    const ModelPtr model = modelFromText(R"(g (float[b, t, 4] x) => (float[b, t, 2, 2] y)
      <int64[4] s = {0, 5, 2, 2}, float k = {2.236068}> { r = Reshape(x, s)  y = Div(r, k) })");
    const AnalysisPtr analysis = analysed(model, feedsOfShapes(*model, "x=1x8x4"));
    QVERIFY(!fixModel(worker_, analysis, {}).value().mayBeWritten());
    QVERIFY(fixModel(worker_, analysis, {}, {.guess = true}).value().mayBeWritten());
  }

  void confirmsAGuessOnlyByOutputsAtANewSize() {
    const QString text(R"(g (float[b, t, 2] x) => (float[b, t, 2] y) <int64[3] s = {«1, 4|0, 0», 2}, float k = {%1}> {
      r = Reshape(x, s)  y = Div(r, k) })");
    const ModelPtr traced = variant(text.arg(4), false);
    const auto fixed = [&](const char* feeds, int divisor) {
      const FeedPlan plan = feedsOfShapes(*traced, feeds);
      const NamedData expected = outputsOf(variant(text.arg(divisor), true), plan);
      return fixModel(worker_, analysed(traced, plan), {}, {.expected = expected}).value();
    };
    const FixOutcome right = fixed("x=3x6x2", 4);
    QVERIFY(right.mayBeWritten() && right.applied.at(0).isConfirmed);
    QCOMPARE(right.proof->count(ProofStep::Outcome::Skipped), 0);
    // The program divides by the length.
    const FixOutcome wrong = fixed("x=3x6x2", 6);
    QVERIFY(!wrong.mayBeWritten() && !wrong.applied.at(0).isConfirmed);
    // At the traced length its outputs could not show that.
    const FixOutcome untested = fixed("x=3x4x2", 4);
    QVERIFY(!untested.mayBeWritten() && untested.applied.empty());
    QVERIFY(untested.unrepaired.at(0).reason.ends_with("another size of t"));
    const NamedData zeros{{"y", Tensor::zeros(ElementType::Float32, {3, 6, 2}).value()}};
    VERIFY_FAILS(fixModel(worker_, analysed(traced, feedsOfShapes(*traced, "x=3x6x2")), {}, {.expected = zeros}),
                 "all zeros");
  }

  void keepsTheSignOfTracedIndices() {
    const ModelPtr model =
        modelFromText("g (float[b, t] x) => (float[b, t] y) <int64[3] i = {2, 1, 0}> { y = Gather<axis = 1>(x, i) }");
    const FixOutcome outcome = fixModel(worker_, analysed(model, feedsOfShapes(*model, "x=2x5")), {}, {}).value();
    QVERIFY(outcome.applied.empty() && !outcome.mayBeWritten());
  }

  void repairsManyFaultsOfOneKindAtOnce_data() {
    QTest::addColumn<QString>("input");
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<bool>("guess");
    QTest::newRow("misspelled") << "float[2] x#" << "v# = Relu(x#)  y# = Neg(V#)" << false;
    QTest::newRow("renamed") << "float[2] x#" << "v#_old = Relu(x#)  y# = Neg(v#)" << true;
    QTest::newRow("defined twice") << "float[2] x#" << "v# = Relu(x#)  v# = Relu(x#)  y# = Neg(v#)" << false;
    QTest::newRow("held") << "float[1, n#] x#" << "v# = Relu(x#)  y# = MatMul(v#, minus)" << false;
  }

  void repairsManyFaultsOfOneKindAtOnce() {
    QFETCH(QString, input);
    QFETCH(QString, nodes);
    QFETCH(bool, guess);
    const auto repeated = [](const QString& text, const char* separator) {
      QStringList copies;
      for (int i = 0; i < 300; ++i) copies << QString(text).replace('#', QString::number(i));
      return copies.join(separator);
    };
    const bool isMatrix = input.contains("[1,");
    const QString text = QString("g (%1) => (%2) <float[2, 2] minus = {-1, 0, 0, -1}> { %3 }")
                             .arg(repeated(input, ", "), repeated(isMatrix ? "float[1, 2] y#" : "float[2] y#", ", "),
                                  repeated(nodes, "  "));
    const ModelPtr model = modelFromText(text.toStdString());
    const FeedPlan plan = feedsOfShapes(*model, repeated(isMatrix ? "x#=1x2" : "x#=2", " "));
    NamedData expected;
    for (const auto& [name, fed] : plan.given) {
      std::vector<float> values;
      for (int i = 0; i < 2; ++i) values.push_back(-std::max(0.0F, static_cast<float>(fed.tensor.number(i))));
      expected["y" + name.substr(1)] = Tensor::of(fed.tensor.dims(), values);
    }
    const FixOutcome outcome = fixModel(worker_, analysed(model, plan), {}, {.guess = guess}).value();
    QCOMPARE(outcome.applied.size(), 1);
    verifyGives(outcome, plan, expected);
  }

  // Such a model reaches the worker as a file.
  void repairsAModelWithLargeWeights() {
    const ModelPtr small = modelFromText(R"(g (int64[n] i) => (float[n] y) <float[1] table = {0}, int64[1] s = {1}> {
      r = Reshape(i, s)  y = Gather(table, r) })");
    std::vector<float> table(5 << 20);
    table.back() = 7;
    ModelEditor editor(small);
    editor.value(valueNamed(*small, "table")).weight = Weight::of(Tensor::of({std::ssize(table)}, table));
    const FeedPlan plan{.given = {{"i", Tensor::of<int64_t>({2}, {0, -1})}}};
    const FixOutcome outcome = fixModel(worker_, analysed(editor.finish(), plan), {}, {.guess = true}).value();
    verifyGives(outcome, plan, {{"y", Tensor::of<float>({2}, {0, 7})}});
  }

  void repairsTheExamples() {
    for (const auto& [example, provider, expected] :
         {std::tuple{"shared-symbol", "onnxruntime",
                     "error shared-symbol at /MatMul_7; warning only-one-size at /MatMul_7"},
          {"optimizer-merge", "onnxruntime", "error shared-symbol"},
          {"dynamic-rank", "openvino", "error unknown-rank"}}) {
      const ModelPtr model = exampleModel(example);
      const FeedPlan plan{.given = readNpz(examplePath(example, "bad.npz")).value()};
      const ProviderConfig config{.provider = provider};
      const FixOutcome outcome = fixModel(worker_, analysed(model, plan, config), config).value();
      QCOMPARE(summaryOf(*model, outcome.found), expected);
      QCOMPARE(summaryOf(*outcome.model, outcome.remaining), "");
      verifyGives(outcome, plan, readNpz(examplePath(example, "expected.npz")).value());
    }
  }

  void repairsSizesPlantedInARealExport() {
    const ModelPtr shared = exampleModel("shared-symbol");
    const FixOutcome sound = fixModel(worker_, analysed(shared, {}), {}).value();
    const std::string source =
        sound.model->value(valueNamed(*sound.model, "encoder_output")).declared.shape->at(1).name;
    const FeedPlan plan =
        feedsOfShapes(*shared, "decoder_input=5x9x64 encoder_output=5x13x64 src_mask=1x1x1x13 tgt_mask=9x9");
    const NamedData expected = outputsOf(sound.model, plan);
    std::mt19937 random(7);
    for (int round = 0; round < 8; ++round) {
      const auto from = [&](int64_t low, int64_t count) { return low + static_cast<int64_t>(random() % count); };
      const Sizes traced{{"batch_size", from(1, 3)}, {"seq_len", from(2, 7)}, {source, from(2, 7)}};
      const ModelPtr planted = withBakedReshapes(sound.model, traced, random);
      const FixOutcome outcome = fixModel(worker_, analysed(planted, plan), {}, {.guess = true}).value();
      QCOMPARE(summaryOf(*planted, outcome.found).section(" at ", 0, 0), "error baked-size");
      QCOMPARE(outcome.found.size(), 1);
      QCOMPARE(outcome.applied.size(), 1);
      verifyGives(outcome, plan, expected);
    }
  }
};

REGISTER_TEST(FixTest)

}  // namespace onnxscope

#include "fix_test.moc"
