// QCustomPlot is written with Qt's foreach, which the rest of the program goes without.
#undef QT_NO_FOREACH

#include "app/widgets/plot.h"

#include <qcustomplot.h>

#include <algorithm>
#include <cmath>

#include "app/style/text.h"

namespace onnxscope {
namespace {

constexpr size_t mostDots = 64;
constexpr int mostCrosses = 200;

QFont smallFont() {
  QFont font = interfaceFont();
  font.setPixelSize(11);
  return font;
}

void styleAxis(QCPAxis& axis, bool withGrid) {
  const Theme& theme = currentTheme();
  axis.setBasePen(QPen(theme.border));
  axis.setTickPen(QPen(theme.border));
  axis.setTickLength(0, 3);
  axis.setSubTicks(false);
  axis.setTickLabelColor(theme.muted);
  axis.setTickLabelFont(smallFont());
  axis.setTickLabelPadding(2);
  axis.setLabelColor(theme.muted);
  axis.setLabelFont(smallFont());
  axis.setLabelPadding(2);
  axis.setPadding(2);
  axis.setNumberFormat("g");
  axis.setNumberPrecision(7);
  axis.grid()->setVisible(withGrid);
  axis.grid()->setPen(QPen(theme.tint(theme.text, 0.07)));
  axis.grid()->setZeroLinePen(QPen(theme.border));
}

// Steps of 1, 2 and 5, and none below 1 on an axis of indices or counts.
class RoundTicker : public QCPAxisTicker {
 public:
  static void install(QCPAxis* axis, bool whole) { axis->setTicker(QSharedPointer<RoundTicker>::create(axis, whole)); }
  RoundTicker(const QCPAxis* axis, bool whole) : axis_(axis), whole_(whole) {}

 protected:
  double getTickStep(const QCPRange& range) override {
    double magnitude = 1;
    const QRect room = axis_->parentPlot()->viewport();
    const int count = axis_->orientation() == Qt::Horizontal ? room.width() / 90 : room.height() / 40;
    const double mantissa = getMantissa(range.size() / std::clamp(count, 2, 8), &magnitude);
    return std::max(pickClosest(mantissa, {1, 2, 5, 10}) * magnitude, whole_ ? 1.0 : 0.0);
  }

 private:
  const QCPAxis* axis_;
  bool whole_;
};

// The finite values of an axis.
struct Extent {
  double low = INFINITY;
  double high = -INFINITY;
  bool whole = true;

  void add(const std::vector<double>& values, bool onlyPositive = false) {
    for (const double value : values) {
      if (!std::isfinite(value) || (onlyPositive && value <= 0)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
      whole &= value == std::floor(value);
    }
  }

  QCPRange padded(double share, double amount = 0) const {
    if (low > high) return {0, 1};
    const double most = QCPRange::maxRange / 4;
    const QCPRange range(std::clamp(low, -most, most), std::clamp(high, -most, most));
    const double padding =
        amount > 0 || low < high ? amount + share * range.size() : std::max(1.0, std::abs(range.lower) / 10);
    return {range.lower - padding, range.upper + padding};
  }
};

// Blue to orange through the background where there are both signs; otherwise viridis.
QCPColorGradient gradientFor(bool diverging) {
  const Theme& theme = currentTheme();
  QCPColorGradient gradient;
  if (diverging) {
    gradient.setColorStops({{0, theme.dark ? QColor(0x7db1ff) : QColor(0x1d4fb8)},
                            {0.5, theme.tint(theme.text, 0.03)},
                            {1, theme.dark ? QColor(0xffc05c) : QColor(0xc27100)}});
  } else {
    gradient.setColorStops({{0, QColor(0x440154)},
                            {0.25, QColor(0x3b528b)},
                            {0.5, QColor(0x21918c)},
                            {0.75, QColor(0x5ec962)},
                            {1, QColor(0xfde725)}});
  }
  gradient.setNanHandling(QCPColorGradient::nhNanColor);
  gradient.setNanColor(theme.failure);
  return gradient;
}

}  // namespace

struct Plot::Parts {
  QCustomPlot* plot = nullptr;
  QCPColorScale* scale = nullptr;
  QCPMarginGroup* margins = nullptr;
  std::vector<Series> series;
  double barWidth = 0;  // 0 for lines.
  HeatMap map;
  Describe describe;
  bool logarithmic = false;

  void show(std::vector<Series> newSeries, double width, HeatMap newMap, Describe newDescribe) {
    series = std::move(newSeries);
    barWidth = width;
    map = std::move(newMap);
    describe = std::move(newDescribe);
    redraw();
  }

  void redraw() {
    const Theme& theme = currentTheme();
    plot->clearPlottables();
    if (scale) {
      plot->plotLayout()->remove(std::exchange(scale, nullptr));
      plot->plotLayout()->simplify();
    }
    plot->setBackground(theme.surface);
    plot->legend->setFont(smallFont());
    plot->legend->setTextColor(theme.text);
    plot->legend->setBrush(theme.surface);
    plot->legend->setBorderPen(QPen(theme.border));
    const bool isMap = !map.values.empty();
    styleAxis(*plot->xAxis, false);
    styleAxis(*plot->yAxis, !isMap);
    plot->yAxis->setRangeReversed(isMap);
    plot->yAxis->setScaleType(logarithmic && !isMap ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    isMap ? drawMap() : drawSeries();
    plot->legend->setVisible(plot->legend->itemCount() > 0);
    plot->replot(QCustomPlot::rpQueuedReplot);
  }

  void drawSeries() {
    Extent x;
    Extent y;
    for (const Series& each : series) {
      x.add(each.x);
      y.add(each.y, logarithmic);
    }
    RoundTicker::install(plot->xAxis, x.whole);
    plot->xAxis->setRange(x.padded(0.015, barWidth / 2));
    if (logarithmic) {
      plot->yAxis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
      plot->yAxis->setRange(y.low > y.high ? QCPRange(1, 10) : QCPRange(y.low / 2, y.high * 2));
    } else {
      if (barWidth > 0) y.add({0});
      RoundTicker::install(plot->yAxis, y.whole);
      plot->yAxis->setRange(y.padded(0.06));
      if (barWidth > 0 && y.low == 0) plot->yAxis->setRangeLower(0);
    }
    for (const Series& each : series) {
      QVector<double> values(each.y.begin(), each.y.end());
      for (double& value : values) value = std::isfinite(value) ? std::max(value, plot->yAxis->range().lower) : NAN;
      QCPAbstractPlottable* drawn = barWidth > 0 ? drawBars(each, values) : drawLine(each, values);
      drawn->setName(each.name);
      if (!each.name.isEmpty()) drawn->addToLegend();
    }
  }

  QCPAbstractPlottable* drawBars(const Series& bars, const QVector<double>& values) const {
    auto* drawn = new QCPBars(plot->xAxis, plot->yAxis);
    drawn->setData({bars.x.begin(), bars.x.end()}, values, true);
    drawn->setBaseValue(logarithmic ? plot->yAxis->range().lower : 0);
    drawn->setWidth(barWidth * 0.88);
    drawn->setPen(Qt::NoPen);
    drawn->setBrush(currentTheme().tint(currentTheme().*bars.colour, 0.8));
    return drawn;
  }

  QCPAbstractPlottable* drawLine(const Series& line, const QVector<double>& values) const {
    const QColor colour = currentTheme().*line.colour;
    QCPGraph* drawn = plot->addGraph();
    drawn->setData({line.x.begin(), line.x.end()}, values, true);
    drawn->setPen(QPen(colour, 1, line.dashed ? Qt::DashLine : Qt::SolidLine));
    if (line.x.size() <= mostDots && !line.dashed) drawn->setScatterStyle({QCPScatterStyle::ssDisc, colour, 4});
    QCPGraph* gaps = addCrosses(currentTheme().failure);
    const QCPRange range = plot->yAxis->range();
    for (qsizetype i = 0; i < values.size(); ++i) {
      if (std::isnan(values[i])) gaps->addData(line.x[i], range.upper - range.size() * (logarithmic ? 0.3 : 0.04));
    }
    return drawn;
  }

  QCPGraph* addCrosses(const QColor& colour) const {
    QCPGraph* crosses = plot->addGraph();
    crosses->setLineStyle(QCPGraph::lsNone);
    crosses->setScatterStyle({QCPScatterStyle::ssCross, QPen(colour, 1.5), Qt::NoBrush, 7});
    return crosses;
  }

  // One red cell is easily missed.
  void crossOutNonFiniteCells() const {
    QCPGraph* crosses = addCrosses(currentTheme().text);
    for (int cell = 0; cell < std::ssize(map.values) && crosses->dataCount() <= mostCrosses; ++cell) {
      if (std::isfinite(map.values[cell])) continue;
      const int row = cell / map.columns;
      crosses->addData((cell % map.columns + 0.5) * map.extent.width() / map.columns - 0.5,
                       (row + 0.5) * map.extent.height() / map.rows - 0.5);
    }
    crosses->setVisible(crosses->dataCount() <= mostCrosses);
  }

  void drawMap() {
    Extent values;
    values.add(map.values);
    const bool diverging = values.low < 0 && values.high > 0;
    if (diverging) values.add({-values.low, -values.high});
    const QCPRange across(-0.5, map.extent.width() - 0.5);
    const QCPRange down(-0.5, map.extent.height() - 0.5);
    auto* drawn = new QCPColorMap(plot->xAxis, plot->yAxis);
    // QCustomPlot places cells by their centres, and gives no size to one that is alone on its axis.
    const int columns = std::max(map.columns, 2);
    const int rows = std::max(map.rows, 2);
    const auto centres = [](const QCPRange& range, int cells) {
      return QCPRange(range.lower + range.size() / cells / 2, range.upper - range.size() / cells / 2);
    };
    drawn->data()->setSize(columns, rows);
    drawn->data()->setRange(centres(across, columns), centres(down, rows));
    for (int cell = 0; cell < rows * columns; ++cell) {
      const double value = map.values[cell / columns % map.rows * map.columns + cell % columns % map.columns];
      drawn->data()->setCell(cell % columns, cell / columns, std::isfinite(value) ? value : NAN);
    }
    drawn->setInterpolate(false);
    crossOutNonFiniteCells();
    addScale(*drawn, values.whole);
    drawn->setGradient(gradientFor(diverging));
    drawn->setDataRange(values.padded(0));
    RoundTicker::install(plot->xAxis, true);
    RoundTicker::install(plot->yAxis, true);
    plot->xAxis->setRange(across);
    plot->yAxis->setRange(down);
  }

  void addScale(QCPColorMap& drawn, bool whole) {
    scale = new QCPColorScale(plot);
    plot->plotLayout()->addElement(0, 1, scale);
    scale->setBarWidth(8);
    scale->setMinimumMargins({0, 0, 0, 0});
    scale->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    for (QCPAxis* side : scale->axis()->axisRect()->axes()) styleAxis(*side, false);
    RoundTicker::install(scale->axis(), whole);
    drawn.setColorScale(scale);
  }

  // -1 outside the data.
  int indexAt(QPoint point) const {
    if (!plot->axisRect()->rect().contains(point)) return -1;
    const double x = plot->xAxis->pixelToCoord(point.x());
    if (!map.values.empty()) {
      const auto cell = [](double coordinate, double extent, int cells) {
        return std::clamp(static_cast<int>((coordinate + 0.5) / extent * cells), 0, cells - 1);
      };
      return cell(plot->yAxis->pixelToCoord(point.y()), map.extent.height(), map.rows) * map.columns +
             cell(x, map.extent.width(), map.columns);
    }
    if (series.empty() || series[0].x.empty()) return -1;
    // Points may be closer than a pixel, so among those the height decides.
    const Series& first = series[0];
    const auto distance = [&](size_t i) {
      const double height = std::isfinite(first.y[i]) ? plot->yAxis->coordToPixel(first.y[i]) : plot->axisRect()->top();
      return std::pair(std::max(std::abs(plot->xAxis->coordToPixel(first.x[i]) - point.x()), 3.0),
                       std::abs(height - point.y()));
    };
    size_t nearest = 0;
    for (size_t i = 1; i < first.x.size(); ++i) {
      if (distance(i) < distance(nearest)) nearest = i;
    }
    return static_cast<int>(nearest);
  }
};

Plot::Plot(QWidget* parent) : QWidget(parent), parts_(std::make_unique<Parts>()) {
  QCustomPlot* plot = parts_->plot = new QCustomPlot(this);
  plot->setAutoAddPlottableToLegend(false);
  plot->setFocusPolicy(Qt::NoFocus);
  plot->setNotAntialiasedElements(QCP::aeGrid | QCP::aeAxes);
  plot->axisRect()->setMinimumMargins({4, 8, 10, 4});
  plot->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignLeft);
  plot->plotLayout()->setColumnSpacing(0);
  parts_->margins = new QCPMarginGroup(plot);
  plot->axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, parts_->margins);
  plot->installEventFilter(this);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(plot);
  parts_->redraw();
}

Plot::~Plot() { parts_->plot->removeEventFilter(this); }

void Plot::setLines(std::vector<Series> lines, Describe describe) {
  parts_->show(std::move(lines), 0, {}, std::move(describe));
}
void Plot::setBars(Series bars, double width, Describe describe) {
  parts_->show({std::move(bars)}, width, {}, std::move(describe));
}
void Plot::setHeatMap(HeatMap map, Describe describe) { parts_->show({}, 0, std::move(map), std::move(describe)); }

void Plot::setAxisTitles(const QString& x, const QString& y) {
  parts_->plot->xAxis->setLabel(x);
  parts_->plot->yAxis->setLabel(y);
  parts_->plot->replot(QCustomPlot::rpQueuedReplot);
}

void Plot::setLogarithmic(bool logarithmic) {
  if (std::exchange(parts_->logarithmic, logarithmic) != logarithmic) parts_->redraw();
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) parts_->redraw();
  QWidget::changeEvent(event);
}

bool Plot::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() != QEvent::MouseMove && event->type() != QEvent::MouseButtonRelease)
    return QWidget::eventFilter(watched, event);
  const auto* mouse = static_cast<QMouseEvent*>(event);
  const int index = parts_->indexAt(mouse->pos());
  if (event->type() == QEvent::MouseMove) {
    const QString text = index >= 0 && parts_->describe ? parts_->describe(index) : QString();
    QToolTip::showText(mouse->globalPosition().toPoint(), plainToolTip(text), this);
  } else if (index >= 0 && mouse->button() == Qt::LeftButton) {
    emit pointClicked(index);
  }
  return false;
}

}  // namespace onnxscope

#include "moc_plot.cpp"
