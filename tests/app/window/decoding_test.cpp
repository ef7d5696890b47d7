#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <QTextBrowser>
#include <QTreeView>

#include "app/panels/inputs/media_feeds.h"
#include "app/services/media/sound.h"
#include "app/widgets/tensor_viewer.h"
#include "app/window/opener.h"
#include "core/model/model.h"
#include "core/tensor/npy.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"
#include "tests/support/toy_decoder.h"

namespace onnxscope {

class DecodingTest : public QObject {
  Q_OBJECT

  static Dims fedDims(const WindowFixture& fixture, const std::string& input) {
    return fixture.document.feedPlan().given.at(input).tensor.dims();
  }

  static void startDialog(WindowFixture& fixture, const QString& field, const QString& typed, int steps) {
    fixture.trigger("run.decode");
    QTest::keyClicks(fixture.find<QLineEdit>(field), typed);
    fixture.find<QSpinBox>("Steps")->setValue(steps);
  }

  static void clickStep(WindowFixture& fixture, int row) {
    const auto* table = fixture.find<QTreeView>("Steps");
    QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, table->visualRect(table->model()->index(row, 1)).center());
    fixture.settle();
  }

 private slots:
  void initTestCase() { qputenv("PYTHONPATH", tokenizersPath().c_str()); }

  void aTypedSentenceIsContinuedAndAStepChosen() {
    WindowFixture fixture;
    fixture.scratch.write("tokenizer.json", ToyDecoder::tokenizerJson());
    fixture.openText(ToyDecoder().text());
    startDialog(fixture, "Text", "b c d", 5);
    fixture.click("Decode");
    const QString page = fixture.find<QTextBrowser>("Decoded text")->toPlainText();
    QVERIFY2(page.contains(QRegularExpression("b c d( [a-p]){5}")) && page.contains("agree with one pass"),
             qPrintable(page));
    clickStep(fixture, 2);
    QCOMPARE(fedDims(fixture, "past_key"), (Dims{1, 4, 8}));
    fixture.trigger("run.decode-step");
    QCOMPARE(fedDims(fixture, "past_key"), (Dims{1, 5, 8}));
    fixture.trigger("run.whole");
    QVERIFY(!fixture.document.lastRun()->result.failure);
  }

  void aFailingStepIsForeseenAndThenShownOnTheCanvas() {
    WindowFixture fixture;
    fixture.openText(ToyDecoder{.positions = 6}.text());
    startDialog(fixture, "Token ids", "1, 2", 9);
    fixture.waitUntil([&] { return fixture.find<QLabel>("Forecast")->text().startsWith("Step 6 will fail at place"); });
    fixture.click("Decode");
    QCOMPARE(fixture.find<QTreeView>("Steps")->currentIndex().row(), 5);
    QCOMPARE(fixture.document.focusedDiagnostic(), 0);
    QCOMPARE(fixture.document.model()->displayName(fixture.document.diagnostics().front().node), "place");
  }

  void aBindingIsCorrectedInTheDialog() {
    WindowFixture fixture;
    fixture.openText(ToyDecoder{.swapsCaches = true}.text());
    startDialog(fixture, "Token ids", "1, 2", 4);
    const auto* table = fixture.find<QTreeView>("Bindings");
    for (const auto& [row, choice] : {std::pair(3, "cache:present_value"), std::pair(4, "cache:present_key")}) {
      const QModelIndex cell = table->model()->index(row, 1);
      QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, table->visualRect(cell).center());
      auto* box = qobject_cast<QComboBox*>(table->indexWidget(cell));
      QVERIFY(box != nullptr);
      emit box->activated(box->findText(choice));
      fixture.settle();
      QCOMPARE(cell.data().toString(), QString(choice).mid(6) + " of the step before");
    }
    fixture.click("Decode");
    QVERIFY(fixture.find<QTextBrowser>("Decoded text")->toPlainText().contains("agree with one pass"));
  }

  void oneStepFeedsTheNewTokenAlone() {
    WindowFixture fixture;
    fixture.scratch.write("generation_config.json", R"({"bos_token_id": 1})");
    fixture.openText(ToyDecoder().text());
    fixture.trigger("run.decode-step");
    const int64_t prompt = fedDims(fixture, "input_ids").back();
    QCOMPARE(fedDims(fixture, "past_key").at(1), 0);
    const Tensor logits = fixture.document.lastRun()->result.outputs.at("logits").tensor;
    const auto last = logits.as<float>().last(16);
    fixture.trigger("run.decode-step");
    QCOMPARE(fixture.document.feedPlan().given.at("input_ids").tensor.integers().back(),
             std::ranges::max_element(last) - last.begin());
    QCOMPARE(fedDims(fixture, "input_ids").back(), 1);
    QCOMPARE(fedDims(fixture, "attention_mask").back(), prompt + 1);
    QVERIFY(!fixture.document.lastRun()->result.failure);
  }

  void aRecordingOpensAsATimeline() {
    WindowFixture fixture;
    fixture.openText("g (float[N] x) => (float[N] y) { y = Relu(x) }");
    fixture.scratch.write("session/recording.json", R"({"version": 1, "model": "../model.onnx", "calls": 9})");
    VERIFY_OK(writeNpz(fixture.scratch.path("session/000001.npz"), {{"x", Tensor::of<float>({1}, {1})}}));
    VERIFY_OK(writeNpz(fixture.scratch.path("session/000009.npz"), {{"x", Tensor::of<float>({2}, {1, 2})}}));
    fixture.drop({fixture.path("session")});
    QCOMPARE(fixture.find<QTreeView>("Steps")->model()->index(1, 0).data().toString(), "9");
    clickStep(fixture, 1);
    QCOMPARE(fedDims(fixture, "x"), Dims{2});
  }

  void soundGoesInAndComesOutAsAWav() {
    WindowFixture fixture;
    fixture.openText("g (float[1,N] input) => (float[1,N] audio) { audio = Neg(input) }");
    VERIFY_OK(writeWav(fixture.scratch.path("in.wav"), {std::vector<float>(4000, 0.5)}));
    fixture.drop({fixture.path("in.wav")});
    fixture.trigger("run.whole");
    fixture.click("Save as WAV");
    fixture.chooseFile(fixture.path("out.wav"));
    QVERIFY(readSound(fixture.scratch.path("out.wav")).value().samples == std::vector<float>(4000, -0.5));
    QVERIFY(fixture.find<TensorViewer>() == nullptr);
    fixture.click("Numbers");
    QVERIFY(fixture.find<TensorViewer>() != nullptr);
  }

  void twoSoundsAreFedAtOnce() {
    WindowFixture fixture;
    fixture.openText("g (float[1,N] left, float[1,N] right) => (float[1,N] audio) { audio = Add(left, right) }");
    for (const char* name : {"left", "right"}) {
      const QString path = fixture.path(std::string(name) + ".wav");
      VERIFY_OK(writeWav(path.toStdString(), {std::vector<float>(4000, 0.25)}));
      feedFromSound(fixture.document, path, fixture.document.model()->findValue(name));
    }
    fixture.settle();
    QCOMPARE(fixture.document.feedPlan().given.size(), 2);
  }

  void aPictureFollowsItsConfigAndItsClassesAreNamed() {
    WindowFixture fixture;
    fixture.scratch.write("preprocessor_config.json",
                          R"({"size": {"shortest_edge": 10}, "image_mean": [1, 0, 0], "image_std": 0.5})");
    fixture.scratch.write("config.json", R"({"id2label": {"0": "red", "1": "<b>green", "2": "blue"}})");
    fixture.openText("g (float[1,3,H,W] x) => (float[1,3] y) { mean = GlobalAveragePool(x)  y = Flatten(mean) }");
    QImage image(40, 20, QImage::Format_RGB32);
    image.fill(Qt::green);
    QVERIFY(image.save(fixture.path("green.png")));
    fixture.drop({fixture.path("green.png")});
    fixture.click("Feed");
    QCOMPARE(fedDims(fixture, "x"), (Dims{1, 3, 10, 20}));
    QCOMPARE(fixture.document.feedPlan().given.at("x").tensor.number(0), -2.0);
    fixture.trigger("run.whole");
    const QString classes = fixture.find<QTextBrowser>("Classes")->toPlainText();
    QVERIFY2(classes.indexOf("<b>green") > 0 && classes.indexOf("<b>green") < classes.indexOf("blue"),
             qPrintable(classes));
  }
};

REGISTER_TEST(DecodingTest)

}  // namespace onnxscope

#include "decoding_test.moc"
