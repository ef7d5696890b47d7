#include <QTemporaryDir>

#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/tensor/npy.h"
#include "tests/providers/worker/fixtures.h"
#include "tests/support/paths.h"

using namespace onnxscope;

// Each test runs on the bundled release and on the newest.
class OnnxRuntimeTest : public QObject {
  Q_OBJECT

  Worker worker_;
  ProviderConfig config_;

  ProviderConfig onLibrary(ProviderConfig config) const {
    config.runtimeLibrary = config_.runtimeLibrary;
    return config;
  }

  RunFailure failureOf(const ModelPtr& model, const NamedData& feeds) { return failureOf(model, feeds, config_); }

  RunFailure failureOf(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config) {
    return must(worker_.run(model, feeds, config)).failure.value();
  }

  static ProviderConfig older() { return {.runtimeLibrary = olderOnnxRuntimePath()}; }

  // With optimisation on, bias and gelu become one BiasGelu, whose name tells nothing.
  static ModelPtr biasGelu() {
    return modelFromText(R"(g (float[n, 4] x) => (float[n, 4] y) <float[4] b = {1, 2, 3, 4}> {
      [before] a = Sin(x)
      [bias] sum = Add(a, b)
      [gelu] g = Gelu(sum)
      [after] y = Cos(g)
    })");
  }

 private slots:
  void initTestCase_data() {
    QTest::addColumn<QString>("library");
    QTest::newRow("bundled") << "";
    QTest::newRow("newest") << newestOnnxRuntimePath().c_str();
  }

  void init() {
    QFETCH_GLOBAL(QString, library);
    config_ = {.runtimeLibrary = library.toStdString()};
  }

  void knowsItsLimits() {
    const RuntimeTraits traits = must(worker_.describe(config_)).traits;
    const bool isBundled = config_.runtimeLibrary.empty();
    QCOMPARE(traits.version, isBundled ? "1.26.0" : "1.32.0");
    QCOMPARE(traits.newestIrVersion, isBundled ? 13 : 14);
    QCOMPARE(traits.newestOpset, isBundled ? 26 : 28);
  }

  void runsTheUsersOwnVersionBesideOurs() {
    const ModelPtr model = modelFromText(R"(<ir_version: 11, opset_import: ["": 20]>
      g (float[1] x) => (float[1] y) { y = Neg(x) })");
    const RuntimeTraits traits = must(worker_.describe(older())).traits;
    QCOMPARE(traits.version, "1.20.1");
    QCOMPARE(traits.newestIrVersion, 10);
    const RunFailure failure = failureOf(model, {{"x", floats({1})}}, older());
    QCOMPARE(failure.stage, RunFailure::Stage::Load);
    QVERIFY(contains(failure.message, "max supported IR version: 10"));
    QCOMPARE(succeeded(must(worker_.run(model, {{"x", floats({1})}}, config_))).at("y"), floats({-1}));
  }

  void findsExternalDataOfAnEditedModel() {
    const QTemporaryDir folder;
    writeExternalModel(folder.filePath("model.onnx"), folder.filePath("w.bin"));
    const ModelPtr model = edited(must(loadModel(folder.filePath("model.onnx").toStdString())));
    for (const ProviderConfig& config : {config_, older()}) {
      const RunResult result = must(worker_.run(model, {{"x", floats({1, 2})}}, config, {.keepOptimizedModel = true}));
      QCOMPARE(succeeded(result).at("y"), floats({11, 22}));
      QVERIFY(result.optimizedModel);
    }
  }

  void refusesBadSettings() {
    VERIFY_FAILS(worker_.describe({.runtimeLibrary = "/no/such/libonnxruntime.so"}), "/no/such/libonnxruntime.so");
    VERIFY_FAILS(worker_.describe({.runtimeLibrary = withCustomOperators().customOpLibrary}), "is not ONNX Runtime");
    VERIFY_FAILS(worker_.describe({.device = "CUDA"}), "no execution provider \"CUDA\"");
    VERIFY_FAILS(worker_.describe({.options = {{"device_id", "0"}}}), "no option \"device_id\"");
    VERIFY_FAILS(worker_.describe({.customOpLibrary = "/no/such/ops.so"}), "/no/such/ops.so");
    VERIFY_FAILS(withProviderSpec({}, "tensorflow"), "no provider");
  }

  void refusesCompiledCode() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
      g (float[1] x) => (float[1] y) { y = com.microsoft.EPContext<embed_mode = 0, ep_cache_context = "code.bin">(x) })");
    VERIFY_FAILS(worker_.run(model, {{"x", ones({1})}}, config_), "does not load");
    Stepper stepper(worker_, model, {{"x", ones({1})}}, config_);
    must(stepper.advance({}));
    QVERIFY(contains(stepper.state().failure.value().message, "does not load"));
  }

  // Exposing values would hide this fault, so it shows that Run leaves the model alone.
  void failsAsInTheUsersProgram() {
    const ModelPtr model = exampleModel("shared-symbol");
    const NamedData feeds = must(readNpz(examplePath("shared-symbol", "bad.npz")));
    for (const ProviderConfig& config : {config_, older()}) {
      const RunFailure failure = failureOf(model, feeds, config);
      QVERIFY(contains(failure.message, "re-use buffer"));
      QCOMPARE(failure.node, nodeNamed(*model, "/MatMul_7"));
      QVERIFY(failure.exact);
    }
    QVERIFY(!must(worker_.run(model, feeds, onLibrary({.options = {{"execution_mode", "parallel"}}}))).failure);
    Stepper stepper(worker_, model, feeds, config_);
    must(stepper.advance({}));
    QCOMPARE(stepper.state().reason, StepState::Reason::Finished);
  }

  void keepsOneSessionForEachLargeFile() {
    const QTemporaryDir folder;
    const auto saved = [&](const char* name, int64_t ballast) {
      ModelEditor editor(biasGelu());
      editor.addInitializer(editor.mainGraph().id, "ballast",
                            Weight::of(must(Tensor::zeros(ElementType::UInt8, {ballast}))));
      must(saveModel(*editor.finish(), folder.filePath(name).toStdString()));
      return must(loadModel(folder.filePath(name).toStdString()));
    };
    const auto loadSeconds = [&](const ModelPtr& model) {
      return must(worker_.run(model, {{"x", ones({1, 4})}}, config_)).loadSeconds;
    };
    const ModelPtr encoder = saved("encoder.onnx", 17 << 20);
    const ModelPtr decoder = saved("decoder.onnx", 1);
    const double first = loadSeconds(encoder);
    for (int edit = 0; edit < 10; ++edit) loadSeconds(edited(decoder));
    QVERIFY(loadSeconds(encoder) == first);
    loadSeconds(edited(encoder));
    QVERIFY(loadSeconds(encoder) != first);
    const double ofSmall = loadSeconds(decoder);
    loadSeconds(edited(decoder));
    QVERIFY(loadSeconds(decoder) == ofSmall);
  }

  void profilesALongLoopNodeByNode() {
    const ModelPtr model = modelFromText(R"(g (int64 trips, float[1] x) => (float[1] y) {
      y = Loop(trips, "", x) <body = b (int64 i, bool go, float[1] a) => (bool again, float[1] b) {
        again = Identity(go)
        [flip] b = Neg(a)
      }>
    })");
    for (const int64_t trips : {11, 10'501}) {
      const NamedData feeds{{"trips", Tensor::of<int64_t>({}, {trips})}, {"x", floats({1})}};
      const RunResult result = must(worker_.run(model, feeds, config_, {.profile = true}));
      QCOMPARE(succeeded(result).at("y"), floats({-1}));
      QCOMPARE(result.isProfiledByNode, trips > 11);
      const auto flip = std::ranges::find(result.profile, "Neg", &KernelTime::opType);
      QVERIFY(flip != result.profile.end() && flip->nodes == std::vector{nodeNamed(*model, "flip")});
    }
  }

  void refusesRepeatedNodeNames() {
    const ModelPtr model = modelFromText("g (float[1] x) => (float[1] y) { [same] a = Neg(x) [same] y = Abs(a) }");
    const RunFailure failure = failureOf(model, {{"x", floats({1})}});
    QCOMPARE(failure.stage, RunFailure::Stage::Load);
    QCOMPARE(model->node(failure.node).name, "same");
  }

  void locatesAFusedNodeByItsName() {
    const ModelPtr model =
        modelFromText(R"(g (float[a, b] x, float[c, 2] w) => (float[a, 2] y) <float[2] bias = {1, 2}> {
      [product] p = MatMul(x, w)
      [sum] y = Add(p, bias)
    })");
    const RunFailure failure = failureOf(model, {{"x", ones({1, 3})}, {"w", ones({4, 2})}});
    QVERIFY(contains(failure.message, "Gemm"));
    QCOMPARE(failure.node, nodeNamed(*model, "product"));
    QVERIFY(!failure.exact);
  }

  void locatesAFusedNodeThatLostItsName() {
    const ModelPtr model = modelFromText(R"(g (float[n, m] x) => (float[n, m] y) <float[4] b = {1, 2, 3, 4}> {
      [before] a = Sin(x)
      [bias] sum = Add(a, b)
      [gelu] y = Gelu(sum)
    })");
    ModelEditor editor(model);
    editor.value(valueNamed(*model, "a")).declared = {ValueKind::Tensor, ElementType::Float32, {{{.name = "n"}, {4}}}};
    const RunFailure failure = failureOf(editor.finish(), {{"x", ones({1, 3})}});
    QVERIFY2(contains(failure.message, "Name:'BiasGelu'"), failure.message.c_str());
    QCOMPARE(failure.node, nodeNamed(*model, "bias"));
    QVERIFY(!failure.exact);
  }

  void locatesTheInnermostNode() {
    const ModelPtr model = modelFromText(R"(g (bool c, float[n] x, float[m] z) => (float[k] y) {
      [choose] y = If(c) <then_branch = t () => (float[k] a) { [op] a = Mul(x, z) },
                          else_branch = e () => (float[k] b) { [op] b = Add(x, z) }>
    })");
    const RunFailure failure =
        failureOf(model, {{"c", Tensor::of<bool>({}, {false})}, {"x", ones({2})}, {"z", ones({3})}});
    QCOMPARE(failure.node, model->producer(valueNamed(*model, "b")));
    QVERIFY(failure.exact);
  }

  void locatesANodeInAFunction() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "local": 1]>
      g (float[n] x, float[m] z) => (float[k] y) { a = local.Scale(x, x) b = local.Join(a, x) y = local.Join(b, z) }
      <domain: "local", opset_import: ["": 20]> Scale (p, q) => (r) { [n0] r = Mul(p, q) }
      <domain: "local", opset_import: ["": 20]> Join (p, q) => (s) { [n0] t = Mul(p, q) s = Neg(t) })");
    for (const ProviderConfig& config : {config_, older()}) {
      const RunFailure failure = failureOf(model, {{"x", ones({2})}, {"z", ones({3})}}, config);
      QVERIFY2(failure.node == model->producer(valueNamed(*model, "t")), failure.message.c_str());
    }
  }

  void showsAndTurnsOffPasses() {
    const ModelPtr model = biasGelu();
    const auto optimize = [&](const ProviderConfig& config) {
      return must(worker_.run(model, {{"x", ones({1, 4})}}, onLibrary(config), {.keepOptimizedModel = true}));
    };
    const RunResult all = optimize({});
    QCOMPARE(std::ranges::count(all.passes, "BiasGeluFusion"), 1);
    QCOMPARE(all.optimizedModel->allNodes().size(), 3);
    QCOMPARE(optimize({.disabledPasses = {"BiasGeluFusion"}}).optimizedModel->allNodes().size(), 4);
    QCOMPARE(optimize({.optimization = Optimization::None}).optimizedModel->allNodes().size(), 4);
  }

  void profilesFusedNodes() {
    const ModelPtr model = biasGelu();
    const RunResult result = must(worker_.run(model, {{"x", ones({1, 4})}}, config_, {.profile = true, .repeats = 3}));
    QCOMPARE(result.profile.size(), 3);
    QCOMPARE(result.profile[1].opType, "BiasGelu");
    QCOMPARE(result.profile[1].nodes, (std::vector{nodeNamed(*model, "bias"), nodeNamed(*model, "gelu")}));
  }

  void tellsWhichExecutionProviderGotEachNode() {
    const ModelPtr model = biasGelu();
    const RunResult result = must(worker_.run(model, {{"x", ones({1, 4})}}, onLibrary({.device = "cpu"})));
    QCOMPARE(result.placement.size(), 4);
    QCOMPARE(result.placement.at(nodeNamed(*model, "gelu")), "CPU");
  }

  void runsAndStepsCustomOperators() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "test": 1]>
      g (float[2] x) => (float[2] y) { [custom] y = test.Twice(x) })");
    const NamedData feeds{{"x", floats({1, 2})}};
    QCOMPARE(failureOf(model, feeds).node, nodeNamed(*model, "custom"));
    QCOMPARE(succeeded(must(worker_.run(model, feeds, onLibrary(withCustomOperators())))).at("y"), floats({2, 4}));
    Stepper stepper(worker_, model, feeds, onLibrary(withCustomOperators()));
    must(stepper.advance({}));
    QCOMPARE(must(stepper.outputs()).at("y"), floats({2, 4}));
  }
};

REGISTER_TEST(OnnxRuntimeTest)
#include "onnxruntime_test.moc"
