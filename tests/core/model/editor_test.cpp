#include "core/model/editor.h"

#include "core/model/library/calls.h"
#include "core/model/onnx_library.h"
#include "core/model/schema.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

ModelPtr branching() {
  return modelFromText(R"(<ir_version: 10, opset_import: ["": 17, "local": 1]>
    g (float[2] x, bool c) => (float[2] y) <float[2] w = {1, 2}, float[2] a> {
      [A] a = Relu(x)
      [I] b = If (c) <then_branch = t () => (float[2] r) { [T] r = local.Twice(a) },
                      else_branch = e () => (float[2] s) { [E] s = Add(a, w) }>
      [Y] y = Neg(b)
    }
    <domain: "local", opset_import: ["": 17]>
    Twice (p) => (q) { [F] q = Add(p, p) })");
}

std::string names(const Model& model) {
  std::string all;
  for (const NodeId id : model.mainGraph().nodes) all += model.node(id).name;
  return all;
}

DeclaredType floats(std::vector<DeclaredDim> dims) { return {ValueKind::Tensor, ElementType::Float32, dims}; }

}  // namespace

class EditorTest : public QObject {
  Q_OBJECT

 private slots:
  void sharesWhatItDidNotTouch() {
    const ModelPtr before = branching();
    const NodeId a = nodeNamed(*before, "A");
    const NodeId y = nodeNamed(*before, "Y");
    ModelEditor editor(before);
    editor.node(a).opType = "Abs";
    const ModelPtr after = editor.finish();
    QCOMPARE(before->node(a).opType, "Relu");
    QCOMPARE(after->node(a).opType, "Abs");
    QCOMPARE(&after->node(y), &before->node(y));
  }

  void insertsInOrderAndNamesFreshly() {
    const ModelPtr before = branching();
    const GraphId graph = before->mainGraph().id;
    ModelEditor editor(before);
    const NodeId first = editor.addNode(graph, {.name = "1"}, nodeNamed(*before, "I"));
    editor.addNode(graph, {.name = "2"}, nodeNamed(*before, "I"));
    editor.addNode(graph, {.name = "0"}, first);
    editor.addNode(graph, {.name = "Z"});
    QCOMPARE(editor.freshNodeName("Z"), "Z_1");
    QCOMPARE(editor.freshNodeName("#0"), "#0");
    QCOMPARE(editor.freshValueName("a"), "a_1");
    QCOMPARE(editor.freshValueName("a"), "a_2");
    QCOMPARE(names(*editor.finish()), "A012IYZ");
  }

  void removesANodeWithItsSubgraphs() {
    const ModelPtr before = branching();
    ModelEditor editor(before);
    editor.removeNode(nodeNamed(*before, "I"));
    const ModelPtr after = editor.finish();
    QCOMPARE(names(*after), "AY");
    QVERIFY(!after->contains(nodeNamed(*before, "T")) && !after->contains(valueNamed(*before, "r")));
    QVERIFY(after->isDangling(valueNamed(*before, "b")));
    QVERIFY(after->uses(valueNamed(*before, "a")).empty());
  }

  void copiesNodesWithAllThatTheyNeed() {
    const ModelPtr from = branching();
    ModelEditor editor = ModelEditor::emptyLike(*from);
    const ValueId b = valueNamed(*from, "b");
    copyNodes(*from, std::vector{nodeNamed(*from, "I")}, std::vector{b}, editor);
    editor.value(editor.mainGraph().outputs.front()).declared = floats({{2}});
    const ModelPtr part = editor.finish();
    QCOMPARE(part->feedInputs().size(), 2);
    QCOMPARE(part->functions().size(), 1);
    QVERIFY(part->constant(valueNamed(*part, "w")));
    QCOMPARE(checkerFindings(*part), std::vector<std::string>());
  }
};

class OnnxLibraryTest : public QObject {
  Q_OBJECT

 private slots:
  void describesOperators() {
    const OperatorSchema* concat = findSchema("", "Concat", 20);
    QCOMPARE(concat->sinceVersion, 13);
    QCOMPARE(concat->input(7), concat->input(0));
    QCOMPARE(findSchema("", "Where", 20)->input(0)->tensorTypes, std::vector{ElementType::Bool});
    QCOMPARE(findSchema("", "Softmax", 20)->attributes.front().defaultValue->ints.front(), -1);
    QVERIFY(!findSchema("", "Gelu", 19));
    QVERIFY(operatorNames("", 20).size() > 150);
    QCOMPARE(irVersionForOpset(20), 9);
  }

  void reportsEachNodeThatFailsInference() {
    const auto findings = checkerFindings(*modelFromText(R"(g (float[2] a, float[3] b) => (float[2] y, float[2] z) {
      [one] y = Add(a, b)
      [two] z = Mul(a, b) })"));
    QCOMPARE(findings.size(), 2);
    QVERIFY(findings[1].find("two") != std::string::npos);
  }

  void expandsAStandardFunction() {
    const ModelPtr model = modelFromText("g (float[2] x, float top) => (float[2] y) { y = Clip(x, , top) z = Elu(x) }");
    const auto clip = expandStandardFunction(model->node({0}), 20, std::vector{floats({{2}}), {}, floats({})});
    VERIFY_OK(clip);
    QCOMPARE((*clip)->feedInputs().size(), 2);
    const auto elu = expandStandardFunction(model->node({1}), 12, std::vector{floats({{2}})});
    VERIFY_OK(elu);
    QCOMPARE((*elu)->node({0}).floatAttribute("value_float"), 1.F);
  }

  void refusesFunctionsThatNeverEnd() {
    const auto withFunctions = [](int count, int lastCalls) {
      std::string text = R"(<ir_version: 10, opset_import: ["": 20, "l": 1]> g (float x) => (float y) { y = l.F0(x) })";
      for (int i = 0; i < count; ++i)
        text +=
            fmt::format(R"(<domain: "l", opset_import: ["l": 1]> F{0} (p) => (q) {{ t = l.F{1}(p) q = l.F{1}(t) }})", i,
                        i + 1 < count ? i + 1 : lastCalls);
      return modelFromText(text);
    };
    VERIFY_FAILS(checkCalls(*withFunctions(2, 0)), "calls itself");
    VERIFY_FAILS(checkCalls(*withFunctions(40, 40)), "expand to more than");
    VERIFY_FAILS(checkCalls(*withFunctions(100, 100)), "nested more than");
    QCOMPARE(checkerFindings(*withFunctions(40, 40)).size(), 1);
  }
};

REGISTER_TEST(EditorTest)
REGISTER_TEST(OnnxLibraryTest)
#include "editor_test.moc"
