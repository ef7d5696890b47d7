#include "core/model/editor.h"
#include "tests/core/layout/scenes.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;
using namespace onnxscope::layout;

namespace {

QStringList rowsAt(const Scene& scene, std::string_view node) {
  QStringList rows;
  for (const Row& row : scene.diagram.boxes[boxNamed(scene, node)].rows) rows << (row.name + " " + row.text).c_str();
  return rows;
}

// A chain of Relu nodes with these names.
ModelPtr chainNamed(const std::vector<std::string>& names) {
  std::string nodes;
  for (size_t node = 0; node < names.size(); ++node) {
    nodes += fmt::format("[\"{}\"] v{} = Relu(v{})\n", names[node], node + 1, node);
  }
  return modelFromText(fmt::format("g (float[2] v0) => (v{}) {{ {} }}", names.size(), nodes));
}

constexpr std::string_view branching = R"(
  g (bool c, float[n] x) => (y) <float half = {0.5}> {
    [before] a = Relu(x)
    [choose] y = If(c) <then_branch = t () => (p) { [inner] p = Mul(a, half) }, else_branch = e () => (q) { q = Neg(x) }>
  })";

}  // namespace

class DiagramTest : public QObject {
  Q_OBJECT

 private slots:
  void weightsAndShapeArithmeticBecomeRows() {
    const ScenePtr scene = sceneOf(layeredModel(1), flat);
    QCOMPARE(rowsAt(*scene, "/model/embed/MatMul"), QStringList{"B 2×2"});
    QCOMPARE(rowsAt(*scene, "/model/layers.0/attn/Reshape"), QStringList{"shape → [batch, sequence, 2]"});
    QVERIFY(!titlesOf(*scene, BoxKind::Operator).contains("Shape"));
    QCOMPARE(boxNamed(*scene, "/model/layers.0/attn/Shape"), boxNamed(*scene, "/model/layers.0/attn/Reshape"));
  }

  void theSwitchUnfoldsShapeArithmeticButNotConstants() {
    const ScenePtr scene = sceneOf(layeredModel(1), {.opening = flat.opening, .shapeArithmetic = true});
    QVERIFY(titlesOf(*scene, BoxKind::Operator).contains("Shape"));
    QVERIFY(!titlesOf(*scene, BoxKind::Operator).contains("Constant"));
  }

  void foldsPreparedWeightsButNoTensorsMadeFromSizesAndNoOutputs() {
    const ScenePtr scene = sceneOf(modelFromText(R"(
      g (float[n, 2] x) => (y, size) <int8[2, 20] q = {1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1},
                                      float scale = {2}> {
        w = DequantizeLinear(q, scale)
        size = Shape(x)
        zeros = ConstantOfShape(size)
        a = Add(x, zeros)
        [product] y = MatMul(a, w)
      })"));
    QCOMPARE(titlesOf(*scene, BoxKind::Operator), (QStringList{"Add", "ConstantOfShape", "MatMul", "Shape"}));
    QCOMPARE(rowsAt(*scene, "product"), QStringList{"B 2×20"});
  }

  void aSliceReadsAsInPython() {
    const ScenePtr scene = sceneOf(modelFromText(R"(
      g (float[n, 8] x) => (y) <int64[1] from = {4}, int64[1] to = {9223372036854775807}, int64[1] axis = {1}> {
        [half] y = Slice(x, from, to, axis)
      })"));
    QCOMPARE(rowsAt(*scene, "half"), QStringList{"axis 1 [4 : ]"});
  }

  void aSliceOfSeveralAxesNamesThoseThatItCuts() {
    const ScenePtr scene = sceneOf(modelFromText(R"(
      g (float[n, 8, 8] x) => (y) <int64[3] from = {0, 1, 2}, int64[3] to = {9223372036854775807, 2, 4}> {
        [part] y = Slice(x, from, to)
      })"));
    QCOMPARE(rowsAt(*scene, "part"), QStringList{"axes 1, 2 [1 : 2] [2 : 4]"});
  }

  void aDeepModelOpensAsAStackWithItsCachesBundled() {
    const ScenePtr scene = sceneOf(layeredModel(32));
    QCOMPARE(titlesOf(*scene, BoxKind::Collapsed), QStringList{"layers 0–31"});
    QCOMPARE(titlesOf(*scene, BoxKind::Frame), QStringList{});
    QCOMPARE(titlesOf(*scene, BoxKind::Input), (QStringList{"mask", "past.*", "x"}));
    QCOMPARE(titlesOf(*scene, BoxKind::Output), (QStringList{"present.*", "y"}));
    const Box& stack = scene->diagram.boxes[boxTitled(*scene, "layers 0–31")];
    QCOMPARE(scene->diagram.outlets[stack.outlets.back()].label.text, "f32 [batch, sequence, 2]");
  }

  void aSmallModelOpensExpanded() {
    const ScenePtr scene = sceneOf(layeredModel(1));
    QCOMPARE(titlesOf(*scene, BoxKind::Frame), (QStringList{"attn", "layers.0", "mlp"}));
    QCOMPARE(scene->diagram.boxes[boxNamed(*scene, "/model/layers.0/attn/q_proj/MatMul")].caption, "q_proj");
  }

  void aModuleThatIsLeftAndEnteredAgainIsCut() {
    const ScenePtr scene =
        sceneOf(chainNamed({"a/1", "a/2", "a/3", "b/1", "b/2", "b/3", "a/4", "a/5", "a/6"}), collapsed);
    QCOMPARE(titlesOf(*scene, BoxKind::Collapsed), (QStringList{"a", "a", "b"}));
  }

  void aNodeWithoutAScopeJoinsItsNeighbours() {
    const ScenePtr scene = sceneOf(chainNamed({"/first", "/a/1", "/a/2", "inserted", "/a/3", "/a/4"}), collapsed);
    QCOMPARE(boxNamed(*scene, "inserted"), boxTitled(*scene, "a"));
  }

  void nodesWithoutNamesAreGroupedByTheirOutputs() {
    const ModelPtr model = modelFromText(R"(
      g (float[2] x) => (y) { "a/1" = Relu(x)  "a/2" = Relu("a/1")  "a/3" = Relu("a/2")  y = Neg("a/3") })");
    QCOMPARE(titlesOf(*sceneOf(model, collapsed), BoxKind::Collapsed), QStringList{"a"});
  }

  void layersWhoseResultsDifferInShapeAreNoStack() {
    const ModelPtr model = modelFromText(R"(g (float[2] x) => (y) {
      ["/s.0/1"] a = Relu(x)  ["/s.0/2"] b = Relu(a)  ["/s.0/3"] c = Concat<axis = 0>(b, b)
      ["/s.1/1"] d = Relu(c)  ["/s.1/2"] e = Relu(d)  ["/s.1/3"] y = Concat<axis = 0>(e, e) })");
    QCOMPARE(titlesOf(*sceneOf(model, collapsed), BoxKind::Collapsed), (QStringList{"s.0", "s.1"}));
  }

  void aFloodOfEdgesBetweenTwoModulesIsSummedUp() {
    std::string nodes;
    for (int index = 0; index < 20; ++index) {
      nodes += fmt::format(R"(["/a/{0}"] a{0} = Relu(x)  ["/b/{0}"] b{0} = Add(a{0}, a{0}) )", index);
    }
    const ScenePtr scene = sceneOf(modelFromText("g (float[2] x) => (b0) { " + nodes + " }"), collapsed);
    const Box& source = scene->diagram.boxes[boxTitled(*scene, "a")];
    QCOMPARE(source.outlets.size(), 6U);
    QCOMPARE(scene->diagram.outlets[source.outlets.back()].label.text, "15 more tensors");
    QCOMPARE(brokenRule(*scene), QString());
  }

  void readsModulesFromNodeMetadata() {
    const ModelPtr plain = chainNamed({"/first", "n1", "n2", "n3"});
    ModelEditor editor(plain);
    for (const char* name : {"n1", "n2", "n3"}) {
      editor.node(nodeNamed(*plain, name)).metadata = {
          {"pkg.torch.onnx.name_scopes", "['', 'net', 'net.block', 'relu']"},
          {"pkg.torch.onnx.class_hierarchy", "['Main', 'torch.Net', 'my.nets.Block', 'aten.relu.default']"}};
    }
    const ScenePtr scene = sceneOf(editor.finish(), collapsed);
    QCOMPARE(scene->diagram.boxes[boxTitled(*scene, "net/block")].caption, "Block · 3 nodes");
  }

  void aNameOfEndlessSlashesIsHarmless() {
    std::string deep;
    for (int level = 0; level < 20000; ++level) deep += "/a";
    QCOMPARE(brokenRule(*sceneOf(chainNamed({deep + "/1", deep + "/2", deep + "/3", "/b", "///"}), flat)), QString());
  }

  void uncoveringOpensModulesAndFolds() {
    const ModelPtr model = layeredModel(8);
    const NodeId shape = nodeNamed(*model, "/model/layers.5/attn/Shape");
    ViewState state;
    state.uncover(*structureOf(model), {.node = shape});
    const ScenePtr scene = sceneOf(model, state);
    QCOMPARE(scene->diagram.boxes[scene->boxOf(shape)].node, shape);
    QCOMPARE(titlesOf(*scene, BoxKind::Frame), (QStringList{"attn", "layers.5", "mlp"}));
    QCOMPARE(scene->diagram.boxes[boxNamed(*scene, "/model/layers.5/attn/Reshape")].inputs.size(), 2U);
    QCOMPARE(brokenRule(*scene), QString());
  }

  void aSubgraphIsHiddenByItsNodeAndShowsWhatItCaptures() {
    const ModelPtr model = modelFromText(branching);
    const ScenePtr outer = sceneOf(model);
    QCOMPARE(boxNamed(*outer, "inner"), boxNamed(*outer, "choose"));
    QCOMPARE(outer->diagram.boxes[boxNamed(*outer, "choose")].inputs.size(), 3U);
    QCOMPARE(rowsAt(*outer, "choose"), (QStringList{"then_branch 1 node", "else_branch 1 node"}));

    ViewState state;
    state.uncover(*outer->structure, {.node = nodeNamed(*model, "inner")});
    const ScenePtr inner = sceneOf(model, state);
    QCOMPARE(inner->diagram.boxes[boxTitled(*inner, "a")].caption, "outer graph");
    QCOMPARE(rowsAt(*inner, "inner"), QStringList{"B = 0.5"});
    QCOMPARE(boxNamed(*inner, "before"), -1);
  }

  void anUndefinedInputIsShownAsSuch() {
    const ScenePtr scene = sceneOf(modelFromText("g (float[2] x) => (y) { y = Add(x, lost) }"));
    QCOMPARE(scene->diagram.boxes[boxTitled(*scene, "lost")].caption, "never defined");
  }
};

REGISTER_TEST(DiagramTest)
#include "diagram_test.moc"
