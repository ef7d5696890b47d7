#pragma once

#include "app/canvas/canvas.h"
#include "app/canvas/graph_view.h"

namespace onnxscope {

// A graph view on the screen, used as a person would. Each step waits until the view is at rest.
struct ShownView {
  explicit ShownView(const ModelPtr& first, QSize size = {900, 700});

  void show(const ModelPtr& next, bool keepView);
  void settle() const;
  const layout::Scene& scene() const { return *canvas.scene(); }
  Selection node(std::string_view name) const;
  // These two throw if there is none.
  int boxTitled(std::string_view title) const;
  QAction* action(const QString& id) const;
  bool hasCard(std::string_view nodeName) const;

  QRectF onScreen(int box) const { return canvas.toView(scene().placement->boxes[box]); }
  QRectF onScreen(Selection selection) const { return canvas.toView(scene().rectOf(selection).value()); }
  bool isInView(Selection selection) const { return QRectF(canvas.rect()).contains(onScreen(selection)); }

  void reveal(Selection target);
  void click(QPointF point);
  void click(const layout::Rect& rect) { click(canvas.toView(rect.centre())); }
  void doubleClick(QPointF point);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const;
  void turnWheel(QPointF point, int notches, Qt::KeyboardModifiers modifiers = {});
  // How many pixels around a rectangle have exactly this colour.
  int pixelsOf(const QColor& colour, const QRectF& around) const;

  ModelPtr model;
  GraphView view;
  canvas::Canvas& canvas;
  std::vector<Selection> chosen;
};

}  // namespace onnxscope
