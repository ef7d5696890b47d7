#include "core/layout/summary.h"

#include "core/shapes/infer.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

layout::Summary summaryOf(const ModelPtr& model) { return layout::summarise(*model, *inferShapes(*model).value()); }

}  // namespace

class SummaryTest : public QObject {
  Q_OBJECT

 private slots:
  void countsOperatorsAndASharedWeightOnce() {
    const layout::Summary summary = summaryOf(layeredModel(2));
    QVERIFY((summary.operators.front() == std::pair<std::string, int>("MatMul", 8)));
    QCOMPARE(summary.parameters, 4);
    QCOMPARE(summary.bytes, 16);
    QCOMPARE(summary.multiplyAdds.terms.front().symbols(), (std::vector<std::string>{"batch", "sequence"}));
    QCOMPARE(summary.multiplyAdds.evaluate({{"batch", 3}, {"sequence", 5}}).value(), 8 * 3 * 5 * 4);
    QVERIFY(!summary.multiplyAdds.evaluate({{"batch", 3}}));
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
    const layout::MultiplyAdds work = summaryOf(modelFromText("g " + text.toStdString())).multiplyAdds;
    QCOMPARE(work.uncountedNodes, 0);
    QCOMPARE(work.evaluate({{"n", 10}}).value(), expected);
  }

  void saysWhatItCouldNotCount() {
    const auto work =
        summaryOf(modelFromText("g (float[] x, float[2, 2] w) => (y) { y = MatMul(x, w)  z = Conv() }")).multiplyAdds;
    QCOMPARE(work.uncountedNodes, 2);
    QVERIFY(work.terms.empty());
  }
};

REGISTER_TEST(SummaryTest)
#include "summary_test.moc"
