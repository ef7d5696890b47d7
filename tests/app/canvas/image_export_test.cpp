#include "app/canvas/image_export.h"

#include <QAction>
#include <QFileDialog>
#include <QImageReader>
#include <QLineEdit>
#include <QPainter>
#include <QRegularExpression>
#include <QSvgRenderer>
#include <QTemporaryDir>
#include <QXmlStreamReader>

#include "app/canvas/painting/svg_file.h"
#include "tests/app/canvas/shown_view.h"
#include "tests/support/layered_model.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

QByteArray contentsOf(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

}  // namespace

class ImageExportTest : public QObject {
  Q_OBJECT

  Result<std::string> save(const ShownView& shown, const QString& name) {
    return canvas::exportImage(shown.scene(), {}, lightTheme(), folder_.filePath(name).toStdString());
  }

  QTemporaryDir folder_;

 private slots:
  void svgHasRealTextAndNamesStayText() {
    const ShownView shown(
        modelFromText("g (float[batch, 2] x) => (y) { [\"<script>&\x01\xef\xbf\xbf\"] y = Relu(x) }"));
    VERIFY_OK(save(shown, "graph.SVG"));
    QXmlStreamReader reader(contentsOf(folder_.filePath("graph.SVG")));
    QStringList texts;
    while (!reader.atEnd()) {
      if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
        texts << reader.readElementText();
    }
    QVERIFY2(!reader.hasError(), qPrintable(reader.errorString()));
    QVERIFY(texts.contains("Relu") && texts.contains("f32 [batch, 2]"));
    QCOMPARE(texts.filter("<script>&\\x01").size(), 1);
  }

  void everyLabelIsWrittenInFull() {
    ShownView shown(exampleModel("cache-mask"));
    shown.view.setFlat(true);
    shown.settle();
    VERIFY_OK(save(shown, "flat.svg"));
    // A label is in several pieces where some of its axes are bold.
    const QString svg = QString(contentsOf(folder_.filePath("flat.svg"))).remove(QRegularExpression("<[^>]*>|\\n"));
    std::map<std::string, int> labels;
    for (const layout::Outlet& outlet : shown.scene().diagram.outlets) ++labels[outlet.label.text];
    for (const auto& [label, count] : labels) QVERIFY2(svg.count(label.c_str()) >= count, label.c_str());
  }

  void svgShowsWhatPngDoes() {
    ShownView shown(layeredModel(2));
    shown.view.setFlat(true);
    shown.settle();
    VERIFY_OK(save(shown, "same.svg"));
    VERIFY_OK(save(shown, "same.png"));
    const QImage png(folder_.filePath("same.png"));
    QImage svg(png.size(), png.format());
    QPainter painter(&svg);
    // Qt reads no list of families.
    QSvgRenderer(contentsOf(folder_.filePath("same.svg")).replace(", Helvetica, Arial, sans-serif", ""))
        .render(&painter);
    // From afar, where it does not matter how letters and lines fall on pixels.
    const auto fromAfar = [](const QImage& image) {
      return image.scaled(image.size() / 16, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    };
    const QImage expected = fromAfar(png);
    const QImage actual = fromAfar(svg);
    int furthest = 0;
    for (qsizetype at = 0; at < expected.sizeInBytes(); ++at) {
      furthest = std::max(furthest, std::abs(expected.constBits()[at] - actual.constBits()[at]));
    }
    QVERIFY2(furthest < 32, qPrintable(QString::number(furthest)));
  }

  void svgKeepsEveryDigitOfALongGraph() {
    canvas::SvgFile file({100, 9'000'000});
    QPainter(&file).fillRect(QRectF(1, 8'765'432.25, 2, 3), Qt::red);
    QVERIFY(file.bytes().find(R"(<rect x="1" y="8765432.25" width="2" height="3" fill="#ff0000"/>)") !=
            std::string::npos);
  }

  void aLongPngIsScaledDownWithANotice() {
    ShownView shown(layeredModel(60));
    QCOMPARE(save(shown, "small.png").value(), "");
    shown.view.setFlat(true);
    shown.settle();
    QVERIFY(save(shown, "long.png").value().find("scaled down") != std::string::npos);
    const int height = QImageReader(folder_.filePath("long.png")).size().height();
    QVERIFY(height > 10'000 && height < 32'768);
  }

  void refusesWhatItCannotWrite() {
    const ShownView shown(layeredModel(1));
    VERIFY_FAILS(save(shown, "graph.jpg"), ".svg, .png or .pdf");
    VERIFY_FAILS(save(shown, "missing/graph.png"), "missing");
  }

  void theMenuWritesAPdf() {
    ShownView shown(layeredModel(1));
    QString notice;
    connect(&shown.view, &GraphView::noticed, this, [&](const QString& text) { notice = text; });
    shown.view.exportImageAction()->trigger();
    auto* dialog = shown.view.findChild<QFileDialog*>();
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(folder_.filePath("graph.pdf"));
    static_cast<QDialog*>(dialog)->accept();
    QTRY_VERIFY_WITH_TIMEOUT(!notice.isEmpty(), 60'000);
    QVERIFY2(notice.startsWith("Saved"), qPrintable(notice));
    const QByteArray pdf = contentsOf(folder_.filePath("graph.pdf"));
    QVERIFY(pdf.startsWith("%PDF") && pdf.contains("/Font"));
  }
};

REGISTER_TEST(ImageExportTest)
#include "image_export_test.moc"
