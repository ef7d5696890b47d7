#pragma once

#include <QVariantAnimation>
#include <QWidget>

#include "app/canvas/painting/picture.h"
#include "app/canvas/place.h"

namespace onnxscope::canvas {

// Shows a scene, and lets the mouse pan and zoom it. What a click means is for others to say.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  explicit Canvas(QWidget* parent);

  // May be null, and then the placeholder shows.
  const layout::ScenePtr& scene() const { return scene_; }
  void setScene(layout::ScenePtr scene);
  void setPlaceholder(const QString& text);

  const Emphasis& emphasis() const { return emphasis_; }
  const Overlay& overlay() const { return overlay_; }
  const Colours& colours() const { return colours_; }
  template <class Change>
  void emphasise(Change change) {
    change(emphasis_);
    refreshOverlay();
  }
  // Joins a callout to its target. A null line takes it away.
  void setPointer(QRect callout, QLineF line, const QColor& colour);
  // What floats over the canvas gives way to the callout.
  bool isUnderCallout(const QRect& rect) const { return rect.intersects(callout_); }
  // Where the legend stands at a zoom that can be read; empty if there is none. Fitting keeps the cards clear of it.
  const QRectF& legendArea() const { return legendArea_; }
  void setLegendArea(const QRectF& area) { legendArea_ = area; }

  const Camera& camera() const { return camera_; }
  void setCamera(Camera camera);
  // Glides there if it is near, and jumps otherwise.
  void moveCamera(Camera camera);
  bool isMoving() const { return glide_.state() == QAbstractAnimation::Running; }
  void panBy(QPointF pixels);
  void zoomBy(double factor, QPointF fixedPoint);
  void zoomBy(double factor) { zoomBy(factor, middle()); }
  void zoomToAll() { moveByUser(cameraOnAll()); }
  Camera cameraOnAll() const;
  // Centred on a rectangle, at the largest zoom up to 100% that shows all of it.
  Camera cameraOn(const layout::Rect& shown) const { return cameraOn(shown, rect()); }

  QPointF toView(layout::Point point) const;
  QRectF toView(const layout::Rect& rect) const;
  layout::Point toScene(QPointF point) const;
  layout::Rect toScene(const QRectF& rect) const;
  layout::Rect visibleArea() const { return toScene(QRectF(rect())); }
  layout::Hit hitAt(QPointF point) const;

 signals:
  void sceneChanged();
  void overlayChanged();
  void cameraChanged();
  void calloutMoved();
  void movingChanged();
  void movedByUser();
  // `adds` is whether Ctrl or Shift was held.
  void clicked(const onnxscope::layout::Hit& hit, bool adds);
  // A rectangle was drawn with Ctrl or Shift held.
  void banded(const onnxscope::layout::Rect& area);
  void doubleClicked(const onnxscope::layout::Hit& hit);
  void menuRequested(const onnxscope::layout::Hit& hit, QPoint globalPosition);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  enum class Gesture { None, Press, Drag, Band };

  QPointF middle() const { return QRectF(rect()).center(); }
  QPointF origin() const;
  Camera cameraOn(const layout::Rect& shown, const QRectF& room) const;
  bool hasCardUnderLegend(Camera camera) const;
  void refreshOverlay();
  void applyCamera(Camera camera);
  void moveByUser(Camera camera);
  void setHover(const layout::Hit& hit);
  void showToolTip(QPoint position, QPoint globalPosition);

  layout::ScenePtr scene_;
  QString placeholder_;
  Emphasis emphasis_;
  Overlay overlay_;
  Colours colours_;
  TextCache textCache_;
  QRect callout_;
  QRectF legendArea_;
  QLineF pointer_;
  QColor pointerColour_;
  Camera camera_;
  Camera glideFrom_;
  Camera glideTo_;
  QVariantAnimation glide_;
  layout::Hit hover_;
  Gesture gesture_ = Gesture::None;
  QPointF lastMouse_;
  QRectF band_;
  bool clickWasOnButton_ = false;
};

}  // namespace onnxscope::canvas
