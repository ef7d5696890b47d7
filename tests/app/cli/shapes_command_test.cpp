#include <QCoreApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <QTemporaryDir>

#include "core/model/save.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

class ShapesCommandTest : public QObject {
  Q_OBJECT

  // Empty unless it exits 0.
  static QByteArray shapes(const QStringList& arguments) {
    QProcess program;
    program.start(QCoreApplication::applicationDirPath() + "/onnxscope", QStringList{"shapes"} + arguments);
    program.waitForFinished(120'000);
    return program.exitStatus() == QProcess::NormalExit && program.exitCode() == 0 ? program.readAllStandardOutput()
                                                                                   : "";
  }

 private slots:
  void writesOneJsonObject() {
    const QTemporaryDir folder;
    const QString path = folder.filePath("model.onnx");
    const ModelPtr model = modelFromText(R"(g (float["my rows",4] "größe", float[] z) => (y, w) {
      [halve] y, rest = Split<num_outputs=2>("größe")
      w = Relu(z)
    })");
    VERIFY_OK(saveModel(*model, path.toStdString()));
    const QJsonDocument report = QJsonDocument::fromJson(shapes({path, "--json", "--dim", "my rows=5"}));
    QCOMPARE(report["tensors"]["größe"]["type"], "float32");
    QCOMPARE(report["tensors"]["y"]["shape"].toArray(), (QJsonArray{"(my_rows + 1) // 2", 4}));
    QCOMPARE(report["tensors"]["y"]["sizes"].toArray(), (QJsonArray{3, 4}));
    QVERIFY(report["tensors"]["w"]["shape"].isNull());
    QCOMPARE(report["symbols"]["my_rows"], "my rows");
    QCOMPARE(report["requirements"][0]["node"], "halve");
    QCOMPARE(report["requirements"][0]["met"], true);
  }

  void showsWhatAFeedBreaksAndStillSucceeds() {
    const QByteArray text =
        shapes({examplePath("position-table").c_str(), "--feed", examplePath("position-table", "bad.npz").c_str()});
    QVERIFY2(text.contains("✕ (height // 16) * (width // 16) must be 504  for /Add"), text.right(600));
    QVERIFY(text.contains("/Add fails: cannot broadcast [1, 9, 32] with [1, 505, 32]: axis 1 is 9 and 505"));
    QVERIFY(text.contains("Nearest sizes that work"));
  }
};

REGISTER_TEST(ShapesCommandTest)

}  // namespace onnxscope

#include "shapes_command_test.moc"
