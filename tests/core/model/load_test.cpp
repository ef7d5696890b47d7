#include <random>

#include "core/base/limits.h"
#include "core/model/save.h"
#include "tests/core/model/fixtures.h"
#include "tests/support/paths.h"

using namespace onnxscope;
using namespace std::string_literals;

namespace {

std::string modelAround(format::Writer graph) {
  format::Writer model;
  model.integer(format::model_field::IrVersion, 10);
  model.message(format::model_field::Graph, std::move(graph));
  return model.str();
}

std::string repeated(const std::string& text, int64_t times) {
  std::string result;
  for (int64_t i = 0; i < times; ++i) result += text;
  return result;
}

std::string order(const Model& model) {
  std::string names;
  for (const NodeId id : model.sortedNodes(model.mainGraph().id)) names += model.node(id).name;
  return names;
}

}  // namespace

class LoadTest : public QObject {
  Q_OBJECT

 private slots:
  void namesWhatAFileIs_data() {
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QByteArray>("cause");
    const auto row = [](const char* cause, const std::string& bytes) {
      QTest::newRow(cause) << QByteArray::fromStdString(bytes) << QByteArray(cause);
    };
    row("empty", "");
    row("truncated", contentsOf(examplePath("shared-symbol")).substr(0, 5000));
    row("Git LFS pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n");
    row("PyTorch checkpoint", "PK\3\4\0\0\x08\x08"s);
    row("safetensors", "\x40\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"F32\"}}"s);
    row("GGUF", "GGUF\3\0\0\0"s);
    row("web page", "\n\n<!DOCTYPE html>\n<html lang=\"en\">");
    row(".ort format", "\x14\0\0\0ORTM\0\0"s);
    row("text file", "{\"architectures\": [\"Bert\"]}\n");
    row("not an ONNX model", "\xff\xfe\xfd\xfc");
    row("no graph", "\x08\x07");
  }

  void namesWhatAFileIs() {
    QFETCH(QByteArray, bytes);
    QFETCH(QByteArray, cause);
    VERIFY_FAILS(loadModel(Scratch().write("model.onnx", bytes.toStdString())), cause.constData());
  }

  void namesAMissingFileAndAFolder() {
    const Scratch folder;
    VERIFY_FAILS(loadModel(folder.path("none.onnx")), "none.onnx does not exist");
    VERIFY_FAILS(loadModel(folder.path("")), "is a folder");
  }

  void loadsBrokenWiring() {
    const ModelPtr model = modelFromText(R"(g (float[1] x) => (float[1] y) {
      [B] b = Relu(a)
      [P] p = Relu(q)
      [Q] q = Relu(p)
      [A] a = Add(x, missing)
      [C] b = Relu(b)
      [D] y = Relu(b) })");
    QCOMPARE(order(*model), "ABCDPQ");
    QVERIFY(model->isDangling(valueNamed(*model, "missing")));
    const Node& again = model->node(nodeNamed(*model, "C"));
    QVERIFY(model->producer(again.input(0)) == nodeNamed(*model, "B"));
    QVERIFY(model->node(nodeNamed(*model, "D")).input(0) == again.output(0));
  }

  void subgraphsCaptureOuterValues() {
    const ModelPtr model = modelFromText(R"(g (float[1] x, bool c) => (float[1] y) {
      [I] y = If (c) <then_branch = t () => (float[1] r) { r = Relu(late) }, else_branch = e () => (float[1] x) {}>
      [L] late = Relu(x) })");
    QCOMPARE(model->captures(nodeNamed(*model, "I")).size(), 2);
    QCOMPARE(order(*model), "LI");
    QVERIFY(model->findNode("#1") == nodeNamed(*model, "L"));
  }

  void badWeightsLoadAndSayWhatIsWrong() {
    const ModelPtr model = modelFromText(R"(g () => (float[1] short)
      <float[3] short = {1}, int64[3] few = {1}, float[-1] negative = {1}, string[2] words = {"a"},
       float[4611686018427387904, 4] huge = {1}, int8[2] fine = {-1, 2}> {})");
    VERIFY_FAILS(weightOf(model, "short")->read(), "needs 12 bytes, but holds 4");
    VERIFY_FAILS(weightOf(model, "few")->read(), "needs 3 numbers, but holds 1");
    VERIFY_FAILS(weightOf(model, "words")->check(), "needs 2 strings");
    VERIFY_FAILS(weightOf(model, "negative")->read(), "negative");
    VERIFY_FAILS(weightOf(model, "huge")->read(), "impossibly large");
    QVERIFY(weightOf(model, "fine")->read().value() == Tensor::of<int8_t>({2}, {-1, 2}));
  }

  void refusesWhatIsPastALimit() {
    using namespace format;
    const std::string nodes = repeated("\x0a\0"s, limits::nodes + 1);
    VERIFY_FAILS(parseModel(modelAround(Writer(nodes))), "more than 2,000,000 nodes");

    Writer inputs;
    inputs.bytes(graph_field::Node, repeated("\x0a\0"s, limits::modelParts + 1));
    VERIFY_FAILS(parseModel(modelAround(inputs)), "more than 20,000,000 parts");

    const std::string type =
        repeated("seq(", limits::graphNesting + 1) + "float" + repeated(")", limits::graphNesting + 1);
    VERIFY_FAILS(parseModelText("<ir_version: 10> g (" + type + " x) => (float x) {}"), "types are nested");

    Writer graph;
    for (int depth = 0; depth <= limits::graphNesting; ++depth) {
      Writer attribute;
      attribute.integer(attribute_field::Kind, static_cast<int>(AttributeKind::Graph));
      attribute.message(attribute_field::Graph, std::exchange(graph, Writer()));
      Writer node;
      node.message(node_field::Attribute, std::move(attribute));
      graph.message(graph_field::Node, std::move(node));
    }
    VERIFY_FAILS(parseModel(modelAround(graph)), "nested more than 32 deep");

    const std::string axes = "1" + repeated(",1", limits::rank);
    VERIFY_FAILS(parseModelText("<ir_version: 10> g (float[" + axes + "] x) => (float x) {}"), "more than 64 axes");

    const Scratch folder;
    QFile::resize(folder.write("large.onnx", "\x08\x07").c_str(), limits::modelFileBytes + 1);
    VERIFY_FAILS(loadModel(folder.path("large.onnx")), "less than 2 GiB");
  }

  void reportsProgressAndCanBeCancelled() {
    const std::string nodes = repeated("\x0a\0"s, 20'000);
    const Scratch folder;
    double reached = 0;
    const Progress progress{[&] { return reached > 0.5; }, [&](std::string_view, double at) { reached = at; }};
    const auto model = loadModel(folder.write("m.onnx", modelAround(format::Writer(nodes))), {}, progress);
    QVERIFY(!model && model.error().cancelled);
  }

  void survivesDamagedBytes() {
    const std::string original = serializeModel(*modelFromText(R"(g (float[n, 2] x, bool c) => (float[n, 2] y)
      <float[2] w = {1, 2}, int32[2] k = {3, 4}, string[1] s = {"a"}> {
      a = Constant <value = int64[2] {5, 6}> ()
      y = If (c) <then_branch = t () => (float[n, 2] r) { r = Add(x, w) },
                  else_branch = e () => (float[n, 2] r) { r = Transpose <perm = [0, 1]> (x) }> })"))
                                     .value();
    std::mt19937 random(1);
    int saved = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
      std::string bytes = original;
      for (int i = 0; i <= trial % 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      const Result<ModelPtr> model = parseModel(bytes);
      if (!model) continue;
      for (const ValueId id : (*model)->allValues())
        if (const WeightPtr weight = (*model)->constant(id); weight && weight->read()) VERIFY_OK(weight->check());
      const auto again = serializeModel(**model);
      if (!again) continue;
      VERIFY_OK(parseModel(*again));
      ++saved;
    }
    QVERIFY(saved > 1000);
  }
};

REGISTER_TEST(LoadTest)
#include "load_test.moc"
