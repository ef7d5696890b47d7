#include "core/diagnose/source_lines.h"
#include "core/model/editor.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class AdviceTest : public QObject {
  Q_OBJECT

  static ModelPtr madeBy(const std::string& producer, const char* text, Metadata ofNode = {}, std::string doc = {}) {
    ModelEditor editor(modelFromText(text));
    editor.header().producerName = producer;
    Node& node = editor.node(editor.mainGraph().nodes.front());
    node.metadata = std::move(ofNode);
    node.doc = std::move(doc);
    return editor.finish();
  }

  static Diagnostics diagnosed(const ModelPtr& model, const QString& feeds = {}) {
    return analyse(model, feedsOfShapes(*model, feeds), {.trustsStoredShapes = true}).value()->diagnostics;
  }

  static QString adviceOf(const ModelPtr& model, const QString& feeds = {}) {
    return QString::fromStdString(joined(diagnosed(model, feeds).at(0).advice, "; "));
  }

  static QString linesOf(const ModelPtr& model) {
    std::vector<std::string> lines;
    for (const SourceLine& source : sourceLines(*model, model->allNodes().front()))
      lines.push_back(source.place() + ": " + source.code);
    return QString::fromStdString(joined(lines, " | "));
  }

  static constexpr const char* fixedBatch =
      "g (float[1, 3] x, float[2, t] other) => (y, z) { y = Relu(x)  z = Neg(other) }";
  static constexpr const char* decoder =
      R"(g (float[p] past_key, float[p] past_value, float[s] x, float[t] mask) => (y, v) {
    k = Concat<axis = 0>(past_key, x)  y = Add(k, mask)  v = Relu(past_value) })";

 private slots:
  void isInTheWordsOfTheExporter() {
    QCOMPARE(adviceOf(madeBy("pytorch", fixedBatch), "x=4x3"),
             R"(in the export, use dynamic_axes={"x": {0: "batch"}, "other": {1: "t"}})");
    QVERIFY(adviceOf(madeBy("onnxslim", fixedBatch, {{"pkg.torch.onnx.fx_node", "%relu"}}), "x=4x3")
                .startsWith(R"(in the export, use dynamic_shapes={"x": {0: "batch"}, "other": {1: "t"}})"));
    QCOMPARE(adviceOf(madeBy("tf2onnx", fixedBatch), "x=4x3"),
             "in the export's input_signature, give x the shape [None, 3]");
    QCOMPARE(adviceOf(madeBy("by hand", fixedBatch), "x=4x3"),
             R"(where the model is made, give x the shape ["batch", 3])");
  }

  void keepsAnAxisDynamicUnlessAWeightFixesIt() {
    const ModelPtr weighted =
        madeBy("pytorch", "g (float[1, n] x) => (y) <float[2, 1] w = {1, 2}> { y = MatMul(x, w) }");
    QCOMPARE(adviceOf(weighted), "leave n (axis 1 of x) out of dynamic_axes in the export");
    const ModelPtr rows =
        madeBy("pytorch", "g (float[n, 1] x) => (y) <float[2, 1] w = {1, 7}> { y = Concat<axis = 1>(x, w) }");
    QVERIFY2(!adviceOf(rows).contains("leave"), qPrintable(adviceOf(rows)));
  }

  void saysWhichAxisCanBeFreedAndWhatToDoAboutTheOther() {
    const ModelPtr folded =
        modelFromText("g (float[1, 3] x) => (float[1, 3] y) <float[1, 3] places = {5, 1, 7}> { y = Add(x, places) }");
    const QString both = adviceOf(folded, "x=2x4");
    QVERIFY2(both.contains("axis 0 of x can be freed alone: to get that repair, keep axis 1 of x at 3;") &&
                 both.contains("axis 1 of x could not be freed"),
             qPrintable(both));
    QCOMPARE(summaryOf(*folded, diagnosed(folded, "x=2x3")), "error fixed-axis");
    const QString longer = adviceOf(folded, "x=1x4");
    QVERIFY2(longer.contains("before any pinning") && !longer.contains("alone"), qPrintable(longer));
  }

  void extendsTheMaskRatherThanCutTheCache() {
    QCOMPARE(adviceOf(modelFromText(decoder), "past_key=6 past_value=6 x=1 mask=6"),
             "it works when t (axis 0 of mask) is 7; "
             "a decoder's mask covers the cached tokens and the new ones: extend it at each step");
  }

  void neverSplitsAKeyCacheFromItsValueCache() {
    QVERIFY(diagnosed(modelFromText(decoder)).empty());
    const Diagnostic found = diagnosed(modelFromText(decoder), "past_key=6 past_value=5 x=1 mask=7").at(0);
    QCOMPARE(found.advice, std::vector<std::string>{"give past_key and past_value the same p"});
    QVERIFY(found.fixes.empty());
  }

  void generatedKeysAndValuesHaveOneLength() {
    const ModelPtr model = modelFromText(
        "g (float[2, ?, 4] k_cache, float[2, 4, ?] v_cache) => (y, z) { y = Relu(k_cache)  z = Relu(v_cache) }");
    const auto inputs = analyse(model, {}, {}).value()->feedShapes.inputs;
    QCOMPARE(inputs.at(valueNamed(*model, "k_cache"))[1], inputs.at(valueNamed(*model, "v_cache"))[2]);
  }

  void findsTheUsersLineInATraceback() {
    const std::string trace =
        "File \"/home/me/net.py\", line 30, in forward\n    return self.block(x)\n"
        "  File \"/env/site-packages/timm/block.py\", line 7, in forward\n    x = x.view(1, -1)\n    ^^^^\n"
        "  File \"/env/site-packages/torch/nn/modules/linear.py\", line 125, in forward\n    return F.linear(x)";
    QCOMPARE(linesOf(madeBy("pytorch", fixedBatch, {{"pkg.torch.onnx.stack_trace", trace}})),
             "block.py:7 in forward: x = x.view(1, -1) | net.py:30 in forward: return self.block(x)");
    const std::string older =
        "C:\\env\\site-packages\\torch\\nn\\functional.py(1500): relu\nC:\\my (old) work\\net.py(12): forward\n";
    QCOMPARE(linesOf(madeBy("pytorch", fixedBatch, {}, older)), "net.py:12 in forward: ");
    QCOMPARE(linesOf(madeBy("pytorch", fixedBatch, {}, "Rectifies (in place): nothing else")), "");
  }
};

REGISTER_TEST(AdviceTest)

}  // namespace onnxscope

#include "advice_test.moc"
