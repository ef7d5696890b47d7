#include <fmt/core.h>

#include "tests/app/cli/program.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

// A job that cannot be done exits with 2, names the cause and writes no file.
class RefusalsTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

 private slots:
  void initTestCase() {
    program_.writeModel("model.onnx", "g (float[n] x) => (float[n] y) { y = Relu(x) }");
    program_.folder.write("x.csv", "1,2,3\n");
    program_.folder.write("cut.onnx", contentsOf(examplePath("shared-symbol")).substr(0, 5000));
    program_.folder.write("cut.npz", contentsOf(examplePath("shared-symbol", "bad.npz")).substr(0, 100));
  }

  void cleanup() { QCOMPARE(program_.folder.names(), (QStringList{"cut.npz", "cut.onnx", "model.onnx", "x.csv"})); }

  void badArguments_data() {
    QTest::addColumn<QString>("message");
    QTest::newRow("run") << "MODEL is required";
    QTest::newRow("run model.onnx --fast") << "--fast";
    QTest::newRow("fix model.onnx") << "--output is required";
    QTest::newRow("run model.onnx --provider torch") << "torch";
    QTest::newRow("run model.onnx --optimize most") << "none, basic, extended or all";
    QTest::newRow("run model.onnx --provider eigen --provider openvino") << "twice for compare";
    QTest::newRow("run model.onnx --provider-option fast") << "KEY=VALUE";
    QTest::newRow("run model.onnx --runtime-library absent.so") << "absent.so";
    QTest::newRow("run model.onnx --until nowhere") << "no node named nowhere";
    QTest::newRow("run model.onnx --step --profile") << "does not go with --step";
    QTest::newRow("run model.onnx --dim rows=2") << "rows";
    QTest::newRow("run model.onnx --feed absent.npz") << "absent.npz";
    QTest::newRow("run model.onnx --feed cut.npz") << "cut.npz";
    QTest::newRow("run model.onnx --save absent/out.npz") << "absent/out.npz";
    QTest::newRow("run model.onnx --save ./model.onnx") << "is the model";
    QTest::newRow("run model.onnx --feed x=x.csv --save x.csv") << "is a feed";
    QTest::newRow("fix model.onnx --feed x=x.csv -o x.csv") << "is a feed";
    QTest::newRow("compare model.onnx --blame --save-optimized model.onnx") << "is the model";
    QTest::newRow("render model.onnx -o out.gif") << ".svg";
    QTest::newRow("compare model.onnx --against absent.onnx") << "absent.onnx";
    QTest::newRow("compare model.onnx --blame --expected out.npz") << "only one of";
    QTest::newRow("compare model.onnx --save-optimized out.onnx") << "goes with --blame";
    QTest::newRow("model.onnx") << "no display";
    QTest::newRow("model.onnx --screenshot out.png --size big") << "WIDTHxHEIGHT";
    QTest::newRow("model.onnx --screenshot absent/out.png") << "cannot write absent/out.png";
  }

  void badArguments() {
    QFETCH(QString, message);
    const Outcome refused = program_.call(QString(QTest::currentDataTag()).split(' '));
    VERIFY_EXITS(refused, 2, message.toUtf8());
    QCOMPARE(refused.output, "");
  }

  void badArgumentsAreAnErrorInJsonToo() {
    const Outcome refused = program_.call({"fix", "model.onnx", "--json"});
    QCOMPARE(refused.status, 2);
    QCOMPARE(refused.json()["error"], "--output is required");
  }

  void aFullDiskUnderStandardOutput() {
    VERIFY_EXITS(program_.call({"shapes", "model.onnx", "--json"}, "/dev/full"), 2, "cannot write to standard output");
  }

  void functionsPastTheLimits() {
    const ProgramRun program;
    for (const auto& [depth, calls, message] :
         {std::tuple(65, "", "nested more than"), {30, "u = l.F{1}(p)", "expand to"}}) {
      std::string text = R"(<ir_version: 10, opset_import: ["": 20, "l": 1]> g (float x) => (float y) { y = l.F0(x) })";
      for (int i = 0; i < depth; ++i) {
        const std::string body = std::string("F{0} (p) => (q) {{ q = l.F{1}(p) ") + calls + " }}";
        text += R"(<domain: "l", opset_import: ["l": 1]>)" + fmt::format(fmt::runtime(body), i, i + 1);
      }
      program.writeModel("deep.onnx", text);
      for (const char* command : {"check", "run"}) VERIFY_EXITS(program.call({command, "deep.onnx"}), 2, message);
    }
  }

  void aWeightPastTheLimit() {
    const auto field = [](char number, const std::string& bytes) {
      return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
    };
    // A sparse initializer w of 2^33 floats, none of them stored. The field merges into the graph.
    const std::string values = std::string("\x08\x00\x10\x01", 4) + field(8, "w");
    const std::string sparse = field(1, values) + field(2, {"\x08\x00\x10\x07", 4}) + "\x18\x80\x80\x80\x80\x20";
    const ProgramRun program;
    program.writeModel("small.onnx", "g (float[1] x) => (float[1] y) { m = ReduceMax(w)  y = Add(x, m) }");
    program.folder.write("large.onnx", contentsOf(program.folder.path("small.onnx")) + field(7, field(15, sparse)));
    VERIFY_EXITS(program.call({"run", "large.onnx", "--provider", "eigen"}), 2, "past the limit");
    VERIFY_EXITS(program.call({"run", "large.onnx", "--step"}), 2, "past the limit");
  }

  void unreadableModels() {
    for (const QString command : {"shapes", "check", "run", "compare", "fix -o out.onnx", "edit -o out.onnx",
                                  "reduce -o out.onnx", "render -o out.svg"}) {
      for (const char* file : {"absent.onnx", "cut.onnx"}) {
        const Outcome refused = program_.call(command.split(' ') << file << "--json");
        VERIFY_EXITS(refused, 2, file);
        QVERIFY(refused.json()["error"].toString().contains(file) && refused.errors.contains(file));
      }
    }
  }
};

REGISTER_TEST(RefusalsTest)

}  // namespace onnxscope

#include "refusals_test.moc"
