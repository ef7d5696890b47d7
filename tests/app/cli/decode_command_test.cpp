#include <QImage>
#include <QJsonArray>

#include "core/tensor/npy.h"
#include "tests/app/cli/program.h"
#include "tests/support/test.h"
#include "tests/support/toy_decoder.h"

namespace onnxscope {

class DecodeCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

 private slots:
  void initTestCase() {
    program_.writeModel("short.onnx", ToyDecoder{.positions = 6}.text());
    program_.writeModel("swapped.onnx", ToyDecoder{.swapsCaches = true}.text());
  }

  void reportsTheTokensAndTheFailingStep() {
    const Outcome outcome =
        program_.call({"decode", "short.onnx", "--ids", "1,2", "--tokens", "9", "--json", "--save-feeds", "bad.npz"});
    QCOMPARE(outcome.status, 1);
    QCOMPARE(outcome.json()["tokens"][0].toArray().size(), 5);
    QCOMPARE(outcome.json()["diagnostics"][0]["step"].toInt(), 6);
    QCOMPARE(outcome.json()["forecast"]["step"].toInt(), 6);
    VERIFY_EXITS(program_.call({"run", "short.onnx", "--feed", "bad.npz"}), 1, "place (Gather)");
  }

  void aDryRunFailsOnlyIfTheLoopWould() {
    VERIFY_EXITS(program_.call({"decode", "short.onnx", "--ids", "1,2", "--tokens", "5", "--dry-run"}), 0,
                 "Step 6 would fail");
    VERIFY_EXITS(program_.call({"decode", "short.onnx", "--ids", "1,2", "--tokens", "6", "--dry-run"}), 1,
                 "Step 6 will fail");
  }

  void bindingsCanBeCorrected() {
    const QStringList decode{"decode", "swapped.onnx", "--ids", "1,2", "--tokens", "4"};
    VERIFY_EXITS(program_.call(decode), 1, "feed past_key from present_value and past_value from present_key");
    VERIFY_EXITS(program_.call(decode + QStringList{"--bind", "past_key=cache:present_value", "--bind",
                                                    "past_value=cache:present_key"}),
                 0, "agree with one pass");
    VERIFY_EXITS(program_.call(decode + QStringList{"--bind", "past_key=cache:nothing"}), 2, "no output named nothing");
    VERIFY_EXITS(program_.call({"decode", "swapped.onnx", "--text", "a"}), 2, "no tokenizer.json beside");
  }

  void runDrawsTheBoxesOverThePicture() {
    program_.writeModel("boxes.onnx", R"(g (float[1,3,H,W] image) => (float[1,4] boxes)
        <float[1,4] found = {0.25, 0.25, 0.75, 0.75}> { boxes = Identity(found) })");
    QImage black(64, 64, QImage::Format_RGB32);
    black.fill(Qt::black);
    QVERIFY(black.save(program_.folder.path("black.png").c_str()));
    VERIFY_EXITS(program_.call({"run", "boxes.onnx", "--feed", "black.png", "--save", "out.png"}), 0,
                 "from (0.25, 0.25) to (0.75, 0.75)");
    const QImage drawn(program_.folder.path("out.png").c_str());
    QCOMPARE(drawn.pixelColor(320, 320), Qt::black);
    QVERIFY(drawn.pixelColor(160, 320) != Qt::black);
  }

  void runNamesTheClasses() {
    program_.writeModel("classes.onnx", "g (float[1,2] x) => (float[1,2] logits) { logits = Relu(x) }");
    program_.folder.write("x.csv", "0,9");
    program_.folder.write("names.txt", "cat\ndog\n");
    VERIFY_EXITS(program_.call({"run", "classes.onnx", "--feed", "x.csv", "--labels", "names.txt"}), 0, "100.0%  dog");
    VERIFY_EXITS(program_.call({"run", "classes.onnx", "--feed", "x.csv", "--save", "out.wav"}), 2,
                 "No output can be read as sound");
  }
};

REGISTER_TEST(DecodeCommandTest)

}  // namespace onnxscope

#include "decode_command_test.moc"
