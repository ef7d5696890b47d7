#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>

namespace onnxscope {

enum class ThemeChoice { System, Light, Dark };

// The colours that carry meaning. Red is for failure only, and selection is the accent.
struct Theme {
  bool dark = false;
  QColor window;   // Bars and gaps.
  QColor surface;  // Panels, cards, node bodies.
  QColor canvas;
  QColor border;
  QColor text;
  QColor muted;
  QColor accent;
  QColor failure;
  QColor warning;
  QColor success;

  // A wash of `colour` on the surface.
  QColor tint(const QColor& colour, double strength = 0.12) const;
};

const Theme& lightTheme();
const Theme& darkTheme();
const Theme& currentTheme();
// Sets the style, palette and font of the application. Widgets learn of it by QEvent::PaletteChange.
void applyTheme(ThemeChoice choice);

QFont interfaceFont();
QFont monospaceFont();

// One of the icons that resources/CMakeLists.txt lists. It follows the theme, in the text's colour or another of it.
QIcon icon(const QString& name, QColor Theme::* colour = &Theme::text);

}  // namespace onnxscope
