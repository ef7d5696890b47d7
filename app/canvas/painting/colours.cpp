#include "app/canvas/painting/colours.h"

namespace onnxscope::canvas {
namespace {

struct Hue {
  QRgb light;
  QRgb dark;
  bool isQuiet;  // Plumbing, which should not draw the eye.
};

// In the order of ops::Category. Red is kept for failures and amber for their causes.
constexpr Hue hues[ops::categoryCount] = {
    {0x3b5bdb, 0x7c9cff, false}, {0xa435c4, 0xd78cf2, false}, {0x15915a, 0x4cc990, false},
    {0x0b8aa3, 0x45c3dc, false}, {0x55657d, 0x9fb0c9, true},  {0x7f7a1c, 0xc4bf62, true},
    {0x8a8f98, 0x7f8794, true},  {0x6d45d6, 0xa98ffb, false}, {0x8d6248, 0xc9a088, false},
};

}  // namespace

QColor mixed(const QColor& base, const QColor& top, double strength) {
  const auto mix = [strength](int from, int to) { return qRound(from + (to - from) * strength); };
  return {mix(base.red(), top.red()), mix(base.green(), top.green()), mix(base.blue(), top.blue())};
}

Colours::Colours(const Theme& base) : theme(base) {
  for (size_t index = 0; index < categories.size(); ++index) {
    const Hue hue = hues[index];
    const QColor solid(theme.dark ? hue.dark : hue.light);
    categories[index] = {
        .solid = solid,
        .header = theme.tint(solid, theme.dark ? (hue.isQuiet ? 0.11 : 0.22) : (hue.isQuiet ? 0.05 : 0.16)),
        .border = theme.tint(solid, hue.isQuiet ? 0.48 : 0.6),
        .title = mixed(solid, theme.text, hue.isQuiet ? 0.65 : 0.35)};
  }
  module = {theme.muted, theme.surface, theme.tint(theme.muted, 0.6), theme.text};
  const QColor pill(theme.dark ? 0xc3cbd9 : 0x333c4b);
  terminal = {pill, pill, pill, theme.dark ? theme.canvas : theme.surface};
  grounds = {theme.canvas, mixed(theme.canvas, theme.muted, theme.dark ? 0.055 : 0.06)};
  frameBorder = mixed(theme.canvas, theme.muted, 0.28);
  wire = mixed(theme.canvas, theme.muted, 0.8);
  faint = mixed(theme.canvas, theme.muted, 0.25);
  label = mixed(theme.muted, theme.text, 0.35);
  cause = theme.dark ? theme.warning : QColor(0xd98300);
  heat = QColor(0xff9d1c);
  changed = QColor(theme.dark ? 0xc297ff : 0x8250df);
}

const Colours::Card& Colours::of(const layout::Box& box) const {
  return box.isTerminal() ? terminal : box.module >= 0 ? module : of(box.category);
}

}  // namespace onnxscope::canvas
