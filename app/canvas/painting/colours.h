#pragma once

#include "app/style/theme.h"
#include "core/layout/diagram.h"

namespace onnxscope::canvas {

QColor mixed(const QColor& base, const QColor& top, double strength);
QColor translucent(QColor colour, float opacity);

// The theme, worked out for the parts of a graph.
struct Colours {
  struct Card {
    QColor solid;
    QColor header;
    QColor border;
    QColor title;
  };

  explicit Colours(const Theme& base);

  const Card& of(ops::Category category) const { return categories[static_cast<size_t>(category)]; }
  const Card& of(const layout::Box& box) const;
  // What lies behind the boxes in a frame of this depth.
  const QColor& ground(int depth) const { return depth == 0 ? theme.canvas : grounds[depth % 2]; }

  Theme theme;
  std::array<Card, ops::categoryCount> categories;
  std::array<Card, ops::categoryCount> modules;  // Paler, by what they mostly do.
  Card terminal;
  std::array<QColor, 2> grounds;
  QColor frameBorder;
  QColor wire;
  QColor faint;
  QColor label;
  QColor quietLabel;
  QColor cause;
  QColor heat;
  QColor changed;
};

}  // namespace onnxscope::canvas
