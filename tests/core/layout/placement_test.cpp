#include <QRandomGenerator>

#include "core/base/text.h"
#include "tests/core/layout/scenes.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;
using namespace onnxscope::layout;

namespace {

// Local and far edges, repeated inputs, several outputs, and modules that the data leaves and enters again.
// Every third graph has no names, and every fifth has cycles and undefined inputs.
ModelPtr randomModel(quint32 seed) {
  QRandomGenerator random(seed);
  const int count = random.bounded(2, 70);
  std::vector<std::string> values{"x", "z"};
  const auto operand = [&] {
    const int known = static_cast<int>(values.size());
    if (seed % 5 == 0 && random.bounded(15) == 0) return fmt::format("v{}", random.bounded(count + 3));
    return values[known - 1 - random.bounded(random.bounded(4) == 0 ? known : std::min(known, 3))];
  };
  std::string nodes;
  std::string scope;
  for (int node = 0; node < count; ++node) {
    if (random.bounded(5) == 0) {
      scope.clear();
      for (int depth = random.bounded(4); depth > 0; --depth) scope += fmt::format("/m.{}", random.bounded(4));
    }
    if (seed % 3 != 0) nodes += fmt::format("[\"{}/n{}\"] ", scope, node);
    std::vector<std::string> operands(random.bounded(1, random.bounded(8) == 0 ? 8 : 3));
    for (std::string& name : operands) name = operand();
    const int kind = random.bounded(12);
    if (kind == 0) {
      nodes += fmt::format("v{0}, a{0}, b{0} = LayerNormalization({1}, {1})\n", node, operands[0]);
      values.insert(values.end(), {fmt::format("a{}", node), fmt::format("b{}", node)});
    } else if (kind == 1) {
      nodes += fmt::format("s{0} = Shape({1})\nv{0} = Reshape({2}, s{0})\n", node, operand(), operands[0]);
    } else {
      nodes += fmt::format("v{} = Sum({})\n", node, joined(operands));
    }
    values.push_back(fmt::format("v{}", node));
  }
  return modelFromText(fmt::format("g (float[batch, 6] x, float[a_rather_long_name, 6] z) => (v{}, v{}) {{ {} }}",
                                   count - 1, count / 2 - 1, nodes));
}

const ViewState toIdioms{.opening = ViewState::Opening::Modules};

int stubLinks(const Scene& scene) {
  return static_cast<int>(std::count(scene.placement->roles.begin(), scene.placement->roles.end(), LinkRole::Stub));
}

}  // namespace

class PlacementTest : public QObject {
  Q_OBJECT

 private slots:
  void randomGraphsAreTidy() {
    for (quint32 seed = 1; seed <= 140; ++seed) {
      ViewState state = seed % 4 == 0 ? collapsed : seed % 4 == 1 ? toIdioms : flat;
      state.horizontal = seed % 7 < 3;
      state.shapeArithmetic = seed % 2 == 1;
      const QString rule = brokenRule(*sceneOf(randomModel(seed), state));
      QVERIFY2(rule.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(rule)));
    }
  }

  void realExportsAreTidy_data() {
    QTest::addColumn<QString>("example");
    for (const char* example : {"shared-symbol", "position-table", "cache-mask", "optimizer-merge", "dynamic-rank"}) {
      QTest::newRow(example) << example;
    }
  }

  void realExportsAreTidy() {
    QFETCH(QString, example);
    const ModelPtr model = exampleModel(example.toStdString());
    const ViewState everything{.opening = flat.opening, .shapeArithmetic = true, .attributes = true};
    for (ViewState state : {ViewState{}, collapsed, toIdioms, flat, everything}) {
      for (const bool horizontal : {false, true}) {
        state.horizontal = horizontal;
        QCOMPARE(brokenRule(*sceneOf(model, state)), QString());
      }
    }
  }

  void isDeterministic() {
    const ScenePtr first = sceneOf(exampleModel("cache-mask"), flat);
    const ScenePtr second = sceneOf(exampleModel("cache-mask"), flat);
    QVERIFY(first->placement->boxes == second->placement->boxes);
    for (size_t wire = 0; wire < first->placement->wires.size(); ++wire) {
      QVERIFY(first->placement->wires[wire].points == second->placement->wires[wire].points);
    }
  }

  void mainPathRunsStraightThroughModules() {
    const ScenePtr scene = sceneOf(layeredModel(4), flat);
    const auto x = [&](std::string_view node) { return scene->placement->boxes[boxNamed(*scene, node)].centre().x; };
    for (const char* node :
         {"/model/layers.0/attn/Softmax", "/model/layers.2/Add", "/model/layers.3/mlp/Relu", "/model/head/MatMul"}) {
      QCOMPARE(x(node), x("/model/embed/MatMul"));
    }
  }

  void theMainPathBetweenModulesCarriesTheirResult() {
    const ScenePtr scene = sceneOf(modelFromText(R"(g (float[2] x) => (y) {
      ["/a/1"] table = Cos(x)  ["/a/2"] inner = Relu(x)  ["/a/3"] result = Mul(inner, table)
      ["/b/1"] early = Sin(table)  ["/b/2"] late = Neg(result)  ["/b/3"] y = Add(early, late) })"),
                                   collapsed);
    const Outlet& result = scene->diagram.outlets[scene->outletOf(valueNamed(scene->model(), "result"))];
    QCOMPARE(scene->placement->roles[result.links.front()], LinkRole::Main);
  }

  void twoEdgesBetweenTheSameNodesStayTwo() {
    const ScenePtr scene = sceneOf(modelFromText("g (float[2] x) => (y) { a = Relu(x)  [square] y = Mul(a, a) }"));
    QCOMPARE(scene->diagram.boxes[boxNamed(*scene, "square")].inputs.size(), 2U);
    QCOMPARE(brokenRule(*scene), QString());
  }

  void aMaskEndsInStubsAndResidualsStayEdges() {
    const ScenePtr scene = sceneOf(layeredModel(8), flat);
    const Outlet& mask = scene->diagram.outlets[scene->outletOf(valueNamed(scene->model(), "bias"))];
    QCOMPARE(stubCount(mask, scene->placement->roles), 7);
    QCOMPARE(stubLinks(*scene), 7);
    QCOMPARE(brokenRule(*scene), QString());
  }

  void aCycleEndsInAStub() {
    const ScenePtr scene = sceneOf(modelFromText("g (float[2] x) => (b) { a = Add(x, b)  b = Relu(a)  c = Neg(c) }"));
    QCOMPARE(stubLinks(*scene), 2);
    QCOMPARE(brokenRule(*scene), QString());
  }

  void collapsingNeverMakesACycle() {
    for (quint32 seed = 1; seed <= 50; ++seed) {
      if (seed % 5 == 0) continue;
      const ScenePtr scene = sceneOf(randomModel(seed), collapsed);
      for (const Link& link : scene->diagram.links) {
        QVERIFY2(scene->placement->boxes[link.from].bottom < scene->placement->boxes[link.to].top,
                 qPrintable(QString::number(seed)));
      }
    }
  }

  void renamingAnAxisMovesNothing() {
    const auto model = [](std::string_view axis) {
      return modelFromText(fmt::format("g (float[{}] x, float[1] z) => (y) {{ a = Relu(x)  y = Add(a, z) }}", axis));
    };
    const ScenePtr before = sceneOf(model("n"));
    const ScenePtr after = sceneOf(model("encoder_sequence_length"), {}, before);
    QCOMPARE(after->diagram.outlets.front().label.text, "f32 [enc]");
    QVERIFY(after->placement->boxes == before->placement->boxes);
  }

  void shapesThatBecomeKnownGetRoom() {
    const ScenePtr before = sceneOf(modelFromText("g (float[] x) => (y) { y = Relu(x) }"));
    const ScenePtr after =
        sceneOf(modelFromText("g (float[batch, sequence, 64] x) => (y) { y = Relu(x) }"), {}, before);
    QVERIFY(after->placement->tags.front().rect.width() > 2 * before->placement->tags.front().rect.width());
  }

  void copesWithDeepChainsAndWideFans() {
    constexpr int count = 5000;
    std::string chain, fan;
    for (int node = 0; node < count; ++node) {
      chain += fmt::format("v{} = Add(v{}, v{})\n", node + 1, node, node / 2);
      fan += fmt::format("v{} = Relu(v0)\n", node + 1);
    }
    for (const std::string& nodes : {chain, fan}) {
      const ScenePtr scene =
          sceneOf(modelFromText(fmt::format("g (float[2] v0) => (v{}) {{ {} }}", count, nodes)), flat);
      QCOMPARE(titlesOf(*scene, BoxKind::Operator).size(), count);
      size_t points = 0;
      for (const Wire& wire : scene->placement->wires) points += wire.points.size();
      QVERIFY(points < 40 * count);
    }
  }

  void anEmptyGraphHasAnEmptyScene() { QCOMPARE(sceneOf(modelFromText("g () => () {}"))->diagram.boxes.size(), 1U); }

  void stopsAtOnceWhereverItIsCancelled() {
    const StructurePtr known = structureOf(layeredModel(2));
    for (int patience = 0;; patience += 7) {
      int asked = 0;
      const Progress progress{.isCancelled = [&] { return asked++ >= patience; }};
      const auto scene = findStructure(known->model, known->shapes, progress).and_then([&](const StructurePtr& found) {
        return makeScene(found, flat, {}, nullptr, progress);
      });
      if (scene) {
        QVERIFY(asked <= patience && asked > 10 * known->modules[0].cardCount);
        return;
      }
      QVERIFY(scene.error().cancelled);
      QCOMPARE(asked, patience + 1);
    }
  }

  void numberedInputsAndOutputsOfABranchAreStacked() {
    const ScenePtr scene = sceneOf(modelFromText(R"(g (bool c, float[2] past0, float[2] past1) => (present0, present1) {
      [branch] present0, present1 = If(c) <then_branch = t () => (a, b) { a = Relu(past0) b = Relu(past1) },
                                           else_branch = e () => (p, q) { p = Neg(past0) q = Neg(past1) }> })"));
    QCOMPARE(titlesOf(*scene, BoxKind::Input), QStringList({"c", "past*"}));
    QCOMPARE(titlesOf(*scene, BoxKind::Output), QStringList{"present*"});
    const Box& branch = scene->diagram.boxes[boxNamed(*scene, "branch")];
    QVERIFY(branch.inputs.size() == 2 && branch.outlets.size() == 1);
    QCOMPARE(brokenRule(*scene), QString());
  }

  void anOutputListedTwiceIsOnePill() {
    const ScenePtr scene = sceneOf(modelFromText(R"(g (float[2] x) => (y, y, z) {
      ["/a/1"] p = Cos(x)  ["/a/2"] q = Relu(p)  ["/a/3"] y = Neg(q)  ["/other"] z = Sin(x) })"),
                                   collapsed);
    QCOMPARE(titlesOf(*scene, BoxKind::Output), QStringList({"y", "z"}));
  }

  void indexFindsWhatAScanFinds() {
    QRandomGenerator random(1);
    const auto rect = [&](int most) {
      return Rect::hanging(random.bounded(1000), random.bounded(1000),
                           {random.bounded(1.0 * most), random.bounded(1.0 * most)});
    };
    for (int count = 0; count < 140; ++count) {
      std::vector<SpatialIndex::Entry> entries;
      for (int item = 0; item < count; ++item) entries.push_back({rect(80), item});
      const Rect area = rect(600);
      std::set<int> scanned, found;
      for (const auto& entry : entries) {
        if (entry.bounds.touches(area)) scanned.insert(entry.item);
      }
      for (const auto& entry : SpatialIndex(entries).find(area)) found.insert(entry.item);
      QVERIFY(found == scanned);
    }
  }
};

REGISTER_TEST(PlacementTest)
#include "placement_test.moc"
