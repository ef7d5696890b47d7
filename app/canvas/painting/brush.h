#pragma once

#include <QPainter>

#include "app/canvas/painting/picture.h"

// The parts of paint().
namespace onnxscope::canvas {

// Below this the smallest words cannot be read, and would cost a frame most of its time.
inline constexpr double detailZoom = 0.6;

enum class Symbol { Plus, Minus, Cross, Tick, Bang, Right, Down, Up, Left, Diamond };

// A picture with its painter, and the shapes that all its parts are made of.
struct Brush : Picture {
  Brush(QPainter& target, const Picture& picture);

  // To the nearest edge of a pixel, where lines are sharp.
  double snapped(double position) const;
  QRectF snapped(const QRectF& rect) const;
  // A whole number of pixels, at least one.
  double thickness(double width) const { return std::max(snapped(width), pixel); }

  void fill(const QRectF& rect, double radius, const QColor& colour) const;
  // The border lies inside the rectangle.
  void panel(const QRectF& rect, double radius, const QColor& inside, const QColor& border, double width = 1) const;
  void symbol(Symbol which, QPointF centre, double reach, const QColor& colour, double width = 1.4) const;
  void textAround(QPointF centre, Style style, std::string_view text, double room, const QColor& colour) const;
  // These return the width of the text.
  double textFrom(QPointF left, Style style, std::string_view text, double room, const QColor& colour) const;
  double textUpTo(QPointF right, Style style, std::string_view text, double room, const QColor& colour) const;

  // A few words in a coloured capsule. Returns its left end.
  double chip(QPointF right, std::string_view text, const QColor& inside, const QColor& ink) const;
  // The chip of a box, if it has a badge.
  void badge(int index, QPointF right) const;

  const layout::Box& box(int index) const { return scene.diagram.boxes[index]; }
  const QColor& groundOf(int index) const { return colours.ground(box(index).depth - 1); }

  QPainter& painter;
  const layout::Placement& placement;
  double pixel;  // The size of a device pixel in the scene; 0 for SVG and PDF.
};

void paintFrames(const Brush& brush);
void paintPicker(const Brush& brush, int frame);
void paintRegions(const Brush& brush);
void paintWires(const Brush& brush);
void paintTags(const Brush& brush);
void paintCards(const Brush& brush);
// Zoomed out: plain blocks for cards, and names and marks that keep their size.
void paintBlocks(const Brush& brush);
void paintOverviewLabels(const Brush& brush);

}  // namespace onnxscope::canvas
