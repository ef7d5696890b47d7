#include "core/symbolic/algebra.h"
#include "tests/core/shapes/inferred.h"
#include "tests/support/test.h"

using namespace onnxscope;

// Entries that the graph computes. ShapeRulesTest holds such graphs against ONNX Runtime.
class ReshapeTest : public QObject {
  Q_OBJECT

  static bool meetsAll(const Inferred& inferred, const Sizes& sizes) {
    return std::ranges::all_of(inferred.shapes->requirements(), [&](const Requirement& requirement) {
      return requirement.condition.evaluate(sizes) == Truth::Yes;
    });
  }

  static Dims sizesOf(const Inferred& inferred, const char* name, const Sizes& sizes) {
    Dims dims;
    for (const Dim& dim : inferred.of(name).shape.value()) dims.push_back(dim.expr.evaluate(sizes).value_or(-9));
    return dims;
  }

 private slots:
  void aComputedZeroCopiesTheAxis() {
    const Inferred inferred(R"(g (float[b, n] x, float[3, 1] z) => (y) <int64[1] two = {2}, int64[1] rest = {-1}> {
      n = Shape<start = 1>(x)  k = Sub(n, two)  t = Concat<axis = 0>(k, rest)  r = Reshape(x, t)  y = Add(r, z) })");
    QCOMPARE(sizesOf(inferred, "r", {{"b", 3}, {"n", 2}}), (Dims{3, 2}));
    QCOMPARE(sizesOf(inferred, "r", {{"b", 3}, {"n", 5}}), (Dims{3, 5}));
    QVERIFY(meetsAll(inferred, {{"b", 3}, {"n", 2}}));
    QVERIFY(!meetsAll(inferred, {{"b", 4}, {"n", 2}}));
    QVERIFY(!meetsAll(inferred, {{"b", 3}, {"n", 1}}));
    QVERIFY(inferred.shapes->assumptions().empty());
  }

  void aComputedMinusOneTakesTheRest() {
    const Inferred inferred(R"(g (float[a, 6] x, float[n] z) => (y) <int64[1] two = {2}> {
      n = Shape(z)  k = Sub(n, two)  t = Concat<axis = 0>(two, k)  y = Reshape(x, t) })");
    QCOMPARE(sizesOf(inferred, "y", {{"a", 5}, {"n", 1}}), (Dims{2, 15}));
    QVERIFY(meetsAll(inferred, {{"a", 5}, {"n", 1}}));
    QVERIFY(!meetsAll(inferred, {{"a", 5}, {"n", 0}}));
  }

  // With no tokens, r is [b, 2, 0], which does broadcast with z.
  void whatEmptyTensorsChangeIsStated() {
    const Inferred inferred(R"(g (float[b, n, 2] x, float[2, 1] z) => (y) <int64[1] rest = {-1}> {
      s = Shape<end = 2>(x)  f = Flatten<axis = 2>(x)  t = Concat<axis = 0>(s, rest)  r = Reshape(f, t)  y = Add(r, z) })");
    QCOMPARE(inferred.shape("r"), "[b, n, 2]");
    QCOMPARE(inferred.shapes->assumptions().size(), 1);
    QCOMPARE(inferred.shapes->assumptions()[0].text(), "n >= 1");
    QVERIFY(meetsAll(inferred, {{"b", 1}, {"n", 0}}));
    QVERIFY(!meetsAll(inferred, {{"b", 1}, {"n", 3}}));
  }

  void aModelThatTakesNoEmptyBatchAssumesNothingOfOne() {
    const Inferred inferred(R"(g (float[b, n] x) => (y) <float[3] table = {1, 2, 3}, int64[2] rows = {0, -1},
                                                         int64 zero = {0}, int64 one = {1}> {
      s = Shape(x)  n = Gather(s, one)  r = Range(zero, n, one)  i = Expand(r, s)  p = Gather(table, i)
      y = Reshape(p, rows) })");
    QVERIFY(inferred.shapes->assumptions().empty());
    QVERIFY(!meetsAll(inferred, {{"b", 0}, {"n", 4}}));
    QCOMPARE(inferred.shapes->requirements().back().condition.text(), "b >= 1");
  }

  void noConditionDividesByZero() {
    const Expr a = Expr::symbol("a");
    const Expr n = Expr::symbol("n");
    QCOMPARE(isMultiple(a, n - 2).text(), "n == 2 or a % (n - 2) == 0");
    QCOMPARE(isMultiple(a, n + 1).text(), "a % (n + 1) == 0");
  }
};

REGISTER_TEST(ReshapeTest)
#include "reshape_test.moc"
