#include "app/canvas/finding/legend_box.h"

#include <QPainter>

#include "app/canvas/painting/legend.h"
#include "app/style/text.h"
#include "core/base/text.h"

namespace onnxscope::canvas {
namespace {

constexpr QPoint legendInset(10, 7);
constexpr int legendLeft = 10;
constexpr int aboveZoomButtons = 48;
constexpr size_t mostLinesInToolTip = 30;
constexpr int leastCanvasPerLegend = 3;  // In widths of the legend.

}  // namespace

LegendBox::LegendBox(Canvas& canvas) : Floating("Legend", &canvas), canvas_(canvas) {
  setObjectName("legend");
  hide();
  connect(&canvas, &Canvas::sceneChanged, this, &LegendBox::followScene);
  for (const auto signal : {&Canvas::cameraChanged, &Canvas::calloutMoved, &Canvas::overlayChanged}) {
    connect(&canvas, signal, this, &LegendBox::place);
  }
}

void LegendBox::setWanted(bool wanted) {
  wanted_ = wanted;
  place();
}

void LegendBox::followScene() {
  if (const layout::ScenePtr& scene = canvas_.scene()) {
    const auto& legend = scene->diagram.legend;
    std::vector<std::string> lines;
    for (const auto& entry : std::span(legend).first(std::min(legend.size(), mostLinesInToolTip))) {
      lines.push_back(entry.name + " = " + layout::cardText(entry.meaning));
    }
    setAccessibleDescription(qs(joined(lines, "\n")));
    setToolTip(plainToolTip(accessibleDescription()));
    resize(legendSize(scene->diagram).toSize() + 2 * QSize(legendInset.x(), legendInset.y()));
    update();
  }
  place();
}

// In a small view it would hide more than it explains, and the labels' tooltips say the same. It also gives way to the
// callout and to what is selected.
void LegendBox::place() {
  move(legendLeft, canvas_.height() - height() - aboveZoomButtons);
  const layout::ScenePtr& scene = canvas_.scene();
  const bool hasRoom = canvas_.width() > leastCanvasPerLegend * width();
  const bool isOffered = wanted_ && hasRoom && scene && !scene->diagram.legend.empty();
  canvas_.setLegendArea(isOffered ? geometry() : QRect());
  if (!isOffered) return hide();
  const std::optional<layout::Rect> selected = scene->rectOf(canvas_.emphasis().focus.selection);
  const bool coversSelection = selected && canvas_.toView(*selected).intersects(geometry());
  setVisible(canvas_.camera().zoom >= readingZoom && !coversSelection && !canvas_.isUnderCallout(geometry()));
}

void LegendBox::paintEvent(QPaintEvent* event) {
  Floating::paintEvent(event);
  if (!canvas_.scene()) return;
  textCache_.clearIfFull();
  QPainter painter(this);
  painter.translate(legendInset);
  paintLegend(painter, canvas_.scene()->diagram, canvas_.colours(), textCache_);
}

}  // namespace onnxscope::canvas
