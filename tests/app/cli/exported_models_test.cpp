#include "tests/app/cli/program.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

// Two layers, laid out as onnxruntime-genai exports them.
constexpr const char* decoder = R"((int64[batch,new] input_ids, int64[batch,total] attention_mask,
    float[batch,1,past,16] key0, float[batch,1,past,16] value0, float[batch,1,past,16] key1, float[batch,1,past,16] value1)
  => (float[batch,new,64] logits, float[batch,1,total,16] k0, float[batch,1,total,16] v0,
      float[batch,1,total,16] k1, float[batch,1,total,16] v1)
  <int64[1] one = {1}, int64 axis = {1}, int64[2] table = {50,32}, int64[1] width = {32}, int64[2] turns = {128,8},
   int64[3] blocks = {64,1,16}, int64[1] columns = {64}> {
  words = ConstantOfShape<value=float[1] {0.5}>(table)
  gain = ConstantOfShape<value=float[1] {1}>(width)
  angles = ConstantOfShape<value=float[1] {0.7}>(turns)
  weight = ConstantOfShape<value=uint8[1] {153}>(blocks)
  scales = ConstantOfShape<value=float[1] {0.01}>(columns)
  seen = ReduceSum(attention_mask, one)
  before = Sub(seen, one)
  seqlens_k = Cast<to=6>(before)
  mask_shape = Shape(attention_mask)
  mask_length = Gather(mask_shape, axis)
  length = Cast<to=6>(mask_length)
  embedded = Gather(words, input_ids)
  x0 = SimplifiedLayerNormalization(embedded, gain)
  qkv0 = com.microsoft.MatMulNBits<K=32, N=64, bits=4, block_size=32>(x0, weight, scales)
  a0, k0, v0 = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1>(
    qkv0, , , key0, value0, seqlens_k, length, angles, angles)
  x1, , , residual = com.microsoft.SkipSimplifiedLayerNormalization(embedded, a0, gain)
  qkv1 = com.microsoft.MatMulNBits<K=32, N=64, bits=4, block_size=32>(x1, weight, scales)
  a1, k1, v1 = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1>(
    qkv1, , , key1, value1, seqlens_k, length, angles, angles)
  x2 = com.microsoft.SkipSimplifiedLayerNormalization(residual, a1, gain)
  logits = com.microsoft.MatMulNBits<K=32, N=64, bits=4, block_size=32>(x2, weight, scales)
})";

// As skl2onnx exports one. Its encoders refuse what they do not know.
constexpr const char* pipeline = R"((float[?,1] age, string[?,1] port, int64[?,1] deck)
  => (int64[?] label, seq(map(int64,float)) probabilities) <int64[2] rows = {-1,4}> {
  scaled = ai.onnx.ml.Scaler<offset=[30.0], scale=[0.1]>(age)
  ports = ai.onnx.ml.OneHotEncoder<cats_strings=["C","S"], zeros=0>(port)
  decks = ai.onnx.ml.OneHotEncoder<cats_int64s=[10,20], zeros=0>(deck)
  joined = Concat<axis=2>(ports, decks)
  flat = Reshape(joined, rows)
  features = Concat<axis=1>(scaled, flat)
  label, scores = ai.onnx.ml.LinearClassifier<coefficients=[1.0,2.0,3.0,4.0,5.0], intercepts=[0.5],
    classlabels_ints=[0,1], post_transform="LOGISTIC">(features)
  probabilities = ai.onnx.ml.ZipMap<classlabels_int64s=[0,1]>(scores)
})";

constexpr const char* lookUp = R"((string[?] port) => (float[1,?] fare) <float[2] fares = {7,70}> {
  index = ai.onnx.ml.LabelEncoder<keys_strings=["C","S"], values_int64s=[0,1]>(port)
  fare = ai.onnx.ml.ArrayFeatureExtractor(fares, index)
})";

}  // namespace

// Sound models in the style of well-known exporters run on generated feeds, with nothing held against them.
class ExportedModelsTest : public QObject {
  Q_OBJECT

 private slots:
  void runCleanly_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QStringList>("options");
    QTest::newRow("decoder") << decoder << QStringList();
    QTest::newRow("prompt") << decoder << QStringList{"--dim", "past=0"};
    QTest::newRow("later prompt") << decoder << QStringList{"--dim", "new=5"};
    QTest::newRow("shared buffer") << decoder << QStringList{"--dim", "past=64", "--dim", "total=5"};
    QTest::newRow("pipeline") << pipeline << QStringList();
    QTest::newRow("look-up") << lookUp << QStringList();
  }

  void runCleanly() {
    QFETCH(QString, graph);
    QFETCH(QStringList, options);
    const ProgramRun program;
    const std::string header = R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1, "ai.onnx.ml": 3]> g )";
    program.writeModel("model.onnx", header + graph.toStdString());
    const Outcome run = program.call(QStringList{"run", "model.onnx"} + options);
    VERIFY_EXITS(run, 0, "Ran on");
    QVERIFY2(!(run.output + run.errors).contains("warning"), run.output + run.errors);
  }
};

REGISTER_TEST(ExportedModelsTest)

}  // namespace onnxscope

#include "exported_models_test.moc"
