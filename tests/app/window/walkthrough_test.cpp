#include <QLabel>
#include <QLineEdit>
#include <QTextBrowser>
#include <QTreeWidget>
#include <QtTest/qtest_widgets.h>

#include "app/canvas/canvas.h"
#include "app/canvas/graph_view.h"
#include "app/panels/callout.h"
#include "app/panels/details_page.h"
#include "app/panels/inputs/axes_tree.h"
#include "app/panels/inputs/requirements_view.h"
#include "app/style/text.h"
#include "app/widgets/tensor_viewer.h"
#include "core/model/load.h"
#include "core/model/onnx_library.h"
#include "core/model/save.h"
#include "core/passes/stored_shapes.h"
#include "core/tensor/difference.h"
#include "core/tensor/npy.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

void typeInto(WindowFixture& fixture, const char* input, int axis, AxesTree::Column column, const QString& text) {
  auto* tree = fixture.find<AxesTree>();
  const QModelIndex cell = tree->axisCell(valueNamed(*fixture.document.model(), input), axis, column);
  tree->scrollTo(cell);
  QTest::mouseClick(tree->viewport(), Qt::LeftButton, {}, tree->visualRect(cell).center());
  auto* editor = qobject_cast<QLineEdit*>(tree->indexWidget(cell));
  QVERIFY(editor != nullptr);
  QTest::keyClicks(editor, text);
  QTest::keyClick(editor, Qt::Key_Return);
  fixture.settle();
}

QString shapeOf(const WindowFixture& fixture, const char* tensor) {
  return qs(shapeText(fixture.document.symbolicShapes()->of(valueNamed(*fixture.document.model(), tensor))));
}

QPoint positionOf(WindowFixture& fixture, NodeId node) {
  const auto* canvas = fixture.find<canvas::Canvas>();
  return canvas->toView(canvas->scene()->rectOf({node}).value()).center().toPoint();
}

QString exportModel(WindowFixture& fixture) {
  const QString path = fixture.path("exported.onnx");
  fixture.press(Qt::Key_S, Qt::ControlModifier);
  fixture.find<QLineEdit>("Save as")->setText(path);
  fixture.click("Export");
  return path;
}

// In a worker of its own, with the runtime's default settings.
void verifyGivesExpected(const QString& path, const char* example, const char* provider = "onnxruntime") {
  const auto model = loadModel(path.toStdString());
  VERIFY_OK(model);
  QCOMPARE(checkerFindings(**model), std::vector<std::string>{});
  const auto run = Worker().run(*model, readNpz(examplePath(example, "bad.npz")).value(), {.provider = provider});
  VERIFY_OK(run);
  QVERIFY(!run->failure);
  const NamedData expected = readNpz(examplePath(example, "expected.npz")).value();
  for (const auto& [name, value] : expected) QVERIFY(differenceBetween(value, run->outputs.at(name)).agrees());
}

}  // namespace

class WalkthroughTest : public QObject {
  Q_OBJECT

 private slots:
  void failsIsRenamedAndExports_data() {
    QTest::addColumn<bool>("storesShapes");
    QTest::addColumn<QString>("node");
    QTest::newRow("as exported") << false << "/MatMul_7";
    // The runtime plans other buffers when it is told more shapes.
    QTest::newRow("with value_info") << true << "/MatMul_9";
  }

  void failsIsRenamedAndExports() {
    QFETCH(bool, storesShapes);
    QFETCH(QString, node);
    WindowFixture fixture;
    Document& document = fixture.document;
    QString path = qs(examplePath("shared-symbol"));
    if (storesShapes) {
      path = fixture.path("stored.onnx");
      VERIFY_OK(saveModel(**storeInferredShapes().apply(exampleModel("shared-symbol")), path.toStdString()));
    }

    fixture.press(Qt::Key_O, Qt::ControlModifier);
    fixture.chooseFile(path);
    QVERIFY(document.model());
    const NodeId failing = nodeNamed(*document.model(), node.toStdString());
    QCOMPARE(shapeOf(fixture, "encoder_output"), "[batch_size, seq_len, embed_dim]");

    fixture.click("Load Feeds");
    fixture.chooseFile(qs(examplePath("shared-symbol", "bad.npz")));
    QCOMPARE(document.analysis()->concrete->of(valueNamed(*document.model(), "/MatMul_7_output_0")).dims(),
             Dims({1, 32, 64}));

    fixture.press(Qt::Key_F5);
    QVERIFY(document.lastRun()->result.failure);
    QCOMPARE(fixture.window.graphView().marks().failed, std::set{failing});
    auto* canvas = fixture.find<canvas::Canvas>();
    QVERIFY(canvas->rect().contains(positionOf(fixture, failing)));
    const QString callout = WindowFixture::textOf(fixture.find<Callout>());
    for (const char* words : {"seq_len", "decoder_input", "encoder_output", "32", "re-use buffer"}) {
      QVERIFY2(callout.contains(words), words);
    }
    QCOMPARE(fixture.find<QTreeWidget>("Problems")->topLevelItem(0)->text(1), node);
    QVERIFY(callout.contains(node));

    document.select({});
    QTest::mouseClick(canvas, Qt::LeftButton, {}, positionOf(fixture, failing));
    const QString details = fixture.find<DetailsPage>()->toPlainText();
    for (const char* words : {"MatMul", "Inputs", "Outputs", "[batch, ", "Matrix product"}) {
      QVERIFY2(details.contains(words), words);
    }

    typeInto(fixture, "encoder_output", 1, AxesTree::Name, "source");
    typeInto(fixture, "src_mask", 3, AxesTree::Name, "source");
    QCOMPARE(shapeOf(fixture, "/MatMul_7_output_0"), "[batch_size, source, 64]");
    fixture.press(Qt::Key_Z, Qt::ControlModifier);
    fixture.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(shapeOf(fixture, "/MatMul_7_output_0"), "[batch_size, seq_len, 64]");
    QVERIFY(!document.isModified());
    fixture.press(Qt::Key_Y, Qt::ControlModifier);
    fixture.press(Qt::Key_Y, Qt::ControlModifier);
    QCOMPARE(shapeOf(fixture, "src_mask"), "[1, 1, 1, source]");

    fixture.click("Run");
    QVERIFY(!document.lastRun()->result.failure);
    QVERIFY(!hasError(document.diagnostics()));
    QVERIFY(fixture.find<Callout>() == nullptr);
    QVERIFY(fixture.find<TensorViewer>() != nullptr);

    verifyGivesExpected(exportModel(fixture), "shared-symbol");
    QVERIFY(!document.isModified());
  }

  void failsOnTypedSizesAlone() {
    WindowFixture fixture;
    fixture.drop({qs(examplePath("shared-symbol"))});
    typeInto(fixture, "decoder_input", 0, AxesTree::Size, "1");
    typeInto(fixture, "decoder_input", 1, AxesTree::Size, "1");
    typeInto(fixture, "encoder_output", 1, AxesTree::Size, "32");
    typeInto(fixture, "src_mask", 3, AxesTree::Size, "32");
    fixture.press(Qt::Key_F5);
    QCOMPARE(fixture.document.lastRun()->result.failure.value().node,
             nodeNamed(*fixture.document.model(), "/MatMul_7"));

    // The sizes stay with their axes when the repair renames those.
    fixture.click("Apply the Fix");
    fixture.press(Qt::Key_F5);
    const DiagnosedRunPtr run = fixture.document.lastRun();
    QVERIFY(!run->result.failure);
    QCOMPARE(run->feeds.data.at("encoder_output").tensor.dims(), Dims({1, 32, 64}));
    QCOMPARE(run->feeds.data.at("decoder_input").tensor.dims(), Dims({1, 1, 64}));
  }

  void anAxisNamedAsASumFollowsItsTerms() {
    WindowFixture fixture;
    fixture.openText(
        R"(g (float[past] cache, float[fresh] tokens, float["past + fresh"] mask) => (float[] y, float[] z) {
      y = Concat<axis = 0>(cache, tokens)  z = Neg(mask) })");
    typeInto(fixture, "cache", 0, AxesTree::Size, "5");
    typeInto(fixture, "tokens", 0, AxesTree::Size, "9");
    const ValueId mask = valueNamed(*fixture.document.model(), "mask");
    QCOMPARE(fixture.find<AxesTree>()->axisCell(mask, 0, AxesTree::Size).data(), "14");
  }

  void theStartScreenLeadsToEachStorysPoint_data() {
    QTest::addColumn<QString>("point");
    QTest::newRow("shared-symbol") << "names two different lengths";
    QTest::newRow("baked-length") << "the module pool";
    QTest::newRow("position-offset") << "at step 2";
    QTest::newRow("ml-operators") << "OpenVINO refuses";
    QTest::newRow("fixed-batch") << "Free axis 0 of image";
  }

  void theStartScreenLeadsToEachStorysPoint() {
    QFETCH(QString, point);
    WindowFixture fixture;
    QTest::mouseClick(fixture.find<QWidget>(QTest::currentDataTag()), Qt::LeftButton);
    fixture.settle();
    QString shown = WindowFixture::textOf(&fixture.window);
    for (const auto* page : fixture.window.findChildren<QTextBrowser*>()) {
      if (page->isVisible()) shown += page->toPlainText();
    }
    QVERIFY2(shown.contains(point), qPrintable(shown));
  }

  void examplesAreRepairedAndExported_data() {
    QTest::addColumn<QString>("example");
    QTest::addColumn<QString>("cause");
    QTest::newRow("shared-symbol") << "shared-symbol" << "seq_len";
    QTest::newRow("optimizer-merge") << "optimizer-merge" << "sequence_length";
    QTest::newRow("dynamic-rank") << "dynamic-rank" << "SpatialZeroPadding_21";
    QTest::newRow("fixed-batch") << "fixed-batch" << "axis 0 of image";
  }

  void examplesAreRepairedAndExported() {
    QFETCH(QString, example);
    QFETCH(QString, cause);
    WindowFixture fixture;
    fixture.trigger("example." + example);
    QVERIFY(WindowFixture::textOf(fixture.find<Callout>()).contains(cause));
    fixture.click("Show what changes");
    QVERIFY(!fixture.document.isModified());
    fixture.click("Apply the Fix");
    fixture.press(Qt::Key_F5);
    QVERIFY(!hasError(fixture.document.diagnostics()));
    verifyGivesExpected(exportModel(fixture), qPrintable(example), fixture.document.providerConfig().provider.c_str());
  }

  void examplesWhoseFeedsAreAtFaultOfferSizesThatWork_data() {
    QTest::addColumn<QString>("example");
    QTest::addColumn<QString>("node");
    QTest::newRow("position-table") << "position-table" << "/Add";
    QTest::newRow("cache-mask") << "cache-mask" << "/model/Expand";
  }

  void examplesWhoseFeedsAreAtFaultOfferSizesThatWork() {
    QFETCH(QString, example);
    QFETCH(QString, node);
    WindowFixture fixture;
    fixture.openExample(example);
    fixture.press(Qt::Key_F5);
    const QString callout = WindowFixture::textOf(fixture.find<Callout>());
    QVERIFY(callout.contains(node) && callout.contains("Why") && callout.contains("What to do"));

    // The first link is the nearest sizes.
    auto* requirements = fixture.find<RequirementsView>();
    QVERIFY(requirements->toPlainText().contains("Try "));
    requirements->setFocus();
    QTest::keyClick(requirements, Qt::Key_Tab);
    QTest::keyClick(requirements, Qt::Key_Return);
    fixture.press(Qt::Key_F5);
    QVERIFY(!fixture.document.lastRun()->result.failure);
  }
};

}  // namespace onnxscope

using onnxscope::WalkthroughTest;
REGISTER_TEST(WalkthroughTest)
#include "walkthrough_test.moc"
