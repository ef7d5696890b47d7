#include <QJsonArray>
#include <QJsonObject>

#include <filesystem>

#include "core/model/save.h"
#include "core/tensor/npy.h"
#include "tests/app/cli/program.h"
#include "tests/support/random_weights.h"
#include "tests/support/test.h"

namespace onnxscope {

class ConvertCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  Outcome convert(const QStringList& options) const {
    std::filesystem::remove(program_.folder.path("out.onnx"));
    return program_.call(QStringList{"convert", "in.onnx", "-o", "out.onnx"} + options);
  }

  bool wasWritten() const { return std::filesystem::exists(program_.folder.path("out.onnx")); }

 private slots:
  void initTestCase() {
    const ModelPtr model =
        modelWithWeights("g (float[n, 64] x, float[64, 64] w) => (float[n, 64] y) { y = MatMul(x, w) }");
    QVERIFY(saveModel(*model, program_.folder.path("in.onnx")));
    std::filesystem::create_directory(program_.folder.path("samples"));
    int number = 0;
    for (const NamedData& feeds : randomFeeds({8, 64}, 8))
      QVERIFY(writeNpz(program_.folder.path(fmt::format("samples/{}.npz", number++)), feeds));
  }

  void judgesOnSamplesThatCalibrationDidNotUse() {
    VERIFY_EXITS(convert({"--to", "int8", "--samples", "samples"}), 0,
                 "Calibrated on 6 samples, and judged on 2 others.");
    QVERIFY(wasWritten());
    const QJsonDocument json = convert({"--to", "float16", "--samples", "samples", "--json"}).json();
    QVERIFY(json["snr_db"].toDouble() > 60 && json["keeps_accuracy"].toBool());
    QCOMPARE(json["converted"]["weight_bytes"].toInt(), 64 * 64 * 2);
    QCOMPARE(json["output"].toString(), "out.onnx");
  }

  void saysThatGeneratedValuesProveLittle() {
    VERIFY_EXITS(convert({"--to", "float16"}), 0, "Generated values prove little");
  }

  void writesNothingWhereNothingKeepsTheAccuracy() {
    VERIFY_EXITS(convert({"--to", "int8", "--samples", "samples", "--min-snr", "80"}), 1, "still keep 80 dB");
    QVERIFY(!wasWritten());
  }

  void refusesWhatItCannotDo() {
    VERIFY_EXITS(convert({"--to", "int4"}), 2, "int4");
    VERIFY_EXITS(convert({"--to", "int8", "--min-cosine", "2"}), 2, "not in range");
    VERIFY_EXITS(program_.call({"convert", "in.onnx", "--to", "int8", "-o", "in.onnx"}), 2, "the model");
  }

  void oneRepairMendsEveryOverflowOfAHalfModel() {
    // The first overflow makes NaN of the rest, and so hides the second.
    program_.writeModel("half.onnx", R"(g (float16[2] x) => (float16[2] y) {
      [first] a = Mul(x, x)  b = Sqrt(a)  c = Div(b, b)  d = Mul(c, x)  [second] e = Mul(d, d)  y = Sqrt(e) })");
    const Tensor x = Tensor::of<float>({2}, {300, 400}).cast(ElementType::Float16).value();
    QVERIFY(writeNpz(program_.folder.path("x.npz"), {{"x", x}}));
    const Outcome fixed = program_.call(
        {"fix", "half.onnx", "--feed", "x.npz", "--provider", "eigen", "--guess", "-o", "fixed.onnx", "--json"});
    VERIFY_EXITS(fixed, 0, "Keep 4 nodes in float32");
    QCOMPARE(fixed.json()["applied"].toArray().size(), 1);
  }

  void oneRepairKeepsWholeNormsInFloat32() {
    const auto norm = [](const char* in, const char* out) {
      return fmt::format(R"({1}c = Cast<to = 10>({0})  [{1}_square] {1}p = Pow({1}c, two)
        {1}v = ReduceMean<axes = [-1]>({1}p)  {1}e = Add({1}v, epsilon)  {1}r = Sqrt({1}e)  {1}i = Div(one, {1}r)
        {1}n = Mul({1}c, {1}i)  {1}h = Cast<to = 10>({1}n)  {1} = Mul(scale, {1}h) )",
                         in, out);
    };
    const std::string head = R"(<ir_version: 8, opset_import: ["": 14]> g (float16[1, 1, 2] x) => (float16[1, 1, 2] y)
      <float16 two = {16384}, float16 one = {15360}, float16 epsilon = {168}, float16[2] scale = {15360, 16384}>)";
    program_.writeModel("norms.onnx",
                        head + "{ s = Add(x, x) " + norm("s", "n") + "m = Add(n, s) " + norm("m", "y") + "}");
    const Tensor x = Tensor::of<float>({1, 1, 2}, {300, 400}).cast(ElementType::Float16).value();
    QVERIFY(writeNpz(program_.folder.path("x.npz"), {{"x", x}}));
    const Outcome fixed = program_.call({"fix", "norms.onnx", "--feed", "x.npz", "--guess", "-o", "fixed.onnx"});
    VERIFY_EXITS(fixed, 0, "n_square");
    VERIFY_EXITS(fixed, 0, "Keep 16 nodes in float32");
    VERIFY_EXITS(fixed, 0, "with 1 repair");
  }
};

REGISTER_TEST(ConvertCommandTest)

}  // namespace onnxscope

#include "convert_command_test.moc"
