#pragma once

#include <QWidget>

#include <array>

class QSplitter;
class QTabWidget;

namespace onnxscope {

// The canvas, with tabs to its left, under it and to its right. A side pane that is hidden leaves a rail to click.
class Panes : public QWidget {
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

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void setShown(Side side, bool shown);
  void foldForRoom(Side side);
  void unfold();
  int canvasWidth() const;
  int makeRoomFor(int panelHeight);
  void focusPane(QWidget* pane);

  QWidget* canvas_;
  std::array<QTabWidget*, 3> sides_;
  std::array<QWidget*, 3> rails_{};
  std::array<bool, 3> isFolded_{};  // It is hidden for want of room, and not because the user wished it.
  QSplitter* columns_;
  QSplitter* rows_;
  bool isNarrow_ = false;
};

}  // namespace onnxscope
