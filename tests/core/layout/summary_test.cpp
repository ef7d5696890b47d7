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
