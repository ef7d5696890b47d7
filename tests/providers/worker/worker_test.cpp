#include <QDir>
#include <QTemporaryDir>

#include <csignal>
#include <thread>

#include "core/model/load.h"
#include "tests/providers/worker/fixtures.h"
#include "tests/support/scratch.h"

using namespace onnxscope;

class WorkerTest : public QObject {
  Q_OBJECT

  static bool stillWorks(Worker& worker) {
    const ModelPtr model = modelFromText("g (float[1] x) => (float[1] y) { y = Neg(x) }");
    return succeeded(must(worker.run(model, {{"x", floats({1})}}, {}))).at("y") == floats({-1});
  }

  // Calls `action` once the worker has been at it for a while.
  static Progress afterAWhile(std::function<void()> action) {
    return {.listener = [action, polls = 0](std::string_view, double) mutable {
      if (++polls == 10) action();
    }};
  }

  static bool exists(int process) { return kill(process, 0) == 0; }

 private slots:
  void listsAllProviders() {
    const std::vector<ProviderInfo> infos = Worker().describeAll({.runtimeLibrary = "/no/such/library.so"});
    QCOMPARE(infos.size(), 5);
    QCOMPARE(infos[0].traits.name, "ONNX Runtime");
    QVERIFY(contains(infos[0].unavailable, "/no/such/library.so"));
    QCOMPARE(infos[1].unavailable, "");
    QCOMPARE(infos[2].unavailable, "");
  }

  void reportsACrashWithItsLastWords() {
    Worker worker;
    const RunResult result = must(worker.run(modelFromText(crashingModel), {{"x", ones({2})}}, withCustomOperators()));
    QCOMPARE(result.failure.value().stage, RunFailure::Stage::Crash);
    QVERIFY2(contains(result.failure->message, "crashed"), result.failure->message.c_str());
    QVERIFY(contains(result.failure->message, "kernel assertion failed"));
    QVERIFY(stillWorks(worker));
  }

  void survivesAKillInMidRun() {
    Worker worker;
    const Progress killer = afterAWhile([&] { kill(worker.processId(), SIGKILL); });
    const RunResult result = must(worker.run(modelFromText(endlessLoop), {{"x", ones({1})}}, {}, {}, killer));
    QCOMPARE(result.failure.value().stage, RunFailure::Stage::Crash);
    QVERIFY(contains(result.failure->message, "killed"));
    QVERIFY(stillWorks(worker));
  }

  void stopsAnEndlessLoop() {
    Worker worker;
    int process = 0;
    Progress progress = afterAWhile([&] { process = worker.processId(); });
    progress.isCancelled = [&] { return process != 0; };
    const auto result = worker.run(modelFromText(endlessLoop), {{"x", ones({1})}}, {}, {}, progress);
    QVERIFY(!result && result.error().cancelled);
    QVERIFY(!exists(process));
    QVERIFY(stillWorks(worker));
  }

  void outlivesTheThreadThatStartedIt() {
    Worker worker;
    std::thread([&] { stillWorks(worker); }).join();
    const int process = worker.processId();
    QVERIFY(stillWorks(worker));
    QCOMPARE(worker.processId(), process);
  }

  void leavesNothingBehind() {
    const QTemporaryDir temporary;
    const QByteArray previous = qEnvironmentVariable("TMPDIR", "/tmp").toUtf8();
    qputenv("TMPDIR", temporary.path().toUtf8());
    int process = 0;
    {
      Worker worker;
      Progress progress = afterAWhile([&] { process = worker.processId(); });
      progress.isCancelled = [&] { return process != 0; };
      QVERIFY(!worker.run(modelFromText(endlessLoop), {{"x", ones({1})}}, {}, {.profile = true}, progress));
      QVERIFY(stillWorks(worker));
      process = worker.processId();
    }
    qputenv("TMPDIR", previous);
    QVERIFY(!exists(process));
    QVERIFY(QDir(temporary.path()).isEmpty());
  }

  // A signal that ends the program may reach the worker too, and then only the worker can clean up.
  void cleansUpWhenTerminated() {
    const Scratch temporary;
    const QByteArray previous = qEnvironmentVariable("TMPDIR", "/tmp").toUtf8();
    qputenv("TMPDIR", temporary.path().c_str());
    Worker worker;
    const bool started = stillWorks(worker);
    qputenv("TMPDIR", previous);
    const QDir folder(QString::fromStdString(temporary.path()));
    QVERIFY(started && !folder.isEmpty());
    kill(worker.processId(), SIGTERM);
    QTRY_VERIFY(folder.isEmpty());
  }

  void eigenBorrowsFromOnnxRuntime() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "ai.onnx.ml": 1]>
      g (float[2] x) => (float[2] y) { a = Neg(x) [lent] y = ai.onnx.ml.Binarizer(a) })");
    const RunResult result = must(Worker().run(model, {{"x", floats({-3, 3})}}, {.provider = "eigen"}));
    QVERIFY(succeeded(result).at("y") == floats({1, 0}));
    QCOMPARE(result.placement.size(), 1);
    QCOMPARE(result.placement.at(nodeNamed(*model, "lent")), "ONNX Runtime");
  }

  void refusesAModelWhoseFileChanged() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("model.onnx").toStdString();
    must(saveModel(*modelFromText("g (float[1] x) => (float[1] y) { [n] y = Neg(x) }"), path));
    const ModelPtr model = must(loadModel(path));
    must(saveModel(*modelFromText("g (float[1] x) => (float[1] y) { [n] y = Sigmoid(x) }"), path));
    VERIFY_FAILS(Worker().run(model, {{"x", ones({1})}}, {}), "changed");
  }
};

REGISTER_TEST(WorkerTest)
#include "worker_test.moc"
