#pragma once

#include <QPointer>

#include "app/canvas/canvas.h"

namespace onnxscope::canvas {

// Keeps a widget beside its target for as long as that is in view.
class CalloutAnchor : public QObject {
 public:
  explicit CalloutAnchor(Canvas& canvas);

  // Owns the widget. Null removes it.
  void set(QWidget* callout, Selection target);
  // Shows a target at `zoom` together with the callout; nothing if the callout is not at that target.
  std::optional<Camera> cameraOn(Selection target, double zoom) const;

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  // The target with the labels that lead in and out, which the callout is about and must not hide.
  layout::Rect targetWithLabels() const;
  QSize calloutSize() const;
  bool prefersRight() const;
  QRect position(const QRectF& card, const QRectF& clear) const;
  QLineF pointerFrom(const QRectF& card) const;
  void place();

  Canvas& canvas_;
  QPointer<QWidget> callout_;
  Selection target_;
};

}  // namespace onnxscope::canvas
