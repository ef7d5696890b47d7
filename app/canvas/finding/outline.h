#pragma once

#include <QTreeView>

#include "app/canvas/finding/outline_model.h"
#include "app/canvas/navigation/navigator.h"

namespace onnxscope::canvas {

// The tree of modules and nodes. Its current row and the canvas's selection follow one another.
class Outline : public QTreeView {
 public:
  explicit Outline(Navigator& navigator);

 protected:
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
  void focusInEvent(QFocusEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  void followScene();
  void followFocus();
  void goTo(const QModelIndex& index);

  QPointer<Navigator> navigator_;
  OutlineModel* model_;
  std::set<std::string> expanded_;  // By key, so that an edit closes nothing.
  bool following_ = false;
};

}  // namespace onnxscope::canvas
