#pragma once

#include <QWidget>

#include "app/canvas/marks.h"
#include "app/services/cost_table.h"

class QComboBox;
class QLabel;

namespace onnxscope {

class Document;
class NodeTable;

// Parameters, multiply-adds and activation memory by module, node and operator. While it is on show, one of them
// colours the graph.
class CostPanel : public QWidget {
 public:
  CostPanel(Document& document, MarkLayer layer);

  QSize sizeHint() const override { return {700, 200}; }

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void refresh();
  void showRows();
  void showHeat();

  Document& document_;
  MarkLayer layer_;
  ModelCostPtr cost_;
  CostTable costs_;
  QComboBox* measure_ = nullptr;
  QComboBox* grouping_ = nullptr;
  QLabel* summary_ = nullptr;
  NodeTable* table_ = nullptr;
};

}  // namespace onnxscope
