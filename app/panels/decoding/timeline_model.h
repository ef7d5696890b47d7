#pragma once

#include <QAbstractTableModel>

#include "app/services/decode/timeline.h"

namespace onnxscope {

using TimelinePtr = std::shared_ptr<const Timeline>;

// The steps of a timeline, as they went for one row of the batch.
class TimelineModel : public QAbstractTableModel {
 public:
  enum Column { Step, Token, Chance, Problem, OtherSide, Input, Cache, Time, Others, ColumnCount };

  using QAbstractTableModel::QAbstractTableModel;

  // It keeps its rows if the timeline has only grown.
  void setTimeline(TimelinePtr timeline, size_t batchRow);

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : ColumnCount; }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  const Diagnostic* problemAt(const TimelineStep& step) const;
  std::string cellText(const TimelineStep& step, int column) const;

  TimelinePtr timeline_;
  size_t batchRow_ = 0;
};

}  // namespace onnxscope
