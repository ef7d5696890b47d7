#pragma once

#include <QWidget>

#include <functional>
#include <memory>
#include <vector>

#include "app/style/theme.h"

namespace onnxscope {

// Lines, bars or a heat map in the theme's colours. It keeps QCustomPlot's heavy header in one file.
class Plot : public QWidget {
  Q_OBJECT

 public:
  struct Series {
    QString name;           // A legend shows the series that have one.
    std::vector<double> x;  // Ascending.
    std::vector<double> y;  // A line breaks at a value that is not finite, and marks the place.
    QColor Theme::* colour = &Theme::accent;
    bool dashed = false;
  };

  struct HeatMap {
    int rows = 0;
    int columns = 0;
    std::vector<double> values;  // Row by row, from the top.
    QSizeF extent;               // How many columns and rows the axes count.
  };

  // Given the index of a point of the first series, or of a cell, returns plain text for a tooltip.
  using Describe = std::function<QString(int index)>;

  explicit Plot(QWidget* parent = nullptr);
  ~Plot() override;

  // Each replaces what was shown.
  void setLines(std::vector<Series> lines, Describe describe = {});
  void setBars(Series bars, double width, Describe describe = {});
  void setHeatMap(HeatMap map, Describe describe = {});

  void setAxisTitles(const QString& x, const QString& y);
  // Values that are not positive are then drawn at the bottom.
  void setLogarithmic(bool logarithmic);

 signals:
  // The index is as for Describe.
  void pointClicked(int index);

 protected:
  void changeEvent(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace onnxscope
