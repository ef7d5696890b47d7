#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QToolButton>

#include "app/canvas/tooltips.h"
#include "core/shapes/infer.h"
#include "tests/app/canvas/shown_view.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

constexpr std::string_view diamond = R"(
  g (float[n, 2] x) => (y) { [top] a = Relu(x)  [left] b = Neg(a)  [right] c = Abs(a)  [bottom] y = Add(b, c) })";

constexpr std::string_view nested = R"(
  <ir_version: 10, opset_import: ["": 20, "my": 1]>
  g (bool c, float[n] x) => (y) {
    [choose] y = If(c) <then_branch = t () => (p) { [call] p = my.Twice(x) }, else_branch = e () => (q) { q = Neg(x) }>
  }
  <domain: "my", opset_import: ["": 20]>
  Twice (a) => (b) { [sum] b = Add(a, a) })";

bool isNear(QPointF a, QPointF b) { return (a - b).manhattanLength() <= 2; }

}  // namespace

class GraphViewTest : public QObject {
  Q_OBJECT

 private slots:
  void clicksSelectNodesEdgesAndNothing() {
    ShownView shown(modelFromText(diamond));
    const Selection edge{.value = valueNamed(*shown.model, "b")};
    shown.click(shown.onScreen(shown.node("left")).center());
    QVERIFY(shown.pixelsOf(lightTheme().accent, shown.onScreen(shown.node("left"))) > 100);
    shown.click(shown.onScreen(edge).center());
    shown.click(QPointF(800, 20));
    QVERIFY((shown.chosen == std::vector{shown.node("left"), edge, Selection{}}));
    shown.view.setSelection(edge);
    QCOMPARE(shown.chosen.size(), 3U);
  }

  void dragAndWheelPanAndControlWheelZoomsAtThePointer() {
    ShownView shown(layeredModel(2));
    const auto where = [&] { return shown.onScreen(shown.node("/model/embed/MatMul")).center(); };
    const QPointF start = where();
    QTest::mousePress(&shown.canvas, Qt::LeftButton, {}, {200, 300});
    QTest::mouseMove(&shown.canvas, {240, 330});
    QTest::mouseRelease(&shown.canvas, Qt::LeftButton, {}, {240, 330});
    QVERIFY(isNear(where(), start + QPointF(40, 30)));
    QVERIFY(shown.chosen.empty());
    shown.turnWheel({}, -1);
    const QPointF scrolled = where();
    QVERIFY(scrolled.y() < start.y());
    const double zoom = shown.canvas.camera().zoom;
    shown.turnWheel(scrolled, 2, Qt::ControlModifier);
    QVERIFY(shown.canvas.camera().zoom > zoom && isNear(where(), scrolled));
  }

  void aStackOpensAsOneLayerInFullView() {
    ShownView shown(layeredModel(12));
    shown.doubleClick(shown.onScreen(shown.boxTitled("layers 0–11")).center());
    QVERIFY(shown.hasCard("/model/layers.0/mlp/Relu") && !shown.hasCard("/model/layers.1/mlp/Relu"));
    QVERIFY(QRectF(shown.canvas.rect()).contains(shown.onScreen(shown.boxTitled("layers.0"))));
    shown.click(shown.scene().buttonRect(shown.boxTitled("layers.0")));
    QCOMPARE(shown.scene().diagram.boxes[shown.boxTitled("layers 0–11")].kind, layout::BoxKind::Collapsed);
  }

  void thePickerStaysUnderTheMouseAndShowsWhereTheMarksAre() {
    ShownView shown(layeredModel(12));
    shown.doubleClick(shown.onScreen(shown.boxTitled("layers 0–11")).center());
    const auto cell = [&](const char* layer, int position) {
      return shown.canvas.toView(shown.scene().pickerCell(shown.boxTitled(layer), position));
    };
    shown.view.addMarkLayer().show({.failed = {shown.node("/model/layers.9/mlp/Relu").node}});
    QVERIFY(shown.pixelsOf(lightTheme().failure, cell("layers.0", 9).adjusted(0, 0, 12, 0)) > 10);
    QVERIFY(shown.pixelsOf(lightTheme().failure, shown.onScreen(shown.boxTitled("layers.0"))) < 400);
    const QPointF seventh = cell("layers.0", 7).center();
    shown.click(seventh);
    QVERIFY(shown.hasCard("/model/layers.7/mlp/Relu") && isNear(cell("layers.7", 7).center(), seventh));
    shown.action("go.next-layer")->trigger();
    shown.settle();
    QVERIFY(shown.hasCard("/model/layers.8/mlp/Relu"));
  }

  void theBreadcrumbPicksALayerWhileThePickerIsOutOfView() {
    ShownView shown(layeredModel(12));
    shown.view.reveal(shown.node("/model/layers.3/mlp/Relu"));
    shown.settle();
    shown.canvas.setCamera({shown.canvas.camera().centre, 4});
    const auto choices = shown.canvas.findChildren<QComboBox*>();
    QVERIFY(!choices.empty());
    QCOMPARE(choices.last()->currentText(), "layers.3");
    emit choices.last()->activated(7);
    shown.settle();
    QVERIFY(shown.hasCard("/model/layers.7/mlp/Relu"));
  }

  void controlAddsToTheSelectionByClickAndByRectangle() {
    ShownView shown(modelFromText(diamond));
    const auto middle = [&](const char* node) { return shown.onScreen(shown.node(node)).center().toPoint(); };
    shown.click(middle("top"));
    QTest::mousePress(&shown.canvas, Qt::LeftButton, Qt::ControlModifier, middle("left"));
    QMouseEvent move(QEvent::MouseMove, middle("right"), middle("right"), {}, Qt::LeftButton, Qt::ControlModifier);
    QApplication::sendEvent(&shown.canvas, &move);
    QTest::mouseRelease(&shown.canvas, Qt::LeftButton, Qt::ControlModifier, middle("right"));
    QVERIFY((shown.view.selected().parts == std::vector{shown.node("top"), shown.node("left"), shown.node("right")}));
    QTest::mouseClick(&shown.canvas, Qt::LeftButton, Qt::ControlModifier, middle("left"));
    QVERIFY((shown.view.selected().parts == std::vector{shown.node("top"), shown.node("right")}));
    QVERIFY(shown.pixelsOf(lightTheme().accent, shown.onScreen(shown.node("top"))) > 100);
  }

  void aModuleIsShownAloneAndAPlaceIsRestored() {
    ShownView shown(layeredModel(12));
    const GraphView::Place before = shown.view.place();
    const layout::Structure& structure = *shown.scene().structure;
    const NodeId relu = shown.node("/model/layers.3/mlp/Relu").node;
    shown.view.showAlone(structure.modules[structure.moduleOfNode[relu.index]].key);
    shown.settle();
    QVERIFY(shown.isInView({.node = relu}) && shown.scene().boxOf(shown.node("/model/embed/MatMul")) < 0);
    QVERIFY(shown.boxTitled("middle3") > 0 && shown.boxTitled("down3") > 0);
    shown.view.goTo(before);
    shown.settle();
    QVERIFY(shown.view.place() == before);
  }

  void aMarkOnAnEdgeShowsAProblemAndOpensToItsNodes() {
    ShownView shown(modelFromText(R"(g (float[n] x) => (y) <float s = {0.1}> {
      [first] a = Relu(x)  [down] q = QuantizeLinear(a, s)  [up] b = DequantizeLinear(q, s)  y = Neg(b) })"));
    QVERIFY(!shown.hasCard("down") && shown.view.foldedNodes().contains(shown.node("up").node));
    shown.view.addMarkLayer().show({.failed = {shown.node("down").node}});
    QVERIFY(shown.pixelsOf(lightTheme().failure, shown.onScreen(shown.node("down"))) > 20);
    const layout::Placement& placement = *shown.scene().placement;
    const int outlet = shown.scene().outletMarkedWith(shown.node("up").node);
    shown.click(shown.scene().markRect(placement.tags[placement.labelOfOutlet[outlet]]));
    QVERIFY(shown.hasCard("down") && shown.hasCard("up"));
  }

  void aClickUnfoldsShapeArithmetic() {
    ShownView shown(layeredModel(1));
    const Selection reshape = shown.node("/model/layers.0/attn/Reshape");
    shown.reveal(reshape);
    QVERIFY(shown.view.foldedNodes().contains(shown.node("/model/layers.0/attn/Shape").node));
    for (const bool unfolded : {true, false}) {
      const QRectF row = shown.canvas.toView(shown.scene().rowRect(shown.scene().boxOf(reshape), 0));
      shown.click(QPointF(row.right() - 12, row.center().y()));
      QCOMPARE(shown.hasCard("/model/layers.0/attn/Shape"), unfolded);
    }
  }

  void stubsJumpToTheirOtherEnd() {
    ShownView shown(layeredModel(8));
    const Selection reader = shown.node("/model/layers.7/attn/Add");
    shown.view.setFlat(true);
    shown.reveal(reader);
    const auto clickStub = [&](layout::Tag::Kind kind, Selection at) {
      for (const layout::Tag& tag : shown.scene().placement->tags) {
        if (tag.kind == kind && tag.box == shown.scene().boxOf(at)) shown.click(tag.rect);
      }
    };
    QVERIFY(!shown.isInView(shown.node("/model/Neg")));
    clickStub(layout::Tag::Kind::FromSource, reader);
    QVERIFY(shown.isInView(shown.node("/model/Neg")));
    clickStub(layout::Tag::Kind::ToUses, shown.node("/model/Neg"));
    QVERIFY(shown.isInView(shown.node("/model/layers.1/attn/Add")));
  }

  void arrowKeysFollowTheGraph() {
    ShownView shown(modelFromText(diamond));
    shown.click(shown.onScreen(shown.node("bottom")).center());
    shown.press(Qt::Key_Up);
    QCOMPARE(shown.view.selection(), shown.node("left"));
    shown.press(Qt::Key_Right);
    QCOMPARE(shown.view.selection(), shown.node("right"));
    shown.press(Qt::Key_Up, Qt::AltModifier);
    QCOMPARE(shown.view.selection(), shown.node("top"));
    shown.press(Qt::Key_End);
    QCOMPARE(shown.view.selection().value, valueNamed(*shown.model, "y"));
    shown.press(Qt::Key_Escape);
    QCOMPARE(shown.view.selection(), Selection{});
  }

  void netronsKeysSwitchTheView() {
    ShownView shown(exampleModel("shared-symbol"));
    const auto card = [&] { return shown.scene().diagram.boxes[shown.scene().boxOf(shown.node("/Softmax"))]; };
    shown.reveal(shown.node("/Softmax"));
    shown.press(Qt::Key_D, Qt::ControlModifier);
    QCOMPARE(card().rows.at(0).name, "axis");
    shown.press(Qt::Key_U, Qt::ControlModifier);
    QCOMPARE(card().caption, "");
    shown.press(Qt::Key_K, Qt::ControlModifier);
    QVERIFY(shown.scene().placement->bounds.width() > shown.scene().placement->bounds.height());
    QVERIFY(shown.action("view.horizontal")->isChecked());
  }

  void highlightsUpstreamAndDownstream() {
    ShownView shown(modelFromText(diamond));
    const auto dimmed = [&] {
      QStringList names;
      for (const char* name : {"top", "left", "right", "bottom"}) {
        if ((shown.canvas.overlay().boxes[shown.scene().boxOf(shown.node(name))] & canvas::Dimmed) != 0) names << name;
      }
      return names.join(' ');
    };
    shown.view.setSelection(shown.node("left"));
    shown.action("go.highlight-upstream")->trigger();
    QCOMPARE(dimmed(), "right bottom");
    shown.action("go.highlight-downstream")->trigger();
    QCOMPARE(dimmed(), "right");
  }

  void subgraphsAndFunctionsOpenWithABreadcrumb() {
    ShownView shown(modelFromText(nested));
    auto* breadcrumb = shown.view.findChild<QWidget*>("breadcrumb");
    QVERIFY(!breadcrumb->isVisible());
    shown.click(shown.scene().rowRect(shown.scene().boxOf(shown.node("choose")), 0));
    shown.doubleClick(shown.onScreen(shown.node("call")).center() - QPointF(0, 12));
    QVERIFY(shown.hasCard("sum"));
    QList<QToolButton*> crumbs = breadcrumb->findChildren<QToolButton*>();
    crumbs.removeIf([](const QToolButton* crumb) { return !crumb->isVisible(); });
    QCOMPARE(crumbs.size(), 3);
    QCOMPARE(crumbs[1]->text() + " / " + crumbs[2]->text(), "If: then_branch / Twice");
    shown.press(Qt::Key_Backspace);
    QVERIFY(shown.hasCard("call"));
    QTest::mouseClick(breadcrumb->childAt(20, breadcrumb->height() / 2), Qt::LeftButton);
    shown.settle();
    QVERIFY(shown.hasCard("choose") && !breadcrumb->isVisible());
  }

  void eachLayerKeepsItsOwnMarksUntilTheModelChanges() {
    ShownView shown(layeredModel(2));
    const NodeId node = shown.node("/model/layers.1/attn/Concat").node;
    const MarkLayer first = shown.view.addMarkLayer();
    const MarkLayer second = shown.view.addMarkLayer();
    second.show({.breakpoints = {node}, .badges = {{node, "1 ms"}}});
    first.show({.failed = {node}, .badges = {{node, "CPU"}}});
    QVERIFY(shown.view.marks() == (Marks{.failed = {node}, .breakpoints = {node}, .badges = {{node, "1 ms"}}}));
    second.show({});
    QVERIFY(shown.view.marks() == (Marks{.failed = {node}, .badges = {{node, "CPU"}}}));
    shown.show(layeredModel(3), true);
    QVERIFY(shown.view.marks() == Marks());
  }

  void aCollapsedModuleSaysHowManyOfItsNodesAreOnTheCpu() {
    ShownView shown(layeredModel(12));
    const auto concat = [&](int layer) { return shown.node(fmt::format("/model/layers.{}/attn/Concat", layer)).node; };
    const int stack = shown.scene().boxOf(concat(1));
    const MarkLayer layer = shown.view.addMarkLayer();
    layer.show({.regions = {{concat(1), 1}, {concat(2), 0}, {concat(3), 0}}, .regionsOwner = "CUDA"});
    QCOMPARE(shown.canvas.overlay().badges.at(stack), "2 on CPU");
    QVERIFY(shown.canvas.overlay().holdCpuNodes.contains(stack));
    layer.show({.regions = {{concat(1), 1}}, .regionsOwner = "CUDA"});
    QCOMPARE(shown.canvas.overlay().badges.at(stack), "CUDA");
    QVERIFY(shown.canvas.overlay().holdCpuNodes.empty());
  }

  void changesAreCountedOnACollapsedModuleAndAreNotRed() {
    ShownView shown(layeredModel(12));
    const auto concat = [&](int layer) { return shown.node(fmt::format("/model/layers.{}/attn/Concat", layer)); };
    shown.view.addMarkLayer().show({.changedNodes = {{concat(1).node, ChangeMark::Added},
                                                     {concat(2).node, ChangeMark::Added},
                                                     {concat(3).node, ChangeMark::Removed},
                                                     {concat(4).node, ChangeMark::Changed}}});
    const int stack = shown.boxTitled("layers 0–11");
    const std::string tip = canvas::toolTipText(shown.scene(), {}, shown.canvas.overlay(), {.box = stack});
    QVERIFY2(tip.ends_with("2 added, 1 removed, 1 changed"), tip.c_str());
    shown.canvas.setCamera({canvas::qt(shown.scene().placement->boxes[stack].centre()), 1});
    QVERIFY(shown.pixelsOf(lightTheme().success, shown.onScreen(stack)) > 50);
    QCOMPARE(shown.pixelsOf(lightTheme().failure, shown.canvas.rect()), 0);

    shown.reveal(concat(3));
    const canvas::BoxChanges& changes = shown.canvas.overlay().changes.at(shown.scene().boxOf(concat(3)));
    QVERIFY(changes.own == ChangeMark::Removed && changes.hidden.empty());
  }

  void aHiddenFailureShowsOnItsBoxAndIsRevealedWithItsCallout() {
    ShownView shown(layeredModel(12), {760, 480});
    const Selection failed = shown.node("/model/layers.7/attn/Concat");
    shown.view.addMarkLayer().show({.failed = {failed.node}});
    shown.canvas.zoomToAll();
    QVERIFY(shown.pixelsOf(lightTheme().failure, shown.onScreen(shown.boxTitled("layers 0–11"))) > 50);

    auto* callout = new QLabel(QString("Something went wrong here. ").repeated(20));
    callout->setWordWrap(true);
    shown.view.setCallout(callout, failed);
    shown.reveal(failed);
    QVERIFY(shown.hasCard("/model/layers.7/attn/Concat") && shown.isInView(failed));
    QVERIFY(shown.canvas.camera().zoom >= canvas::readingZoom);
    QVERIFY(callout->isVisible() && shown.canvas.rect().contains(callout->geometry()));
    QVERIFY(!shown.onScreen(failed).intersects(callout->geometry()));
    shown.turnWheel({}, -20);
    QVERIFY(!callout->isVisible());
  }

  void feedingAndEditingMoveNothing() {
    ShownView shown(layeredModel(12));
    const Selection inner = shown.node("/model/layers.7/mlp/Relu");
    shown.reveal(inner);
    const QRectF before = shown.onScreen(inner);
    const ValueId value = valueNamed(*shown.model, "active7");
    shown.view.setConcreteShapes(inferShapes(*shown.model, {.sizes = {{"batch", 1}, {"sequence", 32}}}).value());
    QCOMPARE(canvas::sizesText(shown.scene(), shown.canvas.emphasis(), value), "1×32×2");
    shown.show(layeredModel(12), true);
    QCOMPARE(shown.onScreen(inner), before);
    shown.show(layeredModel(12), false);
    QVERIFY(!shown.hasCard("/model/layers.7/mlp/Relu"));
  }

  void theLegendCoversNeitherAFittedGraphNorTheSelection() {
    const ModelPtr model = modelFromText(R"(
      g (float[number_of_samples, 2] x) => (p, q, r, s) { [first] p = Relu(x)  q = Neg(x)  r = Abs(x)  s = Exp(x) })");
    ShownView shown(model, {760, 220});
    const auto* legend = shown.view.findChild<QWidget*>("legend");
    shown.canvas.zoomToAll();
    QVERIFY(legend->isVisible());
    const auto covered = [&](canvas::Camera camera) {
      shown.canvas.setCamera(camera);
      return shown.scene().placement->cardIndex.find(shown.canvas.toScene(QRectF(legend->geometry()))).size();
    };
    QVERIFY(covered(shown.canvas.cameraOn(shown.scene().placement->bounds)) > 0);
    QCOMPARE(covered(shown.canvas.cameraOnAll()), 0U);
    shown.canvas.panBy(QRectF(legend->geometry()).center() - shown.onScreen(shown.node("first")).center());
    shown.view.setSelection(shown.node("first"));
    QVERIFY(legend->isHidden());
  }

  void theMinimapMovesTheView() {
    ShownView shown(layeredModel(12));
    shown.action("view.expand-all")->trigger();
    shown.settle();
    auto* minimap = shown.view.findChild<QWidget*>("minimap");
    QVERIFY(minimap->isVisible());
    QTest::mouseClick(minimap, Qt::LeftButton, {}, {minimap->width() / 2, minimap->height() - 2});
    QVERIFY(shown.isInView(shown.node("/model/head/MatMul")));
  }

  void aToolTipSaysWhyASizeIsUnknown() {
    ShownView shown(modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "my": 1]>
      g (float[n] x) => (y) { [strange] a = my.Strange(x)  y = Relu(a) })"));
    const layout::Hit hit = shown.canvas.hitAt(shown.onScreen({.value = valueNamed(*shown.model, "a")}).center());
    const QString text = canvas::toolTipText(shown.scene(), {}, {}, hit).c_str();
    QVERIFY2(text.startsWith("a\n") && text.contains("Unknown: ") && text.contains("Strange"), qPrintable(text));
  }

  void cancellingKeepsWhatWasShown() {
    ShownView shown(layeredModel(12));
    const layout::ScenePtr before = shown.canvas.scene();
    shown.action("view.shape-arithmetic")->trigger();
    QVERIFY(shown.view.isBusy());
    shown.view.cancelLayout();
    QVERIFY(!shown.view.isBusy() && !shown.action("view.shape-arithmetic")->isChecked());
    shown.settle();
    QCOMPARE(shown.canvas.scene(), before);
  }

  void tellsTheModuleAroundANode() {
    const ShownView shown(layeredModel(2));
    QCOMPARE(shown.view.moduleAround(shown.node("/model/layers.1/mlp/Relu").node).size(), 3U);
    QVERIFY(shown.view.moduleAround(shown.node("/model/Neg").node).empty());
  }
};

REGISTER_TEST(GraphViewTest)
#include "graph_view_test.moc"
