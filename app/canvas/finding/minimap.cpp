#include "app/canvas/finding/minimap.h"

#include <QMouseEvent>
#include <QPainter>

namespace onnxscope::canvas {
namespace {

constexpr double longSide = 156;
constexpr double shortSide = 76;
constexpr int mapMargin = 10;
constexpr int inset = 7;

}  // namespace

Minimap::Minimap(Canvas& canvas) : Floating("Minimap", &canvas), canvas_(canvas) {
  setObjectName("minimap");
  hide();
  connect(&canvas, &Canvas::cameraChanged, this, &Minimap::refresh);
  connect(&canvas, &Canvas::calloutMoved, this, &Minimap::refresh);
  connect(&canvas, &Canvas::overlayChanged, this, &Minimap::refresh);
  connect(&canvas, &Canvas::sceneChanged, this, [this] {
    graph_ = {};
    refresh();
  });
}

void Minimap::setWanted(bool wanted) {
  wanted_ = wanted;
  refresh();
}

void Minimap::refresh() {
  const layout::ScenePtr& scene = canvas_.scene();
  const layout::Rect area = canvas_.visibleArea().grown(mapMargin);
  const layout::Rect bounds = scene ? scene->placement->bounds : area;
  const QSizeF size = qt(bounds.grown(1)).size().scaled(longSide, longSide, Qt::KeepAspectRatio);
  resize(size.expandedTo({shortSide, shortSide}).toSize());
  move(canvas_.width() - width() - mapMargin, canvas_.height() - height() - mapMargin);
  setVisible(wanted_ && !area.encloses(bounds) && !canvas_.isUnderCallout(geometry()));
  update();
}

// Stretched to fill the map, since a deep model is a thousand times longer than wide.
QTransform Minimap::fromScene() const {
  const QRectF bounds = qt(canvas_.scene()->placement->bounds.grown(1));
  return QTransform::fromTranslate(inset, inset)
      .scale((width() - 2 * inset) / bounds.width(), (height() - 2 * inset) / bounds.height())
      .translate(-bounds.left(), -bounds.top());
}

void Minimap::drawGraph() {
  const layout::Scene& scene = *canvas_.scene();
  graph_ = QPixmap(size() * devicePixelRatio());
  graph_.setDevicePixelRatio(devicePixelRatio());
  graph_.fill(Qt::transparent);
  graphIsDark_ = canvas_.colours().theme.dark;
  QPainter painter(&graph_);
  const QTransform transform = fromScene();
  const double grain = 0.25 / std::min(transform.m11(), transform.m22());
  for (const auto& card : scene.placement->cardIndex.find(scene.placement->bounds, grain)) {
    painter.fillRect(atLeast(transform.mapRect(qt(scene.placement->boxes[card.item])), 1),
                     canvas_.colours().of(scene.diagram.boxes[card.item]).border);
  }
}

void Minimap::paintEvent(QPaintEvent* event) {
  Floating::paintEvent(event);
  const Colours& colours = canvas_.colours();
  if (graph_.size() != size() * devicePixelRatio() || graphIsDark_ != colours.theme.dark) drawGraph();
  QPainter painter(this);
  painter.drawPixmap(0, 0, graph_);
  painter.setRenderHint(QPainter::Antialiasing);
  const QTransform transform = fromScene();
  painter.setPen(colours.theme.accent);
  painter.setBrush(translucent(colours.theme.accent, 0.12F));
  const QRectF view = atLeast(transform.mapRect(qt(canvas_.visibleArea())), 4);
  painter.drawRoundedRect(view & QRectF(rect()).adjusted(3.5, 3.5, -3.5, -3.5), 2, 2);
  painter.setPen(Qt::NoPen);
  for (const int box : canvas_.overlay().markedBoxes) {
    const uint16_t flags = canvas_.overlay().boxes[box];
    const double radius = (flags & Failed) != 0 ? 4 : 2;
    painter.setBrush(signalColour(colours, flags));
    painter.drawEllipse(transform.map(qt(canvas_.scene()->placement->boxes[box].centre())), radius, radius);
  }
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
  if (!event->buttons().testFlag(Qt::LeftButton) || !canvas_.scene()) return;
  const layout::Rect& bounds = canvas_.scene()->placement->bounds;
  const QTransform transform = fromScene();
  const QPointF spot((event->position().x() - transform.dx()) / transform.m11(),
                     (event->position().y() - transform.dy()) / transform.m22());
  const QPointF centre(std::clamp(spot.x(), bounds.left, bounds.right),
                       std::clamp(spot.y(), bounds.top, bounds.bottom));
  canvas_.panBy((canvas_.camera().centre - centre) * canvas_.camera().zoom);
}

}  // namespace onnxscope::canvas
