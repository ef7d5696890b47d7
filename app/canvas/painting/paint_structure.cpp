#include <algorithm>

#include "app/canvas/painting/brush.h"
#include "app/canvas/painting/regions.h"

namespace onnxscope::canvas {
namespace {

using layout::Rect;
using Entry = layout::SpatialIndex::Entry;
using namespace layout::measure;

constexpr double frameRadius = 10;
constexpr double smallestFramePixels = 16;
constexpr double finestGrainPixels = 2;
constexpr size_t mostBlocks = 3000;
constexpr size_t mostNames = 80;

// Outer ones first.
std::vector<Entry> visibleFrames(const Brush& brush) {
  const double smallest = smallestFramePixels / brush.zoom;
  std::vector<Entry> frames = brush.placement.frameIndex.find(brush.area, smallest);
  std::erase_if(frames,
                [&](const Entry& entry) { return std::max(entry.bounds.width(), entry.bounds.height()) < smallest; });
  std::sort(frames.begin(), frames.end(), [](const Entry& a, const Entry& b) { return a.item < b.item; });
  return frames;
}

// A frame may be longer than a painter's coordinates reach.
QRectF nearPart(const Brush& brush, const Rect& rect) {
  return brush.snapped(qt(rect) & qt(brush.area.grown(2 * frameRadius + 2 * brush.pixel)));
}

bool isIdiom(const Brush& brush, int frame) {
  return brush.scene.structure->modules[brush.box(frame).module].kind == layout::ModuleKind::Idiom;
}

// Nested frames may each cover the whole view, so the part under the next one is left out.
void fillAround(const Brush& brush, const QRectF& outer, const QRectF& covered, const QColor& colour) {
  const QRectF hole = brush.snapped(covered & outer);
  if (hole.isEmpty()) return brush.painter.fillRect(outer, colour);
  for (const QRectF& part : {QRectF(outer.topLeft(), QPointF(outer.right(), hole.top())),
                             QRectF(QPointF(outer.left(), hole.bottom()), outer.bottomRight()),
                             QRectF(QPointF(outer.left(), hole.top()), hole.bottomLeft()),
                             QRectF(hole.topRight(), QPointF(outer.right(), hole.bottom()))}) {
    brush.painter.fillRect(part, colour);
  }
}

void paintFrame(const Brush& brush, int index, const QRectF& covered) {
  const QRectF rect = nearPart(brush, brush.placement.boxes[index]);
  const Theme& theme = brush.colours.theme;
  const bool isSelected = (brush.overlay.boxes[index] & Selected) != 0;
  const QColor& ground = brush.colours.ground(brush.box(index).depth);
  const QColor& border = isSelected              ? theme.accent
                         : isIdiom(brush, index) ? brush.colours.of(brush.box(index)).border
                                                 : brush.colours.frameBorder;
  const double width = brush.thickness(isSelected ? 2 : 1);
  // What follows saves time only where there are pixels to fill.
  if (brush.pixel == 0) return brush.panel(rect, frameRadius, ground, border, width);
  brush.painter.setRenderHint(QPainter::Antialiasing, false);
  if (frameRadius * brush.zoom < 2) {
    brush.painter.fillRect(rect, border);
    brush.painter.fillRect(rect.adjusted(width, width, -width, -width), ground);
    return brush.painter.setRenderHint(QPainter::Antialiasing);
  }
  // Only the corners need smoothing, and all between them is filled much faster without.
  const QRectF middle = rect.adjusted(0, frameRadius, 0, -frameRadius);
  const QSizeF corner(3 * frameRadius, 3 * frameRadius);
  brush.painter.setRenderHint(QPainter::Antialiasing);
  for (const double top : {rect.top(), rect.bottom() - corner.height()}) {
    for (const double left : {rect.left(), rect.right() - corner.width()}) {
      const QRectF part(QPointF(left, top), corner);
      if (plain(part).touches(brush.area)) brush.panel(part, frameRadius, ground, border, width);
    }
  }
  brush.painter.setRenderHint(QPainter::Antialiasing, false);
  const QRectF across = rect.adjusted(frameRadius, 0, -frameRadius, 0);
  for (const double top : {rect.top(), rect.bottom() - frameRadius}) {
    brush.painter.fillRect(QRectF(across.left(), top, across.width(), frameRadius), ground);
  }
  for (const double top : {rect.top(), rect.bottom() - width}) {
    brush.painter.fillRect(QRectF(across.left(), top, across.width(), width), border);
  }
  fillAround(brush, middle, covered, ground);
  for (const double left : {middle.left(), middle.right() - width}) {
    brush.painter.fillRect(QRectF(left, middle.top(), width, middle.height()), border);
  }
  brush.painter.setRenderHint(QPainter::Antialiasing);
}

void paintFrameTitle(const Brush& brush, int index) {
  const Theme& theme = brush.colours.theme;
  const QRectF toggle = qt(brush.scene.buttonRect(index));
  if (toggle.bottom() < brush.area.top) return;
  const bool isHot = brush.hover.box == index && brush.hover.onButton;
  if (isHot) brush.fill(toggle, 5, theme.tint(theme.accent, 0.18));
  brush.symbol(Symbol::Down, toggle.center(), 4, isHot ? theme.accent : theme.muted);
  const layout::Box& box = brush.box(index);
  const QColor& ink = isIdiom(brush, index) ? brush.colours.of(box).title
                      : box.hasPicker()     ? theme.text
                                            : brush.colours.label;
  QPointF left(toggle.right() + 2, toggle.center().y());
  left.rx() += brush.textFrom(left, Style::Title, box.title, widestText, ink) + wordGap;
  brush.textFrom(left + QPointF(0, 1), Style::Small, box.caption, widestText, theme.muted);
  const Rect& frame = brush.placement.boxes[index];
  brush.badge(index, {frame.right - padding, frame.top});
}

// Names at their own size, whatever the zoom. Where two would collide the outer module wins.
class NamePainter {
 public:
  explicit NamePainter(const Brush& brush) : brush_(brush), view_(QPointF(), qt(brush.area).size() * brush.zoom) {
    brush.painter.save();
    brush.painter.translate(brush.area.left, brush.area.top);
    brush.painter.scale(1 / brush.zoom, 1 / brush.zoom);
  }
  ~NamePainter() { brush_.painter.restore(); }

  void add(int box) {
    const QRectF rect = onScreen(brush_.placement.boxes[box]);
    const bool horizontal = brush_.placement.horizontal;
    const bool isFrame = brush_.box(box).kind == layout::BoxKind::Frame;
    if (taken_.size() == mostNames || (isFrame && (horizontal ? rect.width() : rect.height()) < 1.2 * height)) return;
    const TextCache::Line& line = brush_.textCache.fit(Style::SmallBold, brush_.box(box).title, widestText / 2);
    const QSizeF size(line.width + 10, height);
    QPointF corner(rect.right() + 4, rect.center().y() - height / 2);
    if (isFrame && (horizontal ? rect.height() > 3 * height : rect.width() > 1.6 * size.width())) {
      corner = rect.topLeft() + QPointF(3, 3);
    } else if (isFrame) {
      corner = horizontal ? rect.topLeft() - QPointF(0, height + 3) : rect.topRight() + QPointF(4, 0);
    }
    const QRectF plate(corner.toPoint(), size);
    const auto collides = [&](const QRectF& other) { return other.intersects(plate); };
    if (!plate.intersects(view_) || std::any_of(taken_.begin(), taken_.end(), collides)) return;
    taken_.push_back(plate.adjusted(-2, -2, 2, 2));
    const Theme& theme = brush_.colours.theme;
    brush_.panel(plate, 4, theme.surface, brush_.colours.frameBorder, 1);
    TextCache::draw(brush_.painter, line, {plate.left() + 5, plate.center().y()}, theme.text);
  }

 private:
  static constexpr double height = 18;

  QRectF onScreen(const Rect& rect) const {
    const QRectF moved = qt(rect).translated(-brush_.area.left, -brush_.area.top);
    return {moved.topLeft() * brush_.zoom, moved.size() * brush_.zoom};
  }

  Brush brush_;
  QRectF view_;
  std::vector<QRectF> taken_;
};

}  // namespace

void paintFrames(const Brush& brush) {
  const std::vector<Entry> frames = visibleFrames(brush);
  std::map<int, QRectF> largestInner;
  for (const Entry& entry : frames) {
    const QRectF inner = nearPart(brush, brush.placement.boxes[entry.item].grown(-frameRadius));
    QRectF& largest = largestInner[brush.box(entry.item).parent];
    if (brush.isInteractive && inner.width() * inner.height() > largest.width() * largest.height()) largest = inner;
  }
  for (const Entry& entry : frames) {
    paintFrame(brush, entry.item, largestInner[entry.item]);
    if (brush.zoom >= readingZoom) paintFrameTitle(brush, entry.item);
    if (brush.box(entry.item).hasPicker() && brush.zoom >= readingZoom / 2) paintPicker(brush, entry.item);
  }
}

void paintBlocks(const Brush& brush) {
  std::vector<Entry> blocks = brush.placement.cardIndex.find(brush.area, finestGrainPixels / brush.zoom);
  for (double grain = 2 * finestGrainPixels; brush.isInteractive && blocks.size() > mostBlocks; grain *= 2) {
    blocks = brush.placement.cardIndex.find(brush.area, grain / brush.zoom);
  }
  brush.painter.setRenderHint(QPainter::Antialiasing, false);
  for (const Entry& block : blocks) {
    const Colours::Card& card = brush.colours.of(brush.box(block.item));
    const uint16_t flags = brush.overlay.boxes[block.item];
    QColor colour = (flags & Dimmed) != 0   ? brush.colours.faint
                    : (flags & OnPath) != 0 ? brush.colours.cause
                                            : card.border;
    if (const auto region = brush.overlay.regions.find(block.item); region != brush.overlay.regions.end()) {
      colour = regionColour(brush.colours, brush.overlay.holdCpuNodes.contains(block.item) ? 0 : region->second);
    }
    if (const auto heat = brush.overlay.heat.find(block.item); heat != brush.overlay.heat.end()) {
      colour = mixed(brush.colours.faint, brush.colours.heat, heat->second);
    }
    brush.painter.fillRect(atLeast(qt(block.bounds), 1.5 / brush.zoom), colour);
  }
  brush.painter.setRenderHint(QPainter::Antialiasing);
}

void paintOverviewLabels(const Brush& brush) {
  const double pixel = 1 / brush.zoom;
  for (const int box : brush.overlay.markedBoxes) {
    const Rect& rect = brush.placement.boxes[box];
    if (!rect.touches(brush.area)) continue;
    const uint16_t flags = brush.overlay.boxes[box];
    const double radius = ((flags & Failed) != 0 ? 8 : 4) * pixel;
    const QPointF centre(rect.left, rect.top);
    brush.fill(atLeast(QRectF(centre, centre), 2 * radius), radius, signalColour(brush.colours, flags));
    if ((flags & Failed) != 0) brush.symbol(Symbol::Cross, centre, 3 * pixel, brush.colours.theme.surface, 1.8 * pixel);
  }
  Brush unscaled = brush;
  unscaled.pixel *= brush.zoom;
  NamePainter names(unscaled);
  for (const Entry& entry : visibleFrames(brush)) names.add(entry.item);
}

}  // namespace onnxscope::canvas
