#pragma once

#include <QMainWindow>

#include <map>
#include <memory>
#include <vector>

#include "app/window/workbench.h"

class QStackedWidget;
class QTabWidget;

namespace onnxscope {

class Autosave;
class Opener;
class Panes;

// Arranges the canvas and the panels, and lends its menus to the features. What they do is theirs.
class MainWindow : public QMainWindow, public Workbench {
 public:
  // A window that does not remember neither reads nor writes the user's layout, recent files and feeds.
  explicit MainWindow(Document& document, bool remembers = true);
  ~MainWindow() override;

  Opener& opener() { return *opener_; }
  // Until then it shows neither the start screen nor a model.
  void showStartScreen();
  // No job, layout or animation is under way.
  bool isIdle() const;

  QWidget* window() override { return this; }
  Document& document() override { return document_; }
  GraphView& graphView() override { return *graphView_; }
  NoticeBar& notices() override { return *notices_; }
  QMenu* menu(Menu which) override { return menus_.at(which); }
  QToolBar* toolBar() override { return toolBar_; }
  QMenu* contextMenu() override { return contextMenu_; }
  QAction* addAction(const QString& id, QMenu* menu, const QString& text, const QKeySequence& shortcut,
                     std::function<void()> triggered, std::function<bool()> enabled = {}) override;
  void updateActions() override;
  void addPanel(QWidget* panel, const QString& title) override;
  void showPanel(QWidget* panel) override;

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  void buildBars();
  void buildPages(bool remembers);
  QTabWidget* makeSidebar();
  void addFeatures();
  void addPaneActions();
  void followDocument();
  void showContextMenu(QPoint position);

  Document& document_;
  GraphView* graphView_;
  NoticeBar* notices_;
  QToolBar* toolBar_ = nullptr;
  QMenu* contextMenu_ = nullptr;
  std::map<Menu, QMenu*> menus_;
  QStackedWidget* pages_ = nullptr;
  Panes* panes_ = nullptr;
  Opener* opener_ = nullptr;
  std::unique_ptr<Autosave> autosave_;
  std::vector<std::pair<QAction*, std::function<bool()>>> actions_;
  bool mayClose_ = false;
};

}  // namespace onnxscope
