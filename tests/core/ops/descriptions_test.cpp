#include "core/ops/descriptions.h"

#include <onnx/defs/schema.h>

#include <set>

#include "core/ops/axis_map.h"
#include "core/ops/operator_names.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope::ops {

class DescriptionsTest : public QObject {
  Q_OBJECT

 private slots:
  void everySchemaHasOne() {
    QStringList missing;
    for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
      if (!findDescription(schema.domain(), schema.Name())) missing << schema.Name().c_str();
    }
    QCOMPARE(missing.join(' '), "");
  }

  void noOperatorHasTwo() {
    std::set<std::pair<std::string_view, std::string_view>> seen;
    for (const DescribedOperators& row : allDescriptions()) {
      for (const auto& [domain, opType] : operatorsIn(row.operators))
        QVERIFY2(seen.emplace(domain, opType).second, std::string(opType).c_str());
    }
  }

  void agreeWithTheSchemas() {
    for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
      const Description& description = *findDescription(schema.domain(), schema.Name());
      const char* name = schema.Name().c_str();
      const auto& attributes = schema.attributes();
      const auto isGraph = [](const auto& entry) { return entry.second.type == onnx::AttributeProto::GRAPH; };
      QVERIFY2(std::ranges::any_of(attributes, isGraph) == bool(description.traits & HasSubgraphs), name);
      QVERIFY2(attributes.contains("seed") == bool(description.traits & Random), name);
      QVERIFY2(std::ssize(description.operands) <= schema.max_input(), name);
      const auto axis = attributes.find("axis");
      const bool readsAxis = description.axes != AxisRule::Unknown && description.axes != AxisRule::PerElement;
      if (readsAxis && axis != attributes.end() && axis->second.default_value.has_i())
        QVERIFY2(axis->second.default_value.i() == description.defaultAxis, name);
      for (size_t slot = 0; slot < schema.inputs().size(); ++slot)
        QVERIFY2((schema.inputs()[slot].GetName() == "axes") == (description.operand(slot).role == Role::Axes), name);
    }
  }

  void knowsWhatIsRandom() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "local": 1]>
      g (float[2] x, bool flag) => (y) <bool no = {0}, bool yes = {1}> {
        [plain] a = Dropout(x)
        [testing] b = Dropout(x, , no)
        [training] c = Dropout(x, , yes)
        [fed] d = Dropout(x, , flag)
        [call] e = local.Noise(x)
        [branch] y = If(flag) <then_branch = t () => (p) { p = local.Noise(x) }, else_branch = f () => (q) { q = Neg(x) }>
      }
      <domain: "local", opset_import: ["": 20]> Noise (x) => (y) { y = RandomNormalLike(x) })");
    QStringList random;
    for (const NodeId id : model->mainGraph().nodes) {
      if (isRandom(*model, model->node(id))) random << model->node(id).name.c_str();
    }
    QCOMPARE(random.join(' '), "training fed call branch");
  }

  void mapsAxes_data() {
    QTest::addColumn<QString>("map");
    // The inputs' ranks are in their names. "0.1+1.0>1" joins axis 1 of input 0 with axis 0 of input 1, as the output's
    // axis 1. "!" marks an axis that is combined, and "~" one that is resized.
    QTest::newRow("Add(r2, r1)") << "0.0>0 0.1+1.0>1";
    QTest::newRow("Softmax(r2)") << "0.0>0 0.1>1!";
    QTest::newRow("LpNormalization<axis = 1>(r3)") << "0.0>0 0.1>1! 0.2>2";
    QTest::newRow("LayerNormalization<axis = 1>(r3, r1)") << "0.0>0 0.1>1! 0.2>2!";
    QTest::newRow("ReduceSum<keepdims = 0>(r3, one)") << "0.0>0 0.1! 0.2>1";
    QTest::newRow("MatMul(r3, r2)") << "0.0>0 0.1>1 1.1>2 0.2+1.0!";
    QTest::newRow("MatMul(r1, r3)") << "1.0>0 1.2>1 0.0+1.1!";
    QTest::newRow("Gemm<transB = 1>(r2, r2)") << "0.0>0 1.0>1 0.1+1.1!";
    QTest::newRow("Einsum<equation = \"ij,j->i\">(r2, r1)") << "0.0>0 0.1+1.0!";
    QTest::newRow("Concat<axis = -1>(r2, r2)") << "0.0+1.0>0 0.1+1.1>1~";
    QTest::newRow("Slice(r2, one, one, one)") << "0.0>0 0.1>1~";
    QTest::newRow("Gather<axis = 1>(r3, r2)") << "0.0>0 0.1! 0.2>3 1.0>1 1.1>2";
    QTest::newRow("Transpose<perm = [2, 0, 1]>(r3)") << "0.0>1 0.1>2 0.2>0";
    QTest::newRow("Unsqueeze(r2, one)") << "0.0>0 0.1>2";
    QTest::newRow("Softmax<axis = 2>(r2)") << "none";
    QTest::newRow("ReduceSum(r3, r1)") << "none";
  }

  void mapsAxes() {
    const ModelPtr model =
        modelFromText(fmt::format("g (r1, r2, r3, one) => (y) {{ [n] y = {} }}", QTest::currentDataTag()));
    const Node& node = model->node(nodeNamed(*model, "n"));
    const auto nameOf = [&](size_t slot) { return model->value(node.input(slot)).name; };
    const auto map = axisMap(
        node, {.opset = 20,
               .rank = [&](size_t slot) { return nameOf(slot) == "one" ? 1 : nameOf(slot)[1] - '0'; },
               .numbers = [&](size_t slot) { return nameOf(slot) == "one" ? std::optional(Dims{1}) : std::nullopt; }});
    QStringList axes;
    for (const MappedAxis& axis : map.value_or(AxisMap())) {
      QStringList inputs;
      for (const InputAxis input : axis.inputs) inputs << QString("%1.%2").arg(input.slot).arg(input.axis);
      axes << inputs.join('+') + (axis.output ? QString(">%1").arg(*axis.output) : "") +
                  QStringList{"", "~", "!"}[static_cast<int>(axis.use)];
    }
    QTEST(map ? axes.join(' ') : "none", "map");
  }
};

REGISTER_TEST(DescriptionsTest)

}  // namespace onnxscope::ops

#include "descriptions_test.moc"
