#include "app/canvas/canvas.h"

#include <QApplication>
#include <QPainter>
#include <QToolTip>
#include <QWheelEvent>

#include <cmath>

#include "app/canvas/tooltips.h"
#include "app/style/text.h"

namespace onnxscope::canvas {
namespace {

constexpr double largestZoom = 4;
constexpr double margin = 12;
constexpr double wireReachPixels = 5;
constexpr double pixelsPerNotch = 100;
constexpr double zoomPerNotch = 1.25;
constexpr int glideMilliseconds = 200;

bool isStub(const layout::Scene& scene, const layout::Hit& hit) {
  return hit.tag >= 0 && scene.placement->tags[hit.tag].kind != layout::Tag::Kind::Label;
}

bool addsToSelection(const QMouseEvent& event) {
  return event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier);
}

}  // namespace

Canvas::Canvas(QWidget* parent) : QWidget(parent), colours_(currentTheme()) {
  setObjectName("canvas");
  setAccessibleName("Graph");
  setAttribute(Qt::WA_OpaquePaintEvent);
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  glide_.setStartValue(0.0);
  glide_.setEndValue(1.0);
  glide_.setDuration(glideMilliseconds);
  glide_.setEasingCurve(QEasingCurve::OutCubic);
  connect(&glide_, &QVariantAnimation::stateChanged, this, &Canvas::movingChanged);
  connect(&glide_, &QVariantAnimation::valueChanged, this, [this](const QVariant& value) {
    const double t = value.toDouble();
    applyCamera({glideFrom_.centre * (1 - t) + glideTo_.centre * t, std::lerp(glideFrom_.zoom, glideTo_.zoom, t)});
  });
}

void Canvas::setScene(layout::ScenePtr scene) {
  if (!scene || !scene_ || scene->placement != scene_->placement) glide_.stop();
  setHover({});
  scene_ = std::move(scene);
  overlay_ = scene_ ? Overlay(*scene_, emphasis_) : Overlay();
  update();
  emit sceneChanged();
}

void Canvas::setPlaceholder(const QString& text) {
  placeholder_ = text;
  update();
}

void Canvas::refreshOverlay() {
  if (scene_) overlay_ = Overlay(*scene_, emphasis_);
  update();
  emit overlayChanged();
}

void Canvas::setPointer(QRect callout, QLineF line, const QColor& colour) {
  if (callout == callout_ && line == pointer_ && colour == pointerColour_) return;
  pointer_ = line;
  pointerColour_ = colour;
  callout_ = callout;
  update();
  emit calloutMoved();
}

void Canvas::applyCamera(Camera camera) {
  camera_ = camera;
  update();
  emit cameraChanged();
}

void Canvas::setCamera(Camera camera) {
  glide_.stop();
  applyCamera(camera);
}

void Canvas::moveCamera(Camera camera) {
  const double pixels = QLineF(camera.centre, camera_.centre).length() * camera.zoom;
  const bool isNear = pixels <= 2 * height() && std::abs(std::log2(camera.zoom / camera_.zoom)) < 1;
  if (!isVisible() || pixels < 1 || !isNear) return setCamera(camera);
  glideFrom_ = camera_;
  glideTo_ = camera;
  glide_.setCurrentTime(0);
  glide_.start();
}

// Some of the graph always stays in sight.
void Canvas::moveByUser(Camera camera) {
  if (!scene_) return;
  const QPointF slack = middle() * 0.8 / camera.zoom;
  const layout::Rect& bounds = scene_->placement->bounds;
  camera.centre.setX(std::clamp(camera.centre.x(), bounds.left - slack.x(), bounds.right + slack.x()));
  camera.centre.setY(std::clamp(camera.centre.y(), bounds.top - slack.y(), bounds.bottom + slack.y()));
  setCamera(camera);
  emit movedByUser();
}

void Canvas::panBy(QPointF pixels) { moveByUser({camera_.centre - pixels / camera_.zoom, camera_.zoom}); }

void Canvas::zoomBy(double factor, QPointF fixedPoint) {
  const double zoom =
      std::clamp(camera_.zoom * factor, std::min({cameraOnAll().zoom, camera_.zoom, 0.25}), largestZoom);
  moveByUser({camera_.centre + (fixedPoint - middle()) * (1 / camera_.zoom - 1 / zoom), zoom});
}

// Moves beside or above the legend, unless the text would then be too small to read.
Camera Canvas::cameraOnAll() const {
  if (!scene_) return {};
  const layout::Rect& bounds = scene_->placement->bounds;
  const Camera centred = cameraOn(bounds);
  if (!hasCardUnderLegend(centred)) return centred;
  const Camera beside = cameraOn(bounds, QRectF(rect()).adjusted(legendArea_.right(), 0, 0, 0));
  const Camera above = cameraOn(bounds, QRectF(0, 0, width(), legendArea_.top()));
  const Camera clear = beside.zoom >= above.zoom ? beside : above;
  return clear.zoom >= readingZoom ? clear : centred;
}

// `room` is the part of the widget to fill.
Camera Canvas::cameraOn(const layout::Rect& shown, const QRectF& room) const {
  const layout::Rect bounds = shown.grown(1);
  const auto fit = [](double pixels, double length) { return std::max(pixels - 2 * margin, margin) / length; };
  const double zoom = std::min({1.0, fit(room.width(), bounds.width()), fit(room.height(), bounds.height())});
  return {qt(bounds.centre()) + (middle() - room.center()) / zoom, zoom};
}

bool Canvas::hasCardUnderLegend(Camera camera) const {
  if (legendArea_.isEmpty() || camera.zoom < readingZoom) return false;
  const QRectF under(camera.centre + (legendArea_.topLeft() - middle()) / camera.zoom,
                     legendArea_.size() / camera.zoom);
  return !scene_->placement->cardIndex.find(plain(under)).empty();
}

// On a whole pixel, which keeps borders sharp.
QPointF Canvas::origin() const {
  const QPointF exact = middle() - camera_.centre * camera_.zoom;
  return {std::round(exact.x()), std::round(exact.y())};
}

QPointF Canvas::toView(layout::Point point) const { return origin() + qt(point) * camera_.zoom; }

QRectF Canvas::toView(const layout::Rect& rect) const {
  return {toView(layout::Point{rect.left, rect.top}), toView(layout::Point{rect.right, rect.bottom})};
}

layout::Point Canvas::toScene(QPointF point) const {
  const QPointF mapped = (point - origin()) / camera_.zoom;
  return {mapped.x(), mapped.y()};
}

layout::Rect Canvas::toScene(const QRectF& rect) const {
  return layout::Rect::between(toScene(rect.topLeft()), toScene(rect.bottomRight()));
}

layout::Hit Canvas::hitAt(QPointF point) const {
  if (!scene_) return {};
  const layout::Hit hit = scene_->hit(toScene(point), wireReachPixels / std::max(camera_.zoom, readingZoom / 2));
  // Buttons and rows that are not drawn take no clicks.
  return camera_.zoom >= readingZoom ? hit : layout::Hit{.box = hit.box, .outlet = hit.outlet, .onTitle = hit.onTitle};
}

void Canvas::setHover(const layout::Hit& hit) {
  if (hit == hover_) return;
  hover_ = hit;
  setCursor(hit.onButton || isStub(*scene_, hit) ? Qt::PointingHandCursor : Qt::ArrowCursor);
  update();
}

void Canvas::showToolTip(QPoint position, QPoint globalPosition) {
  const QString text = scene_ ? qs(toolTipText(*scene_, emphasis_, overlay_, hitAt(position))) : QString();
  const QRect near(position - QPoint(8, 8), QSize(16, 16));
  QToolTip::showText(globalPosition, text.isEmpty() ? text : plainToolTip(text), this, near);
}

bool Canvas::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange) {
    colours_ = Colours(currentTheme());
    refreshOverlay();
  } else if (event->type() == QEvent::Leave) {
    setHover({});
  } else if (event->type() == QEvent::ToolTip) {
    const auto* help = static_cast<QHelpEvent*>(event);
    showToolTip(help->pos(), help->globalPos());
    return true;
  } else if (event->type() == QEvent::NativeGesture) {
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture) zoomBy(1 + gesture->value(), gesture->position());
  }
  return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), colours_.theme.canvas);
  if (!scene_ || scene_->diagram.boxes.size() == 1) {
    painter.setPen(colours_.theme.muted);
    painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, scene_ ? "This graph has no nodes." : placeholder_);
    return;
  }
  painter.translate(origin());
  painter.scale(camera_.zoom, camera_.zoom);
  paint(painter, {*scene_, emphasis_, overlay_, colours_, textCache_, visibleArea(), camera_.zoom, hover_, true});
  painter.resetTransform();
  if (gesture_ == Gesture::Band) {
    painter.setPen(colours_.theme.accent);
    painter.setBrush(translucent(colours_.theme.accent, 0.1F));
    painter.drawRect(band_.translated(0.5, 0.5));
  }
  if (pointer_.isNull()) return;
  painter.setPen(QPen(pointerColour_, 2));
  painter.setBrush(pointerColour_);
  painter.drawLine(pointer_);
  painter.drawEllipse(pointer_.p1(), 2.5, 2.5);
}

// The top of the picture stays where it is when a panel opens below.
void Canvas::resizeEvent(QResizeEvent* event) {
  if (event->oldSize().isValid()) camera_.centre.ry() += (height() - event->oldSize().height()) / 2.0 / camera_.zoom;
  emit cameraChanged();
}

void Canvas::wheelEvent(QWheelEvent* event) {
  const QPointF notches = QPointF(event->angleDelta()) / 120;
  if (event->modifiers().testFlag(Qt::ControlModifier)) {
    return zoomBy(std::pow(zoomPerNotch, notches.y()), event->position());
  }
  QPointF pixels = notches * pixelsPerNotch;
  // A plain wheel follows the flow.
  const bool followsFlow = scene_ && scene_->placement->horizontal && event->pixelDelta().isNull() && pixels.x() == 0;
  if (event->modifiers().testFlag(Qt::ShiftModifier) != followsFlow) pixels = pixels.transposed();
  panBy(pixels);
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::RightButton) return;
  gesture_ = Gesture::Press;
  lastMouse_ = event->position();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (gesture_ == Gesture::None) return setHover(hitAt(event->position()));
  const QPointF moved = event->position() - lastMouse_;
  if (gesture_ == Gesture::Press && moved.manhattanLength() < QApplication::startDragDistance()) return;
  if (gesture_ == Gesture::Band || (gesture_ == Gesture::Press && addsToSelection(*event))) {
    gesture_ = Gesture::Band;
    band_ = QRectF(lastMouse_, event->position()).normalized();
    return update();
  }
  gesture_ = Gesture::Drag;
  lastMouse_ = event->position();
  setCursor(Qt::ClosedHandCursor);
  panBy(moved);
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  const Gesture gesture = std::exchange(gesture_, Gesture::None);
  if (gesture == Gesture::Drag) unsetCursor();
  if (gesture == Gesture::Band) {
    update();
    if (scene_) emit banded(toScene(band_));
  }
  if (gesture != Gesture::Press || event->button() != Qt::LeftButton || !scene_) return;
  const layout::Hit hit = hitAt(event->position());
  clickWasOnButton_ = hit.onButton || isStub(*scene_, hit);
  emit clicked(hit, addsToSelection(*event));
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  // Two quick clicks on a picker are two picks.
  if (hitAt(event->position()).layer >= 0) return mousePressEvent(event);
  // A first click on a button has acted already, and something else may lie under the pointer now.
  if (std::exchange(clickWasOnButton_, false) || addsToSelection(*event)) return;
  if (scene_ && event->button() == Qt::LeftButton) emit doubleClicked(hitAt(event->position()));
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
  if (!scene_) return;
  if (event->reason() == QContextMenuEvent::Mouse) return emit menuRequested(hitAt(event->pos()), event->globalPos());
  const Selection selection = emphasis_.focus.selection;
  const auto target = scene_->rectOf(selection);
  const layout::Hit hit{.box = boxOf(*scene_, emphasis_.focus), .outlet = scene_->outletOf(selection.value)};
  emit menuRequested(hit, mapToGlobal((target ? toView(target->centre()) : middle()).toPoint()));
}

}  // namespace onnxscope::canvas

#include "moc_canvas.cpp"
