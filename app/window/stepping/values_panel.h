#pragma once

#include <QTimer>
#include <QWidget>

#include "core/model/selection_set.h"
#include "core/tensor/datum.h"

class QLabel;
class QSpinBox;
class QSplitter;
class QTreeWidget;

namespace onnxscope {

class Document;
class StepSession;
class TensorViewer;
class ValueFetcher;

// Where stepping is, the inputs and outputs of the selection, and the values of one of them.
class ValuesPanel : public QWidget {
 public:
  ValuesPanel(Document& document, StepSession& session);

  // Lists it with the other values of the selected node, if it is one of them.
  void showValue(ValueId id);

  QSize sizeHint() const override { return {700, 250}; }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void build();
  void showStatus();
  void list(const SelectionSet& selected, ValueId preferred = {});
  void addRow(const QString& role, ValueId id);
  ValueId preferredValue(const Node& node) const;
  ValueId addRowsOfPart();
  void showCurrentRow();
  void showFetched(ValueId id, const Result<Datum>& datum, const QString& origin);

  Document& document_;
  StepSession& session_;
  ValueFetcher* fetcher_;
  QLabel* statusIcon_;
  QLabel* status_;
  QLabel* origin_;
  QSpinBox* iteration_;
  QLabel* empty_;
  QSplitter* content_ = nullptr;
  QTreeWidget* list_ = nullptr;
  TensorViewer* viewer_ = nullptr;
  std::vector<ValueId> rows_;
  ValueId shown_;
  QTimer slow_;  // The previous values stay for a moment, so that stepping does not flicker.
};

}  // namespace onnxscope
