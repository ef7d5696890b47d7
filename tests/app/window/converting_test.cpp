#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QUndoStack>

#include "app/document/job_list.h"
#include "app/document/sample_set.h"
#include "app/panels/convert_page.h"
#include "core/base/guarded.h"
#include "core/model/save.h"
#include "core/model/weight_data.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/random_weights.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

void openProduct(WindowFixture& app) {
  const ModelPtr model =
      modelWithWeights("g (float[n, 64] x, float[64, 64] w) => (float[n, 64] y) { y = MatMul(x, w) }");
  orThrow(saveModel(*model, app.scratch.path("model.onnx")));
  app.open(app.path("model.onnx"));
}

QString convertText(WindowFixture& app) {
  const auto* page = app.find<ConvertPage>();
  return page == nullptr ? QString() : page->toPlainText();
}

}  // namespace

class ConvertingTest : public QObject {
  Q_OBJECT

 private slots:
  void isOneUndoStepJudgedOnTheDocumentsSamples() {
    WindowFixture app;
    openProduct(app);
    const ModelPtr original = app.document.model();
    SampleSet::of(app.document).use(Samples::of(randomFeeds({8, 64}, 8)));
    app.settle();
    app.trigger("edit.convert");
    app.find<QComboBox>("To")->setCurrentIndex(1);
    app.click("Convert");
    app.waitUntil([&] { return !convertText(app).isEmpty(); });
    QCOMPARE(app.document.undoStack()->count(), 1);
    QVERIFY(weightBytes(*app.document.model()) * 3 < weightBytes(*original));
    const QString text = convertText(app);
    QVERIFY2(text.contains("Converted to int8") && text.contains("judged on 2 others"), qPrintable(text));
    app.trigger("edit.undo");
    QVERIFY(app.document.model() == original && convertText(app).contains("has changed"));
  }

  void asksAgainForAnImpossibleAccuracy() {
    WindowFixture app;
    openProduct(app);
    app.trigger("edit.convert");
    app.find<QLineEdit>("Cosine")->setText("7");
    app.click("Convert");
    QVERIFY(WindowFixture::textOf(app.find<QDialog>("Convert")).contains("between 0 and 1"));
    app.find<QLineEdit>("Cosine")->clear();
    app.click("Convert");
    app.waitUntil([&] { return convertText(app).contains("Generated values prove little"); });
  }

  void stopLeavesTheModelAsItWas() {
    WindowFixture app;
    openProduct(app);
    app.trigger("edit.convert");
    app.find<QDialog>("Convert")->accept();
    QVERIFY(app.document.jobs().isRunning("Converting"));
    app.trigger("run.stop");
    QVERIFY(!app.document.isModified() && convertText(app).isEmpty());
  }
};

REGISTER_TEST(ConvertingTest)

}  // namespace onnxscope

#include "converting_test.moc"
