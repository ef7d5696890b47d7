#include "app/canvas/painting/svg_file.h"

#include <QPainter>
#include <QPainterPath>

#include <cmath>
#include <span>

#include "app/style/theme.h"

namespace onnxscope::canvas {
namespace {

double inHundredths(double number) { return std::round(number * 100) / 100; }

std::string xmlEscaped(const QString& text) { return text.toHtmlEscaped().toStdString(); }

}  // namespace

bool SvgEngine::begin(QPaintDevice* device) {
  write(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}pt" height="{1}pt" viewBox="0 0 {0} {1}")",
        device->width(), device->height());
  write(R"( font-family="{}, Helvetica, Arial, sans-serif">
<title>ONNX graph</title>
<desc>Drawn by onnxscope</desc>
<g>
)",
        xmlEscaped(interfaceFont().family()));
  return true;
}

bool SvgEngine::end() {
  write("</g>\n</svg>\n");
  return true;
}

void SvgEngine::fillRoundedRect(const QRectF& rect, double radius, const QColor& colour) {
  if (rect.isEmpty()) return;
  openRect(rect);
  if (radius > 0) write(R"( rx="{}")", inHundredths(radius));
  writeColour("fill", colour);
  write("/>\n");
}

void SvgEngine::drawText(QPointF baseline, const QString& text, const QFont& font, const QColor& colour) {
  open("text");
  write(R"( x="{}" y="{}" font-size="{}")", inHundredths(baseline.x()), inHundredths(baseline.y()), font.pixelSize());
  if (font.weight() != QFont::Normal) write(R"( font-weight="{}")", static_cast<int>(font.weight()));
  // Browsers heed this only on the element itself.
  if (text != text.simplified()) write(R"( xml:space="preserve")");
  writeColour("fill", colour);
  write(">{}</text>\n", xmlEscaped(text));
}

void SvgEngine::drawRects(const QRectF* rects, int count) {
  for (const QRectF& rect : std::span(rects, count)) {
    openRect(rect.normalized());
    closeShape();
  }
}

void SvgEngine::drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) {
  open(mode == PolylineMode ? "polyline" : "polygon");
  write(R"( points=")");
  for (int index = 0; index < count; ++index) writePoint(index == 0 ? "" : " ", points[index]);
  write("\"");
  closeShape(mode != PolylineMode);
}

void SvgEngine::drawPath(const QPainterPath& path) {
  // In the order of QPainterPath::ElementType.
  constexpr std::string_view commands[] = {"M", "L", "C", " "};
  if (path.isEmpty()) return;
  open("path");
  write(R"( d=")");
  for (int index = 0; index < path.elementCount(); ++index) {
    writePoint(commands[path.elementAt(index).type], path.elementAt(index));
  }
  write("\"");
  closeShape();
}

void SvgEngine::open(std::string_view element) {
  if (painter()->worldTransform() != transform_) {
    transform_ = painter()->worldTransform();
    write("</g>\n<g transform=\"matrix({} {} {} {} {} {})\">\n", transform_.m11(), transform_.m12(), transform_.m21(),
          transform_.m22(), transform_.dx(), transform_.dy());
  }
  write("<{}", element);
}

void SvgEngine::openRect(const QRectF& rect) {
  open("rect");
  write(R"( x="{}" y="{}" width="{}" height="{}")", inHundredths(rect.x()), inHundredths(rect.y()),
        inHundredths(rect.width()), inHundredths(rect.height()));
}

void SvgEngine::writePoint(std::string_view before, QPointF point) {
  write("{}{},{}", before, inHundredths(point.x()), inHundredths(point.y()));
}

void SvgEngine::writeColour(std::string_view property, const QColor& colour) {
  write(R"( {}="#{:06x}")", property, colour.rgb() & RGB_MASK);
  if (colour.alpha() < 255) write(R"( {}-opacity="{}")", property, inHundredths(colour.alphaF()));
}

// With the painter's brush and pen.
void SvgEngine::closeShape(bool isFilled) {
  if (isFilled && painter()->brush().style() != Qt::NoBrush) {
    writeColour("fill", painter()->brush().color());
  } else {
    write(R"( fill="none")");
  }
  if (const QPen& pen = painter()->pen(); pen.style() != Qt::NoPen) {
    writeColour("stroke", pen.color());
    if (pen.widthF() != 0 && pen.widthF() != 1) write(R"( stroke-width="{}")", inHundredths(pen.widthF()));
    if (pen.capStyle() == Qt::RoundCap) write(R"( stroke-linecap="round" stroke-linejoin="round")");
  }
  write("/>\n");
}

int SvgFile::metric(PaintDeviceMetric metric) const {
  switch (metric) {
    case PdmWidth: return size_.width();
    case PdmHeight: return size_.height();
    case PdmDpiX:
    case PdmDpiY: return 72;
    case PdmDevicePixelRatio: return 1;
    case PdmDevicePixelRatioScaled: return static_cast<int>(devicePixelRatioFScale());
    default: return 0;
  }
}

}  // namespace onnxscope::canvas
