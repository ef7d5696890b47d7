#include "app/canvas/painting/brush.h"

#include <QPaintEngine>

#include <cmath>

#include "app/canvas/painting/svg_file.h"

namespace onnxscope::canvas {
namespace {

constexpr double titleZoom = 0.3;
constexpr size_t mostTitles = 60;
constexpr double widestChip = 110;

// Strokes within a square from -1 to 1.
QList<QPolygonF> strokesOf(Symbol which) {
  const auto line = [](std::initializer_list<QPointF> points) { return QPolygonF(QList<QPointF>(points)); };
  switch (which) {
    case Symbol::Plus: return {line({{-1, 0}, {1, 0}}), line({{0, -1}, {0, 1}})};
    case Symbol::Minus: return {line({{-1, 0}, {1, 0}})};
    case Symbol::Cross: return {line({{-1, -1}, {1, 1}}), line({{-1, 1}, {1, -1}})};
    case Symbol::Tick: return {line({{-1, 0.1}, {-0.3, 0.8}, {1, -0.7}})};
    case Symbol::Bang: return {line({{0, -1}, {0, 0.2}}), line({{0, 0.95}, {0, 1}})};
    case Symbol::Right: return {line({{-0.5, -1}, {0.5, 0}, {-0.5, 1}})};
    case Symbol::Left: return {line({{0.5, -1}, {-0.5, 0}, {0.5, 1}})};
    case Symbol::Down: return {line({{-1, -0.5}, {0, 0.5}, {1, -0.5}})};
    case Symbol::Up: return {line({{-1, 0.5}, {0, -0.5}, {1, 0.5}})};
    case Symbol::Diamond: return {line({{-1, 0}, {0, -1}, {1, 0}, {0, 1}, {-1, 0}})};
  }
  return {};
}

}  // namespace

Brush::Brush(QPainter& target, const Picture& picture)
    : Picture(picture),
      painter(target),
      placement(*picture.scene.placement),
      pixel(target.paintEngine()->type() == QPaintEngine::Raster ? 1 / target.deviceTransform().m11() : 0) {}

double Brush::snapped(double position) const { return pixel == 0 ? position : std::round(position / pixel) * pixel; }

QRectF Brush::snapped(const QRectF& rect) const {
  return {QPointF(snapped(rect.left()), snapped(rect.top())), QPointF(snapped(rect.right()), snapped(rect.bottom()))};
}

void Brush::fill(const QRectF& rect, double radius, const QColor& colour) const {
  if (SvgEngine* svg = SvgEngine::of(painter)) return svg->fillRoundedRect(rect, radius, colour);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawRoundedRect(rect, radius, radius);
}

// Two fills cost less than a fill and a stroke.
void Brush::panel(const QRectF& rect, double radius, const QColor& inside, const QColor& border, double width) const {
  width = thickness(width);
  if (inside != border) fill(rect, radius, border);
  const double inset = inside != border ? width : 0;
  fill(rect.adjusted(inset, inset, -inset, -inset), radius - inset, inside);
}

void Brush::symbol(Symbol which, QPointF centre, double reach, const QColor& colour, double width) const {
  painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  const QTransform place(reach, 0, 0, reach, centre.x(), centre.y());
  for (const QPolygonF& stroke : strokesOf(which)) painter.drawPolyline(place.map(stroke));
}

void Brush::textAround(QPointF centre, Style style, std::string_view text, double room, const QColor& colour) const {
  const TextCache::Line& line = textCache.fit(style, text, room);
  TextCache::draw(painter, line, centre - QPointF(line.width / 2, 0), colour);
}

double Brush::textFrom(QPointF left, Style style, std::string_view text, double room, const QColor& colour) const {
  if (text.empty()) return 0;
  const TextCache::Line& line = textCache.fit(style, text, room);
  TextCache::draw(painter, line, left, colour);
  return line.width;
}

double Brush::textUpTo(QPointF right, Style style, std::string_view text, double room, const QColor& colour) const {
  if (text.empty()) return 0;
  const TextCache::Line& line = textCache.fit(style, text, room);
  TextCache::draw(painter, line, right - QPointF(line.width, 0), colour);
  return line.width;
}

double Brush::chip(QPointF right, std::string_view text, const QColor& inside, const QColor& ink) const {
  const TextCache::Line& line = textCache.fit(Style::SmallBold, text, widestChip);
  const QRectF rect(right.x() - line.width - 12, right.y() - 7.5, line.width + 12, 15);
  fill(rect, 7.5, inside);
  TextCache::draw(painter, line, {rect.left() + 6, right.y()}, ink);
  return rect.left();
}

void Brush::badge(int index, QPointF right) const {
  const auto text = overlay.badges.find(index);
  if (text != overlay.badges.end()) chip(right, text->second, colours.terminal.solid, colours.terminal.title);
}

QColor signalColour(const Colours& colours, uint16_t flags) {
  if ((flags & Failed) != 0) return colours.theme.failure;
  if ((flags & (Selected | Current)) != 0) return colours.theme.accent;
  if ((flags & (Cause | Warned)) != 0) return colours.cause;
  if ((flags & (Found | Trail | Breakpoint)) != 0) return colours.theme.accent;
  if ((flags & Changed) != 0) return colours.changed;
  if ((flags & Added) != 0) return colours.theme.success;
  if ((flags & Removed) != 0) return colours.theme.muted;
  return {};
}

void paint(QPainter& painter, const Picture& picture) {
  picture.textCache.clearIfFull();
  const Brush brush(painter, picture);
  painter.setRenderHint(QPainter::Antialiasing);
  paintFrames(brush);
  paintRegions(brush);
  paintWires(brush);
  const bool isCrowded = picture.isInteractive && picture.zoom >= titleZoom && picture.zoom < readingZoom &&
                         brush.placement.cardIndex.find(picture.area).size() > mostTitles;
  if (picture.zoom >= titleZoom && !isCrowded) {
    paintTags(brush);
    paintCards(brush);
  } else {
    paintBlocks(brush);
  }
  if (picture.zoom < readingZoom) paintOverviewLabels(brush);
}

}  // namespace onnxscope::canvas
