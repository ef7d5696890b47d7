#include <QImage>
#include <QXmlStreamReader>

#include "tests/app/cli/program.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

class PictureCommandsTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  QImage image(const char* name) const { return QImage(program_.folder.path(name).c_str()); }

 private slots:
  void initTestCase() {
    program_.writeModel("model.onnx",
                        R"(g (float[batch,4] x) => (float[batch,4] y) { ["a<b"] s = Relu(x)  y = Neg(s) })");
  }

  void rendersSvgWithRealText() {
    VERIFY_EXITS(program_.call({"render", "model.onnx", "-o", "graph.svg"}), 0, "Wrote graph.svg");
    QXmlStreamReader reader(QByteArray::fromStdString(program_.folder.read("graph.svg")));
    QString text;
    while (!reader.atEnd())
      if (reader.readNext() == QXmlStreamReader::Characters) text += reader.text();
    QVERIFY(!reader.hasError());
    for (const char* word : {"Relu", "a<b", "batch"}) QVERIFY2(text.contains(word), word);
  }

  void rendersTheSizesThatAreGiven() {
    QCOMPARE(program_.call({"render", "model.onnx", "-o", "sized.svg", "--dim", "batch=731"}).status, 0);
    QVERIFY(program_.folder.read("sized.svg").find("731") != std::string::npos);
  }

  void rendersPngInEitherThemeAndDirection() {
    QCOMPARE(program_.call({"render", "model.onnx", "-o", "down.png"}).status, 0);
    QCOMPARE(program_.call({"render", "model.onnx", "-o", "across.png", "--horizontal", "--theme", "dark"}).status, 0);
    const QImage down = image("down.png");
    const QImage across = image("across.png");
    QVERIFY(across.width() > down.width() && across.height() < down.height());
    QVERIFY(down.pixelColor(0, 0).lightness() > 200 && across.pixelColor(0, 0).lightness() < 60);
  }

  void rendersPdf() {
    QCOMPARE(program_.call({"render", "model.onnx", "-o", "graph.pdf", "--flat", "--json"}).json()["output"],
             "graph.pdf");
    QVERIFY(program_.folder.read("graph.pdf").starts_with("%PDF-"));
  }

  void aScreenshotShowsTheRunAndRemembersNothing() {
    const QStringList window{examplePath("shared-symbol").c_str(), "--size", "1366x768", "--screenshot"};
    QCOMPARE(program_.call(window + QStringList{"opened.png"}).status, 0);
    QCOMPARE(program_.call(window + QStringList{"failed.png", "--run"}).status, 0);
    QCOMPARE(image("opened.png").size(), QSize(1366, 768));
    QCOMPARE(image("failed.png").size(), QSize(1366, 768));
    QVERIFY(image("opened.png") != image("failed.png"));
    QVERIFY(!QFileInfo::exists(program_.folder.path("home").c_str()));
  }
};

REGISTER_TEST(PictureCommandsTest)

}  // namespace onnxscope

#include "picture_commands_test.moc"
