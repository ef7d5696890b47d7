#include "core/cost/formulas.h"
#include "core/cost/wording.h"
#include "core/shapes/infer.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

ModelCostPtr costAt(const ModelPtr& model, Sizes sizes = {}) {
  return costOf(model, inferShapes(*model).value(), nullptr, std::move(sizes)).value();
}

}  // namespace

class CostTest : public QObject {
  Q_OBJECT

 private slots:
  void countsASharedWeightOnceAndTheGrowthOfACache() {
    const ModelCostPtr cost = costAt(layeredModel(2), {{"batch", 3}, {"sequence", 5}, {"past", 7}});
    QCOMPARE(cost->total.parameters, 4);
    QCOMPARE(cost->nodes[nodeNamed(*cost->model, "/model/embed/MatMul").index].parameters, 4);
    QCOMPARE(cost->total.multiplyAdds, 8 * 3 * 5 * 4);
    QCOMPARE(multiplyAddsFormula(*cost).evaluate({{"batch", 1}, {"sequence", 100}}).value(), 8 * 100 * 4);
    QCOMPARE(cost->cache.bytesPerToken, 2 * 3 * 2 * 4);
    QCOMPARE(cacheGrowthFormula(*cost).evaluate({{"batch", 10}}).value(), 2 * 10 * 2 * 4);
  }

  void parametersAreTheLearnedNumbersOfTheNodeThatUsesThem() {
    const ModelCostPtr cost = costAt(modelFromText(R"(g (float[2, 2] x) => (y)
      <int8[2, 3] q = {1, 2, 3, 4, 5, 6}, float[3] scales = {1, 2, 3}, float half = {0.5}, int64[1] flat = {-1},
       float[2] unread = {1, 2}> {
      w = DequantizeLinear(q, scales)
      [product] p = MatMul(x, w)
      bias = Constant<value = float[3] {1, 2, 3}>()
      s = Add(p, bias)
      h = Mul(s, half)
      y = Reshape(h, flat) })"));
    QCOMPARE(cost->total.parameters, 9);
    QCOMPARE(cost->nodes[nodeNamed(*cost->model, "product").index].parameters, 6);
    QCOMPARE(cost->total.activationBytes, 3 * 6 * 4);
  }

  void aViewKeepsItsBufferAliveAtThePeak() {
    const ModelCostPtr cost = costAt(modelFromText(R"(g (float[n] x) => (y) <int64[1] flat = {-1}> {
      a = Relu(x)
      view = Reshape(a, flat)
      b = Concat<axis = 0>(x, x)
      [widest] c = Neg(b)
      d = ReduceSum(c)
      y = Add(view, d) })"),
                                     {{"n", 10}});
    QCOMPARE(cost->peak.bytes, (1 + 1 + 2 + 2) * 40);
    QVERIFY(cost->peak.node == nodeNamed(*cost->model, "widest"));
    QCOMPARE(peakMemoryFormula(*cost).evaluate({{"n", 1}}).value(), 24);
  }

  void anIfCountsForItsDearerBranchAndALoopOnce() {
    const ModelCostPtr cost = costAt(modelFromText(R"(g (bool c, int64 trips, float[4, 4] x) => (y, z) {
      y = If(c) <then_branch = t () => (p) { p = MatMul(x, x) },
                 else_branch = e () => (q) { m = MatMul(x, x)  q = MatMul(m, x) }>
      z = Loop(trips, , x) <body = b (int64 i, bool go, float[4, 4] v) => (bool go, float[4, 4] w) { w = MatMul(v, x) }> })"));
    QCOMPARE(cost->total.multiplyAdds, 3 * 64);
    QCOMPARE(caveatsOf(*cost).back(), "A loop counts for one iteration.");
  }

  void aCallWithOtherShapesIsNotTakenForTheFirst() {
    const ModelCostPtr cost = costAt(modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "my": 1]>
      g (float[2, 2] x, float[9, 9] big) => (a, b, c) { a = my.Square(x)  b = my.Square(a)  c = my.Square(big) }
      <domain: "my", opset_import: ["": 20]> Square (m) => (s) { s = MatMul(m, m) })"));
    QCOMPARE(multiplyAddsText(cost->total), "≥ 16");
  }

  void multiplyAdds_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<int>("expected");
    QTest::newRow("grouped Conv") << "(float[n,4,8,8] x, float[6,2,3,3] w) => (y) { y = Conv<group = 2>(x, w) }"
                                  << 10 * 6 * 6 * 6 * 2 * 9;
    QTest::newRow("ConvTranspose") << "(float[n,4,8,8] x, float[4,5,2,2] w) => (y) { y = ConvTranspose(x, w) }"
                                   << 10 * 4 * 64 * 5 * 4;
    QTest::newRow("Gemm") << "(float[7,n] x, float[3,7] w) => (y) { y = Gemm<transA = 1, transB = 1>(x, w) }"
                          << 10 * 7 * 3;
    QTest::newRow("LSTM")
        << "(float[n,2,3] x, float[1,20,3] w, float[1,20,5] r) => (y) { y = LSTM<hidden_size = 5>(x, w, r) }"
        << 10 * 2 * 20 * 8;
    QTest::newRow("Einsum")
        << R"((float[n,2,3] x, float[n,3,7] w) => (y) { y = Einsum<equation = "...ij,...jk->...ik">(x, w) })"
        << 10 * 2 * 3 * 7;
    QTest::newRow("quantised MatMul")
        << "(float[n,4] x, int8[4,3] w, float s) => (y) { y = com.microsoft.DynamicQuantizeMatMul(x, w, s) }"
        << 10 * 4 * 3;
    QTest::newRow("FusedMatMul")
        << "(float[2,4,n] x, float[4,3] w) => (y) { y = com.microsoft.FusedMatMul<transA = 1>(x, w) }"
        << 2 * 10 * 4 * 3;
    QTest::newRow("projecting Attention")
        << "(float[1,n,4] x, float[4,24] w) => (y) { y = com.microsoft.Attention<num_heads = 2>(x, w) }"
        << 10 * 4 * 24 + 2 * 10 * 10 * 8;
    QTest::newRow("MultiHeadAttention") << "(float[1,n,8] q, float[1,2,5,4] p) => (y) {"
                                           " y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, q, q, , , , p, p) }"
                                        << 2 * 10 * 15 * 8;
    QTest::newRow("GroupQueryAttention")
        << "(float[1,n,32] q, int32[1] last) => (y, k, v) <int32 total = {10}> {"
           " y, k, v = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1>(q, , , , , last, total) }"
        << 2 * 10 * 10 * 16;
  }

  void multiplyAdds() {
    QFETCH(QString, text);
    QFETCH(int, expected);
    const ModelCostPtr cost = costAt(modelFromText("g " + text.toStdString()), {{"n", 10}});
    QCOMPARE(cost->total.uncountedNodes, 0);
    QCOMPARE(cost->total.multiplyAdds, expected);
  }

  void saysWhatItCouldNotCount() {
    const ModelCostPtr cost =
        costAt(modelFromText("g (float[] x, float[2, 2] w) => (y) { y = MatMul(x, w)  z = Conv() }"));
    QCOMPARE(cost->total.uncountedNodes, 2);
    QCOMPARE(multiplyAddsText(cost->total), "unknown");
    QVERIFY(!multiplyAddsFormula(*cost).isWhole && peakMemoryText(*cost).starts_with("≥"));
  }
};

REGISTER_TEST(CostTest)
#include "cost_test.moc"
