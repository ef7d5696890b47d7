#pragma once

#include <QTreeView>

#include <functional>

#include "core/model/ids.h"

namespace onnxscope {

class Document;

// A sortable table whose rows lead to nodes. Choosing a row reveals its node, and it follows the selection.
class NodeTable : public QTreeView {
 public:
  // Cells are made when they are shown, so rows cost nothing. A column without `number` sorts by its text.
  struct Column {
    QString title;
    int width;  // 0 for the one that takes the room that is left.
    std::function<std::string(int row)> text;
    std::function<double(int row)> number;
    bool isFigure = false;
  };

  NodeTable(Document& document, const QString& name);

  void setRows(std::vector<NodeId> nodes, std::vector<Column> columns, int sortColumn, Qt::SortOrder order);
  // Rows are numbered as they were given, however they are sorted. The current one is -1 if there is none.
  int currentRow() const;
  void chooseRow(int row);

 private:
  class Rows;

  void followSelection();

  Document& document_;
  Rows* rows_;
  bool isFollowing_ = false;
};

}  // namespace onnxscope
