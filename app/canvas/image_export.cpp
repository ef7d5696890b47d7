#include "app/canvas/image_export.h"

#include <QBuffer>
#include <QFileInfo>
#include <QPainter>
#include <QPdfWriter>
#include <QtMath>

#include <cmath>

#include "app/canvas/painting/legend.h"
#include "app/canvas/painting/picture.h"
#include "app/canvas/painting/svg_file.h"
#include "app/style/text.h"
#include "core/platform/atomic_file.h"

namespace onnxscope::canvas {
namespace {

constexpr double pageMargin = 28;
constexpr double sharpScale = 2;
constexpr double longestPngSide = 32'000;  // Qt's painter, and many viewers, stop at 32,767.
constexpr double mostPngPixels = 64e6;
constexpr double longestPdfSide = 14'400;  // In points: the format's limit.

QString suffixOf(const std::string& path) { return QFileInfo(qs(path)).suffix().toLower(); }

class ImageWriter {
 public:
  ImageWriter(const layout::Scene& scene, const Emphasis& emphasis, const Theme& theme)
      : scene_(scene), emphasis_(emphasis), colours_(theme), area_(scene.placement->bounds.grown(pageMargin)) {
    const QSizeF legend = legendSize(scene.diagram);
    legendCorner_ = {area_.left + pageMargin, area_.bottom - pageMargin / 2};
    if (!legend.isEmpty()) area_ = area_.united(plain(QRectF(legendCorner_, legend)).grown(pageMargin / 2));
    bytes_.open(QIODevice::WriteOnly);
  }

  std::string_view bytes() const { return {bytes_.data().constData(), static_cast<size_t>(bytes_.size())}; }

  void writeSvg() {
    SvgFile svg(sizeAt(1));
    draw(svg, 1, 1);
    bytes_.write(svg.bytes().data(), std::ssize(svg.bytes()));
  }

  void writePdf() {
    const double scale = std::min(0.75, longestPdfSide / std::max(area_.width(), area_.height()));
    QPdfWriter pdf(&bytes_);
    pdf.setCreator("onnxscope");
    pdf.setResolution(72);
    pdf.setPageSize(QPageSize(sizeAt(scale).expandedTo({3, 3}), QPageSize::Point, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    draw(pdf, scale, 1);
  }

  Result<std::string> writePng() {
    const double scale = std::min({sharpScale, longestPngSide / std::max(area_.width(), area_.height()),
                                   std::sqrt(mostPngPixels / area_.width() / area_.height())});
    QImage image(sizeAt(scale), QImage::Format_RGB32);
    if (image.isNull()) return fail("There is not enough memory for the picture");
    image.fill(colours_.theme.canvas);
    draw(image, scale, std::min(scale, 1.0));
    image.save(&bytes_, "PNG", 80);
    if (scale >= 1) return "";
    return fmt::format("The picture is too large for PNG, and was scaled down to {:.3g}%. SVG keeps every detail.",
                       scale * 100);
  }

 private:
  QSize sizeAt(double scale) const { return {qCeil(area_.width() * scale), qCeil(area_.height() * scale)}; }

  void draw(QPaintDevice& device, double scale, double zoom) const {
    QPainter painter(&device);
    painter.fillRect(QRect({}, sizeAt(scale)), colours_.theme.canvas);
    painter.scale(scale, scale);
    painter.translate(-area_.left, -area_.top);
    TextCache textCache;
    paint(painter, {scene_, emphasis_, Overlay(scene_, emphasis_), colours_, textCache, area_, zoom});
    painter.translate(legendCorner_);
    if (zoom >= readingZoom) paintLegend(painter, scene_.diagram, colours_, textCache);
  }

  const layout::Scene& scene_;
  const Emphasis& emphasis_;
  Colours colours_;
  layout::Rect area_;
  QPointF legendCorner_;
  QBuffer bytes_;
};

}  // namespace

Result<> checkImagePath(const std::string& path) {
  if (QStringList{"svg", "png", "pdf"}.contains(suffixOf(path))) return {};
  return fail("Cannot tell the format of \"{}\": end its name in .svg, .png or .pdf", path);
}

Result<std::string> exportImage(const layout::Scene& scene, const Emphasis& emphasis, const Theme& theme,
                                const std::string& path) {
  if (const Result<> checked = checkImagePath(path); !checked) return fail(checked.error());
  Result<AtomicFile> file = AtomicFile::create(path);
  if (!file) return fail(file.error());
  ImageWriter writer(scene, emphasis, theme);
  Result<std::string> notice;
  if (suffixOf(path) == "svg") writer.writeSvg();
  if (suffixOf(path) == "pdf") writer.writePdf();
  if (suffixOf(path) == "png") notice = writer.writePng();
  if (!notice) return notice;
  return file->write(writer.bytes()).and_then([&] { return file->commit(); }).map([&] { return *notice; });
}

}  // namespace onnxscope::canvas
