#include "core/diagnose/analysis.h"
#include "core/diagnose/wording.h"
#include "core/passes/changes.h"
#include "core/passes/repairs/repairs.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

// A repair that is called certain must never give wrong values.
class CertaintyTest : public QObject {
  Q_OBJECT

  static AnalysisPtr analysed(const ModelPtr& model, const QString& feeds = {}) {
    return analyse(model, feedsOfShapes(*model, feeds), {.trustsStoredShapes = true}).value();
  }
  static QString summary(const AnalysisPtr& analysis) { return summaryOf(*analysis->model, analysis->diagnostics); }
  static ModelPtr repaired(const AnalysisPtr& analysis, size_t index = 0) {
    return analysis->diagnostics.at(index).fixes.at(0).edit.apply(analysis->model).value();
  }

 private slots:
  void isCertainOnlyOfWhatTheFileDetermines_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("feeds");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char* name, const QString& text, const char* feeds, const char* expected) {
      QTest::newRow(name) << text << QString(feeds) << QString(expected);
    };
    const QString layer = R"(g (float[%1, 4] x) => (float[%1, 2, 2] y)
      <int64[3] s = {%2, 2, 2}, float[2, 2] w = {0.3, 0.7, 0.1, 0.9}> { r = Reshape(x, s)  %3 })";
    const char* product = "y = MatMul(r, w)";
    row("a batch and a weight", layer.arg("batch_size", "8", product), "x=3x4", "guess baked-size");
    row("one row and a weight", layer.arg("N", "1", product), "x=3x4", "guess baked-size");
    row("a fixed row and a weight", layer.arg("1", "1", product), "x=3x4", "guess fixed-axis");
    row("a length in a weight", layer.arg("length", "5", product), "x=3x4", "guess baked-size");
    row("a length of one in a weight", layer.arg("seq_len", "1", product), "x=3x4", "guess baked-size");
    row("a length and no numbers", layer.arg("length", "5", "y = Tanh(r)"), "x=3x4", "guess baked-size");
    row("a mask of one position, dropped", layer.arg("length", "1", "y = Softmax<axis = 0>(r)"), "x=3x4",
        "guess baked-size");
    row("a division by one row, dropped",
        layer.arg("batch", "1", "a = Constant<value_ints = [0]>()  m = ReduceSum(r, a)  y = Sub(r, m)"), "x=3x4",
        "guess baked-size");
    row("a table of one position", R"(g (float[n, batch, 4] x) => (float[n, batch, 4] y)
      <int64[3] s = {1, 0, 4}, float[1, 1, 4] p = {0, 1, 0, 1}> { r = Reshape(x, s)  y = Add(r, p) })",
        "x=3x2x4", "guess baked-size");
    row("a length that is returned", R"(g (float[t, 4] x) => (float[t, 2, 2] y, int64 n)
      <int64[3] s = {5, 2, 2}> { y = Reshape(x, s)  n = Constant<value_int = 5>() })",
        "x=3x4", "guess baked-size");

    row("a batch beside a strided axis", R"(g (float[batch, 4, n] x) => (float[batch, ?, 2, 2] y)
      <int64[4] s = {1, -1, 2, 2}, int64[4] u = {1, 0, 2, 2}> { p = MaxPool<kernel_shape = [9], strides = [9]>(x)
      t = Transpose<perm = [0, 2, 1]>(p)  a = Reshape(t, s)  b = Reshape(t, u)  y = Add(a, b) })",
        "x=3x4x18", "guess baked-size");
    const QString held = "g (float[1, %1] x) => (float[1, 1] y) <float[2, 1] w = {1, 2}> { y = MatMul(x, w) }";
    row("features that a weight holds", held.arg("features"), "", "certain only-one-size");
    row("rows that a constant holds",
        "g (float[n, 1] x) => (float[2, 2] y) <float[2, 1] w = {1, 2}> { y = Concat<axis = 1>(x, w) }", "",
        "guess only-one-size");

    const QString calls =
        R"(<ir_version: 10, opset_import: ["": 20, "f": 1]> g (float[b, 4] x) => (float[b, ?, ?] y, float[b, ?, ?] z)
      <int64[3] s = {1, 2, 2}, int64[3] u = {1, %1}> { y = f.F(x, s)  z = f.F(x, u) }
      <domain: "f", opset_import: ["": 20]> F (a, k) => (r) { r = Reshape(a, k) })";
    row("calls that agree", calls.arg("2, 2"), "x=3x4", "guess baked-size");
    row("calls that need different bodies", calls.arg("4, 1"), "x=3x4", "no fix for size-mismatch");

    const QString squeezes = R"(g (float[b, 4, 1] x, float[n, 4] k) => (float[b, 4] y, float[%1] z) {
      s = Squeeze(x)  y = Softmax<axis = 1>(s)  z = %2(k) })";
    row("one loose Squeeze", squeezes.arg("n, 4", "Relu"), "x=1x4x1 k=1x4", "guess loose-squeeze");
    row("another that is meant", squeezes.arg("4", "Squeeze"), "x=1x4x1 k=1x4", "guess loose-squeeze");

    const QString sum = "g (uint32[2] x) => (uint32[2] y) <int32 c = {%1}> { y = Max(x, c) }";
    row("a constant that fits", sum.arg(1), "", "guess mixed-types");
    const QString scaled = "g (%1[2] x) => (float[2] y) <%2 c = {1000}> { p = Mul(x, c)  y = Cast<to = 1>(p) }";
    row("integers that can be widened", scaled.arg("int32", "int64"), "", "certain mixed-types");
    row("halves that can be widened", scaled.arg("float16", "float"), "", "certain mixed-types");
    row("a narrow output", "g (float[2] x) => (float[2] y) <double c = {2}> { y = Mul(x, c) }", "",
        "guess mixed-types");
    row("a constant that wraps", sum.arg(-1), "", "guess mixed-types");
    row("truth values that are added", "g (bool[2] x) => (float[2] y) { a = Add(x, x)  y = Cast<to = 1>(a) }", "",
        "guess mixed-types");

    const QString lost = "g (float[2] x) => (float[2] y) { %1  y = Neg(%2) }";
    row("other punctuation", lost.arg("act_1 = Relu(x)", "act1"), "", "certain dangling-name");
    row("another number", lost.arg("act1_1 = Relu(x)", "act11"), "", "guess dangling-name");
    row("two respellings", lost.arg("Act = Relu(x)  ACT = Tanh(x)", "act"), "", "guess dangling-name");
    row("two draws", lost.arg("h = RandomUniformLike(x)  h = RandomUniformLike(x)", "h"), "", "guess duplicate-name");
  }

  void isCertainOnlyOfWhatTheFileDetermines() {
    QFETCH(QString, text);
    QFETCH(QString, feeds);
    const Diagnostic found = analysed(modelFromText(text.toStdString()), feeds)->diagnostics.at(0);
    const std::string_view confidence = found.fixes.empty() ? "no fix for" : confidenceName(found.fixes[0]);
    QTEST(QString::fromStdString(fmt::format("{} {}", confidence, found.code)), "expected");
  }

  void namesTheNumbersThatMayComeFromATracedSize_data() {
    QTest::addColumn<QString>("sizes");
    QTest::addColumn<QString>("constant");
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("form");
    const auto add = [](const char* sizes, const char* constant, const char* nodes, const char* form) {
      QTest::addRow("%s, %s: %s", sizes, constant, nodes) << sizes << constant << nodes << form;
    };
    add("1, 5, 7", "float k = {2.236068}", "y = Div(r, k)", "sqrt(h)");
    add("1, 5, 7", "float k = {0.4472136}", "y = Mul(k, r)", "1/sqrt(h)");
    add("1, 5, 7", "float k = {0.14285714}", "y = Mul(r, k)", "1/w");
    add("1, 5, 7", "float k = {4}", "y = Div(r, k)", "h - 1");
    add("1, 5, 7", "float k = {35}", "y = Div(r, k)", "h * w");
    add("1, 5, 7", "float k = {5}", "q = Sqrt(k)  y = Div(r, q)", "h");
    add("1, 5, 7", "int64 k = {7}", "q = Cast<to = 1>(k)  y = Div(r, q)", "w");
    add("1, 1, 1", "float k = {64}", "y = Div(r, k)", "b * h * w * 64");
    add("1, 64, 7", "float k = {0.125}", "y = Mul(r, k)", "1/sqrt(h)");
    add("1, 5, 7", "float k = {0.125}", "y = Mul(r, k)", "");
    add("1, 5, 7", "float k = {5}", "y = Pow(r, k)", "");
    add("2, 5, 7", "float k = {0.5}", "y = Mul(r, k)", "1/b");
    add("2, 4, 7", "float k = {1.4142135}, float one = {1}, float half = {0.5}",
        "d = Div(r, k)  e = Erf(d)  a = Add(e, one)  m = Mul(r, a)  y = Mul(m, half)", "");
  }

  void namesTheNumbersThatMayComeFromATracedSize() {
    QFETCH(QString, sizes);
    QFETCH(QString, constant);
    QFETCH(QString, nodes);
    QFETCH(QString, form);
    const QString text(
        "g (float[b, h, w, 64] x) => (float[b, h, w, 2, 32] y) <int64[5] s = {%1, 2, 32}, %2> { r = Reshape(x, s)  %3 "
        "}");
    const AnalysisPtr analysis = analysed(modelFromText(text.arg(sizes, constant, nodes).toStdString()));
    QCOMPARE(summary(analysis), "warning baked-size at r");
    const Diagnostic& found = analysis->diagnostics[0];
    const QString details = joined(found.fixes.at(0).objections).c_str();
    QCOMPARE(details.contains("k = "), !form.isEmpty());
    QVERIFY2(form.isEmpty() || details.contains("from " + form + ","), qPrintable(details));
  }

  void namesATableThatWasCutToOnePosition() {
    const AnalysisPtr analysis = analysed(modelFromText(R"(g (float[1, 1, 2] x) => (float[1, 1, 2] y)
      <float[3, 1, 2] table = {0, 1, 2, 3, 4, 5}, float[2] bias = {1, 2}, int64[1] zero = {0}, int64[1] one = {1}> {
      first = Slice(table, zero, one)  a = Add(x, first)  y = Add(a, bias) })"),
                                          "x=3x1x2");
    const Fix& fix = analysis->diagnostics.at(0).fixes.at(0);
    QVERIFY2(fix.assumption.find("axis 0 of x was 1") != std::string::npos, fix.assumption.c_str());
    QCOMPARE(fix.objections.size(), 1);
    QVERIFY2(fix.objections[0].starts_with("first [1, 1, 2] in "), fix.objections[0].c_str());
  }

  void aDefaultHoldsNoAxisToItsSize() {
    const QString text(R"(<ir_version: %1, opset_import: ["": 8]> g (float[b, k] x, float[k, 1] w) => (float[b, 1] y)
      <float[3, 1] w = {1, 2, 3}> { y = MatMul(x, w) })");
    const ModelPtr model = modelFromText(text.arg(4).toStdString());
    QCOMPARE(summary(analysed(model)), "");
    QCOMPARE(analysed(model)->feedShapes.sizes.at("k"), 3);
    QCOMPARE(summary(analysed(model, "x=2x5 w=5x1")), "");
    QCOMPARE(summary(analysed(model, "x=2x5")), "error size-mismatch at y");
    // Such a file had to list its weights as inputs, and they cannot be fed.
    QCOMPARE(summary(analysed(modelFromText(text.arg(3).toStdString()))), "warning only-one-size at y");
  }

  void tellsACarelessLabelFromAWrongSize_data() {
    QTest::addColumn<QString>("declared");
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<bool>("isLabel");
    const auto row = [](const char* name, const char* declared, const char* nodes, bool isLabel) {
      QTest::newRow(name) << declared << nodes << isLabel;
    };
    row("strided", "batch, 2, width", "y = MaxPool<kernel_shape = [2], strides = [2]>(x)", true);
    row("doubled", "batch, 2, width", "y = Concat<axis = 2>(x, x)", true);
    row("features", "batch, width", "y = ReduceMean<keepdims = 0>(x, two)", true);
    row("cut off", "batch, 2, width", "y = Slice(x, zero, two, two)", false);
    row("one row", "batch, 2, width", "y = ReduceMean(x, zero)", false);
    row("more rows", "batch, 2", "s = Concat<axis = 0>(last, two)  y = Reshape(x, s)", false);
  }

  void tellsACarelessLabelFromAWrongSize() {
    QFETCH(QString, declared);
    QFETCH(QString, nodes);
    QFETCH(bool, isLabel);
    const QString text(R"(g (float[batch, 2, width] x) => (float[%1] y, int64[3] all)
      <int64[1] zero = {0}, int64[1] two = {2}, int64[1] last = {-1}> { %2  all = Concat<axis = 0>(zero, two, last) })");
    const AnalysisPtr analysis = analysed(modelFromText(text.arg(declared, nodes).toStdString()), "x=3x2x8");
    QCOMPARE(summary(analysis).section(" at ", 0, 0), isLabel ? "warning output-shape" : "error output-shape");
    QCOMPARE(analysis->diagnostics.size(), 1);
    QCOMPARE(analysis->diagnostics[0].fixes.at(0).isCertain(), isLabel);
    QCOMPARE(summary(analysed(repaired(analysis), "x=3x2x8")), "");
  }

  void aCertainRepairOfStoredShapesHidesNoWrongOutput() {
    const ModelPtr model = modelFromText(R"(g (float[b, 2, w] x) => (float[b, 2, w] y, float[b, 2, w] z)
      <int64[1] zero = {0}, float[1, 5, 1] r> { r = Relu(x)  y = ReduceMean(r, zero)  z = Neg(x) })");
    const AnalysisPtr analysis = analysed(model, "x=3x2x8");
    QCOMPARE(summary(analysis), "error output-shape at y; note stale-shape");
    QCOMPARE(summary(analysed(repaired(analysis, 1), "x=3x2x8")), "error output-shape at y");
  }

  void layersShareTheirRepairedTarget() {
    const AnalysisPtr analysis =
        analysed(modelFromText(R"(g (float[b, t, 4] x) => (float[b, t, 2, 2] y) <int64[4] s = {1, -1, 2, 2}> {
      p = Reshape<allowzero = 1>(x, s)  n = Neg(x)  q = Reshape<allowzero = 1>(n, s)  y = Add(p, q) })"));
    const ModelPtr model = repaired(analysis);
    QCOMPARE(model->allNodes().size(), 4);
    QCOMPARE(model->mainGraph().initializers.size(), 1);
    QCOMPARE(shapeText(analysed(model, "x=3x5x4")->concrete->of(valueNamed(*model, "y"))), "[3, 5, 2, 2]");
    const std::vector<Change> changes = describeChanges(*analysis->model, *model);
    QVERIFY(changes.front().subject.starts_with("node ") && changes.back().subject.starts_with("weight "));
  }

  void aWrittenZeroStillCopiesOnceEmptyAxesAreAllowed() {
    const ModelPtr model = modelFromText(R"(g (float[] x, float[n] k) => (float[?, ?] y) <int64[1] zero = {0}> {
      n = Shape(k)  s = Concat<axis = 0>(zero, n)  y = Reshape(x, s) })");
    const ModelPtr allowing = allowEmptyAxes({model->producer(valueNamed(*model, "y"))}).apply(model).value();
    const ShapesPtr shapes = analysed(allowing, "x=3x4 k=4")->concrete;
    QCOMPARE(shapeText(shapes->of(valueNamed(*allowing, "y"))), "[3, 4]");
  }
};

REGISTER_TEST(CertaintyTest)

}  // namespace onnxscope

#include "certainty_test.moc"
