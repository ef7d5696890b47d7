#pragma once

#include <fmt/format.h>

#include <QPaintDevice>
#include <QPaintEngine>

namespace onnxscope::canvas {

// Writes one short element for each thing that is painted. QSvgGenerator writes six times as much, and keeps only six
// digits of a coordinate, which a long graph exceeds.
class SvgEngine : public QPaintEngine {
 public:
  SvgEngine() : QPaintEngine(AllFeatures) {}

  // Null unless the painter draws into an SvgFile.
  static SvgEngine* of(const QPainter& painter) { return dynamic_cast<SvgEngine*>(painter.paintEngine()); }

  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }

  // QPainter would take these two apart, into curves and into runs of glyphs.
  void fillRoundedRect(const QRectF& rect, double radius, const QColor& colour);
  void drawText(QPointF baseline, const QString& text, const QFont& font, const QColor& colour);

  bool begin(QPaintDevice* device) override;
  bool end() override;
  Type type() const override { return User; }
  void updateState(const QPaintEngineState&) override {}
  using QPaintEngine::drawPolygon, QPaintEngine::drawRects;
  void drawRects(const QRectF* rects, int count) override;
  void drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) override;
  void drawPath(const QPainterPath& path) override;
  // A graph has none.
  void drawPixmap(const QRectF&, const QPixmap&, const QRectF&) override {}

 private:
  template <class... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(fmt::appender(bytes_), format, std::forward<Arguments>(arguments)...);
  }

  void open(std::string_view element);
  void openRect(const QRectF& rect);
  void writePoint(std::string_view before, QPointF point);
  void writeColour(std::string_view property, const QColor& colour);
  void closeShape(bool isFilled = true);

  fmt::memory_buffer bytes_;
  QTransform transform_;  // Of the group that is open.
};

class SvgFile : public QPaintDevice {
 public:
  explicit SvgFile(QSize size) : size_(size) {}

  SvgEngine* paintEngine() const override { return &engine_; }
  // Complete once the painter has ended.
  std::string_view bytes() const { return engine_.bytes(); }

 private:
  int metric(PaintDeviceMetric metric) const override;

  QSize size_;
  mutable SvgEngine engine_;
};

}  // namespace onnxscope::canvas
