#include <QPainterPath>

#include "app/canvas/painting/brush.h"

namespace onnxscope::canvas {
namespace {

using layout::Point;
using layout::Tag;
using layout::Wire;
using namespace layout::measure;

constexpr double arrowZoom = 0.3;
constexpr double wireZoom = 0.05;
constexpr size_t mostSmoothWires = 500;
constexpr size_t mostWires = 900;

struct Stroke {
  QColor colour;
  bool isMarked = false;
};

Stroke strokeOf(const Brush& brush, const Wire& wire) {
  const layout::Diagram& diagram = brush.scene.diagram;
  const Colours& colours = brush.colours;
  const uint16_t own = brush.overlay.outlets[wire.outlet];
  const uint16_t from = brush.overlay.boxes[diagram.outlets[wire.outlet].box];
  const uint16_t to = wire.link < 0 ? 0 : brush.overlay.boxes[diagram.links[wire.link].to];
  constexpr int blamed = OnPath | Cause | Failed;
  if ((own & (Selected | Trail)) != 0 || brush.hover.outlet == wire.outlet) return {colours.theme.accent, true};
  if (((from | own) & (OnPath | Cause)) != 0 && (to & blamed) != 0) return {colours.cause, true};
  if (((from | to) & Dimmed) != 0) return {colours.faint};
  if (((from | to) & Selected) != 0) return {colours.theme.accent, true};
  return {colours.wire};
}

// The pieces that wires of one value and colour have drawn. Drawn twice, a shared trunk would look heavier.
struct Trunk {
  int outlet = -1;
  QColor colour;
  std::vector<std::pair<Point, Point>> pieces;

  bool add(Point from, Point to) {
    if (std::find(pieces.begin(), pieces.end(), std::pair(from, to)) != pieces.end()) return false;
    pieces.emplace_back(from, to);
    return true;
  }
};

// The middle of a sharp line lies on the edge of a pixel, or in its centre if the line is an odd number of them wide.
Point onPixel(const Brush& brush, Point point, double width) {
  double& across = brush.placement.horizontal ? point.y : point.x;
  across = brush.snapped(across - width / 2) + width / 2;
  return point;
}

// Only the pieces that can be seen.
QPainterPath pathOf(const Brush& brush, const Wire& wire, double width, double endGap, Trunk& trunk) {
  const bool horizontal = brush.placement.horizontal;
  const layout::Rect area = brush.area.grown(arrow);
  QPainterPath path;
  bool isJoined = false;
  for (size_t index = 1; index < wire.points.size(); ++index) {
    const Point a = onPixel(brush, wire.points[index - 1], width);
    Point b = onPixel(brush, wire.points[index], width);
    if (index + 1 == wire.points.size()) (horizontal ? b.x : b.y) -= endGap;
    const bool isStraight = horizontal ? a.y == b.y : a.x == b.x;
    const bool isDrawn =
        layout::Rect::around(a).united(layout::Rect::around(b)).touches(area) && (isStraight || trunk.add(a, b));
    if (isDrawn && !isJoined) path.moveTo(qt(a));
    isJoined = isDrawn;
    if (!isDrawn) continue;
    const Point middle{(a.x + b.x) / 2, (a.y + b.y) / 2};
    if (isStraight) {
      path.lineTo(qt(b));
    } else if (horizontal) {
      path.cubicTo({middle.x, a.y}, {middle.x, b.y}, qt(b));
    } else {
      path.cubicTo({a.x, middle.y}, {b.x, middle.y}, qt(b));
    }
  }
  return path;
}

void paintArrow(const Brush& brush, Point tip, const Stroke& stroke) {
  if (!brush.area.grown(arrow).contains(tip)) return;
  const double half = stroke.isMarked ? 4 : 3.2;
  const auto at = [&](Point offset) { return qt(tip + (brush.placement.horizontal ? transposed(offset) : offset)); };
  const QPointF corners[] = {at({0, 0}), at({-half, -arrow + 0.5}), at({half, -arrow + 0.5})};
  brush.painter.setPen(Qt::NoPen);
  brush.painter.setBrush(stroke.colour);
  brush.painter.drawConvexPolygon(corners, 3);
}

void paintWire(const Brush& brush, const Wire& wire, const Stroke& stroke, Trunk& trunk) {
  if (trunk.outlet != wire.outlet || trunk.colour != stroke.colour) trunk = {wire.outlet, stroke.colour};
  const bool hasArrow = wire.link >= 0 && brush.zoom >= arrowZoom;
  const double width = stroke.isMarked ? brush.thickness(std::max(1.8, 1.5 * brush.pixel)) : brush.thickness(1);
  // A pen of no width is one pixel wide, and several times faster than any other.
  const QPen pen(stroke.colour, width < 1.3 * brush.pixel ? 0 : width, Qt::SolidLine, Qt::FlatCap);
  brush.painter.strokePath(pathOf(brush, wire, width, hasArrow ? arrow - 2 : 0, trunk), pen);
  if (hasArrow) paintArrow(brush, onPixel(brush, wire.points.back(), width), stroke);
}

// One line, or two if an edit has made the text much longer than the place that the layout gave it.
std::vector<const TextCache::Line*> shapeLines(const Brush& brush, std::string_view text, double room) {
  const auto fit = [&](std::string_view part) { return &brush.textCache.fit(Style::Small, part, room); };
  const bool isTight = !brush.placement.horizontal && textMetrics().width(layout::Face::Small, text) > room;
  const size_t comma = isTight ? text.rfind(", ", text.size() * 3 / 5) : text.npos;
  if (comma == text.npos) return {fit(text)};
  return {fit(text.substr(0, comma + 1)), fit(text.substr(comma + 2))};
}

// It interrupts a vertical wire. A horizontal one runs between the shape and the real sizes.
void paintLabel(const Brush& brush, const Tag& tag, const QColor& mark, bool isDimmed) {
  const Colours& colours = brush.colours;
  const layout::Outlet& outlet = brush.scene.diagram.outlets[tag.outlet];
  const double room = tag.rect.width() + padding;
  std::vector<const TextCache::Line*> lines = shapeLines(brush, outlet.label, room);
  const size_t shapeCount = lines.size();
  if (const std::string sizes = sizesText(brush.scene, brush.emphasis, outlet.value); !sizes.empty()) {
    lines.push_back(&brush.textCache.fit(Style::SmallBold, sizes, room));
  }

  const QPointF centre = qt(tag.rect.centre());
  const bool horizontal = brush.placement.horizontal;
  const double pitch = horizontal ? labelLine + 4 : lines.size() > 2 ? labelLine - 1 : labelLine;
  const double height = pitch * static_cast<double>(horizontal ? 2 : lines.size());
  if (!horizontal) {
    double width = 0;
    for (const TextCache::Line* line : lines) width = std::max(width, line->width);
    const QRectF plate = qt(
        layout::Rect::hanging(centre.x(), centre.y() - height / 2 - 1, {mark.isValid() ? width + 8 : 4, height + 2}));
    const QColor& ground = brush.groundOf(tag.box);
    mark.isValid() ? brush.fill(plate, 4, mixed(ground, mark, 0.14)) : brush.painter.fillRect(plate, ground);
  }
  const QColor ink = mark.isValid() ? mixed(mark, colours.theme.text, 0.3) : colours.label;
  double y = centre.y() - (height - pitch) / 2;
  for (size_t index = 0; index < lines.size(); ++index, y += pitch) {
    const QColor& colour = isDimmed ? colours.faint : index < shapeCount ? ink : colours.theme.text;
    TextCache::draw(brush.painter, *lines[index], {centre.x() - lines[index]->width / 2, y}, colour);
  }
}

void paintStub(const Brush& brush, const Tag& tag, const QColor& mark, bool isDimmed) {
  const Colours& colours = brush.colours;
  const QRectF rect = brush.snapped(qt(tag.rect));
  const QColor ink = isDimmed ? colours.faint : mark.isValid() ? mark : colours.label;
  const QColor& ground = brush.groundOf(tag.box);
  brush.panel(rect, stub / 2, mixed(ground, ink, 0.08), mixed(ground, ink, 0.45));
  if (brush.zoom < readingZoom) return;
  const bool leaves = tag.kind == Tag::Kind::ToUses;
  const bool horizontal = brush.placement.horizontal;
  const Symbol symbol = horizontal ? (leaves ? Symbol::Right : Symbol::Left) : (leaves ? Symbol::Down : Symbol::Up);
  brush.symbol(symbol, {rect.left() + 11, rect.center().y()}, 3, ink, 1.2);
  brush.textFrom({rect.left() + stub + 1, rect.center().y()}, Style::Small, brush.scene.stubText(tag),
                 rect.width() - stub - 6, ink);
}

// More wires than a screen can tell apart are thinned out. A file gets them all.
void paintThinned(const Brush& brush, const std::vector<const Wire*>& wires) {
  Trunk trunk;
  const size_t stride = brush.isInteractive ? wires.size() / mostWires + 1 : 1;
  for (size_t index = 0; index < wires.size(); index += stride) {
    Stroke stroke = strokeOf(brush, *wires[index]);
    if (!stroke.isMarked && brush.zoom < arrowZoom) stroke.colour = mixed(brush.colours.faint, stroke.colour, 0.5);
    paintWire(brush, *wires[index], stroke, trunk);
  }
}

}  // namespace

void paintWires(const Brush& brush) {
  if (brush.zoom < wireZoom) return;
  auto visible = brush.placement.wireIndex.find(brush.area.grown(arrow));
  std::sort(visible.begin(), visible.end(), [](const auto& a, const auto& b) { return a.item < b.item; });
  std::vector<const Wire*> plain;
  std::vector<const Wire*> marked;
  for (const auto& entry : visible) {
    const Wire& wire = brush.placement.wires[entry.item];
    (strokeOf(brush, wire).isMarked ? marked : plain).push_back(&wire);
  }
  brush.painter.save();
  brush.painter.setRenderHint(QPainter::Antialiasing, !brush.isInteractive || visible.size() <= mostSmoothWires);
  paintThinned(brush, plain);
  paintThinned(brush, marked);
  brush.painter.restore();
}

void paintTags(const Brush& brush) {
  for (const auto& entry : brush.placement.tagIndex.find(brush.area.grown(padding))) {
    const Tag& tag = brush.placement.tags[entry.item];
    const uint16_t flags = brush.overlay.outlets[tag.outlet] | (brush.hover.outlet == tag.outlet ? Selected : 0);
    const QColor mark = signalColour(brush.colours, flags);
    const bool isDimmed = (brush.overlay.boxes[tag.box] & Dimmed) != 0 && !mark.isValid();
    if (tag.kind != Tag::Kind::Label) {
      paintStub(brush, tag, mark, isDimmed);
    } else if (brush.zoom >= readingZoom) {
      paintLabel(brush, tag, mark, isDimmed);
    }
  }
}

}  // namespace onnxscope::canvas
