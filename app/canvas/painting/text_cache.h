#pragma once

#include <QFont>
#include <QGlyphRun>

#include <string>
#include <unordered_map>

#include "core/layout/metrics.h"

class QPainter;

namespace onnxscope::canvas {

enum class Style { Title, Small, SmallBold, Large };

// The widths of the canvas's fonts, for the layout.
const layout::TextMetrics& textMetrics();

// Draws single lines of text, and remembers their glyphs. For use by one thread.
class TextCache {
 public:
  struct Line {
    QString text;
    QFont font;
    QList<QGlyphRun> glyphs;
    double width = 0;
    double ascent = 0;
    double capHeight = 0;
  };

  // Text that is wider than its room gets smaller, and then loses its middle. Valid until clearIfFull().
  const Line& fit(Style style, std::string_view text, double room);
  // `start` is the left end, at half the height of the capitals.
  static void draw(QPainter& painter, const Line& line, QPointF start, const QColor& colour);
  void clearIfFull();

 private:
  std::unordered_map<std::string, Line> lines_;
  std::string key_;
};

}  // namespace onnxscope::canvas
