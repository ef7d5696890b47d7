// What the standard's node tests leave out: old opsets, retired operators, the edges of types, and errors.
#include "tests/providers/eigen/running.h"
#include "tests/support/test.h"

using namespace onnxscope;

class KernelTest : public QObject {
  Q_OBJECT

  static void addColumns() {
    QTest::addColumn<int>("opset");
    QTest::addColumn<QString>("constants");
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("expected");
  }

  static void row(const char* name, int opset, const char* constants, const char* nodes, const char* expected) {
    QTest::newRow(name) << opset << constants << nodes << expected;
  }

  static void checkRow() {
    QFETCH(int, opset);
    QFETCH(QString, constants);
    QFETCH(QString, nodes);
    QFETCH(QString, expected);
    const QString text =
        QString(R"(<ir_version: 10, opset_import: ["": %1]> g () => (y) <%2> { %3 })").arg(opset).arg(constants, nodes);
    QCOMPARE(QString::fromStdString(textOf(runText(text.toStdString()))), expected);
  }

 private slots:
  void computes_data() {
    addColumns();
    row("float16 overflows between nodes", 20, "float a = {300}",
        "h = Cast<to = 10>(a) square = Mul(h, h) y = Div(square, h)", "inf");
    row("bfloat16 rounds between nodes", 20, "float a = {256}, float b = {1}",
        "big = Cast<to = 16>(a) one = Cast<to = 16>(b) sum = Add(big, one) y = Sub(sum, big)", "0");
    row("int8 wraps", 20, "int8[2] a = {127, -128}", "y = Add(a, a)", "-2 0");
    row("int64 stays exact", 20, "int64[1] a = {-9007199254740993}", "b = Abs(a) c = Relu(b) y = ReduceSum(c)",
        "9007199254740993");
    row("the lowest integer by -1", 20, "int64 a = {-9223372036854775808}, int64 b = {-1}", "y = Div(a, b)",
        "-9223372036854775808");
    row("NaN survives activations", 20, "float[1] z = {0}",
        "n = Div(z, z) a = Relu(n) b = Erf(a) c = Tanh(b) d = Sigmoid(c) y = Max(z, d)", "nan");
    row("a mask gives exact zeros", 20, "float[2] a = {0, -1e30}", "y = Softmax(a)", "1 0");
    row("Softmax flattens before 13", 11, "float[1, 2, 2] a = {0, 0, 0, 0}", "y = Softmax(a)", "0.25 0.25 0.25 0.25");
    row("Slice by attributes", 9, "float[4] a = {1, 2, 3, 4}", "y = Slice<starts = [1], ends = [-1]>(a)", "2 3");
    row("Clip by attributes", 7, "float[3] a = {-2, 0, 2}", "y = Clip<min = -1.0, max = 1.0>(a)", "-1 0 1");
    row("Pad by attributes", 7, "float[3] a = {1, 2, 3}", "y = Pad<pads = [2, -1], value = 9.0>(a)", "9 9 1 2");
    row("reflecting more than once", 20, "float[2] a = {1, 2}, int64[2] p = {3, 0}",
        R"(y = Pad<mode = "reflect">(a, p))", "2 1 2 1 2");
    row("Upsample by attributes", 7, "float[1, 2] a = {1, 2}",
        R"(y = Upsample<scales = [1.0, 2.0], mode = "linear">(a))", "1 1.5 2 2");
    row("an empty inner size", 20, "int64[2] s = {2, 0}", "a = ConstantOfShape(s) b = Transpose(a) y = MatMul(a, b)",
        "0 0 0 0");
    row("Einsum of three", 20, "float[2] a = {1, 2}, float[2, 2] m = {1, 2, 3, 4}",
        R"(y = Einsum<equation = "i,ij,j">(a, m, a))", "27");
    row("a reverse RNN ends at each length", 14,
        "float[2, 2, 1] x = {1, 2, 3, 4}, float[1, 1, 1] w = {1}, int32[2] n = {2, 1}",
        R"(y = RNN<hidden_size = 1, direction = "reverse", activations = ["Relu"]>(x, w, w, "", n))", "4 2 3 0");
    row("a cubic sample of many axes", 20, "int64[1] rank = {40}, int64[1] axes = {38}, int64[1] last = {39}",
        "s = ConstantOfShape<value = int64[1] {1}>(rank) x = ConstantOfShape<value = float[1] {3}>(s) "
        "f = ConstantOfShape<value = int64[1] {1}>(last) t = Concat<axis = 0>(f, axes) "
        R"(g = ConstantOfShape<value = float[1] {0.5}>(t) y = GridSample<mode = "cubic", padding_mode = "border">(x, g))",
        "3");
    row("Affine", 7, "float[2] a = {1, 2}", "y = Affine<alpha = 2.0, beta = 1.0>(a)", "3 5");
    row("ImageScaler", 7, "float[1, 2, 1, 1] a = {1, 2}", "y = ImageScaler<scale = 2.0, bias = [10.0, 20.0]>(a)",
        "12 24");
    row("Crop", 7, "float[1, 1, 2, 3] a = {1, 2, 3, 4, 5, 6}", "y = Crop<border = [0, 1, 1, 0]>(a)", "4 5");
  }

  void computes() { checkRow(); }

  void explains_data() {
    addColumns();
    const char* data =
        "float[2, 3] a = {1, 2, 3, 4, 5, 6}, float[2] b = {1, 2}, int64[2] i = {0, 5}, int64[2] s = {-1, 4}";
    row("broadcast", 20, data, "y = Add(a, b)",
        "Add: [2, 3] and [2] do not broadcast: axis 1 of the first is 3 and axis 0 of the second is 2, but they must "
        "be "
        "equal or one must be 1");
    row("inner sizes", 20, data, "y = MatMul(a, a)",
        "MatMul: the inner sizes must be equal, but axis 1 of A (float32 [2, 3]) is 3 and axis 0 of B (float32 [2, 3]) "
        "is 2");
    row("index", 20, data, "y = Gather(a, i)",
        "Gather: index 5 at [1] of indices is out of range: axis 0 of data (float32 [2, 3]) takes -2 to 1");
    row("element count", 20, data, "y = Reshape(a, s)",
        "Reshape: data (float32 [2, 3]) has 6 elements, which cannot fill the shape [-1, 4]: that is not a multiple of "
        "4");
    row("mixed types", 20, data, "y = Mul(b, i)", "Mul: A and B must have one type, but are float32 and int64");
    row("wrong type", 20, data, "y = Gather(a, b)", "Gather: indices is float32, but must be int32 or int64");
    row("division", 20, data, "y = Div(s, i)", "Div: integer division by zero: element [0] of the divisor [2] is 0");
    row("axis", 20, data, "y = Softmax<axis = 2>(a)",
        "Softmax: axis 2 does not exist: at rank 2 an axis is from -2 to 1");
    row("attribute of another opset", 20, data, "y = ReduceMean<axes = [0]>(a)",
        "ReduceMean: the operator has no attribute axes in opset 20");
    row("removed operator", 20, data, "y = Upsample(a, b)", "Upsample: the operator was removed in opset 10");
    row("limit", 20, "int64[2] s = {1000000, 1000000}", "y = ConstantOfShape(s)",
        "ConstantOfShape: the result would be float32 [1000000, 1000000], and the limit for a tensor is 16.0 GiB");
  }

  void explains() { checkRow(); }
};

REGISTER_TEST(KernelTest)
#include "kernel_test.moc"
