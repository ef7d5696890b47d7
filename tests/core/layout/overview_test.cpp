#include <QRegularExpression>

#include "core/layout/modules/layers.h"
#include "tests/core/layout/scenes.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;
using namespace onnxscope::layout;

namespace {

// Residual blocks without node names, in three stages that each halve the picture. `weight` names each Conv's.
ModelPtr residualNetwork(int blocksPerStage, const std::function<std::string(int, int, int)>& weight) {
  std::string weights, nodes;
  int at = 0;
  for (int stage = 0; stage < 3; ++stage) {
    nodes += fmt::format("v{} = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(v{})\n", at + 1, at);
    ++at;
    for (int block = 0; block < blocksPerStage; ++block, ++at) {
      for (const int conv : {1, 2}) {
        weights += fmt::format(R"({}float[2,2,1,1] "{}" = {{1,2,3,4}})", weights.empty() ? "" : ", ",
                               weight(stage, block, conv));
      }
      nodes += fmt::format(
          R"(a{0} = Conv(v{0}, "{2}")  b{0} = Relu(a{0})  c{0} = Conv(b{0}, "{3}")  v{1} = Add(c{0}, v{0}) )", at,
          at + 1, weight(stage, block, 1), weight(stage, block, 2));
    }
  }
  return modelFromText(fmt::format("g (float[1,2,64,64] v0) => (v{}) <{}> {{ {} }}", at, weights, nodes));
}

std::string meaninglessName(int stage, int block, int conv) {
  return fmt::format("conv2d_{}{}{}.w_0", stage, block, conv);
}

QStringList labelsOf(const Scene& scene) {
  QStringList labels;
  for (const Outlet& outlet : scene.diagram.outlets) {
    std::string text = outlet.label.text;
    for (auto change = outlet.label.changes.rbegin(); change != outlet.label.changes.rend(); ++change) {
      text.insert(change->first + change->length, "*").insert(change->first, "*");
    }
    labels << ((outlet.mark.empty() ? "" : outlet.mark + ": ") + text + (outlet.label.isUnchanged ? " quiet" : ""))
                  .c_str();
  }
  labels.sort();
  return labels;
}

constexpr std::string_view quantisedGelu = R"(
  g (float16[n,4] h) => (out) <float r = {1.4142135}, float one = {1}, float half = {0.5}, float s = {0.1}> {
    [widen] x = Cast<to = 1>(h)
    a = Div(x, r)  [erf] b = Erf(a)  c = Add(b, one)  d = Mul(x, c)  y = Mul(d, half)
    [down] q = QuantizeLinear(y, s)  z = DequantizeLinear(q, s)  out = Neg(z) })";

}  // namespace

class OverviewTest : public QObject {
  Q_OBJECT

 private slots:
  void anIdiomIsOneCardAndConversionsAreMarks() {
    const ScenePtr scene = sceneOf(modelFromText(quantisedGelu));
    QCOMPARE(titlesOf(*scene, BoxKind::Idiom) + titlesOf(*scene, BoxKind::Operator), (QStringList{"GELU", "Neg"}));
    QCOMPARE(labelsOf(*scene), (QStringList{"Q/DQ u8: f32 [n, 4] quiet", "f16→f32: f32 [n, 4]", "f32 [n, 4] quiet"}));
    QCOMPARE(brokenRule(*scene), QString());
  }

  void everyNodeIsOnABoxAndCanBeUncovered() {
    for (const ModelPtr& model : {modelFromText(quantisedGelu), layeredModel(3), residualNetwork(2, meaninglessName)}) {
      const ScenePtr overview = sceneOf(model);
      const ScenePtr everything = sceneOf(model, flat);
      for (const NodeId node : model->allNodes()) {
        QVERIFY(overview->boxOf(node) > 0);
        if (overview->structure->folding.of(node) != Fold::None) continue;
        QCOMPARE(everything->diagram.boxes[everything->boxOf(node)].node, node);
        ViewState state;
        state.uncover(*overview->structure, {.node = node});
        const ScenePtr scene = sceneOf(model, state);
        QCOMPARE(scene->diagram.boxes[scene->boxOf(node)].node, node);
      }
    }
  }

  void castsOfNumberedOutputsDoNotBreakTheirBundle() {
    std::string outputs, nodes;
    for (int layer = 0; layer < 20; ++layer) {
      outputs += fmt::format(", present{}", layer);
      nodes +=
          fmt::format(R"(["/l.{0}/a"] a{0} = Relu(v{0})  ["/l.{0}/b"] b{0} = Neg(a{0})  ["/l.{0}/c"] v{1} = Abs(b{0})
                              present{0} = Cast<to = 1>(a{0}) )",
                      layer, layer + 1);
    }
    const ScenePtr scene = sceneOf(modelFromText(fmt::format("g (float16[n] v0) => (v20{}) {{ {} }}", outputs, nodes)));
    QCOMPARE(titlesOf(*scene, BoxKind::Output), (QStringList{"present*", "v20"}));
    QCOMPARE(titlesOf(*scene, BoxKind::Operator), QStringList{});
  }

  void aStackShowsOneLayerWithOnlyItsCacheAndSaysWhichDiffer() {
    const ModelPtr model = layeredModel(8);
    ViewState state;
    state.uncover(*structureOf(model), {.node = nodeNamed(*model, "/model/layers.5/mlp/Relu")});
    const ScenePtr scene = sceneOf(model, state);
    QCOMPARE(titlesOf(*scene, BoxKind::Layers), (QStringList{"layers 0–4", "layers 6–7"}));
    QCOMPARE(titlesOf(*scene, BoxKind::Input), (QStringList{"mask", "past.5", "x"}));
    QCOMPARE(scene->diagram.boxes[boxTitled(*scene, "layers.5")].caption, "one of 8 · all alike");
    QCOMPARE(pathOf(*scene->structure, scene->diagram.boxes[boxTitled(*scene, "mlp")].module), "layers.5/mlp");

    std::string nodes;
    for (int layer = 0; layer < 10; ++layer) {
      nodes +=
          fmt::format(R"(["/l.{0}/a"] a{0} = {2}(v{0})  ["/l.{0}/b"] b{0} = Neg(a{0})  ["/l.{0}/c"] c{0} = Abs(b{0})
                              ["/l.{0}/d"] v{1} = Elu<alpha = {3}>(c{0}) )",
                      layer, layer + 1, layer == 1 ? "Tanh" : "Relu", layer == 3 ? 2.5 : 1.5);
    }
    const StructurePtr odd = structureOf(modelFromText(fmt::format("g (float[n] v0) => (v10) {{ {} }}", nodes)));
    QCOMPARE(differingLayersText(*odd, 1), "layers 1 and 3 differ");
    QCOMPARE(layerDifference(*odd, odd->layersOf(1)[1]), "1 fewer Relu and 1 more Tanh");
  }

  void modulesComeFromTheNamesOfWeights() {
    const ScenePtr scene =
        sceneOf(residualNetwork(3,
                                [](int stage, int block, int conv) {
                                  return fmt::format("{}.{}.conv{}.weight", std::array{"low", "mid", "top"}[stage],
                                                     block, conv);
                                }),
                collapsed);
    QCOMPARE(titlesOf(*scene, BoxKind::Collapsed).filter(QRegularExpression("^(low|mid|top)")).size(), 3);
    const Structure& structure = *scene->structure;
    const NodeId sum = scene->model().producer(valueNamed(scene->model(), "v7"));
    QCOMPARE(structure.modules[structure.moduleOfNode[sum.index]].name, "mid.1");
  }

  void onlyTheFirstOfTensorFlowLitesJoinedNamesCounts() {
    const ScenePtr scene = sceneOf(modelFromText(R"(g (float[2] x) => (y) {
      ["n/1;m/a/1"] a = Relu(x)  ["n/2;k/2"] b = Neg(a)  ["n/3"] c = Abs(b)  ["/last"] y = Neg(c) })"),
                                   collapsed);
    QCOMPARE(titlesOf(*scene, BoxKind::Collapsed), QStringList{"n"});
  }

  void withoutNamesRepeatedBlocksAreStacks() {
    const ScenePtr scene = sceneOf(residualNetwork(4, meaninglessName));
    QCOMPARE(titlesOf(*scene, BoxKind::Collapsed), (QStringList{"block 0–3", "block 4–7", "block 8–11"}));
  }

  void withoutRepeatsStagesBeginWhereTheResolutionChanges() {
    std::string nodes;
    for (int node = 0; node < 48; ++node) {
      const bool halves = node == 0 || node == 11 || node == 23 || node == 36;
      nodes += fmt::format("v{} = {}(v{})\n", node + 1,
                           halves ? "MaxPool<kernel_shape = [2, 2], strides = [2, 2]>" : "Relu", node);
    }
    const ScenePtr scene = sceneOf(modelFromText(fmt::format("g (float[1,2,64,64] v0) => (v48) {{ {} }}", nodes)));
    QCOMPARE(labelsOf(*scene), (QStringList{"f32 [1, 2, *16*, *16*]", "f32 [1, 2, *32*, *32*]", "f32 [1, 2, *4*, *4*]",
                                            "f32 [1, 2, *8*, *8*]", "f32 [1, 2, 64, 64]"}));
  }

  void longAndMadeUpSymbolsGetShortNamesThatDiffer() {
    const ScenePtr scene = sceneOf(modelFromText(R"(
      g (float[unk__214, 3, "p2o.DynamicDimension.1", 8] x, float[batch, batch_size, past_sequence_length] z) => (y, z) {
        y = MaxPool<kernel_shape = [3, 1], strides = [2, 1], pads = [1, 0, 1, 0]>(x) })"));
    QCOMPARE(labelsOf(*scene), (QStringList{"f32 [N, 3, *~H/2*, 8]", "f32 [N, 3, H, 8]", "f32 [batch, batch₂, past]"}));
    QStringList legend;
    for (const auto& [name, meaning] : scene->diagram.legend) legend << (name + "=" + meaning).c_str();
    QCOMPARE(legend.join(' '),
             "N=unk__214 H=p2o.DynamicDimension.1 batch₂=batch_size past=past_sequence_length ~H/2=(H+1)//2");
  }
};

REGISTER_TEST(OverviewTest)
#include "overview_test.moc"
