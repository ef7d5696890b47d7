#pragma once

#include <QTreeView>

#include <functional>

#include "core/model/ids.h"

namespace onnxscope {

class Document;

// A sortable table whose rows lead to nodes or modules. Choosing a row reveals what it leads to, and it follows the
// selection.
class NodeTable : public QTreeView {
 public:
  // Cells are made when they are shown, so rows cost nothing. A column without `number` sorts by its text.
  struct Column {
    QString title;
    int width;  // 0 for the one that takes the room that is left.
    std::function<std::string(int row)> text;
    std::function<double(int row)> number;
    bool isFigure = false;
    bool hasBar = false;  // Its number is also drawn, as a share of the largest.
  };

  // A percentage with a bar, for shares from 0 to 1.
  static Column shareColumn(std::function<double(int row)> share);

  NodeTable(Document& document, const QString& name);

  void setRows(std::vector<NodeId> nodes, std::vector<Column> columns, int sortColumn, Qt::SortOrder order);
  // After setRows: for each row the key of the module that it leads to, or an empty one.
  void setModules(std::vector<std::string> keys);
  // Rows are numbered as they were given, however they are sorted. The current one is -1 if there is none.
  int currentRow() const;
  void chooseRow(int row);

 private:
  class Rows;
  class BarDelegate;

  void followSelection();

  Document& document_;
  Rows* rows_;
  bool isFollowing_ = false;
};

}  // namespace onnxscope
