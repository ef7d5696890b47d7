#pragma once

#include <QSplitter>

#include <array>

class QTabWidget;

namespace onnxscope {

// The canvas, with tabs to its left, under it and to its right.
class Panes : public QSplitter {
 public:
  enum Side { Left, Bottom, Right };

  Panes(QTabWidget* left, QWidget* canvas, QTabWidget* right);

  // As Workbench describes them.
  void addPanel(QWidget* panel, const QString& title);
  void showPanel(QWidget* panel);

  bool isShown(Side side) const;
  void toggle(Side side);
  // Moves the keyboard's focus on by `step` panes. The notices count as one while there are any.
  void moveFocus(int step, QWidget* notices);

  void saveLayout() const;
  void restoreLayout();

 private:
  void focusPane(QWidget* pane);

  QWidget* canvas_;
  std::array<QTabWidget*, 3> sides_;
  QSplitter* rows_;
};

}  // namespace onnxscope
