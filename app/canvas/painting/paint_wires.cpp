#include <QPainterPath>

#include "app/canvas/painting/brush.h"
#include "app/canvas/painting/regions.h"

namespace onnxscope::canvas {
namespace {

using layout::Point;
using layout::Tag;
using layout::Wire;
using namespace layout::measure;

constexpr double arrowZoom = 0.3;
constexpr double curveZoom = 0.3;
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
  if ((own & Failed) != 0) return {colours.theme.failure, true};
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
    const bool isDrawn = layout::Rect::between(a, b).touches(area) && (isStraight || trunk.add(a, b));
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
  const double half = stroke.isMarked ? 3.8 : 3;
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

class LabelPainter {
 public:
  LabelPainter(const Brush& brush, const Tag& tag, const QColor& mark, bool isDimmed)
      : brush_(brush),
        colours_(brush.colours),
        tag_(tag),
        outlet_(brush.scene.diagram.outlets[tag.outlet]),
        mark_(mark),
        isDimmed_(isDimmed) {}

  // Fills the room that labelRect() in blocks.cpp reserves.
  void paint() const {
    const layout::Rect& rect = tag_.rect;
    const layout::Rect chip = brush_.scene.markRect(tag_);
    const bool horizontal = brush_.placement.horizontal;
    const QPointF start(chip.right + besideWire - 1,
                        horizontal ? tag_.wire - labelLine / 2 - 1 : rect.top + labelLine / 2);
    // There is always some room before the next card or wire.
    const double room = rect.right - start.x() + (horizontal ? 0 : padding);
    if (mark_.isValid()) {
      const double width = std::min(room, textMetrics().width(layout::Face::Small, outlet_.label.text) + 4);
      brush_.fill(QRectF(start.x() - 3, start.y() - labelLine / 2, width + 6, labelLine), 4,
                  mixed(brush_.groundOf(tag_.box), mark_, 0.16));
    }
    paintShape(start, room);
    if (!outlet_.mark.empty()) paintMark(brush_.snapped(qt(chip)));
    const std::string sizes = sizesText(brush_.scene, brush_.emphasis, outlet_.value);
    const QColor& ink = isDimmed_ ? colours_.faint : colours_.theme.text;
    if (horizontal || rect.height() > labelLine) {
      brush_.textFrom(start + QPointF(0, labelLine + (horizontal ? 3 : -1)), Style::SmallBold, sizes, room, ink);
    } else {
      const double end = chip.left - besideWire + 1;
      brush_.textUpTo({end, start.y()}, Style::SmallBold, sizes, std::max(end - rect.left, widestLabel / 3) + padding,
                      ink);
    }
  }

 private:
  void paintShape(QPointF at, double room) const {
    const layout::Label& label = outlet_.label;
    const std::string_view text = label.text;
    const QColor& plain = label.isUnchanged ? colours_.quietLabel : colours_.label;
    const QColor ink = isDimmed_ ? colours_.faint : mark_.isValid() ? mixed(mark_, colours_.theme.text, 0.3) : plain;
    if (label.changes.empty() || isDimmed_ || brush_.zoom < detailZoom ||
        textMetrics().width(layout::Face::Small, text) > room) {
      brush_.textFrom(at, Style::Small, text, room, ink);
      return;
    }
    size_t done = 0;
    for (const auto [first, length] : label.changes) {
      at.rx() += brush_.textFrom(at, Style::Small, text.substr(done, first - done), widestText, ink);
      at.rx() += brush_.textFrom(at, Style::SmallBold, text.substr(first, length), widestText, colours_.theme.text);
      done = first + length;
    }
    brush_.textFrom(at, Style::Small, text.substr(done), widestText, ink);
  }

  void paintMark(const QRectF& chip) const {
    const Colours::Card& card = colours_.of(ops::Category::Layout);
    const bool isHot = brush_.hover.outlet == tag_.outlet && brush_.hover.onButton;
    const QColor& border = isDimmed_ ? colours_.faint : mark_.isValid() ? mark_ : card.border;
    brush_.panel(chip, chip.height() / 2, isHot ? colours_.theme.tint(mark_, 0.2) : card.header, border);
    brush_.textAround(chip.center(), Style::Small, outlet_.mark, chip.width() - 4,
                      isDimmed_ ? colours_.faint : card.title);
  }

  const Brush& brush_;
  const Colours& colours_;
  const Tag& tag_;
  const layout::Outlet& outlet_;
  QColor mark_;
  bool isDimmed_;
};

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

// From afar a curve is a straight line, and those are drawn many times faster.
void paintFromAfar(const Brush& brush, const std::vector<const Wire*>& wires) {
  const layout::Rect area = brush.area.grown(arrow);
  const size_t stride = wires.size() / (2 * mostWires) + 1;
  QList<QLineF> lines;
  for (size_t index = 0; index < wires.size(); index += stride) {
    const std::vector<Point>& points = wires[index]->points;
    for (size_t end = 1; end < points.size(); ++end) {
      const layout::Rect bounds = layout::Rect::between(points[end - 1], points[end]);
      if (bounds.touches(area)) lines.emplace_back(qt(points[end - 1]), qt(points[end]));
    }
  }
  brush.painter.setPen(QPen(mixed(brush.colours.faint, brush.colours.wire, 0.4), 0));
  brush.painter.drawLines(lines);
}

}  // namespace

// A wash around the cards of a region, and along the wires between them. It is opaque, so that overlaps do not show.
void paintRegions(const Brush& brush) {
  constexpr double reach = 11;
  const std::map<int, int>& regions = brush.overlay.regions;
  if (regions.empty() || brush.zoom < curveZoom) return;
  const Colours& colours = brush.colours;
  const auto wash = [&](int region) {
    return mixed(colours.theme.canvas, regionColour(colours, region), region == 0 ? 0.34 : 0.16);
  };
  auto wires = brush.placement.wireIndex.find(brush.area.grown(reach));
  if (brush.isInteractive && wires.size() > mostSmoothWires) wires.clear();
  for (const auto& entry : wires) {
    const Wire& wire = brush.placement.wires[entry.item];
    if (wire.link < 0) continue;
    const auto from = regions.find(brush.scene.diagram.links[wire.link].from);
    const auto to = regions.find(brush.scene.diagram.links[wire.link].to);
    if (from == regions.end() || to == regions.end() || from->second != to->second) continue;
    Trunk trunk;
    const QPen pen(wash(from->second), 2 * reach, Qt::SolidLine, Qt::RoundCap);
    brush.painter.strokePath(pathOf(brush, wire, 0, 0, trunk), pen);
  }
  for (const auto& card : brush.placement.cardIndex.find(brush.area.grown(reach))) {
    const auto region = regions.find(card.item);
    if (region == regions.end()) continue;
    brush.fill(qt(card.bounds.grown(reach)), reach + 4, wash(region->second));
    if (brush.overlay.holdCpuNodes.contains(card.item)) brush.fill(qt(card.bounds.grown(reach / 2)), reach, wash(0));
  }
}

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
  const bool isFar = brush.isInteractive && brush.zoom < curveZoom;
  isFar ? paintFromAfar(brush, plain) : paintThinned(brush, plain);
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
      LabelPainter(brush, tag, mark, isDimmed).paint();
    }
  }
}

}  // namespace onnxscope::canvas
