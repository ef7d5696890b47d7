#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

// Each fault has a healthy model beside it that looks much the same.
class SilentChecksTest : public QObject {
  Q_OBJECT

  static AnalysisPtr analysed(const ModelPtr& model, FeedPlan plan = {}) {
    return analyse(model, std::move(plan), {}).value();
  }
  static QString summary(const AnalysisPtr& analysis) { return summaryOf(*analysis->model, analysis->diagnostics); }

  static void row(const char* name, const QString& model, const char* expected, const char* feeds = "") {
    QTest::newRow(name) << model << QString(feeds) << QString(expected);
  }

  static ModelPtr textModel() {
    return modelFromText(R"(g (int64[b, t] input_ids, int64[b, t] attention_mask) => (int64[b, t] y) {
      open = Cast<to = 9>(attention_mask)  y = Where(open, input_ids, attention_mask) })");
  }

 private slots:
  void findsExactlyTheseFaults_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("feeds");
    QTest::addColumn<QString>("expected");
    const QString pick = "g (float[%1, 4] x) => (float[4] y) <int64 i = {%2}> { y = Gather(x, i) }";
    row("the first row of a batch", pick.arg("batch", "0"), "warning fixed-positions at y");
    row("the first token", pick.arg("length", "0"), "");
    row("the last token", pick.arg("length", "-1"), "");
    row("the token that was last", pick.arg("length", "5"), "warning fixed-positions at y");
    row("fewer tokens than that", pick.arg("length", "5"), "error fixed-positions at y", "x=3x4");
    row("tokens that the model put in front",
        R"(g (float[length] x) => (float y) <int64 i = {2}, float[3] front = {1, 2, 3}> {
          all = Concat<axis = 0>(front, x)  y = Gather(all, i) })",
        "");
    const QString cut = "g (float[%1] x) => (float[?] y) <int64[1] a = {%2}, int64[1] b = {8}> { y = Slice(x, a, b) }";
    row("cut off at a length", cut.arg("length", "0"), "");
    row("cropped where the middle was", cut.arg("length", "4"), "warning fixed-positions at y");
    const QString firstRow = R"(g (float[batch, 4] x) => (float[batch, 4] y) <int64 i = {0}, int64[1] zero = {0}> {
      r = Gather(x, i)  u = Unsqueeze(r, zero)  s = %1(u)  y = Add(x, s) })";
    row("a loop that ran once", firstRow.arg("Concat<axis = 0>"), "warning fixed-positions at r");
    row("one row for all", firstRow.arg("Relu"), "");
    const QString three = R"(g (float[time, 1] x) => (float[?] y)
      <int64 i = {0}, int64 j = {1}, int64 k = {2}, float[1, 1] w = {2}> {
      a = Gather(x, i)  b = Gather(x, j)  c = Gather(x, k)  %1 })";
    row("one layer for each position",
        three.arg("p = MatMul(a, w)  q = MatMul(b, w)  r = MatMul(c, w)  y = Sum(p, q, r)"),
        "warning fixed-positions at c");
    row("three coordinates", three.arg("p = MatMul(a, w)  q = Mul(p, b)  y = Sub(q, c)"), "");

    const QString fold = R"(g (float[batch, 4] x) => (float[?, ?] y) <int64[2] row = {1, -1}> {
      r = Reshape(x, row)  %1 })";
    row("a folded batch", fold.arg("y = Relu(r)"), "warning lost-batch at r");
    row("folded and unfolded", fold.arg("s = Shape(x)  y = Reshape(r, s)"), "");
    row("a mean over the batch", "g (float[batch, 4] x) => (float[1, 1] y) { y = ReduceMean(x) }", "");

    const QString pool = R"(g (float[1, 2, n] x) => (float[%1] y) {
      p = MaxPool<kernel_shape = [%2], strides = [%2]>(x)  y = %3(p) })";
    row("a pool into features", pool.arg("1, ?", "7", "Flatten"), "warning baked-window at p");
    row("a pool that halves", pool.arg("1, ?", "2", "Flatten"), "");
    row("a pool into a map", pool.arg("1, 2, ?", "7", "Relu"), "");
    row("a layer that takes two positions",
        R"(g (float[1, 1, n] x) => (float[1, 1] y) <float[2, 1] w = {1, 2}> {
          p = MaxPool<kernel_shape = [4], strides = [4]>(x)  f = Flatten(p)  y = MatMul(f, w) })",
        "");

    const QString top = R"(g (float[n] x) => (float[?] y) <int64[1] k = {3}> { %1  y, i = TopK(some, k) })";
    row("the top of a selection", top.arg("keep = Cast<to = 9>(x)  some = Compress(x, keep)"),
        "warning baked-count at y");
    row("the top of an input", top.arg("some = Relu(x)"), "");
    row("the top of a short input", top.arg("some = Relu(x)"), "error baked-count at y", "x=2");
    const QString mean = "g (float[%1] x) => (float[1] y) <float n = {%2}> { s = ReduceSum(x)  y = Div(s, n) }";
    row("a mean with its length", mean.arg("length", "6"), "warning baked-divisor at y");
    row("a sum per second", mean.arg("length", "16000"), "");
    row("half a sum", mean.arg("length", "2"), "");
    row("a mean along a fixed axis", mean.arg("6", "6"), "");

    const QString traced = R"(<ir_version: 10, opset_import: ["": 20], producer_name: "%1">)";
    const QString beside =
        "g (float[2] x) => (float[2] y, float[2] z) <float[2] w = {1, 2}> { y = Relu(x)  z = Neg(w) }";
    row("a traced constant", traced.arg("pytorch") + beside, "warning constant-output at z");
    row("a constant by hand", traced.arg("") + beside, "");
    row("only a constant", "g (float[2] x) => (float[2] z) <float[2] w = {1, 2}> { z = Neg(w) }",
        "warning constant-output at z");
    row("noise", traced.arg("pytorch") + "g () => (float[2] y) { y = RandomNormal<shape = [2]>() }", "");
    row("a size", traced.arg("pytorch") + "g (float[n] x) => (int64[1] y) { y = Shape(x) }", "");
    row("an input that leads nowhere",
        traced.arg("pytorch") + "g (float[2] x, float scale) => (float[2] y) { y = Relu(x) }", "warning unused-input");
    const QString softmax = "g (float[n, 1] x) => (float[n, 1] y) { y = Softmax<axis = %1>(x) }";
    row("a softmax of one score", softmax.arg("1"), "warning constant-output at y");
    row("a softmax of many", softmax.arg("0"), "");

    const QString dropout = R"(g (float[4] x) => (float[4] y%2) <float p = {0.5}, bool train = {%1}> {
      y, mask = Dropout(x, p, train) })";
    row("dropout that drops", dropout.arg("1", ""), "warning training-mode at y");
    row("dropout that rests", dropout.arg("0", ""), "");
    row("dropout for training", dropout.arg("1", ", bool[4] mask"), "");

    const QString text = R"(g (int64[n] %1, int64[n] %2) => (float[n, 1] y, bool[n] z) <float[2, 1] table = {1, 2}> {
      y = Gather(table, %1)  z = Cast<to = 9>(%2)  same = Add(%1, %2) })";
    row("names in the wrong order", text.arg("attention_mask", "segment_ids"), "warning misused-input at y");
    row("names in the right order", text.arg("segment_ids", "attention_mask"), "");
    row("a mask in a table", text.arg("attention_mask", "other"), "warning misused-input at y");
    row("token types as a mask", text.arg("other", "token_type_ids"), "");

    const QString joined = R"(g (int8[4] boxes, float[4] logits) => (int8[8] y) <float scale = {%1}, int8 zero = {0}> {
      b = DequantizeLinear(boxes, scale, zero)  s = Sigmoid(logits)  all = Concat<axis = 0>(b, s)
      y = QuantizeLinear(all, scale, zero) })";
    row("boxes in pixels beside scores", joined.arg("2.5"), "warning shared-scale at y");
    row("boxes in shares beside scores", joined.arg("0.01"), "");
  }

  void findsExactlyTheseFaults() {
    QFETCH(QString, text);
    QFETCH(QString, feeds);
    QFETCH(QString, expected);
    const ModelPtr model = modelFromText(text.toStdString());
    const AnalysisPtr analysis = analysed(model, feedsOfShapes(*model, feeds));
    QCOMPARE(summary(analysis), expected);
    for (const Diagnostic& found : analysis->diagnostics) {
      QVERIFY(!found.causes.empty());
      for (const Fix& fix : found.fixes) QVERIFY(!fix.isCertain());
    }
  }

  void reportsAnArrayThatIsNoInput() {
    const Tensor ones = Tensor::of<int64_t>({1, 2}, {1, 1});
    const AnalysisPtr analysis =
        analysed(textModel(), {.given = {{"input_ids", ones}, {"attention_mask", ones}, {"token_type_ids", {}}}});
    QCOMPARE(summary(analysis), "error unknown-feed");
    QCOMPARE(analysis->diagnostics[0].causes.at(0).name, "token_type_ids");
  }

  void takesAMisspeltArrayAndItsInputForOneFault() {
    const Tensor ones = Tensor::of<int64_t>({1, 2}, {1, 1});
    const AnalysisPtr analysis =
        analysed(textModel(), {.given = {{"input_ids", ones}, {"attn_mask", {}}}, .generateMissing = false});
    QCOMPARE(summary(analysis), "error missing-feed");
    QCOMPARE(analysis->diagnostics[0].advice, std::vector<std::string>{"feed attn_mask as attention_mask"});
  }

  void doubtsTheValuesOfAMask() {
    const auto summaryFor = [](const std::vector<int64_t>& mask) {
      const Tensor values = Tensor::of<int64_t>({1, 2}, mask);
      return summary(analysed(textModel(), {.given = {{"input_ids", values}, {"attention_mask", values}}}));
    };
    QCOMPARE(summaryFor({1, 0}), "");
    QCOMPARE(summaryFor({0, 0}), "warning mask-values");
    QCOMPARE(summaryFor({101, 7}), "warning mask-values");
  }
};

REGISTER_TEST(SilentChecksTest)

}  // namespace onnxscope

#include "silent_test.moc"
