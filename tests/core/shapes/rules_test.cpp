#include "core/base/text.h"
#include "tests/core/shapes/inferred.h"
#include "tests/support/test.h"

using namespace onnxscope;

// Rules that ONNX Runtime cannot check on a CPU, or whose sizes the data decides. ShapeRulesTest has the others.
class RulesTest : public QObject {
  Q_OBJECT

 private slots:
  void giveTheSpecifiedOutputs_data() {
    QTest::addColumn<int>("opset");
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("outputs");
    const auto row = [](const char* name, int opset, const char* graph, const char* outputs) {
      QTest::newRow(name) << opset << graph << outputs;
    };
    row("PRelu by channel", 6, "(float[n,3,5,5] x, float[3] s) => (y) { y = PRelu(x, s) }", "f32 [n, 3, 5, 5]");
    row("the first Pad", 1, "(float[n] x) => (y) { y = Pad<paddings=[1,2]>(x) }", "f32 [n + 3]");
    row("an integer root", 20,
        "() => (y) <int64[1] n = {197}, float half = {0.5}> { r = Pow(n, half) y = ConstantOfShape(r) }", "f32 [14]");
    row("a dilated pool that runtimes pad differently", 20,
        R"((float[1,1,9] x) => (y) { y = MaxPool<kernel_shape=[2], dilations=[3], auto_pad="SAME_UPPER">(x) })",
        "f32 [1, 1, maxpool_size]");
    row("an axis named twice", 20, "(float[a,b] x) => (y) { y = Transpose<perm=[0,0]>(x) }", "f32 ?");
    row("indices that wrap around in a sum", 20,
        "(float[70] x) => (y) <int64[1] n = {3}, uint8 k = {100}> {"
        " u = ConstantOfShape<value = uint8[1] {200}>(n) w = Add(u, k) i = Cast<to=7>(w) y = Gather(x, i) }",
        "f32 [3]");
    row("indices that wrap around in a cast", 20,
        "(float[7] x) => (y) <int64[1] n = {100}> {"
        " u = ConstantOfShape<value = int64[1] {4294967297}>(n) i = Cast<to=6>(u) y = Gather(x, i) }",
        "f32 [100]");
    row("a product that wraps around", 20,
        "() => (y) <int32[2] n = {65536, 65537}> { p = ReduceProd(n) i = Cast<to=7>(p) y = ConstantOfShape(i) }",
        "f32 [constantofshape_size]");
    row("mixed LayerNormalization", 14, "(float16[n,4] x, float[4] s) => (y) { y = LayerNormalization(x, s) }",
        "f32 [n, 4]");
    row("NhwcConv", 20, "(float[n,h,9,4] x, float[8,3,2,4] w) => (y) { y = com.microsoft.NhwcConv(x, w) }",
        "f32 [n, h - 2, 8, 8]");
    row("GemmFloat8", 20,
        "(float[n,4] x, float[5,4] w) => (y) { y = com.microsoft.GemmFloat8<transB=1, dtype=10>(x, w) }", "f16 [n, 5]");
    row("Unique", 20, "(float[n] x) => (y, z, w) { y, z, w = com.microsoft.Unique(x) }",
        "f32 [unique_size]; i64 [n]; i64 [unique_size]");
    row("DynamicTimeWarping", 20, "(float[m,n] x) => (y) { y = com.microsoft.DynamicTimeWarping(x) }",
        "i32 [2, dynamictimewarping_size]");
    row("GreedySearch", 20, "(int32[b,n] x) => (y) <int32[1] most = {20}> { y = com.microsoft.GreedySearch(x, most) }",
        "i32 [b, 20]");
    row("BeamSearch", 20,
        "(int32[b,n] x, int32[1] most) => (y, z) <int32[1] two = {2}> {"
        " y, z = com.microsoft.BeamSearch(x, most, , two, two) }",
        "i32 [b, 2, beamsearch_size]; f32 [b, 2]");
    row("packed attention", 20,
        "(float[b,n,8] x, int32[b] counts, float[8,12] w, float[12] bias) => (p, q, sums, y) {"
        " t, offsets, sums, most = com.microsoft.RemovePadding(x, counts)"
        " p = com.microsoft.PackedAttention<num_heads=2>(t, w, bias, offsets, sums)"
        " q = com.microsoft.PackedMultiHeadAttention<num_heads=2>(t, t, p, , offsets, sums)"
        " y = com.microsoft.RestorePadding(q, offsets) }",
        "f32 [removepadding_size, 4]; f32 [removepadding_size, 4]; i32 [b + 1]; f32 [b, n, 4]");
    row("SparseAttention", 20,
        "(float[b,n,32] x, float[b,1,64,8] p) => (y, z) {"
        " y, z = com.microsoft.SparseAttention<num_heads=2, kv_num_heads=1>(x, , , p, p) }",
        "f32 [b, n, 16]; f32 [b, 1, 64, 8]");
    row("PagedAttention", 20,
        "(float[n,16] x, float[n,8] k, float[m,256,1,8] p) => (y, z) {"
        " y, z = com.microsoft.PagedAttention<num_heads=2, kv_num_heads=1>(x, k, k, p, p) }",
        "f32 [n, 16]; f32 [m, 256, 1, 8]");
    row("a quantised cache", 20,
        "(float[1,1,32] x, uint8[1,1,64,4] p, int32[1] last) => (y, z) <int32 total = {9}> {"
        " y, z = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(x, , , p, p, last, total) }",
        "f32 [1, 1, 16]; u8 [1, 1, 64, 4]");
    row("GemmaRotaryEmbedding", 20,
        "(float[b,n,4] e, float16[b,2,n,4] q, float16[b,1,n,4] k) => (y, z) {"
        " y, z = com.microsoft.GemmaRotaryEmbedding(e, q, q, k, k) }",
        "f16 [b, 2, n, 4]; f16 [b, 1, n, 4]");
  }

  void giveTheSpecifiedOutputs() {
    QFETCH(int, opset);
    QFETCH(QString, graph);
    QFETCH(QString, outputs);
    const Inferred inferred(fmt::format(R"(<ir_version: 10, opset_import: ["": {}, "com.microsoft": 1]> g {})", opset,
                                        graph.toStdString()));
    std::vector<std::string> texts;
    for (const ValueId output : inferred.model->mainGraph().outputs) {
      const ValueShape& shape = inferred.shapes->of(output);
      texts.push_back(fmt::format("{} {}", shortTypeName(shape.element), shapeText(shape)));
    }
    QCOMPARE(QString::fromStdString(joined(texts, "; ")), outputs);
    QVERIFY(inferred.shapes->conflicts().empty());
  }

  void aReshapeMentionsCopyingOnlyWhereThatIsTheFault() {
    const auto messageAt = [](int64_t columns) {
      const Inferred inferred("g (float[2,n] x) => (y) <int64[2] s = {0, 5}> { y = Reshape(x, s) }",
                              {.sizes = {{"n", columns}}});
      return QString::fromStdString(inferred.shapes->conflicts().front().message);
    };
    QCOMPARE(messageAt(3), "cannot reshape [2, 3] to [0, 5]: 6 elements do not fit a shape of 10");
    QVERIFY(messageAt(0).endsWith("a 0 in the shape means \"copy this axis\""));
  }

  void aComputedZeroThatCopiesAnEmptyAxisLeavesNoSizeForMinusOne() {
    const Inferred inferred(R"(g (float[batch,4,n] x) => (y) <int64[1] heads = {4}, int64[1] rest = {-1}> {
      b = Shape<end=1>(x)
      rows = Mul(b, heads)
      target = Concat<axis=0>(rows, rest)
      y = Reshape(x, target)
    })");
    QCOMPARE(inferred.sentences(), {"batch must be at least 1"});
  }
};

REGISTER_TEST(RulesTest)
#include "rules_test.moc"
