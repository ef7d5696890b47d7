#pragma once

#include <QWidget>

#include "core/diff/merged_graph.h"

class QTreeView;

namespace onnxscope {

class GraphView;

struct ShownDiff {
  ModelDiff diff;
  MergedGraph graph;
  QString beforeName;
  QString afterName;
};

// Two models as one graph, with the list of their differences. It is a window of its own, since its graph is not the
// document's, and deletes itself when it is closed.
class DiffWindow : public QWidget {
 public:
  DiffWindow(std::shared_ptr<const ShownDiff> shown, QWidget* parent);

 private:
  QWidget* makeHeader();
  void setUpList();
  void walk(int step);
  void followGraph(Selection selection);

  std::shared_ptr<const ShownDiff> shown_;
  GraphView* graph_;
  QTreeView* list_;
  bool isFollowing_ = false;
};

}  // namespace onnxscope
