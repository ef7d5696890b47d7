#include <QAction>
#include <QMenu>
#include <QToolBar>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/actions.h"
#include "app/style/theme.h"
#include "app/window/features/features.h"
#include "app/window/stepping/step_session.h"
#include "app/window/stepping/values_panel.h"
#include "app/window/workbench.h"
#include "core/layout/structure.h"

namespace onnxscope {
namespace {

using Kind = StepCommand::Kind;
using Reason = StepState::Reason;

Marks steppingMarks(const Document& document, const Pause* pause) {
  Marks marks{.breakpoints = document.breakpoints()};
  if (pause == nullptr) return marks;
  marks.current = pause->state.next;
  marks.done.insert(pause->state.done.begin(), pause->state.done.end());
  for (const NodeId node : pause->nonFinite) {
    marks.done.erase(node);
    marks.warned.insert(node);
  }
  for (const auto& [value, seen] : pause->state.observed) {
    if (seen.kind == Datum::Kind::Tensor) marks.observedShapes.emplace(value, compactDimsText(seen.dims));
  }
  return marks;
}

Selection placeOf(const Model& model, const Pause& pause) {
  const StepState& state = pause.state;
  if (pause.isAfterNode()) return {state.last};
  if (state.next || model.mainGraph().outputs.empty()) return {state.next};
  return {.value = model.mainGraph().outputs.front()};
}

// The Run menu's part for stepping.
class StepActions : public QObject {
 public:
  StepActions(Workbench& workbench, StepSession& session)
      : QObject(&session),
        workbench_(workbench),
        document_(workbench.document()),
        session_(session),
        menu_(workbench.menu(Workbench::Menu::Run)) {
    QAction* resume =
        add("run.continue", "&Continue", {}, [this] { step(Kind::Continue); }, [this] { return canContinue(); });
    addSteps();
    shareKeyWithRun(resume, addStop());
    addBreakpoints();
  }

 private:
  const StepState* state() const { return session_.pause() ? &session_.pause()->state : nullptr; }
  bool canContinue() const { return !state() || (state()->reason != Reason::Finished && !state()->failure); }
  bool isNodeSelected() const { return bool(document_.selection().node); }

  void step(Kind kind) {
    session_.go([this, kind] { return StepCommand{kind, workbench_.graphView().foldedNodes()}; });
  }

  void stepOverModule() {
    session_.go([this] {
      StepCommand command{Kind::Over, workbench_.graphView().foldedNodes()};
      if (state()) command.skip.merge(workbench_.graphView().moduleAround(state()->next));
      return command;
    });
  }

  void runToSelection() {
    const NodeId node = document_.selection().node;
    const bool isInMainGraph = document_.model()->node(node).graph == document_.model()->mainGraph().id;
    if (isInMainGraph && state() && state()->next == node) return;
    if (!canContinue() || (isInMainGraph && state() && std::ranges::count(state()->done, node) > 0)) session_.end();
    session_.go([node] { return StepCommand{.breakpoints = {node}}; });
  }

  // The selected nodes, and the first card of each selected module.
  std::vector<NodeId> breakpointTargets() const {
    std::vector<NodeId> nodes;
    for (const Selection part : document_.selected().parts) {
      if (part.node) nodes.push_back(part.node);
    }
    for (const std::string& key : document_.selected().modules) {
      const layout::StructurePtr structure = document_.structure();
      layout::Member first{.module = structure->moduleWithKey(key)};
      while (!first.node && first.module >= 0 && !structure->modules[first.module].members.empty())
        first = structure->modules[first.module].members.front();
      if (first.node) nodes.push_back(first.node);
    }
    return nodes;
  }

  void toggleBreakpoint() {
    std::set<NodeId> breakpoints = document_.breakpoints();
    const std::vector<NodeId> nodes = breakpointTargets();
    const bool areAllSet = std::ranges::all_of(nodes, [&](NodeId node) { return breakpoints.contains(node); });
    for (const NodeId node : nodes) {
      if (areAllSet) {
        breakpoints.erase(node);
      } else {
        breakpoints.insert(node);
      }
    }
    document_.setBreakpoints(std::move(breakpoints));
  }

  QAction* add(const char* id, const QString& text, const QKeySequence& shortcut, std::function<void()> triggered,
               std::function<bool()> enabled = {}) {
    return workbench_.addAction(id, menu_, text, shortcut, std::move(triggered), std::move(enabled));
  }

  void addToToolBar(QAction* action, const QString& iconName, QAction::Priority priority = QAction::LowPriority) {
    action->setIcon(icon(iconName));
    action->setPriority(priority);
    workbench_.toolBar()->addAction(action);
  }

  // F5 goes on from a pause and heeds breakpoints, as in any debugger. Run itself is always the whole model.
  // Continue comes to the toolbar only then, and after the steps, so that they do not move from under the mouse.
  void shareKeyWithRun(QAction* resume, QAction* stop) {
    QAction* run = findAction(*workbench_.window(), "run.whole");
    resume->setIcon(icon("media-seek-forward"));
    const auto assignKeys = [this, run, resume, stop] {
      const bool isWanted = session_.isActive() || session_.hasBreakpoints();
      QToolBar* bar = workbench_.toolBar();
      if (!isWanted) bar->removeAction(resume);
      if (isWanted && !bar->actions().contains(resume)) bar->insertAction(stop, resume);
      const bool debugging = isWanted && canContinue();
      run->setShortcuts(debugging ? QList<QKeySequence>{Qt::CTRL | Qt::Key_F5}
                                  : QList<QKeySequence>{Qt::Key_F5, Qt::CTRL | Qt::Key_F5});
      run->setToolTip("Run the whole model, as your program would (" + run->shortcut().toString() + ")");
      resume->setShortcut(debugging ? Qt::Key_F5 : QKeySequence());
      resume->setToolTip(QString("Continue node by node, to a breakpoint or the end") + (debugging ? " (F5)" : ""));
    };
    connect(&session_, &StepSession::changed, this, assignKeys);
    connect(&document_, &Document::breakpointsChanged, this, assignKeys);
    connect(run, &QAction::triggered, &session_, &StepSession::end);
    assignKeys();
  }

  void addSteps() {
    const auto continues = [this] { return canContinue(); };
    const auto isPaused = [this] { return state() != nullptr; };
    menu_->addSeparator();
    addToToolBar(add(
                     "run.step", "&Step", Qt::Key_F10, [this] { step(Kind::Over); }, continues),
                 "debug-step-over", QAction::NormalPriority);
    addToToolBar(
        add("run.step-into", "Step &Into", Qt::Key_F11, [this] { step(Kind::Into); }, continues), "debug-step-into");
    addToToolBar(add(
                     "run.step-out", "Step O&ut", Qt::SHIFT | Qt::Key_F11, [this] { step(Kind::Out); },
                     [this] { return state() && canContinue() && !state()->frames.empty(); }),
                 "debug-step-out");
    add("run.step-over-module", "Step Over &Module", Qt::Key_F12, [this] { stepOverModule(); }, continues);
    addToToolBar(
        add("run.step-back", "Step &Back", Qt::Key_F7, [this] { step(Kind::Back); }, isPaused), "media-seek-backward");
    QAction* runTo = add(
        "run.to-node", "Run to &Node", Qt::CTRL | Qt::Key_F10, [this] { runToSelection(); },
        [this] { return isNodeSelected(); });
    runTo->setIcon(icon("debug-execute-to-cursor"));
    workbench_.contextMenu()->addSeparator();
    workbench_.contextMenu()->addAction(runTo);
    const auto restart = [this] {
      session_.end();
      step(Kind::Over);
    };
    add("run.restart", "R&estart", Qt::CTRL | Qt::SHIFT | Qt::Key_F5, restart, isPaused);
  }

  QAction* addStop() {
    QAction* stop = add(
        "run.stop", "S&top", Qt::SHIFT | Qt::Key_F5, [this] { document_.stop(); },
        [this] { return document_.jobs().isBusy() || session_.isActive(); });
    addToToolBar(stop, "media-playback-stop", QAction::NormalPriority);
    return stop;
  }

  void addBreakpoints() {
    menu_->addSeparator();
    workbench_.contextMenu()->addAction(add(
        "run.toggle-breakpoint", "To&ggle Breakpoint", Qt::Key_F9, [this] { toggleBreakpoint(); },
        [this] { return !breakpointTargets().empty(); }));
    add(
        "run.clear-breakpoints", "C&lear Breakpoints", Qt::CTRL | Qt::SHIFT | Qt::Key_F9,
        [this] { document_.setBreakpoints({}); }, [this] { return !document_.breakpoints().empty(); });
    const auto addSwitch = [this](const char* id, const QString& text, bool StepSession::* flag) {
      add(id, text, {}, [this, flag] {
        session_.*flag = !(session_.*flag);
        emit session_.changed();
      })->setCheckable(true);
    };
    addSwitch("run.break-on-non-finite", "Break on NaN or In&f", &StepSession::breakOnNonFinite);
    addSwitch("run.break-on-shape", "Break on Une&xpected Shape", &StepSession::breakOnShapes);
  }

  Workbench& workbench_;
  Document& document_;
  StepSession& session_;
  QMenu* menu_;
};

void addValues(Workbench& workbench, ValuesPanel* panel) {
  Document& document = workbench.document();
  workbench.addPanel(panel, "Values");
  QObject::connect(&document, &Document::valuesRequested, panel, [&workbench, panel](ValueId value) {
    workbench.showPanel(panel);
    panel->showValue(value);
  });
  QMenu* menu = workbench.menu(Workbench::Menu::Run);
  menu->addSeparator();
  workbench.contextMenu()->addAction(workbench.addAction(
      "run.show-values", menu, "Show &Values", {}, [&workbench, panel] { workbench.showPanel(panel); },
      [&document] { return !document.selected().empty(); }));
  QObject::connect(&workbench.graphView(), &GraphView::activated, panel,
                   [&workbench, panel] { workbench.showPanel(panel); });
}

}  // namespace

void addStepping(Workbench& workbench) {
  Document& document = workbench.document();
  GraphView& view = workbench.graphView();
  auto* session = new StepSession(document, workbench.window());
  new StepActions(workbench, *session);

  const auto mark = [&document, session, layer = view.addMarkLayer()] {
    layer.show(steppingMarks(document, session->pause()));
  };
  QObject::connect(&document, &Document::breakpointsChanged, session, mark);
  QObject::connect(session, &StepSession::changed, &view, [&workbench, mark] {
    mark();
    workbench.updateActions();
  });
  QObject::connect(session, &StepSession::paused, &view,
                   [&document, session] { document.reveal(placeOf(*document.model(), *session->pause())); });

  auto* panel = new ValuesPanel(document, *session);
  addValues(workbench, panel);
  // Only the first pause brings the panel forward: after that the user may prefer another.
  QObject::connect(session, &StepSession::changed, panel, [&workbench, session, panel, wasPaused = false]() mutable {
    const bool isPaused = session->pause() != nullptr;
    if (!std::exchange(wasPaused, isPaused) && isPaused) workbench.showPanel(panel);
  });
}

}  // namespace onnxscope
