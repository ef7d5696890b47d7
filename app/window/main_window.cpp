#include "app/window/main_window.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>
#include <QToolBar>
#include <QVBoxLayout>

#include <algorithm>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/document/jobs.h"
#include "app/panels/inputs_panel.h"
#include "app/window/features/features.h"
#include "app/window/inspector.h"
#include "app/window/notice_bar.h"
#include "app/window/opener.h"
#include "app/window/start_screen.h"
#include "app/window/status_line.h"
#include "app/window/storage/keeper.h"
#include "app/window/storage/preferences.h"

namespace onnxscope {
namespace {

enum Page { Blank, Start, Work };

void addActions(QMenu* menu, const QList<QAction*>& actions) {
  for (QAction* action : actions) {
    if (action != nullptr) menu->addAction(action);
    if (action == nullptr) menu->addSeparator();
  }
}

}  // namespace

MainWindow::MainWindow(Document& document, bool remembers)
    : document_(document), graphView_(new GraphView), notices_(new NoticeBar) {
  setWindowTitle("onnxscope");
  setWindowIcon(QIcon(":/onnxscope.svg"));
  resize(1366, 740);
  buildBars();
  opener_ = new Opener(*this);
  buildPages();
  addFeatures();
  followDocument();
  updateActions();
  if (!remembers) return;
  keeper_ = std::make_unique<Keeper>(*this, *opener_);
  restoreGeometry(preferences::layout("window"));
  columns_->restoreState(preferences::layout("columns"));
  rows_->restoreState(preferences::layout("rows"));
}

// The document outlives the window, and must not call into the parts that are going.
MainWindow::~MainWindow() {
  document_.stop();
  document_.disconnect();
  document_.jobs().disconnect(this);
  graphView_->disconnect(this);
}

void MainWindow::buildBars() {
  menus_ = {{Menu::File, menuBar()->addMenu("&File")}, {Menu::Edit, menuBar()->addMenu("&Edit")},
            {Menu::View, menuBar()->addMenu("&View")}, {Menu::Go, menuBar()->addMenu("&Go")},
            {Menu::Run, menuBar()->addMenu("&Run")},   {Menu::Tools, menuBar()->addMenu("&Tools")},
            {Menu::Help, menuBar()->addMenu("&Help")}};
  contextMenu_ = new QMenu(this);
  toolBar_ = addToolBar("Toolbar");
  toolBar_->setMovable(false);
  toolBar_->setIconSize({22, 22});
  toolBar_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  setContextMenuPolicy(Qt::NoContextMenu);
  setStatusBar(new StatusLine(document_, *graphView_));
}

QWidget* MainWindow::makeSidebar() {
  auto* inputs = new InputsPanel(document_);
  connect(inputs, &InputsPanel::loadRequested, this, [this] { findChild<QAction*>("Load Feeds")->trigger(); });
  auto* sidebar = new QTabWidget;
  sidebar->setAccessibleName("Sidebar");
  sidebar->addTab(inputs, "Inputs");
  sidebar->addTab(graphView_->createOutline(), "Outline");
  return sidebar;
}

void MainWindow::buildPages() {
  panels_ = new QTabWidget;
  panels_->setAccessibleName("Results");
  // A tab's content must not decide how much of the window is left for the graph.
  panels_->setMinimumSize(300, 70);
  rows_ = new QSplitter(Qt::Vertical);
  rows_->addWidget(graphView_);
  rows_->addWidget(panels_);
  rows_->setStretchFactor(0, 1);
  rows_->setSizes({540, 100});
  columns_ = new QSplitter;
  columns_->addWidget(makeSidebar());
  columns_->addWidget(rows_);
  columns_->addWidget(makeInspector(document_, *graphView_));
  columns_->setStretchFactor(1, 1);
  columns_->setSizes({280, 790, 290});
  for (QSplitter* splitter : {rows_, columns_}) splitter->setHandleWidth(1);
  rows_->setCollapsible(0, false);
  columns_->setCollapsible(1, false);

  auto* start = new StartScreen;
  connect(start, &StartScreen::openRequested, opener_, &Opener::chooseFile);
  connect(start, &StartScreen::fileChosen, this, [this](const QString& path) { opener_->open(path); });
  connect(start, &StartScreen::exampleChosen, this,
          [this](const QString& name) { opener_->openExample(name, [this] { document_.run(); }); });
  pages_ = new QStackedWidget;
  pages_->insertWidget(Blank, new QWidget);
  pages_->insertWidget(Start, start);
  pages_->insertWidget(Work, columns_);

  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(notices_);
  layout->addWidget(pages_, 1);
}

// In the order of the menus and the toolbar.
void MainWindow::addFeatures() {
  addFeeding(*this);
  menu(Menu::File)->addSeparator();
  addExporting(*this);
  menu(Menu::File)->addAction(graphView_->exportImageAction());
  menu(Menu::File)->addSeparator();
  menu(Menu::File)->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

  addUndo(*this);
  addEditing(*this);

  onnxscope::addActions(menu(Menu::View), graphView_->viewActions());
  addPanelSwitches();
  addViewing(*this);
  menu(Menu::Go)->addAction(graphView_->findAction());
  onnxscope::addActions(menu(Menu::Go), graphView_->navigationActions());
  addProblems(*this);

  toolBar_->addSeparator();
  addProviderChoice(*this);
  toolBar_->addSeparator();
  addRunning(*this);
  addStepping(*this);
  addComparing(*this);
  addProfiling(*this);
  addReducing(*this);
  addLog(*this);
  addHelp(*this);

  auto* spacer = new QWidget;
  spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  toolBar_->addWidget(spacer);
  toolBar_->addAction(graphView_->findAction());
}

void MainWindow::addPanelSwitches() {
  menu(Menu::View)->addSeparator();
  const auto add = [this](const QString& text, const char* shortcut, QWidget* panel) {
    QAction* action = addAction(menu(Menu::View), text, QKeySequence(shortcut), [panel] {
      panel->setVisible(panel->isHidden());
      panel->setFocus();
    });
    action->setCheckable(true);
    connect(menu(Menu::View), &QMenu::aboutToShow, action, [action, panel] { action->setChecked(!panel->isHidden()); });
  };
  add("Inputs and Outline", "Alt+1", columns_->widget(0));
  add("Results", "Alt+2", panels_);
  add("Inspector", "Alt+3", columns_->widget(2));
}

void MainWindow::followDocument() {
  connect(&document_, &Document::opened, this, [this] {
    pages_->setCurrentIndex(Work);
    graphView_->setFocus();
  });
  connect(&document_, &Document::failed, this, [this](const QString& message) {
    notices_->reportFailure(message);
    if (!document_.model()) showStartScreen();
  });
  connect(&document_, &Document::stopped, this, [this] {
    if (!document_.model()) showStartScreen();
  });
  // What failed last is old news once something else opens, or is fed.
  for (const auto signal : {&Document::modelChanged, &Document::feedsChanged}) {
    connect(&document_, signal, notices_, &NoticeBar::clearFailure);
  }
  connect(&document_, &Document::noticed, notices_, &NoticeBar::inform);
  connect(graphView_, &GraphView::noticed, notices_, &NoticeBar::inform);
  connect(graphView_, &GraphView::contextMenuRequested, this, [this](Selection selection, QPoint position) {
    document_.select(selection);
    showContextMenu(position);
  });
  for (const auto signal : {&Document::modelChanged, &Document::exported, &Document::feedsChanged,
                            &Document::providerChanged, &Document::runChanged, &Document::diagnosticsChanged,
                            &Document::focusChanged, &Document::breakpointsChanged, &Document::selectionChanged}) {
    connect(&document_, signal, this, &MainWindow::updateActions);
  }
  connect(&document_.jobs(), &Jobs::changed, this, &MainWindow::updateActions);
}

void MainWindow::showContextMenu(QPoint position) {
  auto* popup = new QMenu(this);
  popup->setAttribute(Qt::WA_DeleteOnClose);
  for (QAction* action : contextMenu_->actions()) {
    if (action->isEnabled()) popup->addAction(action);
  }
  popup->popup(position);
}

void MainWindow::showStartScreen() {
  pages_->setCurrentIndex(Start);
  pages_->currentWidget()->setFocus();
}

bool MainWindow::isIdle() const {
  // Widgets that work in the background do it in the global pool or in a child of their own.
  const QList<QThreadPool*> pools = findChildren<QThreadPool*>() << QThreadPool::globalInstance();
  return !document_.jobs().isBusy() && !document_.isRunning() && !graphView_->isBusy() &&
         std::ranges::all_of(pools, [](const QThreadPool* pool) { return pool->activeThreadCount() == 0; });
}

QAction* MainWindow::addAction(QMenu* menu, const QString& text, const QKeySequence& shortcut,
                               std::function<void()> triggered, std::function<bool()> enabled) {
  auto* action = new QAction(text, this);
  action->setObjectName(QString(text).remove('&').remove(u'…'));
  action->setIconText(action->objectName());
  action->setShortcut(shortcut);
  if (!shortcut.isEmpty()) action->setToolTip(action->objectName() + " (" + shortcut.toString() + ")");
  connect(action, &QAction::triggered, this, std::move(triggered));
  menu->addAction(action);
  actions_.emplace_back(action, std::move(enabled));
  return action;
}

void MainWindow::updateActions() {
  const bool isOpen = document_.model() != nullptr;
  for (const auto& [action, enabled] : actions_) action->setEnabled(isOpen && (!enabled || enabled()));
  if (!isOpen) return;
  setWindowTitle(QFileInfo(document_.path()).fileName().replace("[*]", "[*][*]") + "[*] — onnxscope");
  setWindowModified(document_.isModified());
}

void MainWindow::addPanel(QWidget* panel, const QString& title) {
  panels_->addTab(panel, title);
  connect(panel, &QWidget::windowTitleChanged, this,
          [this, panel](const QString& text) { panels_->setTabText(panels_->indexOf(panel), text); });
}

void MainWindow::showPanel(QWidget* panel) {
  panels_->show();
  panels_->setCurrentWidget(panel);
  const int wanted = std::min(panel->sizeHint().height() + 30, rows_->height() * 2 / 5);
  if (panels_->height() < wanted) rows_->setSizes({rows_->height() - wanted, wanted});
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (document_.isModified() && !mayClose_) {
    event->ignore();
    return opener_->whenEditsAreSafe([this] {
      mayClose_ = true;
      close();
    });
  }
  if (!keeper_) return;
  preferences::setLayout("window", saveGeometry());
  if (!document_.model()) return;
  preferences::setLayout("columns", columns_->saveState());
  preferences::setLayout("rows", rows_->saveState());
}

}  // namespace onnxscope
