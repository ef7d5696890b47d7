#include "app/services/common/experiment.h"
#include "core/feeds/feed_plan.h"
#include "core/model/lineage.h"
#include "core/model/onnx_library.h"
#include "core/model/schema.h"
#include "core/passes/change_opset.h"
#include "core/shapes/infer.h"
#include "providers/worker/worker.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class ChangeOpsetTest : public QObject {
  Q_OBJECT

  Worker worker_;

  // From x to y, both of four axes.
  static ModelPtr imageModel(int opset, const QString& body) {
    return modelFromText(fmt::format(R"(<ir_version: {}, opset_import: ["": {}]>
      g (float[n, 4, 3, w] x) => (float[?, ?, ?, ?] y) {})",
                                     std::max<int64_t>(4, irVersionForOpset(opset)), opset, body.toStdString()));
  }

  void verifySameOutputs(const ModelPtr& model, int64_t opset) {
    const Result<ModelPtr> changed = changeOpset(opset).apply(model);
    VERIFY_OK(changed);
    QCOMPARE((*changed)->opset(), opset);
    QCOMPARE(checkerFindings(**changed), std::vector<std::string>());
    const Lineage lineage = lineageBetween(*model, **changed).value();
    for (const NodeId id : (*changed)->allNodes())
      QVERIFY(lineage.nodes.origin(id) || (*changed)->node(id).is("Constant"));

    const FeedPlan plan{.sizes = {{"n", 2}, {"w", 5}}};
    const NamedData feeds = makeFeeds(*model, *inferShapes(*model).value(), plan).value().data;
    const ProviderConfig plain{.optimization = Optimization::None};
    const RunResult expected = worker_.run(model, feeds, plain).value();
    const RunResult actual = worker_.run(*changed, feeds, plain).value();
    for (const RunResult* run : {&expected, &actual})
      QVERIFY2(!run->failure, run->failure ? run->failure->message.c_str() : "");
    QCOMPARE(firstDifference(expected.outputs, actual.outputs, 1e-4), "");
  }

 private slots:
  void givesTheSameOutputs_data() {
    QTest::addColumn<int>("written");
    QTest::addColumn<int>("lowest");
    QTest::addColumn<QString>("body");
    const auto row = [](const char* name, int written, int lowest, const char* body) {
      QTest::newRow(name) << written << lowest << body;
    };
    row("old Softmax", 9, 7, "{ y = Softmax<axis = 1>(x) }");
    row("default axis", 12, 7, "{ y = LogSoftmax(x) }");
    row("new Softmax", 13, 7, "{ a = Softmax<axis = 1>(x) y = Softmax(a) }");
    row("attributes", 7, 7, R"({ a = Clip<min = -0.5, max = 0.5>(x)  b = Pad<pads = [0,0,1,0,0,0,0,2], value = 3.0>(a)
        c = Slice<starts = [1], ends = [9], axes = [3]>(b)  d, i = TopK<k = 2>(c)  e, mask = Dropout<ratio = 0.3>(d)
        f = ReduceSum<axes = [1], keepdims = 0>(e)  g = Unsqueeze<axes = [0]>(f)  h, j = Split<axis = 2, split = [1, 3]>(g)
        y = ReduceMean<axes = [2]>(j) })");
    row("inputs", 20, 7, R"(<float low = {-0.5}, int64[2] pads = {1, 2}, int64[1] last = {-1}, int64[1] one = {1}> {
        a = Clip(x, low)  b = Pad(a, pads, low, last)  c = ReduceMax<keepdims = 0>(b, one)  d = Unsqueeze(c, last)
        y = Concat<axis = -1>(d, d) })");
    row("crossed Clip", 13, 7, "<float low = {1}, float high = {0.5}> { y = Clip(x, low, high) }");
    row("Upsample", 7, 7,
        "{ a = Upsample<scales = [1.0, 1.0, 1.5, 2.5]>(x) y = Upsample<mode = \"linear\", scales = [1.0, 1.0, 2.0, "
        "1.5]>(a) }");
    row("shrinking", 10, 10, "<float[4] s = {1, 1, 0.7, 0.6}> { y = Resize(x, s) }");
    row("Resize", 19, 11, "<float[4] s = {1, 1, 2, 0.6}> { y = Resize<mode = \"linear\">(x, , s) }");
    row("uneven Split", 18, 13,
        "{ a, b = Split<axis = -1, num_outputs = 2>(x) c, y = Split<axis = 2, num_outputs = 2>(b) }");
    row("even Split", 11, 7, "{ a, y = Split<axis = 1>(x) }");
    row("Shape", 15, 8,
        "{ s = Shape<start = -3, end = 3>(x) z = Constant<value_ints = [1]>() t = Concat<axis = 0>(s, z) y = Expand(x, "
        "t) }");
    row("allowzero", 14, 7, "<int64[4] s = {-1, 2, 2, 3}> { y = Reshape<allowzero = 1>(x, s) }");
    row("Gelu", 20, 9, "{ y = Gelu(x) }");
    row("LayerNormalization", 17, 11,
        "<float[1] s = {2}> { a = Transpose<perm = [0, 3, 1, 2]>(x) t = Constant<value_floats = [1.0, 2.0, 3.0]>() b = "
        "LayerNormalization(a, t) y = Mul(b, s) }");
    row("GridSample", 16, 16,
        "<float[2, 1, 1, 2] g = {0.1, -0.3, 0.7, 0.2}> { y = GridSample<mode = \"bicubic\">(x, g) }");
    row("Scatter", 9, 9, "<int64[1, 1, 1, 1] i = {1}, float[1, 1, 1, 1] u = {7}> { y = Scatter<axis = 1>(x, i, u) }");
    row("subgraph", 11, 11,
        R"(<bool c = {1}> { y = If(c) <then_branch = t () => (float[?, ?, ?, ?] p) { p = ReduceSum<axes = [1]>(x) },
        else_branch = e () => (float[?, ?, ?, ?] q) { q = Softmax(x) }> })");
  }

  void givesTheSameOutputs() {
    QFETCH(int, written);
    QFETCH(int, lowest);
    QFETCH(QString, body);
    const ModelPtr model = imageModel(written, body);
    if (lowest != written) verifySameOutputs(model, lowest);
    verifySameOutputs(model, 21);
  }

  void convertsFunctionsWithoutInliningThem() {
    const ModelPtr model = modelFromText(R"(<ir_version: 9, opset_import: ["": 12, "my": 1]>
      g (float[n, 4, w] x) => (float[n, 1, w] y) { y = my.Total(x) }
      <domain: "my", opset_import: ["": 12]> Total (a) => (b) { s = Softmax(a) [sum] b = ReduceSum<axes = [1]>(s) })");
    verifySameOutputs(model, 18);
    const ModelPtr changed = changeOpset(18).apply(model).value();
    QCOMPARE(nodeNamed(*changed, "sum"), nodeNamed(*model, "sum"));
    QCOMPARE(changed->opsetOf(changed->node(nodeNamed(*changed, "sum"))), 18);
  }

  void weightsOfAnOldFileDoNotBecomeInputs() {
    const ModelPtr old = modelFromText(R"(<ir_version: 3, opset_import: ["": 8]>
      g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) })");
    QCOMPARE(changeOpset(13).apply(old).value()->mainGraph().inputs.size(), 1);
  }

  void namesTheNodeAndTheReason_data() {
    QTest::addColumn<int>("written");
    QTest::addColumn<int>("target");
    QTest::addColumn<QString>("body");
    const auto row = [](const char* reason, int written, int target, const char* body) {
      QTest::newRow(reason) << written << target << body;
    };
    row("it (Trilu): the operator is new in opset 14", 14, 13, "{ [it] y = Trilu(x) }");
    row("it (Gelu): it is made of simpler nodes, and for its Erf, the operator is new in opset 9", 20, 8,
        "{ [it] y = Gelu(x) }");
    row("it has ceil_mode = 1", 12, 9, "{ y = MaxPool<kernel_shape = [2, 2], ceil_mode = 1>(x) }");
    row("a constant for its input min", 13, 10, "{ m = ReduceMin<keepdims = 0>(x) y = Clip(x, m) }");
    row("its last window", 22, 21, "{ y = MaxPool<kernel_shape = [1, 1], strides = [2, 2], ceil_mode = 1>(x) }");
    row("its output mask is in use", 12, 11, "{ d, mask = Dropout(x) y = Where(mask, d, x) }");
    row("cannot be int32", 14, 13, "{ i = Cast<to = 6>(x) r = Relu(i) y = Cast<to = 1>(r) }");
    row("a scale for each channel", 13, 12,
        "<float[4] s = {1, 2, 3, 4}> { q = QuantizeLinear(x, s) y = DequantizeLinear(q, s) }");
    row("mode = wrap", 19, 18, "<int64[8] p = {0, 0, 0, 1, 0, 0, 0, 1}> { y = Pad<mode = \"wrap\">(x, p) }");
    row("a size that may be 0", 14, 13, "{ s = Shape(x) t = Transpose(x) y = Reshape<allowzero = 1>(t, s) }");
    row("opset 13 has no such operator", 13, 14, "{ y = Rleu(x) }");
    row("it has opset 28, and onnxscope knows", 28, 20, "{ y = Relu(x) }");
    row("it would have opset 28", 20, 28, "{ y = Relu(x) }");
  }

  void namesTheNodeAndTheReason() {
    QFETCH(int, written);
    QFETCH(int, target);
    QFETCH(QString, body);
    VERIFY_FAILS(changeOpset(target).apply(imageModel(written, body)), QTest::currentDataTag());
  }

  // If this fails after an upgrade, read what the new opsets changed, and add the adapters that they need.
  void knowsEveryOpsetOfTheLibrary() {
    for (const std::string& name : operatorNames("", 1000))
      QVERIFY2(findSchema("", name, 1000)->sinceVersion <= newestConvertibleOpset, name.c_str());
  }
};

REGISTER_TEST(ChangeOpsetTest)

}  // namespace onnxscope

#include "opset_test.moc"
