#pragma once

#include <QToolBar>

namespace onnxscope {

// Keeps every button in reach in a narrow window: it drops the texts, and then the boxes, which the menus have too.
class ToolBar : public QToolBar {
 public:
  ToolBar();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  bool fits() const;
};

}  // namespace onnxscope
