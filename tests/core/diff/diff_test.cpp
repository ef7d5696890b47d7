#include "core/diff/diff.h"

#include <algorithm>
#include <random>

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diff/merged_graph.h"
#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

// "attribute at leak; added at extra".
std::string changesOf(const ModelDiff& diff) {
  std::vector<std::string> parts;
  for (const ModelChange& change : diff.changes)
    parts.push_back(fmt::format("{} at {}", kindName(change.kind), diff.placeOf(change)));
  return joined(parts, "; ");
}

ModelDiff diffOfTexts(std::string_view before, std::string_view after) {
  return diffModels(modelFromText(before), modelFromText(after)).value();
}

std::string chain(std::string_view nodes) { return fmt::format("g (float[4] x) => (float[4] y) {{ {} }}", nodes); }

// Layers that are alike in everything, with twins, dead nodes, a branch and a call in each.
ModelPtr identicalLayers(int count) {
  std::string body;
  for (int i = 0; i < count; ++i) {
    body += fmt::format(R"(
      k{0} = Constant<value = float[4] {{1, 2, 3, 4}}>()
      a{0} = LeakyRelu<alpha = 0.5>(h{0})
      b{0} = LeakyRelu<alpha = 0.5>(h{0})
      dead{0} = Add(a{0}, b{0})
      other{0} = Add(a{0}, b{0})
      c{0} = Mul(a{0}, k{0})
      d{0} = If(go) <then_branch = t () => (float[4] t{0}) {{ t{0} = Elu<alpha = 0.5>(c{0}) }},
                     else_branch = e () => (float[4] e{0}) {{ e{0} = Elu<alpha = 0.5>(c{0}) }}>
      f{0} = local.Twice(d{0})
      h{1} = Sum(f{0}, b{0}, h{0}))",
                        i, i + 1);
  }
  return modelFromText(fmt::format(R"(<ir_version: 10, opset_import: ["": 20, "local": 1]>
    g (float[n, 4] h0, bool go) => (float[n, 4] h{}) {{ {} }}
    <domain: "local", opset_import: ["": 20]> Twice (p) => (q) {{ r = Selu<alpha = 0.5>(p) q = Add(r, r) }})",
                                   count, body));
}

}  // namespace

class DiffTest : public QObject {
  Q_OBJECT

  Scratch folder_;
  std::mt19937 random_{1};

  // Through a file, so that no ids and no history are shared.
  ModelPtr reloaded(const ModelPtr& model) {
    const std::string path = folder_.path(fmt::format("{}.onnx", random_()));
    orThrow(saveModel(*model, path));
    return loadModel(path).value();
  }

  // The names are dealt out anew, so each is there still, and misleads.
  ModelPtr scrambled(const ModelPtr& model, bool withPorts = false) {
    ModelEditor editor(model);
    std::vector<ValueId> values(model->allValues().begin(), model->allValues().end());
    std::erase_if(values, [&](ValueId id) {
      const bool isPort = !model->value(id).weight && (model->isGraphInput(id) || model->isGraphOutput(id));
      return isPort && model->value(id).graph == model->mainGraph().id && !withPorts;
    });
    std::ranges::shuffle(values, random_);
    for (size_t i = 0; i < values.size(); ++i)
      editor.value(values[i]).name =
          withPorts ? fmt::format("v{}", i) : model->value(values[(i + 1) % values.size()]).name;
    for (const NodeId id : model->allNodes())
      if (model->node(id).name != "marked") editor.node(id).name = fmt::format("n{}", random_());
    for (const GraphId id : model->allGraphs()) std::ranges::shuffle(editor.graph(id).nodes, random_);
    return reloaded(editor.finish());
  }

 private slots:
  void namesAndOrderAreNoChange() {
    for (const ModelPtr& model : {identicalLayers(12), exampleModel("cache-mask"), exampleModel("dynamic-rank")})
      for (const bool withPorts : {false, true})
        QCOMPARE(changesOf(diffModels(model, scrambled(model, withPorts)).value()), "");
  }

  void findsJustTheOneChangeWhereverItIs() {
    const ModelPtr model = identicalLayers(5);
    for (const NodeId id : model->allNodes()) {
      const bool isConstant = model->node(id).is("Constant");
      if (!isConstant && !model->node(id).attribute("alpha")) continue;
      ModelEditor editor(model);
      editor.node(id).name = "marked";
      editor.node(id).setAttribute(isConstant ? Attribute::ofTensor("value", Tensor::of<float>({4}, {1, 2, 3, 5}))
                                              : Attribute::ofFloat("alpha", 0.25));
      const ModelDiff diff = diffModels(model, scrambled(editor.finish())).value();
      QCOMPARE(changesOf(diff), isConstant ? "weight at marked" : "attribute at marked");
      QCOMPARE(diff.changes[0].inBefore.node, id);
    }
  }

  void aRemovedLayerIsOnlyThat() {
    const ModelDiff diff = diffModels(identicalLayers(9), scrambled(identicalLayers(8), true)).value();
    QVERIFY2(diff.summary() == "11 removed", diff.summary().c_str());
  }

  void tellsTheKindsApart_data() {
    QTest::addColumn<QString>("after");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char* after, const char* expected) { QTest::newRow(expected) << after << expected; };
    row("[p] a = Exp(x) [new] n = Abs(a) [q] b = Elu(n) [r] y = Sub(b, a)", "added at new");
    row("[p] a = Exp(x) [q] b = Elu(a) [r] c = Sub(b, a) [last] y = Abs(c)", "added at last");
    row("[p] a = Exp(x) [r] y = Sub(a, a)", "removed at q");
    row("[p] a = Exp(x) [q] b = Tanh(a) [r] y = Sub(b, a)", "replaced at q");
    row("[p] a = Exp(x) [q] b = Elu(a) [r] y = Sub(b, x)", "rewired at r");
    row("[p] a = Exp(x) [q] b = Elu(a) [r] y = Sub(a, b)", "rewired at r; rewired at r");
    row("[p] a = Exp(x) [q] b = Elu<alpha = 2.0>(a) [r] y = Sub(b, a)", "attribute at q");
    row("[p] a = Exp(x) [q] b = Elu<alpha = 1.0>(a) [r] y = Sub(b, a)", "");
    row("[c] i = Abs(x) [p] j = Exp(i) [d] a = Abs(j) [q] k = Elu(a) [e] b = Abs(k) [r] l = Sub(b, a) [f] y = Abs(l)",
        "added at c; added at d; added at e; added at f");
  }

  void tellsTheKindsApart() {
    QFETCH(QString, after);
    QFETCH(QString, expected);
    const ModelDiff diff =
        diffOfTexts(chain("[p] a = Exp(x) [q] b = Elu(a) [r] y = Sub(b, a)"), chain(after.toStdString()));
    QCOMPARE(changesOf(diff), expected.toStdString());
  }

  void aWindowsDefaultsNeedNotBeWritten() {
    const auto pooling = [](const char* more) {
      return fmt::format("g (float[1,1,4] x) => (float[] y) {{ [pool] y = MaxPool<kernel_shape = [2]{}>(x) }}", more);
    };
    QCOMPARE(changesOf(diffOfTexts(pooling(""), pooling(", strides = [1], pads = [0, 0]"))), "");
    QCOMPARE(changesOf(diffOfTexts(pooling(", strides = [2]"), pooling(""))), "attribute at pool");
  }

  void findsSwappedBranches() {
    const auto model = [](const char* first, const char* second) {
      return fmt::format(R"(g (float[4] x, bool c) => (float[4] y) {{ y = If(c) <
        then_branch = t () => (float[4] a) {{ a = {} }}, else_branch = e () => (float[4] b) {{ b = {} }}> }})",
                         first, second);
    };
    QVERIFY(!diffOfTexts(model("Abs(x)", "Add(x, x)"), model("Add(x, x)", "Abs(x)")).changes.empty());
  }

  void theInterfaceIsKnownByName() {
    const std::string model = "g (float[n] a, float[n] b) => (float[n] y) { [sub] c = Sub(a, b) y = Neg(c) }";
    const auto detail = [&](std::string_view after) {
      const ModelDiff diff = diffOfTexts(model, after);
      return diff.changes.size() == 1 ? changesOf(diff) + ", " + diff.detailOf(diff.changes[0]) : changesOf(diff);
    };
    QCOMPARE(detail("g (float[n] a, float[n] z) => (float[n] y) { c = Sub(a, z) y = Neg(c) }"),
             "interface at z, input name: b → z");
    QCOMPARE(detail("g (float[n] b, float[n] a) => (float[n] y) { c = Sub(a, b) y = Neg(c) }"),
             "interface at the model, order of the inputs: a, b → b, a");
    QCOMPARE(detail("g (float[n] a, float[1] b) => (float[n] y) { c = Sub(a, b) y = Neg(c) }"),
             "interface at b, input: float32 [n] → float32 [1]");
    QCOMPARE(detail("g (float[n] a, float[n] b) => (float[n] y, float[n] c) { c = Sub(a, b) y = Neg(c) }"),
             "interface at c, output: none → float32 [n]");
    QCOMPARE(detail("g (float[n] a, float[n] b) => (float[n] y) { [sub] c = Sub(b, a) y = Neg(c) }"),
             "rewired at sub; rewired at sub");
  }

  void saysWhatAChangeDoesToTheShape() {
    const auto model = [](int keep) {
      return fmt::format(
          "g (float[n, 4] x) => (float y) {{ [sum] a = ReduceSum<keepdims = {}>(x) b = Neg(a) y = Squeeze(b) }}", keep);
    };
    const ModelDiff diff = diffOfTexts(model(1), model(0));
    QCOMPARE(changesOf(diff), "attribute at sum");
    QCOMPARE(diff.detailOf(diff.changes[0]),
             "attribute keepdims: 1 → 0; its output is float32 [] instead of float32 [1, 1]");
  }

  void saysHowFarALargeWeightMoved() {
    const ModelPtr small = modelFromText("g (float[n] x) => (float[n] y) <float w = {1}> { [add] y = Add(x, w) }");
    const auto with = [&](float last) {
      std::vector<float> values(250'000, 1);
      values.back() = last;
      ModelEditor editor(small);
      editor.value(valueNamed(*small, "w")).weight = Weight::of(Tensor::of<float>({std::ssize(values)}, values));
      return editor.finish();
    };
    QCOMPARE(changesOf(diffModels(with(1), reloaded(with(1))).value()), "");
    const ModelDiff diff = diffModels(reloaded(with(1)), reloaded(with(6))).value();
    QCOMPARE(changesOf(diff), "weight at add");
    QCOMPARE(diff.changes[0].move->text(), "1 of 250,000 elements changed, by at most 5; 1% in all");
  }

  void followsTheHistoryOfEdits() {
    const ModelPtr model = modelFromText(chain("[p] a = Abs(x) [q] b = Abs(a) [r] y = Abs(b)"));
    ModelEditor editor(model);
    editor.node(nodeNamed(*model, "q")).inputs = {valueNamed(*model, "x")};
    editor.removeNode(nodeNamed(*model, "p"));
    QCOMPARE(changesOf(diffModels(model, editor.finish()).value()), "removed at p");
  }

  void aFoldedNodeTakesThePlaceOfTheLast() {
    const ModelPtr plain = modelFromText(
        "g (float[4] x) => (float[4] y) <float j = {2}, float k = {3}> { a = Mul(x, j) b = Div(a, k) y = Exp(b) }");
    const ModelPtr folded =
        modelFromText("g (float[4] x) => (float[4] y) <float j = {0.67}> { a = Mul(x, j) y = Exp(a) }");
    QCOMPARE(matchLineage(*plain, *folded).value().values.origin(valueNamed(*folded, "a")), valueNamed(*plain, "b"));
    const Lineage reverse = matchLineage(*folded, *plain).value();
    QCOMPARE(reverse.values.origin(valueNamed(*plain, "b")), valueNamed(*folded, "a"));
    QVERIFY(!reverse.values.origin(valueNamed(*plain, "a")));
  }

  void putsRemovedNodesBackInTheirPlace() {
    const ModelDiff diff =
        diffOfTexts(chain("a = Exp(x) [gone] b = Elu(a) [next] y = Neg(b)"), chain("a = Exp(x) [next] y = Neg(a)"));
    const MergedGraph merged = mergeGraphs(diff).value();
    const Node& gone = merged.model->node(merged.places.at(0).node);
    QCOMPARE(gone.name, "gone");
    QCOMPARE(gone.input(0), valueNamed(*diff.after, "a"));
    QCOMPARE(merged.model->uses(gone.output(0)).front().node, nodeNamed(*diff.after, "next"));
    QCOMPARE(shapeText(merged.shapes->of(gone.output(0))), "[4]");
  }
};

REGISTER_TEST(DiffTest)

}  // namespace onnxscope

#include "diff_test.moc"
