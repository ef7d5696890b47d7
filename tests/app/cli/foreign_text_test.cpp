#include <QScopeGuard>
#include <QXmlStreamReader>

#include "core/model/editor.h"
#include "core/model/save.h"
#include "tests/app/cli/program.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"
#include "tests/support/toy_decoder.h"

namespace onnxscope {

// Text that others wrote is shown, and neither drives the terminal nor becomes markup.
class ForeignTextTest : public QObject {
  Q_OBJECT

  static constexpr const char* hostile = "\x1b[2J<script>";
  ProgramRun program_;

  void verifyShownAsText(const QStringList& arguments) const {
    const Outcome outcome = program_.call(arguments);
    const QByteArray printed = outcome.output + outcome.errors;
    QVERIFY2(printed.contains("\\x1b[2J<script>") && !printed.contains('\x1b'), printed);
  }

 private slots:
  void initTestCase() {
    const ModelPtr model = modelFromText("g (float[n,2] x) => (float[n,2] logits) { [relu] logits = Relu(x) }");
    ModelEditor editor(model);
    editor.node(nodeNamed(*model, "relu")).name = hostile;
    VERIFY_OK(saveModel(*editor.finish(), program_.folder.path("named.onnx")));
    program_.writeModel("plain.onnx", "g (float[n,2] x) => (float[n,2] logits) { logits = Abs(x) }");
    program_.folder.write("x.csv", "0,9");
  }

  void aNodesName() {
    verifyShownAsText({"diff", "plain.onnx", "named.onnx"});
    verifyShownAsText({"cost", "named.onnx"});
    VERIFY_EXITS(program_.call({"render", "named.onnx", "-o", "graph.svg"}), 0, "Wrote");
    QXmlStreamReader svg(QByteArray::fromStdString(program_.folder.read("graph.svg")));
    while (!svg.atEnd()) QVERIFY(svg.readNext() != QXmlStreamReader::StartElement || svg.name() != u"script");
    QVERIFY2(!svg.hasError(), qPrintable(svg.errorString()));
  }

  void aLabel() {
    program_.folder.write("labels.txt", fmt::format("cat\n{}\n", hostile));
    verifyShownAsText({"run", "plain.onnx", "--feed", "x.csv", "--labels", "labels.txt"});
  }

  void aToken() {
    qputenv("PYTHONPATH", tokenizersPath().c_str());
    const auto unset = qScopeGuard([] { qunsetenv("PYTHONPATH"); });
    program_.writeModel("decoder.onnx", ToyDecoder().text());
    QString tokenizer = QString::fromStdString(ToyDecoder::tokenizerJson());
    program_.folder.write("tokenizer.json", tokenizer.replace("\"b\"", "\"\\u001b[2J<script>\"").toStdString());
    verifyShownAsText(
        {"decode", "decoder.onnx", "--ids", "1,2", "--tokens", "2", "--python", testPythonPath().c_str()});
  }

  void aStackTrace() {
    const ModelPtr model = modelFromText("g (float[2] x, float[3] z) => (float[2] y) { [add] y = Add(x, z) }");
    ModelEditor editor(model);
    editor.node(nodeNamed(*model, "add")).metadata = {
        {"pkg.torch.onnx.stack_trace", fmt::format("File \"{0}.py\", line 3, in {0}\n  {0}", hostile)}};
    VERIFY_OK(saveModel(*editor.finish(), program_.folder.path("traced.onnx")));
    verifyShownAsText({"check", "traced.onnx"});
  }

  void aTargetsMessage() {
    program_.folder.write("target.py",
                          "def describe():\n    return 'Target', '1'\n"
                          "def load(path, feeds, options):\n    raise RuntimeError('no ' + options['says'])\n");
    verifyShownAsText({"check", "plain.onnx", "--provider", "python:target.py", "--provider-option",
                       QString("says=") + hostile, "--python", testPythonPath().c_str()});
  }
};

REGISTER_TEST(ForeignTextTest)

}  // namespace onnxscope

#include "foreign_text_test.moc"
