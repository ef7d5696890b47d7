#include "core/passes/mixing.h"

#include "core/shapes/infer.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class MixingTest : public QObject {
  Q_OBJECT

 private slots:
  void findsTheAxesThatANodeWorksAlong_data() {
    QTest::addColumn<QString>("mixed");
    // The tag is the body of a model whose input x is [b, s, c].
    QTest::newRow("y = Relu(x)") << "";
    QTest::newRow("y = Transpose<perm = [2, 0, 1]>(x)") << "";
    QTest::newRow("y = Softmax(x)") << "c";
    QTest::newRow("y = LayerNormalization<axis = 1>(x, half)") << "sc";
    QTest::newRow("y = ReduceMean(x, one)") << "s";
    QTest::newRow("y = ReduceMax(x)") << "bsc";
    QTest::newRow("y = CumSum(x, axis)") << "s";
    QTest::newRow("y = GlobalAveragePool(x)") << "sc";
    QTest::newRow("y = Concat<axis = 0>(x, x)") << "b";
    QTest::newRow("y = Gather<axis = 1>(x, one)") << "s";
    QTest::newRow("y = Slice(x, last, first, one, last)") << "s";
    QTest::newRow("t = Transpose<perm = [0, 2, 1]>(x)  y = MatMul(x, t)") << "c";
    QTest::newRow("d = Shape<start = 1, end = 2>(x)  n = Cast<to = 1>(d)  y = Div(x, n)") << "s";
    QTest::newRow("d = Shape(x)  n = Gather(d, axis)  r = Range(axis, n, axis)  y = Cast<to = 1>(r)") << "s";
    const QByteArray rows = "d = Shape(x)  n = Gather(d, zero)  r = Range(zero, n, axis)  i = Unsqueeze(r, one)  ";
    QTest::newRow(rows + "y = ScatterND(x, i, x)") << "sc";
    QTest::newRow(rows + "j = Add(i, last)  y = ScatterND(x, j, x)") << "bsc";
    QTest::newRow("y = RandomUniformLike(x)") << "bsc";
  }

  void findsTheAxesThatANodeWorksAlong() {
    const ModelPtr model = modelFromText(fmt::format(
        "g (float[b, s, c] x) => (float[] y) <float[1] half = {{0.5}}, int64[1] one = {{1}}, int64 axis = {{1}}, "
        "int64 zero = {{0}}, int64[1] last = {{-1}}, int64[1] first = {{-9223372036854775807}}> {{ {} }}",
        QTest::currentDataTag()));
    const ShapesPtr shapes = inferShapes(*model).value();
    QString mixed;
    for (const char* symbol : {"b", "s", "c"}) {
      if (nodeMixingAlong(*model, *shapes, *shapes->findSymbol(symbol))) mixed += symbol;
    }
    QTEST(mixed, "mixed");
  }
};

REGISTER_TEST(MixingTest)

}  // namespace onnxscope

#include "mixing_test.moc"
