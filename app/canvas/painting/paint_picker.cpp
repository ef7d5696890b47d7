#include <cmath>

#include "app/canvas/painting/brush.h"
#include "core/layout/modules/layers.h"

namespace onnxscope::canvas {
namespace {

constexpr double smallestNumberedCell = 11;
constexpr double cellRadius = 4;

class PickerPainter {
 public:
  PickerPainter(const Brush& brush, int frame)
      : brush_(brush),
        theme_(brush.colours.theme),
        structure_(*brush.scene.structure),
        frame_(frame),
        layers_(structure_.layersOf(brush.box(frame).stack)),
        picked_(brush.box(frame).firstLayer),
        hovered_(brush.hover.box == frame ? brush.hover.layer : -1),
        isHorizontal_(brush.placement.horizontal) {}

  void paint() const {
    brush_.panel(brush_.snapped(qt(brush_.scene.pickerRect(frame_).grown(2))), cellRadius + 2, theme_.surface,
                 brush_.colours.frameBorder);
    const QRectF first = cellAt(0);
    const double length = isHorizontal_ ? first.width() / 2 : first.height();
    const auto numbered = static_cast<int>(std::ceil(smallestNumberedCell / length));
    for (int position = 0; position < std::ssize(layers_); ++position) paintCell(position);
    for (int position = 0; position < std::ssize(layers_); position += numbered) {
      if (std::abs(position - picked_) >= numbered) paintNumber(position, cellAt(position), brush_.colours.label);
    }
    const QRectF least(QPointF(), QSizeF(layout::measure::picker, smallestNumberedCell + 3));
    const QRectF thumb = cellAt(picked_).united(least.translated(cellAt(picked_).center() - least.center()));
    brush_.fill(thumb, cellRadius, brush_.colours.terminal.solid);
    paintNumber(picked_, thumb, brush_.colours.terminal.title);
  }

 private:
  QRectF cellAt(int position) const { return qt(brush_.scene.pickerCell(frame_, position)); }

  void paintCell(int position) const {
    const QRectF cell = cellAt(position);
    if (!plain(cell).touches(brush_.area)) return;
    const int layer = layers_[position];
    const auto marked = brush_.overlay.layers.find(layer);
    const LayerMarks marks = marked == brush_.overlay.layers.end() ? LayerMarks() : marked->second;
    if (marks.heat > 0) brush_.painter.fillRect(cell, theme_.tint(brush_.colours.heat, 0.7 * marks.heat));
    if (position == hovered_) brush_.fill(cell, cellRadius, theme_.tint(theme_.accent, 0.2));
    // Beside the cell: a dot for a mark within the layer, or else a diamond if it differs from the others.
    const QPointF beside =
        isHorizontal_ ? QPointF(cell.center().x(), cell.bottom() + 7) : QPointF(cell.right() + 8, cell.center().y());
    if (const QColor colour = signalColour(brush_.colours, marks.flags); colour.isValid()) {
      brush_.fill(QRectF(beside - QPointF(3.5, 3.5), QSizeF(7, 7)), 3.5, colour);
    } else if (structure_.modules[layer].differs) {
      brush_.symbol(Symbol::Diamond, beside, 3, theme_.text, 1.3);
    }
  }

  void paintNumber(int position, const QRectF& cell, const QColor& colour) const {
    if (brush_.zoom < readingZoom || !plain(cell).touches(brush_.area)) return;
    const std::string number = layout::layerNumber(structure_, layers_[position], position);
    const Style style = position == picked_ ? Style::SmallBold : Style::Small;
    brush_.textAround(cell.center(), style, number, layout::measure::picker, colour);
  }

  const Brush& brush_;
  const Theme& theme_;
  const layout::Structure& structure_;
  int frame_;
  std::vector<int> layers_;
  int picked_;
  int hovered_;
  bool isHorizontal_;
};

}  // namespace

void paintPicker(const Brush& brush, int frame) { PickerPainter(brush, frame).paint(); }

}  // namespace onnxscope::canvas
