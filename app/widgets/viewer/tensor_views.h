#pragma once

#include <QWidget>

#include "app/widgets/viewer/view_work.h"
#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"

class QBoxLayout;
class QCheckBox;
class QLabel;
class QStackedWidget;
class QTabBar;

namespace onnxscope {

class Picture;
class Plot;
class SliceBar;
class SliceTable;

// The table, the plots and the image of one tensor, under tabs. Only the one in front is computed.
class TensorViews : public QWidget {
  Q_OBJECT

 public:
  explicit TensorViews(QWidget* parent = nullptr);

  void setTensor(const Tensor& tensor, Tensor keys = {});
  // The histogram waits for these.
  void setStatistics(const Statistics& statistics);
  // Selects it in the table.
  void revealElement(int64_t index);
  const SliceTable& table() const { return *table_; }

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  enum View { Table, Distribution, Line, HeatMap, Image };

  void refresh();
  void showPlot(View view);
  Plot& plot();
  ViewWork histogramWork();
  ViewWork lineWork();
  ViewWork heatMapWork();
  ViewWork imageWork();
  // Remembers which element each point stands for, and returns the text for a point.
  std::function<QString(int)> describeElements(std::vector<int64_t> elements);

  QBoxLayout* controls_;
  QTabBar* tabs_;
  SliceBar* sliceBar_;
  QCheckBox* logarithmic_;
  QStackedWidget* pages_;
  SliceTable* table_;
  Picture* picture_;
  QLabel* notice_;
  Plot* plot_ = nullptr;

  Tensor keys_;
  std::optional<Statistics> statistics_;
  std::vector<int64_t> plotted_;
  View wanted_ = Table;  // The user's choice, which comes back when a tensor has that view again.
  Job plotting_{this};
};

}  // namespace onnxscope
