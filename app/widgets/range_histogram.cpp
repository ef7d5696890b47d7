#include "app/widgets/range_histogram.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include <cmath>

#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

QString tickText(double value) { return qs(roundedText(value)); }

}  // namespace

RangeHistogram::RangeHistogram() {
  setAccessibleName("Histogram");
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void RangeHistogram::setProfile(std::optional<RoundingProfile> profile) {
  profile_ = std::move(profile);
  setAccessibleDescription(!profile_ ? QString()
                                     : QString("Values from %1 to %2, in a range from %3 to %4")
                                           .arg(tickText(profile_->min), tickText(profile_->max),
                                                tickText(profile_->grid.low), tickText(profile_->grid.high)));
  update();
}

// A line of text stands above it, and one below.
QRectF RangeHistogram::barArea() const {
  const int line = fontMetrics().height() + 2;
  return QRectF(rect()).adjusted(1, line, -1, -line);
}

double RangeHistogram::xOf(double value) const {
  const double span = profile_->histogramHigh - profile_->histogramLow;
  const double share = span > 0 ? (value - profile_->histogramLow) / span : (value > profile_->histogramLow ? 1 : 0);
  return barArea().left() + std::clamp(share, 0.0, 1.0) * barArea().width();
}

double RangeHistogram::edgeOf(int bin) const {
  return std::lerp(profile_->histogramLow, profile_->histogramHigh, static_cast<double>(bin) / RoundingProfile::bins);
}

void RangeHistogram::paintEvent(QPaintEvent*) {
  if (!profile_) return;
  QPainter painter(this);
  paintRange(painter);
  paintBars(painter);
  paintAxis(painter);
}

void RangeHistogram::paintRange(QPainter& painter) const {
  const Theme& theme = currentTheme();
  const NarrowRange& grid = profile_->grid;
  const QRectF area = barArea();
  const QRectF band(QPointF(xOf(grid.low), area.top()), QPointF(xOf(grid.high), area.bottom()));
  painter.fillRect(band, theme.tint(theme.accent, 0.1));
  painter.setPen(QPen(theme.accent, 1, Qt::DashLine));
  if (grid.low >= profile_->histogramLow) painter.drawLine(band.topLeft(), band.bottomLeft());
  if (grid.high <= profile_->histogramHigh) painter.drawLine(band.topRight(), band.bottomRight());

  const QString caption = QString(grid.scales > 1 ? "widest range %1 to %2" : "range %1 to %2")
                              .arg(tickText(grid.low), tickText(grid.high));
  const double captionWidth = fontMetrics().horizontalAdvance(caption);
  const double left = std::max(0.0, std::min(band.center().x() - captionWidth / 2, width() - captionWidth));
  painter.drawText(QPointF(left, fontMetrics().ascent()), caption);
}

void RangeHistogram::paintBars(QPainter& painter) const {
  const Theme& theme = currentTheme();
  const QRectF area = barArea();
  const double barWidth = area.width() / RoundingProfile::bins;
  const double tallest = std::log1p(static_cast<double>(std::ranges::max(profile_->histogram)));
  for (int bin = 0; bin < RoundingProfile::bins; ++bin) {
    if (profile_->histogram[bin] == 0) continue;
    const double height =
        std::max(2.0, (area.height() - 2) * std::log1p(static_cast<double>(profile_->histogram[bin])) / tallest);
    const double middle = (edgeOf(bin) + edgeOf(bin + 1)) / 2;
    const bool isOutside = profile_->outside > 0 && (middle < profile_->grid.low || middle > profile_->grid.high);
    painter.fillRect(QRectF(area.left() + bin * barWidth, area.bottom() - height, std::max(barWidth - 1, 1.0), height),
                     isOutside ? theme.warning : theme.muted);
  }
}

void RangeHistogram::paintAxis(QPainter& painter) const {
  const QRectF area = barArea();
  painter.setPen(currentTheme().border);
  painter.drawLine(area.bottomLeft(), area.bottomRight());
  painter.setPen(currentTheme().muted);
  const QRectF line(area.bottomLeft(), QPointF(area.right(), height()));
  const QString low = tickText(profile_->histogramLow);
  const QString high = tickText(profile_->histogramHigh);
  painter.drawText(line, Qt::AlignLeft | Qt::AlignBottom, low);
  painter.drawText(line, Qt::AlignRight | Qt::AlignBottom, high);
  constexpr double gap = 12;
  const double zero = xOf(0);
  if (zero - gap > fontMetrics().horizontalAdvance(low) && zero + gap < width() - fontMetrics().horizontalAdvance(high))
    painter.drawText(QRectF(zero - gap, line.top(), 2 * gap, line.height()), Qt::AlignHCenter | Qt::AlignBottom, "0");
}

bool RangeHistogram::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !profile_) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const double share = (help->pos().x() - barArea().left()) / barArea().width();
  const int bin = std::clamp(static_cast<int>(share * RoundingProfile::bins), 0, RoundingProfile::bins - 1);
  QToolTip::showText(
      help->globalPos(),
      QString("%1 from %2 to %3")
          .arg(qs(counted(profile_->histogram[bin], "value")), tickText(edgeOf(bin)), tickText(edgeOf(bin + 1))),
      this);
  return true;
}

}  // namespace onnxscope
