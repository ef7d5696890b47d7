#include "app/canvas/canvas.h"
#include "app/panels/callout.h"
#include "app/panels/inputs/axes_tree.h"
#include "app/panels/inputs/requirements_view.h"
#include "app/style/text.h"
#include "app/window/paste_error.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

constexpr auto addsATable =
    R"(g (float[n] x) => (float[n] y) <float[3] table = {1, 2, 3}> { [add] y = Add(x, table) })";

// Checks that every view has `size` for the one axis of x.
void verifyAllShow(WindowFixture& app, int64_t size) {
  const ValueId x = valueNamed(*app.document.model(), "x");
  const ShapesPtr onCanvas = app.find<canvas::Canvas>()->emphasis().concrete;
  QVERIFY(onCanvas != nullptr);
  QCOMPARE(onCanvas->of(x).dims(), Dims{size});
  QCOMPARE(app.find<AxesTree>()->axisCell(x, 0, AxesTree::Size).data().toLongLong(), size);
  const QString callout = WindowFixture::textOf(app.find<Callout>());
  QVERIFY2(callout.contains(QString("[%1]").arg(size)), qPrintable(callout));
}

}  // namespace

// The canvas, the inputs, the requirements and the callout tell of the same sizes.
class SizesTest : public QObject {
  Q_OBJECT

 private slots:
  void withAPastedMessage_data() {
    QTest::addColumn<int>("fed");
    QTest::newRow("no feed") << 0;
    QTest::newRow("a feed that fails") << 5;
    QTest::newRow("a feed that works") << 3;
  }

  void withAPastedMessage() {
    QFETCH(int, fed);
    WindowFixture app;
    app.openText(addsATable);
    if (fed > 0) app.document.setFeedPlan({.given = {{"x", Tensor::zeros(ElementType::Float32, {fed}).value()}}});
    explainError(app.document, "while running Add node. Name:'add' Attempting to broadcast an axis. 3 by 7");
    app.settle();
    const int64_t shown = app.document.analysis()->feedShapes.sizes.at("n");
    if (fed != 3) QCOMPARE(shown, fed == 0 ? 7 : fed);
    verifyAllShow(app, shown);
    QCOMPARE(app.find<RequirementsView>()->isAnyBroken(), shown != 3);
    QCOMPARE(app.document.feedPlan().given.contains("x"), fed > 0);
  }

  void withARunThatFailsOnGeneratedInputs() {
    WindowFixture app;
    app.openText(
        "g (float[n] x) => (float[] y) <int64[1] at = {99}> { all = NonZero(x)  i = Size(all) "
        "far = Add(i, at) [pick] y = Gather(x, far) }");
    QVERIFY(app.find<canvas::Canvas>()->emphasis().concrete == nullptr);
    app.press(Qt::Key_F5);
    verifyAllShow(app, app.document.lastRun()->feeds.data.at("x").tensor.count());
  }

  void theCanvasDropsTheSizesOfTheModelBefore() {
    WindowFixture app;
    app.openText(addsATable);
    app.document.setFeedPlan({.sizes = {{"n", 3}}});
    app.document.select({.value = valueNamed(*app.document.model(), "x")});
    app.trigger("edit.add-output");
    app.action("edit.undo")->trigger();
    QVERIFY(app.find<canvas::Canvas>()->emphasis().concrete == nullptr);
  }

  void theCalloutLeavesTheLabelsOfItsNodeInViewOnASmallScreen_data() {
    QTest::addColumn<QString>("example");
    for (const char* example : {"shared-symbol", "position-table", "cache-mask"}) QTest::newRow(example) << example;
  }

  void theCalloutLeavesTheLabelsOfItsNodeInViewOnASmallScreen() {
    QFETCH(QString, example);
    WindowFixture app;
    app.window.resize(1366, 728);
    app.openExample(example);
    app.press(Qt::Key_F5);
    const auto* canvas = app.find<canvas::Canvas>();
    const layout::Scene& scene = *canvas->scene();
    const NodeId failing = app.document.diagnostics().front().node;
    const layout::Rect near = scene.rectOf({failing})->grown(90);
    for (const ValueId input : scene.model().node(failing).inputs) {
      const layout::Rect label = scene.rectOf({.value = input}).value();
      if (!label.touches(near) || scene.outletOf(input) < 0) continue;
      const QRect shown = canvas->toView(label).toRect();
      QVERIFY2(canvas->rect().contains(shown) && !canvas->isUnderCallout(shown),
               scene.model().value(input).name.c_str());
    }
    QVERIFY(canvas->camera().zoom >= canvas::readingZoom);
  }
};

REGISTER_TEST(SizesTest)

}  // namespace onnxscope

#include "sizes_test.moc"
