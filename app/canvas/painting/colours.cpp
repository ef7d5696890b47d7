#include "app/canvas/painting/colours.h"

namespace onnxscope::canvas {
namespace {

struct Hue {
  QRgb light;
  QRgb dark;
  double strength;  // Of the tint: higher for layers, lower for operators that only move data.
};

// In the order of ops::Category. Red is kept for failures and amber for their causes.
constexpr Hue hues[ops::categoryCount] = {
    {0x3457e0, 0x7093ff, 1.15}, {0xc5309f, 0xf583d6, 0.9},  {0x0f9d58, 0x43d191, 1},
    {0x0596b8, 0x3cc8ec, 1},    {0x7c4ddb, 0xb196ff, 0.72}, {0x6f9400, 0xb3d145, 0.95},
    {0x9a7b55, 0xbfa584, 0.72}, {0x0f766e, 0x2dd4bf, 1.3},  {0x66707e, 0x98a1b0, 0.9},
};

}  // namespace

QColor mixed(const QColor& base, const QColor& top, double strength) {
  const auto mix = [strength](int from, int to) { return qRound(from + (to - from) * strength); };
  return {mix(base.red(), top.red()), mix(base.green(), top.green()), mix(base.blue(), top.blue())};
}

QColor translucent(QColor colour, float opacity) {
  colour.setAlphaF(opacity);
  return colour;
}

Colours::Colours(const Theme& base) : theme(base) {
  for (size_t index = 0; index < categories.size(); ++index) {
    const Hue hue = hues[index];
    const QColor solid(theme.dark ? hue.dark : hue.light);
    const double wash = hue.strength * (theme.dark ? 0.25 : 0.2);
    categories[index] = {.solid = solid,
                         .header = theme.tint(solid, wash),
                         .border = theme.tint(solid, 0.7),
                         .title = mixed(solid, theme.text, theme.dark ? 0.5 : 0.45)};
    modules[index] = {solid, theme.tint(solid, wash * 0.36), theme.tint(solid, 0.6), theme.text};
  }
  const QColor pill(theme.dark ? 0xc3cbd9 : 0x333c4b);
  terminal = {pill, pill, pill, theme.dark ? theme.canvas : theme.surface};
  grounds = {theme.canvas, mixed(theme.canvas, theme.muted, theme.dark ? 0.055 : 0.06)};
  frameBorder = mixed(theme.canvas, theme.muted, 0.28);
  wire = mixed(theme.canvas, theme.muted, 0.8);
  faint = mixed(theme.canvas, theme.muted, 0.25);
  label = mixed(theme.muted, theme.text, 0.2);
  quietLabel = mixed(theme.canvas, theme.muted, 0.8);
  cause = theme.dark ? theme.warning : QColor(0xd98300);
  heat = QColor(0xff9d1c);
  changed = QColor(theme.dark ? 0xc297ff : 0x8250df);
}

const Colours::Card& Colours::of(const layout::Box& box) const {
  if (box.isTerminal()) return terminal;
  const bool isModule = box.kind == layout::BoxKind::Collapsed || box.kind == layout::BoxKind::Layers;
  return isModule ? modules[static_cast<size_t>(box.category)] : of(box.category);
}

}  // namespace onnxscope::canvas
