#include <QComboBox>
#include <QCompleter>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QTableWidget>
#include <QUndoStack>
#include <QtTest/qtest_widgets.h>

#include "core/base/text.h"
#include "core/passes/changes.h"
#include "core/tensor/npy.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class EditingTest : public QObject {
  Q_OBJECT

  std::unique_ptr<WindowFixture> app_;

  const Model& model() const { return *app_->document.model(); }
  void selectNode(std::string_view name) { app_->document.select({.node = nodeNamed(model(), name)}); }
  void selectTensor(std::string_view name) { app_->document.select({.value = valueNamed(model(), name)}); }

  void type(QLineEdit* line, const QString& text) {
    if (!line) throw std::runtime_error("there is no such field");
    line->clear();
    QTest::keyClicks(line, text);
    if (line->completer()) line->completer()->popup()->hide();
    app_->settle();
  }
  void type(const QString& field, const QString& text) { type(app_->find<QLineEdit>(field), text); }

  QString problem() const {
    const auto* label = app_->find<QLabel>("Problem");
    return label ? label->text() : QString();
  }

  QString changes() const {
    std::vector<std::string> lines;
    for (const Change& change : describeChanges(*app_->document.originalModel(), model())) {
      lines.push_back(change.subject + ": " + change.after);
    }
    return QString::fromStdString(joined(lines, "; ")) + problem();
  }

 private slots:
  void init() {
    app_ = std::make_unique<WindowFixture>();
    app_->openText(R"(
      g (float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 2}> {
        [relu] a = Relu(x)  [scale] b = Mul(a, w)  [soft] y = Softmax<axis = 1>(b) })");
  }

  void cleanup() { app_.reset(); }

  void changesTheOpsetOrSaysWhyNot() {
    app_->trigger("edit.opset");
    app_->click("Convert");
    QCOMPARE(problem(), "The model has opset 20 already");
    app_->find<QSpinBox>()->setValue(12);
    app_->click("Convert");
    QCOMPARE(changes(), "IR version: 8; opset: 12");
  }

  void retypesFreezesAndRemovesInputs() {
    app_->trigger("edit.remove-input");
    app_->click("Remove");
    QVERIFY(problem().contains("relu needs x"));
    app_->click("Cancel");
    app_->trigger("edit.retype-input");
    app_->find<QComboBox>("New type")->setCurrentText("int32");
    app_->click("Retype");
    QVERIFY(changes().startsWith("input x: int32 [n, 2]"));
    app_->trigger("edit.freeze-input");
    type("Values", "[[3, 4]]");
    app_->click("Freeze");
    QVERIFY(model().constant(valueNamed(model(), "x"))->read() == Tensor::of<int32_t>({1, 2}, {3, 4}));
    QVERIFY(!app_->action("edit.freeze-input")->isEnabled());
  }

  void offersWhatFitsTheSelection() {
    const auto offered = [&] {
      QStringList names;
      for (const QAction* action : app_->window.contextMenu()->actions()) {
        if (action->isEnabled()) names << action->objectName();
      }
      return names;
    };
    QVERIFY(!offered().contains("edit.rename"));
    selectNode("scale");
    QVERIFY(offered().contains("edit.constant") && offered().contains("edit.bypass"));
    QVERIFY(!offered().contains("edit.attributes"));
    selectTensor("y");
    QVERIFY(offered().contains("edit.remove-output") && !offered().contains("edit.add-output"));
    QVERIFY(!offered().contains("edit.delete"));
  }

  void renamesAndSaysWhyNot() {
    selectNode("relu");
    app_->press(Qt::Key_F2);
    type("New name", "soft");
    app_->click("Rename");
    QCOMPARE(problem(), "A Softmax node is already named soft");
    type("New name", "<b>act");
    QTest::keyClick(app_->find<QLineEdit>("New name"), Qt::Key_Return);
    app_->settle();
    QVERIFY(!app_->find<QDialog>());
    QCOMPARE(changes(), "node <b>act, name: <b>act");
    app_->press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(changes(), "");
  }

  void aRenamedInputKeepsItsFeed() {
    app_->document.setFeedPlan({.given = {{"x", Tensor::of<float>({1, 2}, {1, 2})}}});
    selectTensor("x");
    app_->trigger("edit.rename");
    type("New name", "features");
    app_->click("Rename");
    QCOMPARE(app_->document.feedPlan().given.begin()->first, "features");
    QVERIFY(app_->document.diagnostics().empty());
    app_->trigger("edit.undo");
    QCOMPARE(app_->document.feedPlan().given.begin()->first, "x");
  }

  void editsAndRemovesAttributes() {
    selectNode("soft");
    app_->trigger("edit.attributes");
    type("axis", "last");
    app_->click("Apply");
    QVERIFY2(problem().startsWith("axis must be a whole number"), qPrintable(problem()));
    type("axis", "0");
    app_->click("Apply");
    QCOMPARE(changes(), "node soft, attribute axis: 0");
    app_->trigger("edit.attributes");
    type("axis", "");
    app_->click("Apply");
    QVERIFY(model().node(nodeNamed(model(), "soft")).attributes.empty());
  }

  void editsAConstantFromTheNodeThatReadsIt() {
    selectNode("scale");
    app_->trigger("edit.constant");
    auto* values = app_->find<QPlainTextEdit>("Values");
    QCOMPARE(values->toPlainText(), "[1, 2]");
    values->setPlainText("1, 2, 3");
    app_->click("Apply");
    QVERIFY(changes().startsWith("weight w: float32 [1, 2, 3]"));
    QVERIFY(hasError(app_->document.diagnostics()));
  }

  void replacesAWeight() {
    VERIFY_OK(writeNpy(app_->scratch.path("w.npy"), Tensor::of<double>({2}, {5, 6})));
    selectTensor("w");
    app_->trigger("edit.weight");
    type("File", "absent.npy");
    app_->click("Replace");
    QVERIFY(problem().contains("absent.npy"));
    app_->click("Browse");
    app_->chooseFile(app_->path("w.npy"));
    app_->click("Replace");
    QCOMPARE(changes(), "weight w: float32 [5, 6]");
  }

  void insertsACast() {
    selectTensor("y");
    app_->trigger("edit.insert-cast");
    QTest::keyClicks(app_->find<QComboBox>("To type"), "float16");
    app_->click("Insert");
    QVERIFY2(changes().endsWith("output y: float16 [n, 2]"), qPrintable(changes()));
  }

  void insertsAnOperatorWithAConstantOfTheTensorsType() {
    selectNode("relu");
    app_->trigger("edit.insert-operator");
    type("Operator", "Clp");
    app_->click("Insert");
    QCOMPARE(problem(), "Opset 20 has no operator Clp");
    type("Operator", "Clip");
    type("Input max", "6");
    app_->click("Insert");
    QStringList parts = changes().split("; ");
    parts.sort();
    QCOMPARE(parts, QStringList({"node Clip: Clip(a, , Clip_input_2)", "node scale, input 0: a_Clip",
                                 "weight Clip_input_2: float32 6"}));
  }

  void insertsAnOperatorOfAnotherDomain() {
    selectTensor("a");
    app_->trigger("edit.insert-operator");
    type("Operator", "com.microsoft.QuickGelu");
    type("New attributes", "alpha = 1.5");
    app_->click("Insert");
    QVERIFY2(changes().contains("QuickGelu(a, alpha=1.5)"), qPrintable(changes()));
  }

  void deletesAndReconnects() {
    selectNode("relu");
    app_->press(Qt::Key_Delete);
    QVERIFY(hasError(app_->document.diagnostics()));
    selectNode("scale");
    app_->trigger("edit.reconnect");
    type("Tensor", "y");
    app_->click("Reconnect");
    QVERIFY(problem().contains("cycle"));
    type("Tensor", "x");
    app_->click("Reconnect");
    QCOMPARE(changes(), "node relu: ; node scale, input 0: x");
    QVERIFY(!hasError(app_->document.diagnostics()));
  }

  void bypassesAndChangesOutputs() {
    selectNode("scale");
    app_->trigger("edit.bypass");
    selectTensor("y");
    app_->trigger("edit.remove-output");
    QVERIFY(app_->notice().contains("the only output"));
    selectNode("relu");
    app_->trigger("edit.add-output");
    selectTensor("y");
    app_->trigger("edit.remove-output");
    QCOMPARE(model().allNodes().size(), 1);
    QCOMPARE(app_->document.undoStack()->count(), 3);
  }

  void extractsAPart() {
    selectNode("scale");
    app_->trigger("edit.extract");
    type(app_->find<QWidget>("From")->findChild<QLineEdit*>(), "a");
    app_->click("Extract");
    QCOMPARE(model().allNodes().size(), 1);
    QCOMPARE(model().value(model().feedInputs().front()).name, "a");
    app_->trigger("run.whole");
    QVERIFY(app_->document.lastRun()->result.outputs.contains("b"));
  }

  void editsAxes() {
    app_->trigger("edit.axes");
    type("x axis 0", "-1");
    app_->click("Apply");
    QVERIFY(problem().contains("give it a name"));
    type("x axis 0", "8");
    app_->click("Apply");
    QCOMPARE(changes(), "input x: float32 [8, 2]; output y: float32 [8, 2]");
  }

  void editsMetadata() {
    app_->trigger("edit.metadata");
    type("Model version", "3");
    auto* table = app_->find<QTableWidget>("Properties");
    for (const int column : {0, 1}) {
      table->setCurrentCell(0, column);
      type(qobject_cast<QLineEdit*>(table->indexWidget(table->currentIndex())), column == 0 ? "licence" : "MIT");
    }
    app_->click("Apply");
    QCOMPARE(changes(), "metadata licence: MIT; model version: 3");
  }
};

REGISTER_TEST(EditingTest)

}  // namespace onnxscope

#include "editing_test.moc"
