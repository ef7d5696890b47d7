#pragma once

#include <QKeySequence>
#include <QString>

#include <functional>

class QAction;
class QMenu;
class QToolBar;
class QWidget;

namespace onnxscope {

class Document;
class GraphView;
class NoticeBar;

// What the window offers to its features, each of which adds its own actions and panels.
class Workbench {
 public:
  enum class Menu { File, Edit, View, Go, Run, Tools, Help };

  virtual ~Workbench() = default;

  // The parent for dialogs, and for a feature's own objects.
  virtual QWidget* window() = 0;
  virtual Document& document() = 0;
  virtual GraphView& graphView() = 0;
  virtual NoticeBar& notices() = 0;
  virtual QMenu* menu(Menu which) = 0;
  virtual QToolBar* toolBar() = 0;
  // The canvas's context menu. Its actions apply to the document's selection, and disabled ones are hidden.
  virtual QMenu* contextMenu() = 0;

  // The action is enabled only while a model is open and `enabled`, if given, says so. That is asked again whenever
  // the document or its jobs change, and on updateActions(). Code and tests find it by `id`, with findAction().
  virtual QAction* addAction(const QString& id, QMenu* menu, const QString& text, const QKeySequence& shortcut,
                             std::function<void()> triggered, std::function<bool()> enabled = {}) = 0;
  virtual void updateActions() = 0;

  // A tab under the canvas. Its text follows the panel's window title, and showing it makes room for its size hint.
  // One that asks for 800 pixels of width folds the side panes away on a small screen, until a narrower one is shown.
  virtual void addPanel(QWidget* panel, const QString& title) = 0;
  virtual void showPanel(QWidget* panel) = 0;
};

}  // namespace onnxscope
