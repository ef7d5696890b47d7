#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "core/model/schema.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

// What depends on the versions of the model and of the runtime.
class VersionsTest : public QObject {
  Q_OBJECT

  const int64_t unknownOpset_ = newestKnownOpset() + 1;
  const RuntimeTraits older_{
      .version = "1.24.2", .newestIrVersion = 13, .newestOpset = 25, .hasContribOperators = true};
  const RuntimeTraits newer_{
      .version = "1.32.0", .newestIrVersion = 14, .newestOpset = unknownOpset_, .hasContribOperators = true};
  const RuntimeTraits other_{"Eigen"};

  static ModelPtr atOpset(int64_t opset, const char* graph) {
    return modelFromText(fmt::format(R"(<ir_version: 13, opset_import: ["": {}]> g {})", opset, graph));
  }
  static Diagnostics checked(const ModelPtr& model, const RuntimeTraits& runtime) {
    return analyse(model, {}, runtime).value()->diagnostics;
  }
  static QString summary(const ModelPtr& model, const RuntimeTraits& runtime) {
    return summaryOf(*model, checked(model, runtime));
  }

 private slots:
  void leavesANewerOpsetToTheRuntime_data() {
    QTest::addColumn<QString>("whenKnown");
    QTest::newRow("(float[2] x) => (float[2] y) { y = Novel(x) }") << "error unknown-operator at y";
    QTest::newRow("(float[2] x) => (float[2] y) { y = Relu<mode = 1>(x) }") << "error invalid-node at y";
    QTest::newRow("(int32[2] x) => (int32[2] y) { y = Sin(x) }") << "error mixed-types at y";
    QTest::newRow("(float[2, 3, 4] x, float[4, 5] w) => (float[2, 3, 5] y) { y = Gemm(x, w) }")
        << "error size-mismatch at y";
  }

  void leavesANewerOpsetToTheRuntime() {
    QTEST(summary(atOpset(20, QTest::currentDataTag()), newer_), "whenKnown");
    QCOMPARE(summary(atOpset(unknownOpset_, QTest::currentDataTag()), newer_), "note newer-than-known");
  }

  void sizesThatBreakAnOlderRuleAreAWarning() {
    QCOMPARE(summary(atOpset(unknownOpset_, "(float[2] x, float[3] z) => (float[2] y) { y = Add(x, z) }"), newer_),
             "warning size-mismatch at y; note newer-than-known");
  }

  void aNewerRuntimeMayKnowMoreAttributes() {
    const ModelPtr model = atOpset(25, "(float[2] x) => (float[2] y) { y = Relu<mode = 1>(x) }");
    QCOMPARE(summary(model, newer_), "note newer-than-known at y");
    QCOMPARE(summary(model, older_), "error invalid-node at y");
  }

  void aNewerElementTypeIsNoDamage() {
    const ModelPtr known =
        atOpset(21, "(float[1] x) => (float[1] y) <uint8[1] w = {0}> { c = Cast<to = 1>(w)  y = Add(x, c) }");
    for (const int64_t irVersion : {newestKnownIrVersion(), newestKnownIrVersion() + 1}) {
      ModelEditor editor(known);
      editor.header().irVersion = irVersion;
      // The data type of w, in the file.
      std::string bytes = serializeModel(*editor.finish()).value();
      bytes[bytes.find("\x08\x01\x10\x02") + 3] = 99;
      QCOMPARE(summary(parseModel(bytes).value(), newer_),
               irVersion > newestKnownIrVersion() ? "note newer-than-known" : "error unreadable-weight");
    }
  }

  void loweringAnUnknownOpsetIsAGuess() {
    const char* relu = "(float[2] x) => (float[2] y) { y = Relu(x) }";
    QVERIFY(checked(atOpset(newestKnownOpset(), relu), older_).at(0).fixes.at(0).isCertain());
    QVERIFY(!checked(atOpset(unknownOpset_, relu), older_).at(0).fixes.at(0).isCertain());
    const ModelPtr novel = atOpset(unknownOpset_, "(float[2] x) => (float[2] y) { y = Novel(x) }");
    QCOMPARE(summary(novel, older_), "error version-too-new; note newer-than-known");
    QVERIFY(checked(novel, older_).at(0).fixes.empty());
  }

  void aDomainIsLoweredInFunctionsToo() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "ai.onnx.ml": 99, "my": 1]>
      g (float[2] x) => (float[2] y) { y = my.f(x) }
      <domain: "my", opset_import: ["ai.onnx.ml": 99]> f (a) => (b) { b = ai.onnx.ml.Binarizer(a) })");
    const RuntimeTraits runtime{.newestIrVersion = 13, .newestOpset = 20};
    const ModelPtr repaired = checked(model, runtime).at(0).fixes.at(0).edit.apply(model).value();
    const Node& inner = repaired->node(repaired->graph(repaired->functions().front()).nodes.front());
    QCOMPARE(repaired->opsetOf(inner), newestKnownOpset("ai.onnx.ml"));
  }

  void aConflictIsAnErrorOnTheRuntimesThatRefuseIt() {
    const ModelPtr shortMask =
        atOpset(24, "(float[1, 2, 3, 8] q, float[3, 2] m) => (float[1, 2, 3, 8] y) { y = Attention(q, q, q, m) }");
    QCOMPARE(summary(shortMask, older_), "error size-mismatch at y");
    QCOMPARE(summary(shortMask, other_), "warning size-mismatch at y");
    const ModelPtr mirror =
        atOpset(20, R"((float[3] x) => (float[6] y) <int64[2] p = {3, 0}> { y = Pad<mode = "reflect">(x, p) })");
    QCOMPARE(summary(mirror, older_), "warning size-mismatch at y");
    QCOMPARE(summary(mirror, newer_), "error size-mismatch at y");
  }
};

REGISTER_TEST(VersionsTest)

}  // namespace onnxscope

#include "versions_test.moc"
