#include <QDir>
#include <QFileInfo>
#include <QImage>
#include <QJsonArray>

#include "core/tensor/npy.h"
#include "tests/app/cli/program.h"
#include "tests/support/small_network.h"
#include "tests/support/test.h"

namespace onnxscope {

class SamplesOptionTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  void writeSamples(const std::string& folder, const std::vector<NamedData>& samples) const {
    program_.folder.write(folder + "/recording.json", "{}");
    for (size_t i = 0; i < samples.size(); ++i)
      VERIFY_OK(writeNpz(program_.folder.path(fmt::format("{}/{}.npz", folder, i)), samples[i]));
  }

  static NamedData pairOf(float a, float b) { return {{"x", Tensor::of<float>({2}, {a, b})}}; }

 private slots:
  void initTestCase() {
    const SmallNetwork network(0);
    program_.writeModel("float.onnx", network.floatText());
    program_.writeModel("int8.onnx", network.quantizedText(SmallNetwork::Form::Pairs, {"h2", 80}));
    writeSamples("samples", network.samples());
    program_.writeModel("root.onnx", "g (float[2] x) => (float[2] y) { [root] y = Sqrt(x) }");
    writeSamples("mixed", {pairOf(1, 2), pairOf(1, -1), {{"x", Tensor::of<float>({1}, {1})}}});
  }

  void runNamesEachBadSampleAndDiagnosesTheFirst() {
    VERIFY_EXITS(program_.call({"run", "float.onnx", "--samples", "samples"}), 0, "Ran 5 samples");
    VERIFY_EXITS(program_.call({"run", "root.onnx", "--samples", "mixed"}), 1, "2.npz does not fit");
    const QJsonDocument report = program_.call({"run", "root.onnx", "--samples", "mixed", "--json"}).json();
    QCOMPARE(report["sample"], "1.npz");
    QCOMPARE(report["diagnostics"][0]["node"], "root");
  }

  void runsAFolderOfImages() {
    program_.writeModel("image.onnx", "g (float[1, 3, 4, 4] x) => (float[1, 3, 4, 4] y) { y = Neg(x) }");
    program_.folder.write("images/labels.txt", "");
    QImage image(8, 6, QImage::Format_RGB32);
    image.fill(Qt::white);
    for (const char* name : {"images/a.png", "images/b.png"})
      QVERIFY(image.save(QString::fromStdString(program_.folder.path(name))));
    VERIFY_EXITS(program_.call({"run", "image.onnx", "--samples", "images", "--image", "scale=1"}), 0,
                 "from -255 to -255");
  }

  void compareGoesByTheSampleThatDiffers() {
    program_.writeModel("relu.onnx", "g (float[2] x) => (float[2] y) { [last] y = Relu(x) }");
    program_.writeModel("abs.onnx", "g (float[2] x) => (float[2] y) { [last] y = Abs(x) }");
    writeSamples("signs", {pairOf(1, 2), pairOf(1, -1), pairOf(3, 4)});
    VERIFY_EXITS(program_.call({"compare", "relu.onnx", "--against", "abs.onnx", "--samples", "signs"}), 1,
                 "They differ on 1 of 3 samples. This is on the worst, 1.npz.");
    VERIFY_EXITS(program_.call({"compare", "relu.onnx", "--against", "abs.onnx", "--samples", "mixed"}), 2,
                 "2.npz does not fit");
  }

  void theProofUsesAllSamples() {
    VERIFY_EXITS(program_.call({"simplify", "float.onnx", "--samples", "samples", "-o", "simple.onnx"}), 0,
                 "Runs on all 5 samples");
    VERIFY_EXITS(program_.call({"fix", "float.onnx", "--samples", "samples", "-o", "same.onnx"}), 0,
                 "Runs on all 5 samples");
  }

  void compareListsCulpritsAndFixTakesThemBack() {
    const QStringList against{"--against", "float.onnx", "--samples", "samples"};
    const Outcome compared = program_.call(QStringList{"compare", "int8.onnx", "--json"} + against);
    QCOMPARE(compared.status, 1);
    QCOMPARE(compared.json()["culprits"][0]["tensor"], "h2");
    QCOMPARE(compared.json()["culprits"][0]["node"], "product2");
    QCOMPARE(compared.json()["accuracy"]["samples"], 5);
    VERIFY_EXITS(program_.call(QStringList{"compare", "int8.onnx"} + against), 1, "too wide a range");

    VERIFY_EXITS(program_.call(QStringList{"fix", "int8.onnx", "-o", "fixed.onnx"} + against), 0, "Kept 1 of 9");
    VERIFY_EXITS(program_.call(QStringList{"compare", "fixed.onnx", "--min-cosine", "0.99"} + against), 0,
                 "reaches a cosine of 0.99");
    VERIFY_EXITS(program_.call(QStringList{"fix", "int8.onnx", "-o", "none.onnx", "--min-snr", "400"} + against), 1,
                 "Wrote nothing");
    QVERIFY(!program_.folder.names().contains("none.onnx"));
    for (const char* input : {"float.onnx", "samples/0.npz"})
      VERIFY_EXITS(program_.call(QStringList{"fix", "int8.onnx", "-o", input} + against), 2, "is not overwritten");
  }
};

REGISTER_TEST(SamplesOptionTest)

}  // namespace onnxscope

#include "samples_option_test.moc"
