#include <QComboBox>
#include <QLineEdit>
#include <QTextBrowser>
#include <QToolButton>
#include <QtTest/qtest_widgets.h>

#include "app/canvas/graph_view.h"
#include "app/document/sample_set.h"
#include "app/panels/investigation/node_table.h"
#include "app/services/compare.h"
#include "app/widgets/path_field.h"
#include "app/widgets/range_histogram.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "core/tensor/npy.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/small_network.h"
#include "tests/support/test.h"

namespace onnxscope {

class AccuracyTest : public QObject {
  Q_OBJECT

  const SmallNetwork network_{0};
  std::unique_ptr<WindowFixture> app_;

  QString page(const QString& name = "Accuracy") const {
    const auto* shown = app_->find<QTextBrowser>(name);
    return shown != nullptr ? shown->toPlainText() : "no page is shown";
  }

  void follow(const QString& link) {
    auto* shown = app_->find<QTextBrowser>("Accuracy");
    QTextCursor cursor = shown->document()->find(link);
    QVERIFY2(!cursor.isNull(), qPrintable(page()));
    cursor.setPosition(cursor.selectionStart() + 1);
    shown->setTextCursor(cursor);
    QTest::mouseClick(shown->viewport(), Qt::LeftButton, {}, shown->cursorRect(cursor).center());
    app_->settle();
  }

  void compareWithTheOriginal() {
    app_->drop({app_->path("samples")});
    app_->trigger("tools.compare");
    app_->find<QComboBox>("Compare with")->setCurrentText("Another model");
    app_->find<PathField>()->line()->setText(app_->path("float.onnx"));
    app_->click("Compare");
  }

  double accuracyOf(const ModelPtr& model) {
    const CompareRequest request{.model = model,
                                 .referenceModel = modelFromText(network_.floatText()),
                                 .samples = Samples::of(network_.samples())};
    return compareRuns(*app_->document.worker(), request).value().accuracy->snrDb();
  }

  bool isFed(size_t sample) const { return app_->document.feedPlan().given == network_.samples()[sample]; }

 private slots:
  void init() {
    app_ = std::make_unique<WindowFixture>();
    VERIFY_OK(saveModel(*modelFromText(network_.floatText()), app_->scratch.path("float.onnx")));
    app_->scratch.write("samples/notes.txt", "");
    for (size_t i = 0; i < network_.samples().size(); ++i)
      VERIFY_OK(writeNpz(app_->scratch.path(fmt::format("samples/{}.npz", i)), network_.samples()[i]));
    app_->openText(network_.quantizedText(SmallNetwork::Form::Pairs, {"h1", 0.1}));
  }

  void cleanup() { app_.reset(); }

  void goesFromARuinedModelToItsExportedRepair() {
    QVERIFY(accuracyOf(app_->document.model()) < 10);
    compareWithTheOriginal();
    QVERIFY2(page().contains("The worst of 5 samples"), qPrintable(page()));
    const NodeId culprit = nodeNamed(*app_->document.model(), "product1");
    QVERIFY(app_->document.selection().node == culprit);
    QCOMPARE(app_->window.graphView().marks().heat.at(culprit), 1.0);
    QVERIFY(WindowFixture::textOf(app_->find<QWidget>("Culprit")).contains("Clipped"));
    QVERIFY(app_->find<RangeHistogram>()->accessibleDescription().contains("in a range from 0 to"));

    // The result is of all samples, so it stays.
    follow("Feed the worst sample");
    QVERIFY(page().contains(QString("is %1.npz").arg(SampleSet::of(app_->document).current())));

    app_->click("Keep in Float");
    QVERIFY2(page().contains("was "), qPrintable(page()));
    QCOMPARE(app_->find<NodeTable>("Culprits")->model()->rowCount(), 8);

    app_->press(Qt::Key_S, Qt::ControlModifier);
    QVERIFY2(page("Checks").contains("Runs on all 5 samples"), qPrintable(page("Checks")));
    QTest::keyClick(app_->find<QLineEdit>("Save as"), Qt::Key_Return);
    app_->settle();
    QVERIFY(accuracyOf(loadModel(app_->scratch.path("model.fixed.onnx")).value()) > 30);
  }

  void restoresAStatedAccuracyInOneUndoStep() {
    QVERIFY(!app_->action("edit.restore-accuracy")->isEnabled());
    compareWithTheOriginal();
    follow("Restore accuracy");
    app_->find<QLineEdit>("Signal to noise, dB")->setText("42 dB");
    app_->click("Restore");
    QVERIFY(accuracyOf(app_->document.model()) > 42);
    app_->trigger("edit.undo");
    QVERIFY(app_->document.model() == app_->document.originalModel());
    QCOMPARE(app_->find<NodeTable>("Culprits")->model()->rowCount(), 9);
  }

  void keepsEveryMatchInFloat() {
    compareWithTheOriginal();
    QCOMPARE(app_->action("edit.keep-all-in-float")->text(), "Keep &Every MatMul in Float (4)");
    app_->trigger("edit.keep-all-in-float");
    QVERIFY2(page("Comparison").contains("They agree on all 5 samples"), qPrintable(page("Comparison")));
    QVERIFY(!app_->action("edit.keep-in-float")->isEnabled());
  }

  void stepsThroughSamplesAndRunsThemAll() {
    VERIFY_OK(writeNpz(app_->scratch.path("odd.npz"), {{"x", Tensor::zeros(ElementType::Float32, {4, 3}).value()}}));
    app_->drop({app_->path("samples/0.npz"), app_->path("samples/1.npz"), app_->path("odd.npz")});
    QVERIFY(isFed(0));
    app_->find<QToolButton>("Next sample")->click();
    app_->settle();
    QVERIFY(isFed(1) && WindowFixture::textOf(app_->find<QWidget>("Samples")).contains("Sample 2 of 3"));
    app_->click("Run All");
    QVERIFY2(app_->notice().contains("odd.npz does not fit"), qPrintable(app_->notice()));
    QCOMPARE(app_->find<QComboBox>("Sample")->currentText(), "odd.npz");
    QVERIFY(hasError(app_->document.diagnostics()));

    app_->drop({app_->path("samples/3.npz")});
    QVERIFY(isFed(3) && !app_->find<QWidget>("Samples"));
  }
};

REGISTER_TEST(AccuracyTest)

}  // namespace onnxscope

#include "accuracy_test.moc"
