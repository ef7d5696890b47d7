#include <QJsonArray>

#include "tests/app/cli/program.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

class DiagnosingCommandsTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

 private slots:
  void checkExitsByWhatItFinds() {
    VERIFY_EXITS(program_.callOnExample("check", "shared-symbol", "good.npz"), 0, "warning[shared-symbol]");
    VERIFY_EXITS(program_.callOnExample("check", "shared-symbol", "bad.npz", {"--markdown"}), 1,
                 "### error `shared-symbol`");
    const Outcome pasted = program_.call(
        {"check", examplePath("cache-mask").c_str(), "--error", "Name:'/model/Expand' invalid expand shape"});
    QCOMPARE(pasted.status, 1);
    QVERIFY(pasted.output.startsWith("error[size-mismatch] /model/Expand (Expand)"));
  }

  void strictFailsOnWarningsButNotOnNotes() {
    const ProgramRun program;
    program.writeModel("noted.onnx", "g (float[n] x) => (float[n] y) <float unread = {1}> { y = Relu(x) }");
    for (const char* command : {"check", "run"}) {
      VERIFY_EXITS(program.callOnExample(command, "shared-symbol", "good.npz", {"--strict"}), 1,
                   "warning[shared-symbol]");
      VERIFY_EXITS(program.call({command, "noted.onnx", "--strict"}), 0, "note[unused-weight]");
    }
  }

  void checksEveryModelAndExitsByTheWorst() {
    const ProgramRun program;
    program.writeModel("sound.onnx", "g (float[n] x) => (float[n] y) { y = Relu(x) }");
    program.writeModel("lost.onnx", "g (float[n] x) => (float[n] y) { y = Add(x, lost) }");
    const QString warned = examplePath("shared-symbol").c_str();
    VERIFY_EXITS(program.call({"check", "sound.onnx", warned}), 0, "Checked 2 models: 2 passed");
    VERIFY_EXITS(program.call({"check", "--strict", "sound.onnx", warned}), 1, "Checked 2 models: 1 passed, 1 failed");
    VERIFY_EXITS(program.call({"check", "lost.onnx", "sound.onnx"}), 1, "lost.onnx: 1 error\nerror[dangling-name]");
    VERIFY_EXITS(program.call({"check", "lost.onnx", "sound.onnx", "--markdown"}), 1, "report on sound.onnx");
    VERIFY_EXITS(program.call({"check", "lost.onnx", "sound.onnx", "--error", "x"}), 2, "one model");

    const Outcome all = program.call({"check", "absent.onnx", "lost.onnx", "sound.onnx", "--json"});
    QCOMPARE(all.status, 2);
    const QJsonValue models = all.json()["models"];
    for (const int i : {0, 1, 2}) QCOMPARE(models[i]["status"].toInt(-1), 2 - i);
    QVERIFY(models[0]["error"].toString().contains("absent.onnx"));
    QCOMPARE(models[1]["model"].toString(), "lost.onnx");
    QCOMPARE(models[1]["diagnostics"], program.call({"check", "lost.onnx", "--json"}).json()["diagnostics"]);
  }

  void runReportsTheFailureInJson() {
    const Outcome run = program_.callOnExample("run", "shared-symbol", "bad.npz", {"--json"});
    QCOMPARE(run.status, 1);
    const QJsonValue first = run.json()["diagnostics"][0];
    QCOMPARE(first["code"].toString(), "shared-symbol");
    QCOMPARE(first["severity"].toString(), "error");
    QCOMPARE(first["node"].toString(), "/MatMul_7");
    QVERIFY(first["node_id"].isDouble() && first["message"].isString());
    QCOMPARE(first["causes"][0]["kind"].toString(), "symbol");
    QCOMPARE(first["causes"][0]["name"].toString(), "seq_len");
    QCOMPARE(first["fixes"][0]["confidence"].toString(), "certain");
    QVERIFY(first["runtime_message"].toString().contains("re-use buffer"));
  }

  void fixWritesAProvenModelOrNone() {
    const Outcome fix = program_.callOnExample("fix", "shared-symbol", "bad.npz", {"-o", "fixed.onnx", "--json"});
    QCOMPARE(fix.status, 0);
    for (const char* key : {"diagnostics", "applied", "changes", "proof"})
      QVERIFY2(!fix.json()[key].toArray().isEmpty(), key);
    QCOMPARE(program_.call({"run", "fixed.onnx", "--feed", examplePath("shared-symbol", "bad.npz").c_str()}).status, 0);
    QCOMPARE(program_.callOnExample("fix", "position-table", "bad.npz", {"-o", "none.onnx", "--guess"}).status, 1);
    QCOMPARE(program_.folder.names(), QStringList{"fixed.onnx"});
  }

  void fixPrintsFewChangesOfARewriteForATarget() {
    const ProgramRun program;
    const QStringList options{"--provider", "openvino", "-o", "fixed.onnx"};
    const Outcome json = program.callOnExample("fix", "ml-operators", "bad.npz", options + QStringList{"--json"});
    const qsizetype omitted = json.json()["changes"].toArray().size() - 3;
    QVERIFY(omitted > 0);
    const QByteArray line = "and " + QByteArray::number(omitted) + " more; --json lists them";
    VERIFY_EXITS(program.callOnExample("fix", "ml-operators", "bad.npz", options), 0, line);
  }

  void fixSaysThatAGuessIsLeft() {
    const ProgramRun program;
    program.writeModel("model.onnx", R"(g (float[n,4] x) => (float[n,4] y) <int64 last = {2}, int64[2] to = {3, 4}> {
        r = Reshape(x, to)  row = Gather(r, last)  y = Add(r, row) })");
    VERIFY_EXITS(program.call({"fix", "model.onnx", "-o", "out.onnx"}), 0, "--guess would apply");
    VERIFY_EXITS(program.call({"fix", "model.onnx", "-o", "out.onnx", "--guess"}), 0,
                 "Not checked whether it gives what its parts give along n or gives your program's outputs");
    const QJsonValue fix = program.call({"check", "model.onnx", "--json"}).json()["diagnostics"][0]["fixes"][0];
    QVERIFY(fix["assumption"].toString().contains("when n was 3"));
    QVERIFY(!fix["objections"].toArray().isEmpty());
  }

  void fixSaysWhyItChangesNothing() {
    const ProgramRun program;
    program.writeModel("sound.onnx", "g (float[n] x) => (float[n] y) { y = Relu(x) }");
    VERIFY_EXITS(program.call({"fix", "sound.onnx", "-o", "out.onnx"}), 0, "Found nothing to repair");
    program.writeModel("lost.onnx", "g (float[n] x) => (float[n] y) { y = Add(x, lost) }");
    VERIFY_EXITS(program.call({"fix", "lost.onnx", "-o", "out.onnx"}), 1, "error[dangling-name]: no repair is known");
    program.writeModel("folded.onnx", "g (float[3] x) => (float[3] y) <float[3] w = {5, 1, 7}> { y = Add(x, w) }");
    VERIFY_EXITS(program.call({"fix", "folded.onnx", "--shape", "x=4", "-o", "out.onnx"}), 1,
                 "error[feed-size]: no repair is known. Its help says what you can do.");
  }
};

REGISTER_TEST(DiagnosingCommandsTest)

}  // namespace onnxscope

#include "diagnosing_commands_test.moc"
