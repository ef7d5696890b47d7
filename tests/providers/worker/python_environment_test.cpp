#include "core/platform/python.h"
#include "providers/api/runtime_choice.h"
#include "tests/providers/worker/fixtures.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"

using namespace onnxscope;

// The packages are a folder on PYTHONPATH.
class PythonEnvironmentTest : public QObject {
  Q_OBJECT

  std::optional<Scratch> packages_;
  QByteArray formerPath_;

  void installRuntime() {
    packages_->write("onnxruntime/capi/__init__.py", "");
    packages_->link("onnxruntime/capi/libonnxruntime.so.1.20.1", olderOnnxRuntimePath());
  }

  static std::string versionFor(const ProviderConfig& config) { return must(Worker().describe(config)).traits.version; }

 private slots:
  void init() {
    packages_.emplace();
    packages_->write("onnxruntime/__init__.py", "raise SystemExit('It must not be imported')");
    formerPath_ = qgetenv("PYTHONPATH");
    qputenv("PYTHONPATH", packages_->path().c_str());
    choosePython("python3");
  }

  void cleanup() {
    qputenv("PYTHONPATH", formerPath_);
    choosePython({});
  }

  void runsOnItsRuntimeUnlessAnotherIsNamed() {
    installRuntime();
    QCOMPARE(versionFor({}), "1.20.1");
    QCOMPARE(versionFor({.runtimeLibrary = newestOnnxRuntimePath()}), "1.32.0");
    QCOMPARE(versionFor({.runtimeLibrary = std::string(bundledLibrary)}), "1.26.0");
    choosePython({});
    QCOMPARE(versionFor({}), "1.26.0");
  }

  void usesOursIfItsOwnDoesNotLoad() {
    packages_->write("onnxruntime/capi/libonnxruntime.so.1.24.0", "no library");
    QCOMPARE(versionFor({}), "1.26.0");
    choosePython(packages_->path("no-python"));
    QCOMPARE(versionFor({}), "1.26.0");
  }

  void eigenBorrowsFromOurs() {
    installRuntime();
    const ModelPtr model = modelFromText(R"(<ir_version: 11, opset_import: ["": 24, "com.microsoft": 1]>
      g (float[1, 1] x) => (float[1, 1] y) { inverse = com.microsoft.Inverse(x) y = Swish(inverse) })");
    Worker worker;
    QVERIFY(must(worker.run(model, {{"x", ones({1, 1})}}, {})).failure);
    const RunResult result = must(worker.run(model, {{"x", ones({1, 1})}}, {.provider = "eigen"}));
    QCOMPARE(succeeded(result).size(), 1);
    QVERIFY(!result.placement.empty());
  }

  void saysWhyAPluginIsMissing() {
    packages_->write("onnxruntime/capi/__init__.py", "");
    packages_->write("onnxruntime_ep_webgpu/libonnxruntime_providers_webgpu.so", "no library");
    const ProviderInfo info = Worker().describeAll().front();
    QVERIFY(info.devices.empty());
    QVERIFY(contains(info.missingDevices.at("WebGpu"), "libonnxruntime_providers_webgpu.so"));
  }

  void refusesWhatIsNoPlugin() {
    const auto onPlugin = [](const std::string& path) {
      return Worker().describe({.device = std::string(pluginDevice),
                                .runtimeLibrary = std::string(bundledLibrary),
                                .providerLibrary = path});
    };
    VERIFY_FAILS(onPlugin("/no/such/plugin.so"), "there is no file /no/such/plugin.so");
    VERIFY_FAILS(onPlugin(withCustomOperators().customOpLibrary), "is not a plugin execution provider");
  }
};

REGISTER_TEST(PythonEnvironmentTest)
#include "python_environment_test.moc"
