#include <QPlainTextEdit>
#include <QScrollBar>
#include <QUndoStack>
#include <QtTest/qtest_widgets.h>

#include "app/canvas/graph_view.h"
#include "app/panels/callout.h"
#include "app/panels/details_page.h"
#include "app/panels/inputs/axes_tree.h"
#include "app/panels/inputs/requirements_view.h"
#include "app/panels/model_page.h"
#include "app/style/text.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

constexpr auto twoNodes = "g (float[batch, 3] x) => (float[batch, 3] y) { t = Relu(x)  y = Neg(t) }";

// Follows the link of that text.
void follow(QTextBrowser& page, const QString& text) {
  QTextCursor cursor = page.document()->find(text);
  while (!cursor.isNull() && !cursor.charFormat().isAnchor()) cursor = page.document()->find(text, cursor);
  QVERIFY(!cursor.isNull());
  cursor.setPosition(cursor.selectionStart() + 1);
  QTest::mouseClick(page.viewport(), Qt::LeftButton, {}, page.cursorRect(cursor).center());
}

}  // namespace

class PanelsTest : public QObject {
  Q_OBJECT

 private slots:
  void theRequirementsTakeTheRoomThatTheInputsLeave() {
    WindowFixture fixture;
    fixture.openText(R"(g (float[a, b, c, d, e, f] x) => (float[] y) <int64[3] s = {2, 3, 4}> {
      zeros = ConstantOfShape(s)
      y = Einsum<equation = "ijkijk,ijk->">(x, zeros) })");
    fixture.document.setFeedPlan({.sizes = {{"a", 2}}});
    fixture.settle();
    const auto* requirements = fixture.find<RequirementsView>();
    QVERIFY2(requirements->height() > requirements->parentWidget()->height() / 3,
             qPrintable(requirements->toPlainText()));
    QCOMPARE(requirements->verticalScrollBar()->maximum(), 0);
    QCOMPARE(fixture.find<AxesTree>()->verticalScrollBar()->maximum(), 0);
  }

  void aSizeShowsItsTrail() {
    WindowFixture fixture;
    fixture.openText(twoNodes);
    const Model& model = *fixture.document.model();
    fixture.document.select({.value = valueNamed(model, "y")});
    auto* page = fixture.find<DetailsPage>();
    follow(*page, "batch");
    QVERIFY(page->toPlainText().contains("axis 0 of x"));
    QCOMPARE(fixture.window.graphView().marks().trail,
             std::set({valueNamed(model, "x"), valueNamed(model, "t"), valueNamed(model, "y")}));
  }

  void aPastedErrorLandsOnItsNode() {
    WindowFixture fixture;
    fixture.open(qs(examplePath("position-table")));
    fixture.trigger("tools.explain-error");
    fixture.find<QPlainTextEdit>("Error message")
        ->setPlainText(
            "Non-zero status code returned while running Add node. Name:'/Add' Status Message: /Add: left "
            "operand cannot broadcast on dim 1 LeftShape: {1,9,32}, RightShape: {1,505,32}");
    fixture.click("Explain");
    const QString callout = WindowFixture::textOf(fixture.find<Callout>());
    QVERIFY2(callout.contains("/Add") && callout.contains("505") && callout.contains("LeftShape"), qPrintable(callout));
  }

  void aProblemOfTheWholeModelHasACalloutToo() {
    WindowFixture fixture;
    fixture.openText(std::string(R"(<ir_version: 14, opset_import: ["": 20]>)") + twoNodes);
    fixture.press(Qt::Key_F8);
    QVERIFY(WindowFixture::textOf(fixture.find<Callout>()).contains("version-too-new"));
    // The second press finds the same callout, since the first repair is still under way.
    fixture.action("tools.apply-fix")->trigger();
    fixture.trigger("tools.apply-fix");
    QVERIFY(fixture.document.diagnostics().empty());
    QCOMPARE(fixture.document.undoStack()->count(), 1);
  }

  void longMetadataIsFolded() {
    WindowFixture fixture;
    fixture.openText(R"(<ir_version: 10, opset_import: ["": 20], metadata_props: ["labels": ")" +
                     std::string(500, 'x') + R"( <b>end</b>"]>)" + twoNodes);
    auto* page = fixture.find<ModelPage>();
    QVERIFY(page->toPlainText().contains("labels") && !page->toPlainText().contains("end"));
    follow(*page, "more");
    QVERIFY(page->toPlainText().contains("<b>end</b>"));
  }

  void namesStayText() {
    WindowFixture fixture;
    fixture.openText(R"(g (float[2] x) => (float[2] y) { ["<b>bold</b> &amp;"] y = Relu(x) })");
    fixture.document.select({fixture.document.model()->allNodes().front()});
    QVERIFY(fixture.find<DetailsPage>()->toPlainText().contains("<b>bold</b> &amp;"));
  }
};

REGISTER_TEST(PanelsTest)

}  // namespace onnxscope

#include "panels_test.moc"
