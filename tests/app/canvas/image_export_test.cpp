#include "app/canvas/image_export.h"

#include <QAction>
#include <QFileDialog>
#include <QImageReader>
#include <QLineEdit>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QXmlStreamReader>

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
