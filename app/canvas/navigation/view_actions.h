#pragma once

#include "app/canvas/finding/legend_box.h"
#include "app/canvas/finding/minimap.h"
#include "app/canvas/navigation/controls.h"

namespace onnxscope::canvas {

// The canvas's entries in the menus. Their shortcuts work wherever the canvas's window has the focus.
class ViewActions : public QObject {
 public:
  ViewActions(Navigator& navigator, Controls& controls, Minimap& minimap, LegendBox& legend);

  // Null stands for a separator.
  QList<QAction*> view;
  QList<QAction*> navigation;
  QList<QAction*> zoom;
  QAction* find;
  QAction* exportImage;

 private:
  QAction* add(const char* id, const QString& text, const QList<QKeySequence>& keys,
               const std::function<void()>& run = {});
  QAction* addSwitch(const char* id, const QString& text, const QKeySequence& key, bool layout::ViewState::* member);
  QAction* addHighlight(const char* id, const QString& text, const QKeySequence& key, bool Emphasis::* member);

  Navigator& navigator_;
};

}  // namespace onnxscope::canvas
