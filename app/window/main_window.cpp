#include "app/window/main_window.h"

#include <QCloseEvent>
#include <QDir>
#include <QFileInfo>
#include <QMenuBar>
#include <QScreen>
#include <QStackedWidget>
#include <QTabWidget>
#include <QVBoxLayout>

#include "app/canvas/graph_view.h"
#include "app/document/costs.h"
#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/panels/inputs/inputs_panel.h"
#include "app/style/actions.h"
#include "app/window/features/features.h"
#include "app/window/inspector.h"
#include "app/window/notice_bar.h"
#include "app/window/opener.h"
#include "app/window/panes.h"
#include "app/window/start_screen.h"
#include "app/window/status_line.h"
#include "app/window/storage/autosave.h"
#include "app/window/storage/preferences.h"
#include "app/window/tool_bar.h"

namespace onnxscope {
namespace {

enum Page { Blank, Start, Work };

void addActions(QMenu* menu, const QList<QAction*>& actions) {
  for (QAction* action : actions) {
    if (action != nullptr) {
      menu->addAction(action);
    } else {
      menu->addSeparator();
    }
  }
}

// "bert/model.onnx (~/exports)". Half of all models are called model.onnx, and a task bar shows only the start.
QString titleOf(const QString& path) {
  const QFileInfo folder(QFileInfo(path).path());
  QString name = folder.fileName() + '/' + QFileInfo(path).fileName();
  QString above = folder.path();
  if ((above + '/').startsWith(QDir::homePath() + '/')) above = '~' + above.mid(QDir::homePath().size());
  const auto escaped = [](QString& text) { return text.replace("[*]", "[*][*]"); };
  return escaped(name) + "[*] (" + escaped(above) + ") — onnxscope";
}

}  // namespace

MainWindow::MainWindow(Document& document, bool remembers)
    : document_(document), graphView_(new GraphView), notices_(new NoticeBar) {
  setWindowTitle("onnxscope");
  setWindowIcon(QIcon(":/onnxscope.svg"));
  resize(1366, 740);
  buildBars();
  opener_ = new Opener(*this);
  buildPages(remembers);
  addFeatures();
  followDocument();
  updateActions();
  if (!remembers) return;
  autosave_ = std::make_unique<Autosave>(document_, *notices_);
  constexpr QSize titleBar(0, 40);
  if (!restoreGeometry(preferences::layout("window"))) resize(size().boundedTo(screen()->availableSize() - titleBar));
  panes_->restoreLayout();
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
  toolBar_ = new ToolBar;
  addToolBar(toolBar_);
  setContextMenuPolicy(Qt::NoContextMenu);
  setStatusBar(new StatusLine(document_, *graphView_));
}

QTabWidget* MainWindow::makeSidebar() {
  auto* inputs = new InputsPanel(document_);
  connect(inputs, &InputsPanel::loadRequested, this, [this] { findAction(*this, "feeds.load")->trigger(); });
  auto* sidebar = new QTabWidget;
  sidebar->setAccessibleName("Sidebar");
  sidebar->addTab(inputs, "Inputs");
  sidebar->addTab(graphView_->createOutline(), "Outline");
  return sidebar;
}

void MainWindow::buildPages(bool remembers) {
  panes_ = new Panes(makeSidebar(), graphView_, makeInspector(document_, *graphView_));
  auto* start = new StartScreen(remembers ? preferences::recentFiles() : QStringList());
  connect(start, &StartScreen::openRequested, opener_, &Opener::chooseFile);
  connect(start, &StartScreen::fileChosen, this, [this](const QString& path) { opener_->open(path); });
  connect(start, &StartScreen::exampleChosen, opener_, &Opener::showExample);
  pages_ = new QStackedWidget;
  pages_->insertWidget(Blank, new QWidget);
  pages_->insertWidget(Start, start);
  pages_->insertWidget(Work, panes_);
  // No page may make the window higher than a small screen.
  pages_->setMinimumHeight(320);

  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(pages_, 1);
  notices_->setParent(centralWidget());
  notices_->floatOver(pages_);
}

// In the order of the menus and the toolbar.
void MainWindow::addFeatures() {
  addFeeding(*this);
  addSamples(*this);
  menu(Menu::File)->addSeparator();
  addExporting(*this);
  menu(Menu::File)->addAction(graphView_->exportImageAction());
  menu(Menu::File)->addSeparator();
  withId("file.quit", menu(Menu::File)->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close));

  addUndo(*this);
  addEditing(*this);
  addSimplifying(*this);
  addConverting(*this);
  addPrecision(*this);

  onnxscope::addActions(menu(Menu::View), graphView_->viewActions());
  addExploring(*this);
  menu(Menu::Go)->addAction(graphView_->findAction());
  onnxscope::addActions(menu(Menu::Go), graphView_->navigationActions());
  addProblems(*this);
  addPaneActions();
  addViewing(*this);

  toolBar_->addSeparator();
  addProviderChoice(*this);
  toolBar_->addSeparator();
  addRunning(*this);
  addStepping(*this);
  addInvestigating(*this);
  addDiffing(*this);
  addPythonChoice(*this);
  addDecoding(*this);
  addLog(*this);
  addHelp(*this);

  auto* spacer = new QWidget;
  spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  toolBar_->addWidget(spacer);
  for (const char* id : {"go.back", "go.forward"}) {
    findAction(*this, id)->setPriority(QAction::LowPriority);
    toolBar_->addAction(findAction(*this, id));
  }
  toolBar_->addAction(graphView_->findAction());
}

void MainWindow::addPaneActions() {
  QMenu* view = menu(Menu::View);
  view->addSeparator();
  const auto add = [this, view](const char* id, const QString& text, const char* shortcut, Panes::Side side) {
    QAction* action = addAction(id, view, text, QKeySequence(shortcut), [this, side] { panes_->toggle(side); });
    action->setCheckable(true);
    connect(view, &QMenu::aboutToShow, action, [this, action, side] { action->setChecked(panes_->isShown(side)); });
  };
  add("view.sidebar", "Inputs and O&utline", "Alt+1", Panes::Left);
  add("view.results", "&Results", "Alt+2", Panes::Bottom);
  add("view.inspector", "Ins&pector", "Alt+3", Panes::Right);
  QMenu* go = menu(Menu::Go);
  go->addSeparator();
  addAction("go.next-pane", go, "Ne&xt Pane", Qt::Key_F6, [this] { panes_->moveFocus(1, notices_); });
  addAction("go.previous-pane", go, "P&revious Pane", Qt::SHIFT | Qt::Key_F6,
            [this] { panes_->moveFocus(-1, notices_); });
}

void MainWindow::followDocument() {
  connect(&document_, &Document::opened, this, [this] {
    pages_->setCurrentIndex(Work);
    notices_->floatOver(graphView_);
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
  connect(graphView_, &GraphView::contextMenuRequested, this, &MainWindow::showContextMenu);
  for (const auto signal : {&Document::modelChanged, &Document::exported, &Document::feedsChanged,
                            &Document::providerChanged, &Document::runChanged, &Document::diagnosticsChanged,
                            &Document::focusChanged, &Document::breakpointsChanged, &Document::selectionChanged}) {
    connect(&document_, signal, this, &MainWindow::updateActions);
  }
  connect(&document_.jobs(), &JobList::changed, this, &MainWindow::updateActions);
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
  return !document_.jobs().isBusy() && !document_.isRunning() && !graphView_->isBusy() && !hasRunningJob(*this) &&
         !hasRunningJob(document_.costs());
}

QAction* MainWindow::addAction(const QString& id, QMenu* menu, const QString& text, const QKeySequence& shortcut,
                               std::function<void()> triggered, std::function<bool()> enabled) {
  QAction* action = withId(id, new QAction(text, this));
  action->setIconText(QString(text).remove('&').remove(u'…'));
  action->setShortcut(shortcut);
  if (!shortcut.isEmpty()) action->setToolTip(action->iconText() + " (" + shortcut.toString() + ")");
  connect(action, &QAction::triggered, this, std::move(triggered));
  menu->addAction(action);
  actions_.emplace_back(action, std::move(enabled));
  return action;
}

void MainWindow::updateActions() {
  const bool isOpen = document_.model() != nullptr;
  for (const auto& [action, enabled] : actions_) action->setEnabled(isOpen && (!enabled || enabled()));
  if (!isOpen) return;
  setWindowTitle(titleOf(document_.path()));
  setWindowModified(document_.isModified());
}

void MainWindow::addPanel(QWidget* panel, const QString& title) { panes_->addPanel(panel, title); }

void MainWindow::showPanel(QWidget* panel) { panes_->showPanel(panel); }

void MainWindow::closeEvent(QCloseEvent* event) {
  if (document_.isModified() && !mayClose_) {
    event->ignore();
    return opener_->whenEditsAreSafe([this] {
      mayClose_ = true;
      close();
    });
  }
  if (!autosave_) return;
  autosave_->forgetEdits();
  preferences::setLayout("window", saveGeometry());
  if (document_.model()) panes_->saveLayout();
}

}  // namespace onnxscope
