#include "app/services/modules.h"

#include <QComboBox>
#include <QLineEdit>
#include <QTabWidget>
#include <QTreeWidget>
#include <QUndoStack>
#include <QtTest/qtest_widgets.h>

#include "app/canvas/graph_view.h"
#include "app/panels/details_page.h"
#include "app/panels/investigation/node_table.h"
#include "app/panels/model_page.h"
#include "core/model/save.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class ModulesTest : public QObject {
  Q_OBJECT

  std::optional<WindowFixture> app_;

  const Model& model() const { return *app_->document.model(); }
  const Marks& marks() { return app_->window.graphView().marks(); }
  QString details() const { return app_->find<DetailsPage>()->toPlainText(); }

  std::string keyOf(std::string_view name) const {
    const layout::StructurePtr structure = app_->document.structure();
    return structure->modules[moduleNamed(*structure, name).value()].key;
  }

  void selectModule(std::string_view name) {
    app_->document.revealModule(keyOf(name));
    app_->settle();
  }

  void selectNodes(std::initializer_list<const char*> names) {
    SelectionSet selected;
    for (const char* name : names) selected.parts.push_back({nodeNamed(model(), name)});
    app_->document.setSelected(selected);
  }

 private slots:
  void init() {
    app_.emplace();
    VERIFY_OK(saveModel(*layeredModel(4), app_->scratch.path("decoder.onnx")));
    app_->open(app_->path("decoder.onnx"));
    app_->document.setFeedPlan({.sizes = {{"batch", 3}, {"sequence", 5}, {"past", 7}}});
    app_->settle();
  }
  void cleanup() { app_.reset(); }

  void aModuleShowsItsEndsCostTimeAndValues() {
    selectModule("layers.1/mlp");
    for (const char* text : {"3 nodes", "middle1", "down1", "3×5×2", "Multiply-adds\n120", "Profile a run"})
      QVERIFY2(details().contains(text), qPrintable(details()));
    app_->trigger("tools.profile");
    QVERIFY2(!details().contains("Profile a run") && details().contains("by time"), qPrintable(details()));
    QVERIFY(marks().moduleBadges.at(keyOf("layers.1")).ends_with('%'));

    app_->trigger("run.show-values");
    const auto* values = app_->find<QTreeWidget>("Inputs and outputs");
    QCOMPARE(values->topLevelItemCount(), 2);
    QCOMPARE(values->currentItem()->text(1), "down1");
    QCOMPARE(values->currentItem()->text(2), "3×5×2");
  }

  void aModuleIsExtractedWithItsOwnInputs() {
    selectModule("layers.1/mlp");
    app_->trigger("edit.extract");
    app_->click("Extract");
    QCOMPARE(model().allNodes().size(), 3);
    QCOMPARE(model().value(model().feedInputs().front()).name, "middle1");
  }

  void aLayerIsBypassedInOneStep() {
    const size_t before = model().allNodes().size();
    selectModule("layers.1");
    app_->trigger("edit.bypass");
    QVERIFY(model().node(nodeNamed(model(), "/model/layers.2/Add")).input(0) == valueNamed(model(), "h1"));
    QVERIFY(model().allNodes().size() <= before - 12);
    QCOMPARE(app_->document.undoStack()->count(), 1);
  }

  void editsApplyToAllThatIsSelected() {
    selectNodes({"/model/layers.0/attn/Softmax", "/model/layers.3/attn/Softmax"});
    QVERIFY2(details().contains("2 selected"), qPrintable(details()));
    app_->trigger("edit.attributes");
    QTest::keyClicks(app_->find<QLineEdit>("axis"), "1");
    app_->click("Apply");
    const size_t outputs = model().mainGraph().outputs.size();
    app_->trigger("edit.add-output");
    app_->trigger("run.toggle-breakpoint");
    QCOMPARE(app_->document.selectedNodes().size(), 2);
    for (const NodeId node : app_->document.selectedNodes()) {
      QCOMPARE(model().node(node).intAttribute("axis").value(), 1);
      QVERIFY(app_->document.breakpoints().contains(node));
    }
    QCOMPARE(model().mainGraph().outputs.size(), outputs + 2);
    QCOMPARE(app_->document.undoStack()->count(), 2);

    selectNodes({"/model/layers.0/attn/Softmax", "/model/Neg"});
    QVERIFY(!app_->action("edit.attributes")->isEnabled() && !app_->action("edit.rename")->isEnabled());
  }

  void backAndForwardRetraceTheJumps() {
    QVERIFY(!app_->action("go.back")->isEnabled());
    selectModule("layers.1/mlp");
    app_->trigger("view.show-alone");
    QCOMPARE(app_->window.graphView().aloneModule(), keyOf("layers.1/mlp"));
    app_->document.reveal({nodeNamed(model(), "/model/Neg")});
    app_->settle();
    QCOMPARE(app_->window.graphView().aloneModule(), "");

    app_->trigger("go.back");
    QCOMPARE(app_->window.graphView().aloneModule(), keyOf("layers.1/mlp"));
    QCOMPARE(app_->document.selected().singleModule(), keyOf("layers.1/mlp"));
    app_->trigger("go.forward");
    QVERIFY(app_->document.selection().node == nodeNamed(model(), "/model/Neg"));
    QVERIFY(!app_->action("go.forward")->isEnabled());
  }

  void theCostColoursTheGraphWhileItsTabIsInFront() {
    const QString summary = app_->find<ModelPage>()->toPlainText();
    QVERIFY2(summary.contains("Multiply-adds\n840") && summary.contains("96 B per token"), qPrintable(summary));
    app_->trigger("tools.cost");
    QCOMPARE(marks().badges.at(nodeNamed(model(), "/model/head/MatMul")), "60");
    QCOMPARE(marks().moduleBadges.at(keyOf("layers.2")), "180 · 21%");
    app_->document.setFeedPlan({.sizes = {{"batch", 1}, {"sequence", 5}}});
    app_->settle();
    QCOMPARE(marks().badges.at(nodeNamed(model(), "/model/head/MatMul")), "20");
    app_->find<QComboBox>("Figure on the graph")->setCurrentText("Activations");
    QCOMPARE(marks().badges.at(nodeNamed(model(), "/model/head/MatMul")), "40 B");

    auto* table = app_->find<NodeTable>("Costs");
    table->setCurrentIndex(table->model()->index(0, 0));
    QVERIFY(!app_->document.selected().singleModule().empty());
    app_->find<QTabWidget>("Results")->setCurrentIndex(0);
    QVERIFY(marks().heat.empty() && marks().moduleBadges.empty());
  }

  void aSweepIsPlotted() {
    app_->trigger("tools.profile");
    QCOMPARE(app_->find<QComboBox>("Symbol to sweep")->currentData(), "sequence");
    app_->find<QLineEdit>("Sizes to sweep")->setText("1, x");
    app_->click("Sweep");
    QVERIFY(!app_->find<QWidget>("Plot of the sweep"));
    app_->find<QLineEdit>("Sizes to sweep")->setText("1, 4");
    app_->click("Sweep");
    QVERIFY(app_->find<QWidget>("Plot of the sweep"));
  }
};

REGISTER_TEST(ModulesTest)

}  // namespace onnxscope

#include "modules_test.moc"
