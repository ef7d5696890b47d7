#include "app/canvas/painting/text_cache.h"

#include <QFontMetricsF>
#include <QPainter>
#include <QTextLayout>

#include "app/canvas/painting/svg_file.h"
#include "app/style/text.h"
#include "app/style/theme.h"

namespace onnxscope::canvas {
namespace {

constexpr size_t mostLines = 20'000;

struct Sizing {
  int pixels;
  int fewestPixels;
  QFont::Weight weight;
};

// In the order of Style.
constexpr Sizing sizings[] = {
    {13, 11, QFont::DemiBold}, {11, 10, QFont::Normal}, {11, 10, QFont::DemiBold}, {19, 13, QFont::DemiBold}};

QFont fontOf(Style style) {
  const Sizing sizing = sizings[static_cast<int>(style)];
  QFont font = interfaceFont();
  font.setPixelSize(sizing.pixels);
  font.setWeight(sizing.weight);
  // Widths must grow in proportion to the zoom.
  font.setHintingPreference(QFont::PreferNoHinting);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  return font;
}

layout::TextMetrics::Advances advancesOf(Style style) {
  const QFontMetricsF metrics(fontOf(style));
  layout::TextMetrics::Advances advances{.other = static_cast<float>(fontOf(style).pixelSize())};
  for (char16_t letter = ' '; letter <= '~'; ++letter) {
    advances.ascii[letter] = static_cast<float>(metrics.horizontalAdvance(QChar(letter)));
  }
  return advances;
}

TextCache::Line shaped(const QString& text, const QFont& font) {
  QTextLayout layout(text, font);
  QTextOption option;
  option.setFlags(QTextOption::IncludeTrailingSpaces);
  layout.setTextOption(option);
  layout.setCacheEnabled(true);
  layout.beginLayout();
  const QTextLine line = layout.createLine();
  layout.endLayout();
  return {text, font, layout.glyphRuns(), line.naturalTextWidth(), line.ascent(), QFontMetricsF(font).capHeight()};
}

TextCache::Line fitted(Style style, QString text, double room) {
  // These two are no characters, and would make an SVG file invalid.
  for (const char16_t code : {u'\xfffe', u'\xffff'}) text.replace(code, QChar::ReplacementCharacter);
  QFont font = fontOf(style);
  TextCache::Line line = shaped(text, font);
  if (line.width <= room) return line;
  // Each size has glyphs of its own, which are drawn anew at every zoom. So there are only two.
  font.setPixelSize(sizings[static_cast<int>(style)].fewestPixels);
  line = shaped(text, font);
  if (line.width <= room) return line;
  return shaped(QFontMetricsF(font).elidedText(text, Qt::ElideMiddle, room + 1), font);
}

}  // namespace

const layout::TextMetrics& textMetrics() {
  static const layout::TextMetrics metrics{{advancesOf(Style::Title), advancesOf(Style::Small)}};
  return metrics;
}

const TextCache::Line& TextCache::fit(Style style, std::string_view text, double room) {
  const int pixels = qRound(room) + 1;  // Kerning may add a little to what the layout measured.
  key_.assign(1, static_cast<char>('0' + static_cast<int>(style)))
      .append(std::to_string(pixels))
      .append(" ")
      .append(text);
  const auto [entry, isNew] = lines_.try_emplace(key_);
  if (isNew) entry->second = fitted(style, qs(text), pixels);
  return entry->second;
}

void TextCache::draw(QPainter& painter, const Line& line, QPointF start, const QColor& colour) {
  const QPointF baseline(start.x(), start.y() + std::round(line.capHeight / 2));
  if (SvgEngine* svg = SvgEngine::of(painter)) return svg->drawText(baseline, line.text, line.font, colour);
  painter.setPen(colour);
  for (const QGlyphRun& run : line.glyphs) painter.drawGlyphRun(baseline - QPointF(0, line.ascent), run);
}

void TextCache::clearIfFull() {
  if (lines_.size() > mostLines) lines_.clear();
}

}  // namespace onnxscope::canvas
