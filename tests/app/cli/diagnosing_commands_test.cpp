#include <QCoreApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

#include "core/tensor/npy.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {

class DiagnosingCommandsTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
  QByteArray printed_;

  int call(const QStringList& words) {
    QProcess program;
    program.start(QCoreApplication::applicationDirPath() + "/onnxscope", words);
    program.waitForFinished(120'000);
    printed_ = program.readAllStandardOutput();
    return program.exitStatus() == QProcess::NormalExit ? program.exitCode() : -1;
  }

  int call(const char* command, const char* example, const char* feed, const QStringList& options = {}) {
    return call(QStringList{command, examplePath(example).c_str(), "--feed", examplePath(example, feed).c_str()} +
                options);
  }

  QJsonObject json() const { return QJsonDocument::fromJson(printed_).object(); }
  QString path(const char* name) const { return scratch_.path(name).c_str(); }

 private slots:
  void checkExitsByWhatItFinds() {
    QCOMPARE(call("check", "shared-symbol", "good.npz"), 0);
    QVERIFY(printed_.contains("warning[shared-symbol]"));
    QCOMPARE(call("check", "shared-symbol", "bad.npz", {"--markdown"}), 1);
    QVERIFY(printed_.contains("### error `shared-symbol`"));
    QCOMPARE(call({"check", examplePath("cache-mask").c_str(), "--error", "Name:'/model/Expand' invalid expand shape"}),
             1);
    QVERIFY(printed_.startsWith("error[size-mismatch] /model/Expand (Expand)"));
    QCOMPARE(call({"check", path("absent.onnx")}), 2);
  }

  void runReportsTheFailureInJson() {
    QCOMPARE(call("run", "shared-symbol", "bad.npz", {"--json"}), 1);
    const QJsonValue first = json()["diagnostics"].toArray().at(0);
    QCOMPARE(first["code"].toString(), "shared-symbol");
    QCOMPARE(first["severity"].toString(), "error");
    QCOMPARE(first["node"].toString(), "/MatMul_7");
    QVERIFY(first["node_id"].isDouble() && first["message"].isString());
    QCOMPARE(first["causes"][0]["kind"].toString(), "symbol");
    QCOMPARE(first["causes"][0]["name"].toString(), "seq_len");
    QCOMPARE(first["fixes"][0]["confidence"].toString(), "certain");
    QVERIFY(first["runtime_message"].toString().contains("re-use buffer"));
  }

  void runSavesOutputsOrOneNodes() {
    QCOMPARE(call("run", "cache-mask", "good.npz", {"--save", path("all.npz")}), 0);
    QCOMPARE(readNpz(scratch_.path("all.npz")).value().size(), 3);
    QCOMPARE(call("run", "cache-mask", "good.npz", {"--until", "/model/Softmax", "--save", path("one.npz")}), 0);
    QCOMPARE(readNpz(scratch_.path("one.npz")).value().begin()->first, "/model/Softmax_output_0");
    QCOMPARE(call("run", "cache-mask", "bad.npz", {"--step"}), 1);
    QCOMPARE(call("run", "cache-mask", "good.npz", {"--until", "nowhere"}), 2);
    QCOMPARE(call({"run", examplePath("cache-mask").c_str()}), 0);
    QVERIFY(printed_.startsWith("Generated "));
  }

  void fixWritesAProvenModelOrNone() {
    QCOMPARE(call("fix", "shared-symbol", "bad.npz", {"-o", path("fixed.onnx"), "--json"}), 0);
    for (const char* key : {"diagnostics", "applied", "changes", "proof"})
      QVERIFY2(!json()[key].toArray().isEmpty(), key);
    QCOMPARE(call({"run", path("fixed.onnx"), "--feed", examplePath("shared-symbol", "bad.npz").c_str()}), 0);
    QCOMPARE(call("fix", "position-table", "bad.npz", {"-o", path("none.onnx"), "--guess"}), 1);
    QVERIFY(!QFile::exists(path("none.onnx")));
  }
};

REGISTER_TEST(DiagnosingCommandsTest)

}  // namespace onnxscope

#include "diagnosing_commands_test.moc"
