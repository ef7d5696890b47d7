#include <QDir>

#include <random>

#include "core/base/text.h"
#include "core/model/load.h"
#include "core/shapes/size_search.h"
#include "core/symbolic/algebra.h"
#include "tests/core/shapes/inferred.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

int seedCount(int usual) {
  return qEnvironmentVariableIsSet("HOSTILE_SEEDS") ? qEnvironmentVariableIntValue("HOSTILE_SEEDS") : usual;
}

// Gives a rule numbers, ranks and attributes that no exporter writes.
void damage(Node& node, std::vector<ValueShape>& inputs, std::mt19937& random) {
  constexpr int64_t numbers[] = {
      0, 1, -1, -2, 2, 3, 7, 65, 1 << 30, Interval::highest, Interval::lowest, Interval::lowest + 1};
  const auto number = [&] { return numbers[random() % std::size(numbers)]; };
  const auto sometimes = [&] { return random() % 5 == 0; };
  for (Attribute& attribute : node.attributes) {
    for (int64_t& value : attribute.ints) value = sometimes() ? number() : value;
    if (attribute.kind == AttributeKind::Ints && sometimes()) attribute.ints.resize(random() % 4, 1);
    if (sometimes()) attribute.name += "_lost";
  }
  if (sometimes()) inputs.resize(random() % 4);
  for (ValueShape& input : inputs) {
    if (input.shape && sometimes()) input.shape->resize(random() % 4, {number()});
    if (input.shape && !input.shape->empty() && sometimes()) input.shape->back() = {number()};
    if (const auto dims = input.dims(); dims && elementCount(*dims).value_or(99) < 20 && random() % 2) {
      input.elements.emplace(*elementCount(*dims));
      for (Dim& element : *input.elements) element = {number()};
    }
  }
}

// Thirds of sums of thirds: broadcasts nest ever deeper, and little can be proved about them.
std::string tangledSizes(unsigned seed, int nodes) {
  std::mt19937 random(seed);
  std::string body = "v0 = Relu(x) v1 = Relu(z) ";
  for (int count = 2, i = 0; i < nodes; ++i) {
    std::string operands = fmt::format("v{}", random() % count);
    if (random() % 3 == 0) {
      body += fmt::format("v{}, v{}, v{} = Split<num_outputs=3>({}) ", count, count + 1, count + 2, operands);
      count += 3;
      continue;
    }
    for (unsigned more = random() % 7; more > 0; --more) operands += fmt::format(", v{}", random() % count);
    body += fmt::format("v{} = Sum({}) ", count++, operands);
  }
  return "g (float[batch,6] x, float[n,6] z) => (v0) {" + body + "}";
}

}  // namespace

class HostileModelsTest : public QObject {
  Q_OBJECT

 private slots:
  void damagedNodesGiveReasonsAndNoNegativeSizes() {
    int complete = 0;
    int incomplete = 0;
    for (const QString& name : QDir(QString::fromStdString(nodeTestsPath())).entryList({"test_*"})) {
      if (name.contains("_expanded")) continue;
      const ModelPtr model = loadModel(nodeTestsPath() + '/' + name.toStdString() + "/model.onnx").value();
      for (int seed = 0; seed < seedCount(6); ++seed) {
        std::mt19937 random(qHash(name, 0) + seed);
        const auto symbols = seed % 3 ? InferenceOptions::Symbols::AsDeclared : InferenceOptions::Symbols::FreshPerAxis;
        const Inferred inferred(model, {symbols, {}, {}, [&](Node& node, std::vector<ValueShape>& inputs) {
                                          damage(node, inputs, random);
                                        }});
        for (const ValueId output : model->mainGraph().outputs) {
          const ValueShape& shape = inferred.shapes->of(output);
          QVERIFY2(shape.isComplete() == inferred.shapes->whyUnknown(output).empty(), qPrintable(name));
          for (const int64_t size : shape.dims().value_or(Dims())) QVERIFY2(size >= 0, qPrintable(name));
          ++(shape.isComplete() ? complete : incomplete);
        }
      }
    }
    QVERIFY2(complete > 500 && incomplete > 500, qPrintable(QString("%1 and %2").arg(complete).arg(incomplete)));
  }

  void aMissingOperandGivesNoValues() {
    const Inferred inferred("g () => (y) <bool[1] c = {1}, int64[1] a = {2}> { y = Where(c, a) }");
    QCOMPARE(inferred.shape("y"), "[1]");
    QVERIFY(!inferred.of("y").elements);
  }

  void reasoningIsBounded() {
    for (int seed = 0; seed < seedCount(2); ++seed) {
      const Inferred inferred(tangledSizes(seed, 70));
      QCOMPARE(inferred.shape("v1"), "[n, 6]");
      QVERIFY(!inferred.sentences().empty() || !inferred.shapes->conflicts().empty());
    }
  }

  void longChainsNeedNoRecursion() {
    std::string body;
    for (int i = 0; i < 20'000; ++i) body += fmt::format("v{} = Pad(v{}, pads) ", i + 1, i);
    const Inferred inferred("g (float[n] v0) => (v20000) <int64[2] pads = {0, -1}> {" + body + "}");
    QCOMPARE(inferred.shape("v20000"), "[n - 20000]");
    QCOMPARE(inferred.sentences(), {"n must be at least 20000"});
    QCOMPARE(inferred.shapes->sources({inferred.id("v20000"), 0}).size(), 3U);
    QCOMPARE(chooseSizes(*inferred.shapes).value().at("n"), 20'000);
  }

  void callsCannotMultiplyALargeNode() {
    std::string text = R"(<ir_version: 10, opset_import: ["": 20, "my": 1]> g (float[n] x) => (y) { y = my.F19(x) })";
    const char* header = R"( <domain: "my", opset_import: ["": 20, "my": 1]> )";
    text += fmt::format(R"({} F0 (x) => (y) {{ y = Relu<note = "{}">(x) }})", header, std::string(1 << 20, 'a'));
    for (int i = 0; i < 19; ++i)
      text += fmt::format("{0} F{1} (x) => (y) {{ t = my.F{2}(x) y = my.F{2}(t) }}", header, i + 1, i);
    QVERIFY(Inferred(text).why("y").contains("repeats too much"));
  }

  void longListsAndNamesAreNotMultiplied() {
    std::string axes = "0";
    for (int axis = 1; axis < 1000; ++axis) axes += fmt::format(",{}", axis);
    const std::string name(1000, 'n');
    const Inferred inferred(fmt::format(
        R"(<ir_version: 8, opset_import: ["": 11]> g (float[{}] x) => (y) {{ y = Unsqueeze<axes=[{}]>(x) }})", name,
        axes));
    QVERIFY(inferred.why("y").contains("more axes than a tensor can have"));
    QCOMPARE(inferred.shapes->findSymbol(name)->identifier.size(), 100U);
  }

  void aBroadcastOfVeryManySizesBecomesUnknown() {
    std::vector<std::string> inputs, names;
    for (int i = 0; i < 500; ++i) {
      names.push_back(fmt::format("x{}", i));
      inputs.push_back(fmt::format("float[n{0},4] x{0}", i));
    }
    QCOMPARE(Inferred(fmt::format("g ({}) => (y) {{ y = Sum({}) }}", joined(inputs), joined(names))).shape("y"),
             "[?, 4]");
  }

  void sizesThatOverflowBecomeUnknown() {
    std::string body;
    for (int i = 0; i < 80; ++i) body += fmt::format("v{} = Concat<axis=0>(v{}, v{}) ", i + 1, i, i);
    const Inferred inferred("g (float[3,n] v0) => (v80) {" + body + "}");
    QCOMPARE(inferred.shape("v80"), "[?, n]");
    QVERIFY(inferred.why("v80").contains("no expression"));
  }
};

REGISTER_TEST(HostileModelsTest)
#include "hostile_models_test.moc"
