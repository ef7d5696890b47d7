#include "app/services/partitions.h"

#include "app/services/common/tolerances.h"
#include "core/diagnose/codes.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

class PartitionsTest : public QObject {
  Q_OBJECT

  const ProviderConfig cuda_{.device = "CUDA"};
  AnalysisPtr analysis_;
  RunResult result_;

  // All nodes go to CUDA, but for those named.
  Partitions divide(std::string_view text, const std::set<std::string>& onCpu, const std::set<std::string>& gone = {}) {
    const ModelPtr model = modelFromText(text);
    analysis_ = analyse(model, {.sizes = {{"n", 8}}}, {.name = "ONNX Runtime"}).value();
    result_ = {};
    for (const NodeId id : model->allNodes()) {
      const std::string& name = model->node(id).name;
      if (!gone.contains(name)) result_.placement[id] = onCpu.contains(name) ? "CPU" : "CUDA";
    }
    return partitionsOf(*analysis_, cuda_, result_);
  }

  NodeId node(std::string_view name) const { return nodeNamed(*analysis_->model, name); }

  static constexpr std::string_view chain = R"(g (float[n] x) => (float[n] y) {
    [head] a = Sin(x)
    [one] b = Relu(a)
    [early] c = Sin(b)
    [two] d = Relu(c)
    [late] e = Cos(d)
    [three] f = Relu(e)
    [four] h = Neg(f)
    [five] y = Abs(h)
  })";

 private slots:
  void ranksTheNodeThatJoinsTheMostFirst() {
    const Partitions partitions = divide(chain, {"head", "early", "late"});
    QCOMPARE(partitions.parts.size(), 3);
    QCOMPARE(partitions.leftToCpu, (std::vector{node("late"), node("early"), node("head")}));
    QCOMPARE(partitions.fallbacks.at(node("late")).joins, 4);
    QCOMPARE(partitions.fallbacks.at(node("head")).joins, 0);
    QCOMPARE(partitions.fallbacks.at(node("late")).bytes, 64);
    QCOMPARE(partitions.summary(),
             "CUDA took 5 nodes in 3 partitions, and left 3 to the CPU; 5 tensors cross, with 160 B");
  }

  void aWayRoundTheCpuDoesNotJoinPartitions() {
    const Partitions partitions = divide(R"(g (float[n] x) => (float[n] y) {
      [before] a = Relu(x)
      [left] b = Sin(a)
      [right] c = Cos(a)
      [after] y = Sum(a, b, c) })",
                                         {"left", "right"});
    QCOMPARE(partitions.parts.size(), 2);
    QCOMPARE(partitions.fallbacks.at(node("left")).separators, 2);
    QCOMPARE(partitions.crossing.size(), 3);
  }

  void aFusedNodeGoesWithItsNeighbour() {
    const Partitions partitions = divide(chain, {"late"}, {"head", "four"});
    QCOMPARE(partitions.regions.at(node("head")), 1);
    QCOMPARE(partitions.regions.at(node("four")), 2);
    QCOMPARE(partitions.takenNodes(), 5);
  }

  void arithmeticOnSizesRaisesNoAlarmButARangeDoes() {
    const Partitions partitions = divide(R"(g (float[n] x) => (float[n] y, int64[n] positions)
        <int64 zero = {0}, int64 one = {1}, int64[1] ones = {1}> {
      [before] a = Relu(x)
      [shape] s = Shape(a)
      [scale] t = Mul(s, ones)
      [pick] length = Gather(t, zero)
      [range] positions = Range(zero, length, one)
      [after] y = Reshape(a, t) })",
                                         {"shape", "scale", "pick", "range"});
    QCOMPARE(partitions.parts.size(), 1);
    QCOMPARE(partitions.sizeArithmetic.size(), 3);
    QCOMPARE(partitions.leftToCpu, std::vector{node("range")});
    QVERIFY(partitions.crossing.empty());
  }

  void givesOneNoteForEachOperator() {
    divide(chain, {"head", "early", "late"});
    result_.fallbackReasons[node("late")] = "no kernel";
    const Diagnostics found = fallbackDiagnostics(*analysis_, partitionsOf(*analysis_, cuda_, result_));
    QCOMPARE(found.size(), 2);
    QCOMPARE(found[0].code, codes::cpuFallback);
    QCOMPARE(found[0].severity, Severity::Note);
    QCOMPARE(found[0].runtimeMessage, "no kernel");
    QCOMPARE(found[1].message, "CUDA leaves 2 Sin nodes to the CPU");
    QCOMPARE(found[1].node, node("early"));
  }

  void warnsIfTheProviderTakesNothing() {
    const Partitions partitions = divide("g (float[n] x) => (float[n] y) { [only] y = Sin(x) }", {"only"});
    QCOMPARE(fallbackDiagnostics(*analysis_, partitions).at(0).severity, Severity::Warning);
    QVERIFY(partitionsOf(*analysis_, {.device = "CPU"}, result_).provider.empty());
    QVERIFY(partitionsOf(*analysis_, {.provider = "eigen"}, result_).provider.empty());
  }

  void tolerancesAllowForTf32AfterAProduct() {
    divide("g (float[2, 2] x) => (float[2, 2] y, float[2, 2] z) { p = MatMul(x, x) y = Relu(p) z = Neg(x) }", {});
    const Model& model = *analysis_->model;
    const auto tolerance = [&](const char* value, const ProviderConfig& config) {
      return Tolerances(model, *analysis_->symbolic, config).of(model.findValue(value));
    };
    QCOMPARE(tolerance("y", cuda_), 1e-2);
    QCOMPARE(tolerance("y", {.device = "NvTensorRTRTX"}), 1e-2);
    QCOMPARE(tolerance("y", {.provider = "tensorrt"}), 1e-2);
    QCOMPARE(tolerance("z", cuda_), 2e-4);
    QCOMPARE(tolerance("y", {.device = "CUDA", .options = {{"use_tf32", "0"}}}), 2e-4);
    QCOMPARE(tolerance("y", {.device = "WebGPU"}), 2e-4);
  }
};

REGISTER_TEST(PartitionsTest)
#include "partitions_test.moc"
