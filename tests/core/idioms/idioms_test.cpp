#include "core/idioms/idioms.h"

#include "core/shapes/infer.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

// "GELU:5:x:y", which is the title, the number of nodes, the inputs and the outputs.
QString idiomsOf(const QString& text) {
  const ModelPtr model = modelFromText("g " + text.toStdString());
  const auto names = [&](const std::vector<ValueId>& values) {
    QStringList list;
    for (const ValueId value : values) list << QString::fromStdString(model->value(value).name);
    list.sort();
    return list.join(',');
  };
  QStringList found;
  for (const Idiom& idiom : findIdioms(*model, *inferShapes(*model).value()).all) {
    found << QStringList{QString::fromStdString(idiom.title), QString::number(idiom.nodes.size()), names(idiom.inputs),
                         names(idiom.outputs)}
                 .join(':');
  }
  return found.join("; ");
}

}  // namespace

class IdiomsTest : public QObject {
  Q_OBJECT

 private slots:
  void finds_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("expected");
    const QString gelu =
        "(float[n,4] x) => (y%1) <float r = {%2}, float one = {1}, float half = {0.5}> "
        "{ a = Div(x, r) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half) %3 }";
    QTest::newRow("GELU") << gelu.arg("", "1.4142135", "") << "GELU:5:x:y";
    QTest::newRow("another number") << gelu.arg("", "1.3", "") << "";
    QTest::newRow("an inner value that is read") << gelu.arg(", z", "1.4142135", "z = Relu(a)") << "";
    QTest::newRow("an inner shape that is read") << gelu.arg(", z", "1.4142135", "z = Shape(a)") << "GELU:5:x:y";
    QTest::newRow("an inner value that is an output") << gelu.arg(", b", "1.4142135", "") << "GELU:5:x:b,y";
    QTest::newRow("GELU through Q/DQ pairs, with a quantised constant")
        << "(float[n,4] x) => (y) <float r = {1.4142135}, uint8 top = {255}, float s = {0.00392157}, float half = "
           "{0.5}> { a = Div(x, r) b = Erf(a) q = QuantizeLinear(b, s) p = DequantizeLinear(q, s) "
           "one = DequantizeLinear(top, s) c = Add(p, one) d = Mul(x, c) y = Mul(d, half) }"
        << "GELU:7:x:y";
    QTest::newRow("GELU with Tanh, as JAX multiplies it out")
        << "(float[n] x) => (y) <float k = {0.044715}, float r = {0.7978846}, float one = {1}, float half = {0.5}> "
           "{ a = Mul(k, x) b = Mul(x, a) c = Mul(x, b) d = Add(x, c) e = Mul(r, d) f = Tanh(e) h = Add(one, f) "
           "i = Mul(half, h) y = Mul(x, i) }"
        << "GELU:9:x:y";
    QTest::newRow("RMSNorm through Casts, with its scale")
        << "(float16[n,2] h) => (y) <float two = {2}, float e = {1e-5}, float one = {1}, int64[1] last = {-1}, "
           "float16[2] w = {1, 2}> { x = Cast<to = 1>(h) a = Pow(x, two) b = ReduceMean(a, last) c = Add(b, e) "
           "d = Sqrt(c) f = Div(one, d) g = Mul(x, f) k = Cast<to = 10>(g) y = Mul(w, k) }"
        << "RMSNorm:8:x:y";
    const QString norm =
        "(float[n,3,4] x) => (y) <float e = {1e-5}, int64[1] first = {%1}, int64[1] second = {%2}> "
        "{ m = ReduceMean(x, first) z = Sub(x, m) a = Mul(z, z) b = ReduceMean(a, second) c = Add(b, e) "
        "d = Sqrt(c) y = Div(z, d) }";
    QTest::newRow("LayerNorm") << norm.arg(2).arg(-1) << "LayerNorm:7:x:y";
    QTest::newRow("a mean over another axis than the variance") << norm.arg(1).arg(2) << "RMSNorm:5:z:y";
    QTest::newRow("means over the batch") << norm.arg(0).arg(0) << "";
    const QString attention =
        "(float[n,4,4] q, float[n,4,4] k, float[n,4,4] v) => (y) "
        "{ s = MatMul(q, k) p = Softmax<axis = %1>(s) y = MatMul(p, v) }";
    QTest::newRow("attention") << attention.arg(2) << "Attention:3:k,q,v:y";
    QTest::newRow("a Softmax over the queries") << attention.arg(1) << "";
    QTest::newRow("LayerNorm between Transposes")
        << "(float[n,2,t] h) => (y) <float two = {2}, float e = {1e-5}, int64[1] last = {-1}, float[2] w = {1, 2}> "
           "{ x = Transpose<perm = [0,2,1]>(h) m = ReduceMean(x, last) z = Sub(x, m) a = Pow(z, two) "
           "b = ReduceMean(a, last) c = Add(b, e) d = Sqrt(c) f = Div(z, d) g = Mul(f, w) k = Add(g, w) "
           "y = Transpose<perm = [0,2,1]>(k) }"
        << "LayerNorm:11:h:y";
    QTest::newRow("a Conv takes in its norm and a spelled-out activation")
        << "(float[n,1,4,4] x) => (y) <float[1,1,1,1] w = {2}, float[1] p = {1}> "
           "{ a = Conv(x, w) b = BatchNormalization(a, p, p, p, p) c = Sigmoid(b) y = Mul(b, c) }"
        << "Conv + BatchNorm + SiLU:4:x:y";
    QTest::newRow("but not an activation whose input is read elsewhere")
        << "(float[n,1,4,4] x) => (y) <float[1,1,1,1] w = {2}> "
           "{ b = Conv(x, w) c = Sigmoid(b) d = Mul(b, c) y = Add(d, b) }"
        << "SiLU:2:b:d";
    QTest::newRow("a bias, and not a residual")
        << "(float[n,2] x) => (y) <float[2,2] w = {1,2,3,4}, float[2] p = {1, 2}> "
           "{ a = MatMul(x, w) b = Add(p, a) c = MatMul(b, w) y = Add(c, x) }"
        << "Linear:2:x:b";
    QTest::newRow("squeeze and excitation")
        << "(float[n,1,4,4] x) => (y) <float[1,1,1,1] w = {2}> "
           "{ a = GlobalAveragePool(x) b = Conv(a, w) c = Relu(b) d = Conv(c, w) e = HardSigmoid(d) y = Mul(x, e) }"
        << "Squeeze-excite:6:x:y";
    QTest::newRow("rotary embedding")
        << "(float[n,2,t,4] x, float[t,4] cos, float[t,4] sin) => (y) <int64[1] z = {0}, int64[1] h = {2}, "
           "int64[1] e = {4}, int64[1] last = {-1}> { a = Slice(x, z, h, last) b = Slice(x, h, e, last) c = Neg(b) "
           "d = Concat<axis = -1>(c, a) f = Mul(d, sin) g = Mul(x, cos) y = Add(g, f) }"
        << "Rotary embedding:7:cos,sin,x:y";
    QTest::newRow("attention with its heads")
        << "(float[n,t,8] x, float[n,1,t,4] k, float[n,2,t,4] v, bool[t,t] mask) => (y) <int64[4] split = {0,0,2,4}, "
           "int64[3] merged = {0,0,8}, int64[1] two = {2}, int64[5] wide = {1,1,2,1,1}, int64[4] heads = {0,2,-1,4}, "
           "float s = {0.5}, float zero = {0}, float low = {-1e9}> { a = Reshape(x, split) "
           "q = Transpose<perm = [0,2,1,3]>(a) b = Unsqueeze(k, two) c = Expand(b, wide) d = Reshape(c, heads) "
           "e = Transpose<perm = [0,1,3,2]>(d) f = Mul(q, s) g = MatMul(f, e) m = Where(mask, zero, low) "
           "h = Add(g, m) p = Softmax(h) i = IsNaN(p) j = Where(i, zero, p) o = MatMul(j, v) "
           "l = Transpose<perm = [0,2,1,3]>(o) y = Reshape(l, merged) }"
        << "Split heads:2:x:q; Repeat heads:3:k:d; Attention:9:d,mask,q,v:o; Merge heads:2:o:y";
    QTest::newRow("a classifier is no attention")
        << "(float[n,2] x) => (y) <float[2,2] w = {1,2,3,4}> { a = MatMul(x, w) b = Softmax(a) y = MatMul(b, w) }"
        << "";
    QTest::newRow("a cycle") << "(float[n] x) => (y) { a = Identity(b) b = Identity(a) c = Sigmoid(y) y = Add(c, b) }"
                             << "";
  }

  void finds() {
    QFETCH(QString, text);
    QFETCH(QString, expected);
    QCOMPARE(idiomsOf(text), expected);
  }
};

REGISTER_TEST(IdiomsTest)
#include "idioms_test.moc"
