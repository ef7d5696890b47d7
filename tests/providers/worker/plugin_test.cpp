#include "core/platform/python.h"
#include "tests/providers/worker/fixtures.h"

using namespace onnxscope;

// Against the WebGPU plugin, which `./dev test-plugins` installs.
class PluginTest : public QObject {
  Q_OBJECT

  Worker worker_;
  const ProviderConfig webGpu_{.device = "WebGPU"};

 private slots:
  void init() {
    if (!qEnvironmentVariableIsSet("PLUGINS_PYTHON")) QSKIP("It needs the plugin's wheel.");
    choosePython(qgetenv("PLUGINS_PYTHON").toStdString());
  }

  void cleanup() { choosePython({}); }

  void tellsWhereEachNodeRunsAndWhy() {
    const ModelPtr model = modelFromText(R"(g (float[2, 2] x) => (float[2, 2] y) {
      [before] a = Relu(x)
      [det] d = Det(a)
      [after] y = Add(a, d) })");
    const RunResult result = must(worker_.run(model, {}, webGpu_, {.loadOnly = true}));
    QCOMPARE(result.placement.size(), 3);
    QCOMPARE(result.placement.at(nodeNamed(*model, "before")), "WebGpu");
    QCOMPARE(result.placement.at(nodeNamed(*model, "after")), "WebGpu");
    QCOMPARE(result.placement.at(nodeNamed(*model, "det")), "CPU");
    QVERIFY(contains(result.fallbackReasons.at(nodeNamed(*model, "det")), "kernel not found"));
  }

  void placesEveryNodeOfAModelThatItTakesWhole() {
    const ModelPtr model = modelFromText("g (float[2] x) => (float[2] y) { a = Relu(x) y = Neg(a) }");
    const RunResult result = must(worker_.run(model, {{"x", floats({-1, 2})}}, webGpu_));
    QCOMPARE(result.placement.size(), 2);
    for (const auto& [node, provider] : result.placement) QCOMPARE(provider, "WebGpu");
  }

  void theLibraryAloneIsEnough() {
    const std::string library = must(runPython(
        "import os, onnxruntime_ep_webgpu as plugin; os.write(3, plugin.get_library_path().encode())", {}, {}, 60));
    choosePython({});
    const ProviderInfo info = must(worker_.describe({.device = "plugin", .providerLibrary = library}));
    QCOMPARE(info.devices.at(0), "WebGpu");
    VERIFY_FAILS(
        worker_.describe({.device = "plugin", .options = {{"device_type", "NPU"}}, .providerLibrary = library}),
        "no device_type NPU");
  }
};

REGISTER_TEST(PluginTest)
#include "plugin_test.moc"
