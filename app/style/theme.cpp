#include "app/style/theme.h"

#include <QApplication>
#include <QFile>
#include <QPalette>
#include <QStyleFactory>

namespace onnxscope {
namespace {

const Theme* appliedTheme = nullptr;

QPalette paletteOf(const Theme& theme) {
  QPalette palette(theme.window);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText, QPalette::HighlightedText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, theme.tint(theme.text, 0.4));
  }
  for (const auto role : {QPalette::Base, QPalette::Button, QPalette::ToolTipBase})
    palette.setColor(role, theme.surface);
  palette.setColor(QPalette::Window, theme.window);
  palette.setColor(QPalette::AlternateBase, theme.tint(theme.text, 0.03));
  palette.setColor(QPalette::Mid, theme.border);
  palette.setColor(QPalette::PlaceholderText, theme.muted);
  palette.setColor(QPalette::Highlight, theme.tint(theme.accent, 0.25));
  palette.setColor(QPalette::Link, theme.accent);
  palette.setColor(QPalette::LinkVisited, theme.accent);
  return palette;
}

QString styleSheetOf(const Theme& theme) {
  QFile file(":/theme.qss");
  file.open(QIODevice::ReadOnly);
  QString sheet = QString::fromUtf8(file.readAll());
  const std::pair<const char*, QColor> colours[] = {
      {"window", theme.window},
      {"surface", theme.surface},
      {"border", theme.border},
      {"text", theme.text},
      {"muted", theme.muted},
      {"accent", theme.accent},
      {"failure", theme.failure},
      {"warning", theme.warning},
      {"success", theme.success},
      {"on-accent", theme.dark ? theme.canvas : theme.surface},
      {"accent-hover", theme.tint(theme.accent, 0.86)},
      {"selected", theme.tint(theme.accent, 0.16)},
      {"hover", theme.tint(theme.text, 0.08)},
      {"strong-border", theme.tint(theme.text, 0.24)},
      {"disabled", theme.tint(theme.text, 0.4)},
      {"failure-wash", theme.tint(theme.failure)},
  };
  for (const auto& [name, colour] : colours) sheet.replace(QString("{%1}").arg(name), colour.name());
  return sheet.replace("{monospace}", monospaceFont().family());
}

}  // namespace

QColor Theme::tint(const QColor& colour, double strength) const {
  const auto mix = [strength](float base, float top) { return static_cast<float>(base + (top - base) * strength); };
  return QColor::fromRgbF(mix(surface.redF(), colour.redF()), mix(surface.greenF(), colour.greenF()),
                          mix(surface.blueF(), colour.blueF()));
}

const Theme& lightTheme() {
  static const Theme theme{.dark = false,
                           .window = QColor(0xf4f5f7),
                           .surface = QColor(0xffffff),
                           .canvas = QColor(0xf9fafb),
                           .border = QColor(0xdde1e6),
                           .text = QColor(0x1c2128),
                           .muted = QColor(0x636d7a),
                           .accent = QColor(0x2563eb),
                           .failure = QColor(0xd12f2f),
                           .warning = QColor(0xa86500),
                           .success = QColor(0x1a7f45)};
  return theme;
}

const Theme& darkTheme() {
  static const Theme theme{.dark = true,
                           .window = QColor(0x1a1d23),
                           .surface = QColor(0x22262e),
                           .canvas = QColor(0x15171c),
                           .border = QColor(0x343a45),
                           .text = QColor(0xe4e7ec),
                           .muted = QColor(0x98a1b0),
                           .accent = QColor(0x6ea2ff),
                           .failure = QColor(0xff7068),
                           .warning = QColor(0xe5ad4c),
                           .success = QColor(0x56c88a)};
  return theme;
}

const Theme& currentTheme() { return appliedTheme != nullptr ? *appliedTheme : lightTheme(); }

void applyTheme(ThemeChoice choice) {
  // Read once: after the first call the palette is ours.
  static const bool systemIsDark = QApplication::palette().window().color().lightness() < 128;
  if (appliedTheme == nullptr) {
    QApplication::setStyle(QStyleFactory::create("Fusion"));
    QApplication::setFont(interfaceFont());
  }
  const bool dark = choice == ThemeChoice::System ? systemIsDark : choice == ThemeChoice::Dark;
  appliedTheme = dark ? &darkTheme() : &lightTheme();
  QApplication::setPalette(paletteOf(*appliedTheme));
  qApp->setStyleSheet(styleSheetOf(*appliedTheme));
}

QFont interfaceFont() {
  QFont font("Inter");
  font.setStyleHint(QFont::SansSerif);
  font.setPixelSize(13);
  return font;
}

QFont monospaceFont() {
  QFont font("DejaVu Sans Mono");
  font.setStyleHint(QFont::Monospace);
  font.setPixelSize(12);
  return font;
}

}  // namespace onnxscope
