#include <QRegularExpression>

#include "app/services/fix.h"
#include "app/services/node_loading.h"
#include "core/diagnose/refusals/node_loader.h"
#include "core/tensor/difference.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

// What the checks learn by asking the real ONNX Runtime, before any run.
class RefusalsTest : public QObject {
  Q_OBJECT

  Worker worker_;

  AnalysisPtr checked(const ModelPtr& model, const FeedPlan& plan = {}, NodeLoaderPtr loader = {}) {
    if (!loader) loader = nodeLoaderFor(worker_, {});
    return analyse(model, plan, worker_.describe({}).value().traits, {}, {}, loader).value();
  }

  // «wrong|right» marks where the broken model differs from the one that it should become.
  static ModelPtr variant(QString text, bool right) {
    return modelFromText(text.replace(QRegularExpression("«([^|]*)\\|([^»]*)»"), right ? "\\2" : "\\1").toStdString());
  }

  static QString wordsOf(const Diagnostic& found) {
    std::vector<std::string> parts{found.message};
    for (const Cause& cause : found.causes) parts.push_back(cause.message);
    parts.insert(parts.end(), found.details.begin(), found.details.end());
    parts.insert(parts.end(), found.advice.begin(), found.advice.end());
    return QString::fromStdString(joined(parts, "; "));
  }

  static void row(const char* name, const QString& text, const char* expected, const char* words) {
    QTest::newRow(name) << text << QString(expected) << QString(words);
  }

  static QString atOpset(const char* versions, const char* graph) {
    return QString(R"(<ir_version: 8, opset_import: ["": %1]> %2)").arg(versions, graph);
  }

  static QString withAten(const char* graph) { return atOpset(R"(«13|20», "org.pytorch.aten": 1)", graph); }

  static void addColumns() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<QString>("words");
  }

 private slots:
  void explainsAndRepairs_data() {
    addColumns();
    row("a type", R"(g (bool[4] c, bool[4] a, bool[4] b) => (bool[4] y) {
      «y = Where(c, a, b)|p = And(c, a)  n = Not(c)  q = And(n, b)  y = Or(p, q)» })",
        "error unsupported-operator at y", "has no Where for bool");
    row("one type of two operators", R"(g (double[1, 1, 4] x) => (double[1, 1, 3] y) {
      «e = Erf(x)  y = AveragePool<kernel_shape = [2]>(e)|f = Cast<to = 1>(x)  e = Erf(f)
       p = AveragePool<kernel_shape = [2]>(e)  y = Cast<to = 11>(p)» })",
        "error unsupported-operator at e", "has no Erf or AveragePool for float64");
    row("a mode of another opset",
        atOpset("16", R"(g (float[1, 1, 3, 3] x, float[1, 2, 2, 2] at) => (float[1, 1, 2, 2] y) {
      y = GridSample<mode = "«linear|bilinear»">(x, at) })"),
        "error invalid-attribute at y", "does not take mode = \"linear\"");
    row("a zero for no clipping", R"(g (float[2, 1, 3] x, float[1, 6, 3] w, float[1, 6, 2] r) => (float[2, 1, 1, 2] y) {
      y = GRU<hidden_size = 2«, clip = 0.0|»>(x, w, r) })",
        "error invalid-attribute at y", "does not take clip = 0");
    row("a locale", R"(g (string[2] x) => (string[2] y) {
      y = StringNormalizer<case_change_action = "UPPER", locale = "«xx_XX.none|C.UTF-8»">(x) })",
        "error missing-locale at y", "xx_XX.none");
    row("an opset that is too old", atOpset("«6|13»", R"(g (float[2, 3, 2] x, float[3] b) => (float[2, 3, 2] y)
      «|<int64[1] last = {1}>» { «y = Add<broadcast = 1, axis = 1>(x, b)|c = Unsqueeze(b, last)  y = Add(x, c)» })"),
        "error version-too-old at y", "opset 6 is too old");
    row("an older node", atOpset("14", R"(g (float[2, 3] x) => (float[2, 1] y) «|<int64[1] last = {1}>» {
      h = HardSwish(x)  y = ReduceSum«<axes = [1]>(h)|(h, last)» })"),
        "error invalid-node at y", "written for opset 12");
    row("a newer node", atOpset("«12|14»", R"(g (float[2, 3] x) => (float[2, 1] y) «|<int64[1] last = {1}>» {
      h = HardSwish(x)  y = ReduceSum«<axes = [1]>(h)|(h, last)» })"),
        "error unknown-operator at h", "written for opset 14");
    row("a type of a newer opset", atOpset("«9|11»", "g (float[4] a, float[4] b) => (bool[4] y) { y = Equal(a, b) }"),
        "error mixed-types at y", "takes that type from opset 11");
    row("another domain",
        atOpset(R"(17«|, "com.microsoft": 1»)", "g (float[4] x) => (float[4] y) { y = «|com.microsoft.»QuickGelu(x) }"),
        "error unknown-operator at y", "com.microsoft has an operator QuickGelu");
    row("a standard operator in a vendor's domain",
        atOpset(R"(17, "com.microsoft": 1)", "g (float[4] x) => (float[4] y) { y = «com.microsoft.|»Softsign(x) }"),
        "error unknown-operator at y", "ai.onnx has an operator Softsign");
    row("an operand of a vendor's operator",
        atOpset(
            R"(17, "com.microsoft": 1)",
            R"(g (float[2, 4] x, float16[4] b) => (float[2, 4] y) { «|c = Cast<to = 1>(b)»  y = com.microsoft.BiasGelu(x, «b|c») })"),
        "error mixed-types at y", "here, not as");
    row("a branch with inputs", R"(g (bool c, float[2] x) => (float[2] y) {
      y = If(c) <then_branch = t («float[2] x|») => (float[2] p) { p = Neg(x) },
                 else_branch = e («float[2] x|») => (float[2] q) { q = Abs(x) }> })",
        "error invalid-subgraph at y", "then_branch declares 1 input");
    row("a chain of ATen nodes", withAten(R"(g (float[2, 4] x) => (float[2, 4] y) {
      «h = org.pytorch.aten.ATen<operator = "hardswish">(x)  y = org.pytorch.aten.ATen<operator = "gelu">(h)|
       h = HardSwish(x)  y = Gelu(h)» })"),
        "error unknown-operator at h", "aten::hardswish and aten::gelu");
    row("ATen operators under their own names", withAten(R"(g (float[2, 4] x) => (float[2, 4] y) «<float[2, 4] h>|» {
      «h = org.pytorch.aten.asinh(x)  y = org.pytorch.aten.mish(h)|h = Asinh(x)  y = Mish(h)» })"),
        "error unknown-operator at h", "aten::asinh and aten::mish");
    row("ATen with attributes", withAten(R"(g (float[2, 4] x, float[4] w, float[4] b) => (float[2, 4] y) {
      y = «org.pytorch.aten.ATen<operator = "layer_norm", normalized_shape = [4], eps = 0.5>|
           LayerNormalization<epsilon = 0.5>»(x, w, b) })"),
        "error unknown-operator at y", "aten::layer_norm");
    row("ATen that needs a newer opset", withAten(R"(g (float[3, 3] x) => (float[3, 3] y) <int64 k = {1}> {
      y = «org.pytorch.aten.ATen<operator = "tril">|Trilu<upper = 0>»(x, k) })"),
        "error unknown-operator at y", "aten::tril");
  }

  void explainsAndRepairs() {
    QFETCH(QString, text);
    QFETCH(QString, expected);
    QFETCH(QString, words);
    const ModelPtr broken = variant(text, false);
    const AnalysisPtr analysis = checked(broken);
    QCOMPARE(summaryOf(*broken, analysis->diagnostics), expected);
    QVERIFY2(wordsOf(analysis->diagnostics[0]).contains(words), qPrintable(wordsOf(analysis->diagnostics[0])));

    const DiagnosedRunPtr run = runAndDiagnose(worker_, analysis, {}).value();
    QVERIFY(run->result.failure && run->result.failure->stage == RunFailure::Stage::Load);
    QCOMPARE(summaryOf(*broken, run->diagnostics), expected);

    const FixOutcome outcome = fixModel(worker_, analysis, {}, {.guess = true}).value();
    QVERIFY2(outcome.mayBeWritten(), qPrintable(summaryOf(*outcome.model, outcome.remaining)));
    const Datum wanted = worker_.run(variant(text, true), run->feeds.data, {}).value().outputs.at("y");
    const Datum got = worker_.run(outcome.model, run->feeds.data, {}).value().outputs.at("y");
    QVERIFY2(differenceBetween(wanted, got, 1e-3).agrees(), differenceBetween(wanted, got).text().c_str());
  }

  void explainsWhatItCannotRepair_data() {
    addColumns();
    row("a value that was chosen", "g (float[1, 3] x) => (y) { y = Multinomial<dtype = 1>(x) }",
        "error invalid-attribute at y", "dtype = 1 (float32)");
    row("attributes that disagree",
        "g (x) => (y) { f = Cast<to = 1>(x)  y = MaxPool<kernel_shape = [2, 2], strides = [1]>(f) }",
        "error invalid-attribute at y", "does not go with");
    row("an attribute that only the runtime needs",
        "g (float[2, 1, 3] x, float[1, 6, 3] w, float[1, 6, 2] r) => (y) { y = GRU(x, w, r) }",
        "error invalid-attribute at y", "needs its attribute hidden_size");
    row("no kernel at all",
        atOpset(R"(17, "com.microsoft": 1)",
                "g (float[1, 2, 8] x, float[8] b) => (y) { y = com.microsoft.BiasSplitGelu(x, b) }"),
        "error unsupported-operator at y", "has no kernel for this com.microsoft.BiasSplitGelu");
    row("an operator that this release lacks",
        atOpset(R"(17, "com.microsoft": 1)", "g (float[2] x) => (y) { y = com.microsoft.NotYetInvented(x) }"),
        "error unknown-operator at y", "has no operator com.microsoft.NotYetInvented");
    row("a custom operator whose domain is not imported", "g (float[2] x) => (y) { y = mine.Op(x) }",
        "warning unknown-operator at y", "does not import mine");
    row("ATen with an argument that we do not know", withAten(R"(g (float[2] x) => (y) {
      y = org.pytorch.aten.ATen<operator = "div", rounding_mode = "floor">(x, x) })"),
        "error unknown-operator at y", "cannot replace aten::div");
    row("a body with too few inputs", R"(g (int64 n, float[2] x) => (y) {
      y = Loop(n, , x) <body = b (bool c, float[2] s) => (bool d, float[2] t) { d = Identity(c)  t = Neg(s) }> })",
        "error invalid-subgraph at y", "declares 2 inputs, but must declare 3");
  }

  void explainsWhatItCannotRepair() {
    QFETCH(QString, text);
    QFETCH(QString, expected);
    QFETCH(QString, words);
    const ModelPtr broken = variant(text, false);
    const Diagnostic first = checked(broken)->diagnostics.at(0);
    QCOMPARE(summaryOf(*broken, {first}), expected);
    QVERIFY2(wordsOf(first).contains(words), qPrintable(wordsOf(first)));
    QVERIFY(first.fixes.empty());
    QVERIFY(worker_.run(broken, {}, {}, {.loadOnly = true}).value().failure);
  }

  void foreseesAttributesThatFailOnlyWhenRun() {
    for (const char* text : {"g (float[3] x, float[3] d) => (float[3] y) { y = Mod(x, d) }",
                             R"(g (float[1, 1, 9] x, float[1, 1, 2] w) => (float[1, 1, 9] y) {
            y = Conv<auto_pad = "SAME_UPPER", dilations = [3]>(x, w) })"}) {
      const AnalysisPtr analysis = checked(modelFromText(text));
      QCOMPARE(summaryOf(*analysis->model, analysis->diagnostics), "error invalid-attribute at y");
      QVERIFY(runAndDiagnose(worker_, analysis, {}).value()->result.failure);
      QVERIFY(fixModel(worker_, analysis, {}, {.guess = true}).value().mayBeWritten());
    }
  }

  void aNodeThatTheOptimiserRemovesIsNoError() {
    const ModelPtr model = modelFromText(R"(g (bool[2] x) => (bool[2] y) <bool never = {0}> {
      y = If(never) <then_branch = t () => (bool[2] p) { p = Where(x, x, x) },
                     else_branch = e () => (bool[2] q) { q = Not(x) }> })");
    QVERIFY(!hasError(checked(model)->diagnostics));
    QVERIFY(hasError(checked(model, {}, nodeLoaderFor(worker_, {.optimization = Optimization::None}))->diagnostics));
  }

  void aHealthyModelTakesOneLoadForAllItsKinds() {
    std::vector<size_t> loads;
    const auto loader =
        std::make_shared<NodeLoader>([&](const ModelPtr& model, NodeLoader::Optimizer, const Progress&) {
          loads.push_back(model->allNodes().size());
          return NodeLoader::Answer(std::nullopt);
        });
    const ModelPtr model = modelFromText("g (float[n] x) => (y) { a = Relu(x)  b = Neg(a)  c = Relu(b)  y = Neg(c) }");
    checked(model, {}, loader);
    checked(model, feedsOfShapes(*model, "x=3"), loader);
    QCOMPARE(loads, std::vector<size_t>{2});
  }

  void stepAndEigenTakeADomainThatIsNotImported() {
    const AnalysisPtr analysis = checked(modelFromText("g (float[4] x) => (float[4] y) { y = com.microsoft.Gelu(x) }"));
    const NamedData whole = runAndDiagnose(worker_, analysis, {}).value()->result.outputs;
    QVERIFY(stepAndDiagnose(worker_, analysis, {}).value()->result.outputs.at("y") == whole.at("y"));
    QVERIFY(runAndDiagnose(worker_, analysis, {.provider = "eigen"}).value()->result.outputs.at("y") == whole.at("y"));
  }

  // The missing import has a repair, and is at the same node, but has nothing to do with the failure.
  void aWarningThatItsRepairDoesNotCureStaysAWarning() {
    const ModelPtr model = modelFromText("g (float[2, 4] x, float[3] b) => (y) { y = com.microsoft.FastGelu(x, b) }");
    const AnalysisPtr analysis = checked(model);
    for (const auto& run : {runAndDiagnose(worker_, analysis, {}), stepAndDiagnose(worker_, analysis, {})}) {
      const Diagnostics& found = run.value()->diagnostics;
      QVERIFY(run.value()->result.failure);
      QCOMPARE(found.back().code, "missing-opset");
      QCOMPARE(found.back().severity, Severity::Warning);
      QVERIFY2(!wordsOf(found.front()).contains("values that reach"), qPrintable(wordsOf(found.front())));
    }
  }

  void valuesAreBlamedOnlyIfOthersWork() {
    const ModelPtr model = modelFromText("g (float[20] x, int64[20] n) => (y) { k = ReduceMax(n)  y, i = TopK(x, k) }");
    const FeedPlan plan{.given = {{"n", Tensor::of<int64_t>({20}, std::vector<int64_t>(20, 99))}}};
    const Diagnostic first = runAndDiagnose(worker_, checked(model, plan), {}).value()->diagnostics.at(0);
    QCOMPARE(first.message, "it fails on the values that reach it");
    QVERIFY2(wordsOf(first).contains("it runs when k is all 1s; k is computed from n"), qPrintable(wordsOf(first)));
  }
};

REGISTER_TEST(RefusalsTest)

}  // namespace onnxscope

#include "refusals_test.moc"
