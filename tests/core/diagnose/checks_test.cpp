#include <QFile>

#include "core/diagnose/codes.h"
#include "core/diagnose/node_faults.h"
#include "core/diagnose/wording.h"
#include "core/model/editor.h"
#include "core/tensor/npy.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

class ChecksTest : public QObject {
  Q_OBJECT

  const RuntimeTraits strict_{"Strict", "1", 13, 25, true, true, true};

  AnalysisPtr analysed(const ModelPtr& model, FeedPlan plan = {}) const {
    return analyse(model, std::move(plan), strict_).value();
  }
  static QString summary(const AnalysisPtr& analysis) { return summaryOf(*analysis->model, analysis->diagnostics); }
  static FeedPlan exampleFeeds(const char* example, const char* file) {
    return {.given = readNpz(examplePath(example, file)).value()};
  }

  static void row(const char* name, const char* model, const char* feeds, const char* expected,
                  const char* cause = "") {
    QTest::newRow(name) << QByteArray(model) << QString(feeds) << QString(expected) << QString(cause);
  }

 private slots:
  void findsExactlyTheseFaults_data() {
    QTest::addColumn<QByteArray>("text");
    QTest::addColumn<QString>("feeds");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<QString>("cause");
    const char* table = R"(g (float[b, t] x) => (float[b, t] y) <float[4] table = {1, 2, 3, 4}, int64[1] zero = {0}> {
      n = Shape<start = 1>(x)  part = Slice(table, zero, n)  y = Add(x, part) })";
    row("a requirement alone", table, "", "");
    row("longer than a table", table, "x=2x5", "error table-too-short at y", "t");
    const char* skip = R"(g (float[1, 1, w] x) => (float[1, 2, w] y) <float[3] twice = {1, 1, 2}> {
      down = MaxPool<kernel_shape = [2], strides = [2]>(x)  up = Resize(down, , twice)  y = Concat<axis = 1>(up, x) })";
    row("odd size", skip, "x=1x1x7", "error size-mismatch at y", "w");
    row("even size", skip, "x=1x1x8", "");
    const char* pair =
        "g (float[b, t] x, float[b, t] m) => (float[b, t] y, float[b, t] z) { y = Mul(x, m)  z = Add(x, m) }";
    row("linked axes", pair, "", "");
    row("feeds disagree, once for two nodes", pair, "x=2x5 m=2x7", "error size-mismatch at y", "t");
    row("one symbol, two sizes that broadcast", pair, "x=2x5 m=2x1", "error shared-symbol", "t");
    const char* towers = "g (float[n] a, float[n] b) => (float[n] y, float[n] z) { y = Relu(a)  z = Relu(b) }";
    row("accidental name", towers, "", "warning shared-symbol", "n");
    row("square on purpose", "g (float[b, s, s] x) => (float[b, s, s] y) { y = Relu(x) }", "", "");
    row("harmless placeholders",
        "g (float[None] a, float[None] b) => (float[?] y, float[?] z) { y = Relu(a)  z = Relu(b) }", "a=2 b=3", "");
    row("caches meet through the mask",
        R"(g (float[p] a, float[p] b, float[s] x, float[t] m) => (float[?] y, float[?] z) {
      c = Concat<axis = 0>(a, x)  d = Concat<axis = 0>(b, x)  y = Add(c, m)  z = Add(d, m) })",
        "", "");
    row("the caches of two layers",
        "g (float[p] past0, float[p] past1) => (float[p] y, float[p] z) { y = Relu(past0)  z = Relu(past1) }", "", "");
    row("caches by the name of their axis",
        "g (float[past] key0, float[past] key1) => (float[past] y, float[past] z) { y = Relu(key0)  z = Relu(key1) }",
        "", "");
    row("a mask that is only counted",
        "g (float[t] x, float[t] mask) => (float[t] y) { n = ReduceSum(mask)  y = Div(x, n) }", "", "");
    row("two images",
        "g (float[p] image0, float[p] image1) => (float[p] y, float[p] z) { y = Relu(image0)  z = Relu(image1) }", "",
        "warning shared-symbol", "p");
    row("a batch that is only looked up in",
        "g (int64[batch] i, float[batch] m) => (float[batch] y) { y = Gather(m, i) }", "", "");
    row("two batches",
        "g (float[batch] a, float[batch] b) => (float[batch] y, float[batch] z) { y = Relu(a)  z = Relu(b) }", "",
        "warning shared-symbol", "batch");
    row("inputs of different branches", R"(g (float[n] a, float[n] b, bool c) => (float y) { y = If(c) <
      then_branch = t () => (float r) { r = ReduceMax<keepdims = 0>(a) },
      else_branch = e () => (float q) { q = ReduceMin<keepdims = 0>(b) }> })",
        "", "");
    const char* merged = R"(g (float[p] past, float[s] x, bool c) => (float["p + s"] y, float[s] z) { y, z = If(c) <
      then_branch = t () => (float["p + s"] r, float[s] k) { r = Concat<axis = 0>(past, x)  k = Constant<value = float[0] {}>() },
      else_branch = e () => (float["p + s"] q, float[s] l) { q = Relu(x)  l = Neg(x) }> })";
    row("a decoder with and without a cache", merged, "", "");
    row("the same, fed", merged, "past=4 x=3 c=", "");
    row("constants of one name", R"(g (float[2] x) => (float[2] y) {
      [n] a = Constant<value_float = 1.0>()  [n] b = Constant<value_float = 2.0>()  y = Sum(x, a, b) })",
        "", "");

    const char* masked =
        R"(g (float[p] past, float[s] x, float["p + s"] mask) => (float["p + s"] all, float["p + s"] y) {
      all = Concat<axis = 0>(past, x)  n = Shape(all)  zero = Constant<value_ints = [0]>()  m = Slice(mask, zero, n)  y = Add(all, m) })";
    row("a mask of past and new", masked, "past=4 x=3 mask=7", "");
    row("a mask that is too short", masked, "past=4 x=3 mask=5", "error stated-size at y", "mask");
    row("a mask that is too long", masked, "past=4 x=3 mask=9", "error stated-size", "mask");
    row("a name that is a number", R"(g (float["3"] x) => (float["3"] y) { y = Relu(x) })", "x=4", "");
    row("a name that holds for one token", R"(g (float[p] past, float[s] x, float["p + 1"] mask) => (float[?] y) {
      all = Concat<axis = 0>(past, x)  y = Add(all, mask) })",
        "past=4 x=3 mask=7", "");

    const char* baked = "g (float[b, 4] x) => (float[b, 2, 2] y) <int64[3] s = {1, 2, 2}> { y = Reshape(x, s) }";
    row("baked, unfed", baked, "", "warning baked-size at y", "s");
    row("baked, fed as traced", baked, "x=1x4", "warning baked-size at y", "s");
    row("baked, fed otherwise", baked, "x=3x4", "error baked-size at y", "s");
    row("held by a weight", "g (float[b, c] x) => (float[b, 1] y) <float[2, 1] w = {1, 2}> { y = MatMul(x, w) }", "",
        "warning only-one-size at y", "w");
    row("broken promise", "g (float[b, 4] x) => (float[b, 4] y) { y = Concat<axis = 0>(x, x) }", "x=2x4",
        "error output-shape at y", "y");
    row("stale and unread", "g (float[b, 4] x) => (float[b, 4] y) <float[1, 4] r> { r = Relu(x)  y = Neg(r) }", "x=3x4",
        "note stale-shape", "r");
    row("stale and frozen", "g (float[b, 4] x) => (int64[2] y) <float[1, 4] r> { r = Relu(x)  y = Shape(r) }", "x=3x4",
        "error stale-shape at y", "r");
    const char* image = "g (float[b, 3, 4, 5] x) => (float[b, 3, 4, 5] y) { y = Relu(x) }";
    row("no batch axis", image, "x=3x4x5", "error feed-rank", "x");
    row("channels last", image, "x=1x4x5x3", "error feed-layout", "x");
    row("a size that a weight needs",
        "g (float[1, 2] x) => (float[1, 1] y) <float[2, 1] w = {1, 2}> { y = MatMul(x, w) }", "x=1x3",
        "error feed-size", "x");
    row("index from a feed", "g (int64[n] i) => (float[n] y) <float[1] t = {1}> { j = Identity(i)  y = Gather(t, j) }",
        "i=40", "error index-out-of-range at y", "i");
    row("no rank", "g (float[] x) => (float[] y) { y = Relu(x) }", "x=2", "error unknown-rank", "x");
    row("lost weight", "g (float[2] x) => (float[2] y) { a = Add(x, w)  y = Mul(a, w) }", "",
        "error dangling-name at a", "w");
    row("unsorted", "g (float[2] x) => (float[2] y) { y = Neg(a)  a = Relu(x) }", "", "warning unsorted-nodes at y",
        "a");
    row("cycle", "g (float[2] x) => (float[2] y) { a = Add(x, b)  b = Neg(a)  y = Relu(b) }", "", "error cycle at a",
        "b");
    row("unused weight", "g (float[2] x) => (float[2] y) <float[1] w = {1}> { y = Neg(x) }", "", "note unused-weight");
    row("short weight", "g (float[2] x) => (float[2] y) <float[2] w = {1}> { y = Add(x, w) }", "",
        "error unreadable-weight", "w");
    row("negative size", "g (float[-7] x) => (float[?] y) { y = Neg(x) }", "", "warning invalid-size", "x");
    row("missing attribute", "g (float[2] x) => (float[4] y) { y = Concat(x, x) }", "", "error invalid-node at y");
    row("missing input", "g (float[2] x) => (float[2] y) { y = Add(x) }", "", "error invalid-node at y");
    row("unknown operator", "g (float[2] x) => (float[2] y) { y = Frobnicate(x) }", "", "error unknown-operator at y");
    row("no import", "g (float[2] x) => (float[2] y) { y = com.microsoft.Gelu(x) }", "",
        "warning missing-opset at y; note unknown-operator at y", "opset_import");
    row("too new twice", R"(<ir_version: 14, opset_import: ["": 27]> g (float[2] x) => (float[2] y) { y = Neg(x) })",
        "", "error version-too-new", "ir_version");
    row("recursion", R"(<ir_version: 10, opset_import: ["": 20, "f": 1]> g (float[2] x) => (float[2] y) { y = f.F(x) }
      <domain: "f", opset_import: ["": 20, "f": 1]> F (a) => (b) { b = f.F(a) })",
        "", "error recursive-function at y");
  }

  void findsExactlyTheseFaults() {
    QFETCH(QByteArray, text);
    QFETCH(QString, feeds);
    QFETCH(QString, cause);
    const ModelPtr model = modelFromText(text.toStdString());
    const AnalysisPtr analysis = analysed(model, feedsOfShapes(*model, feeds));
    QTEST(summary(analysis), "expected");
    if (cause.isEmpty()) return;
    const Cause& first = analysis->diagnostics.at(0).causes.at(0);
    QCOMPARE(first.kind == Cause::Kind::Node ? model->value(model->node(first.node).output(0)).name.c_str()
                                             : first.name.c_str(),
             cause);
  }

  void splitsASymbolIntoOnlyTheNamesThatTheGraphNeeds() {
    for (const FeedPlan& plan : {FeedPlan{}, exampleFeeds("shared-symbol", "bad.npz")}) {
      const AnalysisPtr analysis = analysed(exampleModel("shared-symbol"), plan);
      QCOMPARE(summary(analysis), QString(plan.given.empty() ? "warning" : "error") +
                                      " shared-symbol; warning only-one-size at /MatMul_7");
      const ModelPtr fixed = analysis->diagnostics[0].fixes.at(0).edit.apply(analysis->model).value();
      const auto name = [&](const char* input, int axis) {
        return fixed->value(valueNamed(*fixed, input)).declared.shape->at(axis).name;
      };
      QCOMPARE(name("decoder_input", 1), "seq_len");
      QCOMPARE(name("tgt_mask", 0), "seq_len");
      QCOMPARE(name("tgt_mask", 1), "seq_len");
      QVERIFY(name("encoder_output", 1) != "seq_len");
      QCOMPARE(name("src_mask", 3), name("encoder_output", 1));
    }
  }

  void saysWhichSizesWorkAndMarksThePath() {
    const AnalysisPtr analysis = analysed(exampleModel("cache-mask"), exampleFeeds("cache-mask", "bad.npz"));
    QCOMPARE(summary(analysis), "error size-mismatch at /model/Expand");
    const Diagnostic& found = analysis->diagnostics[0];
    QVERIFY(found.advice.at(0).find("sequence_length is 1") != std::string::npos);
    QVERIFY(found.path.size() > 2 && found.path.back() == found.node);
    QCOMPARE(summary(analysed(analysis->model, exampleFeeds("cache-mask", "good.npz"))), "");
  }

  void aRuntimesOwnOperatorsShareOneNoteOrGetNone() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
      g (float[2] x) => (float[2] y) { a = com.microsoft.FastGelu(x)  b = com.microsoft.QuickGelu(a)  y = SimplifiedLayerNormalization(b, x) })");
    const AnalysisPtr elsewhere = analysed(model);
    QCOMPARE(summary(elsewhere), "note unknown-operator at a");
    QVERIFY(QString(elsewhere->diagnostics[0].message.c_str()).contains("QuickGelu and SimplifiedLayerNormalization"));
    QCOMPARE(summary(analyse(model, {}, {.hasContribOperators = true}).value()), "");
  }

  void saysWhatToDo_data() {
    QTest::addColumn<QByteArray>("text");
    QTest::addColumn<QString>("feeds");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<QString>("cause");
    const char* positions = R"(g (float[t] x) => (float[t] y)
      <int64[3] ids = {2, 0, 1}, float[3] embedding = {5, 1, 7}, int64[1] zero = {0}> {
      n = Shape(x)  p = Slice(ids, zero, n)  e = Gather(embedding, p)  y = Add(x, e) })";
    row("upper bound", positions, "x=5", "t (axis 0 of x) is at most 3");
    row("the table behind positions", positions, "x=5", "a longer embedding");
    row("a table that is not the limit", R"(g (float[t] x) => (float[t] y)
      <int64[3] ids = {0, 0, 0}, float[2] embedding = {5, 1}, int64[1] zero = {0}> {
      n = Shape(x)  p = Slice(ids, zero, n)  e = Gather(embedding, p)  y = Add(x, e) })",
        "x=5", "has more positions");
    row("lower bound", "g (float[n] x) => (float[5] y) <int64[1] k = {5}> { y, i = TopK(x, k) }", "x=3",
        "n is at least 5");
    row("whole patches", R"(g (float[1, 1, w] x) => (float[1, 1, 3] y) <float[3] p = {5, 1, 7}> {
      c = MaxPool<kernel_shape = [4], strides = [4]>(x)  y = Add(c, p) })",
        "x=1x1x24", "when w (axis 2 of x) is 12");
    row("channels last",
        R"(g (float[b, c, h, w] x) => (float[b, 1, h, w] y) <float[1, 3, 1, 1] k = {1, 2, 3}> { y = Conv(x, k) })",
        "x=1x8x8x3", "NHWC");
    const char* loop = R"(g (float[s] x) => (float[?] y) <int64 trips = {6}> {
      y = Loop(trips, ) <body = l (int64 i, bool c) => (bool d, float o) { d = Identity(c)  o = Gather(x, i) }> })";
    row("first index of a loop", loop, "x=4", "index 4 is out of range");
    row("trip count", loop, "x=4", "trips, the trip count of");
    row("the input's own name", "g (float[b, 3] image) => (float[b, 3] y) { y = Relu(image) }", "image=3",
        "image[None]");
  }

  void saysWhatToDo() {
    QFETCH(QByteArray, text);
    QFETCH(QString, feeds);
    QFETCH(QString, expected);
    const ModelPtr model = modelFromText(text.toStdString());
    const Diagnostics found = analysed(model, feedsOfShapes(*model, feeds))->diagnostics;
    const QString report = QString::fromStdString(markdownReport(*model, {found.at(0)})).remove('\\');
    QVERIFY2(report.contains(expected), qPrintable(report));
  }

  void saysThatCountedPositionsAreTooMany() {
    const ModelPtr model = modelFromText(R"(g (int64[n] x) => (float[n] y) <float[4] t = {1, 2, 3, 4}, int64 a = {0}> {
      c = CumSum(x, a)  p = Add(c, a)  y = Gather(t, p) })");
    const auto found =
        indexFault(*model, model->producer(valueNamed(*model, "y")), {4}, Tensor::of<int64_t>({5}, {1, 2, 3, 4, 5}));
    QCOMPARE(joined(found.value().advice), "the indices are positions, so the input is too long: a length of 3 works");
  }

  void branchesThatOutgrowOneTableAreOneFault() {
    const ModelPtr model =
        modelFromText(R"(g (float[p] past, float[s] x, bool c) => (float[?] y) <float[4] table = {1, 2, 3, 4}> {
      y = If(c) <then_branch = t () => (float[?] r) { all = Concat<axis = 0>(past, x)  r = Add(all, table) },
      else_branch = e () => (float[?] q) { q = Add(x, table) }> })");
    const Diagnostics found = analysed(model, feedsOfShapes(*model, "past=2 x=9"))->diagnostics;
    QCOMPARE(found.size(), 1);
    QVERIFY(std::ranges::count(found[0].advice, "it works when ") == 0);
  }

  void saysWhichFunctionANodeIsIn() {
    const AnalysisPtr analysis = analysed(modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "f": 1]>
      g (float[b, 4] x) => (float[b, 2, 2] y) <int64[3] s = {1, 2, 2}> { y = f.Heads(x, s) }
      <domain: "f", opset_import: ["": 20]> Heads (a, k) => (r) { [split] r = Reshape(a, k) })"));
    QCOMPARE(placeText(*analysis->model, analysis->diagnostics.at(0)), "split (Reshape) in the function Heads");
  }

  void reportsMissingFeedsOnce() {
    FeedPlan plan{.generateMissing = false};
    QCOMPARE(summary(analysed(exampleModel("cache-mask"), plan)), "error missing-feed");
  }

  void countsAFloodInsteadOfListingIt() {
    std::string text = "g (float[2] v0) => (float[2] v500) {";
    for (int i = 0; i < 500; ++i) text += fmt::format(" v{} = Add(v{}, lost{})", i + 1, i, i);
    const AnalysisPtr analysis = analysed(modelFromText(text + "}"));
    QCOMPARE(analysis->diagnostics.size(), 32);
    QCOMPARE(analysis->diagnostics.back().details.back(), "468 more like it are not listed");
  }

  void warningsDoNotCrowdOutAnError() {
    std::string inputs;
    std::string nodes;
    QString feeds;
    for (int i = 0; i < 40; ++i) {
      inputs += fmt::format("float[n{0}] a{0}, float[n{0}] b{0}, ", i);
      nodes += fmt::format("c{0} = Relu(a{0})  d{0} = Relu(b{0}) ", i);
      feeds += QString("a%1=2 b%1=%2 ").arg(i).arg(i < 39 ? 2 : 3);
    }
    const ModelPtr model =
        modelFromText(fmt::format("g ({}float[1] x) => (float[1] y) {{ {} y = Neg(x) }}", inputs, nodes));
    QCOMPARE(summary(analysed(model, feedsOfShapes(*model, feeds))).section(';', 0, 0), "error shared-symbol");
  }

  void explainsAPastedError_data() {
    QTest::addColumn<QByteArray>("example");
    QTest::addColumn<QByteArray>("message");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<QString>("quoted");
    const auto paste = [](const char* name, const char* example, const char* message, const char* expected,
                          const char* quoted) {
      QTest::newRow(name) << QByteArray(example) << QByteArray(message) << QString(expected) << QString(quoted);
    };
    paste("buffer", "shared-symbol",
          "while running MatMul node. Name:'/MatMul_7' Status Message: op_kernel.cc:83 Shape mismatch attempting to "
          "re-use buffer. {1,1,64} != {1,32,64}. (values should be > 0)",
          "error shared-symbol at /MatMul_7", "encoder_output is 32");
    paste("two numbers", "position-table",
          "while running Add node. Name:'/Add' Status Message: ops.h:560 by a dimension other than 1. 9 by 505",
          "error size-mismatch at /Add", "9 and 505");
    paste("CUDA", "cache-mask",
          "while running Expand node. Name:'/model/Expand' Status Message: /model/Expand: left operand cannot "
          "broadcast on dim 3 LeftShape: {1,1,9,9}, RightShape: {2,1,9,17}",
          "error size-mismatch at /model/Expand", "past\\_sequence\\_length is 8");
    paste("no sizes", "cache-mask",
          "while running Expand node. Name:'/model/Expand' Status Message: invalid expand shape",
          "error size-mismatch at /model/Expand", "an example");
    paste("index", "cache-mask",
          "while running Gather node. Name:'/model/embed/Gather' Status Message: idx=300 must be within the inclusive "
          "range [-128,127]",
          "error index-out-of-range at /model/embed/Gather", "index 300");
    paste("older runtime", "cache-mask", "Unsupported model IR version: 8, max supported IR version: 7",
          "error version-too-new", "up to 7");
    paste("feed", "cache-mask",
          "Got invalid dimensions for input: past_key for the following indices\n index: 2 Got: 48 Expected: 32",
          "error feed-size", "is 48");
    paste("rank", "cache-mask", "Invalid rank for input: past_key Got: 2 Expected: 3 Please fix either the inputs",
          "error feed-rank", "takes 3 axes, but is fed 2");
    paste("another model's", "cache-mask", "Segmentation fault", "error runtime-failure", "names no node");
  }

  void explainsAPastedError() {
    QFETCH(QByteArray, example);
    QFETCH(QByteArray, message);
    QFETCH(QString, quoted);
    const AnalysisPtr explained =
        explainPastedError(*analysed(exampleModel(example.constData())), message.constData()).value();
    const Diagnostics first{explained->diagnostics.at(0)};
    QTEST(summaryOf(*explained->model, first), "expected");
    const QString report = QString::fromStdString(markdownReport(*explained->model, first));
    QVERIFY2(report.contains(quoted) || QString(report).remove('\\').contains(quoted), qPrintable(report));
  }

  void givenFeedsOutrankAPastedError() {
    const char* message = "while running Expand node. Name:'/model/Expand' Status Message: invalid expand shape";
    for (const auto& [example, feeds, expected] :
         {std::tuple("optimizer-merge", "bad.npz", "error shared-symbol at /model/Expand"),
          {"cache-mask", "good.npz", "error runtime-failure at /model/Expand"}}) {
      const AnalysisPtr fed = analysed(exampleModel(example), exampleFeeds(example, feeds));
      const AnalysisPtr explained = explainPastedError(*fed, message).value();
      QCOMPARE(summary(explained).section(';', 0, 0), expected);
      QVERIFY(explained->plan == fed->plan);
    }
  }

  void aPastedPositionMeansAFullCache() {
    const ModelPtr model = modelFromText(R"(g (float[n] tokens, float[past] cache, bool cached) => (float[n] y)
      <float[4] table = {1, 2, 3, 4}, int64 zero = {0}, int64 one = {1}> {
      n = Size(tokens)
      [choice] y = If(cached) <
        else_branch = first () => (p) { i = Range(zero, n, one)  [positions] p = Gather(table, i) },
        then_branch = later () => (q) {
          start = Size(cache)  end = Add(start, n)  j = Range(start, end, one)  [positions] q = Gather(table, j) }> })");
    const AnalysisPtr explained =
        explainPastedError(*analysed(model),
                           "while running If node. Name:'choice' Status Message: while running Gather node. "
                           "Name:'positions' Status Message: idx=4 must be within the inclusive range [-4,3]")
            .value();
    const Diagnostic& first = explained->diagnostics.at(0);
    QCOMPARE(first.code, codes::tableTooShort);
    QCOMPARE(first.details.at(0), "the cache is full at 4 tokens");
    QCOMPARE(explained->plan.sizes, (Sizes{{"n", 1}, {"past", 4}}));
  }

  void keepsNamesAsTextInMarkdown() {
    ModelEditor editor(modelFromText("g (float[2] x) => (float[2] y) { y = Add(x, w) }"));
    editor.value(valueNamed(editor.base(), "w")).name = "<b>[a](b)\n# @all http://a www.b";
    const AnalysisPtr analysis = analysed(editor.finish());
    const QString report = QString::fromStdString(markdownReport(*analysis->model, analysis->diagnostics));
    QVERIFY(report.contains("`dangling-name`"));
    for (const char* markup : {"<b>", "[a](b)", "\n# ", "@all", "://", "www."})
      QVERIFY2(!report.contains(markup), markup);
  }

  void documentsEveryCode() {
    const auto text = [](const char* path) {
      QFile file(sourcePath(path).c_str());
      return file.open(QIODevice::ReadOnly) ? QString(file.readAll()) : QString();
    };
    const QStringList parts = text("core/diagnose/codes.h").split('"');
    QVERIFY(parts.contains(codes::cycle));
    for (int i = 1; i < parts.size(); i += 2)
      QVERIFY2(text("docs/diagnostics.md").contains("| `" + parts[i] + "` |"), qPrintable(parts[i]));
  }
};

REGISTER_TEST(ChecksTest)

}  // namespace onnxscope

#include "checks_test.moc"
