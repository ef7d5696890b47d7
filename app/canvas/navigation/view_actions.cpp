#include "app/canvas/navigation/view_actions.h"

#include <QAction>

namespace onnxscope::canvas {
namespace {

using layout::ViewState;

constexpr double zoomStep = 1.25;

QKeySequence key(const char* text) { return {QString(text)}; }

}  // namespace

ViewActions::ViewActions(Navigator& navigator, Controls& controls, Minimap& minimap) : navigator_(navigator) {
  Canvas& canvas = navigator.canvas();
  find = add("&Find…", {QKeySequence::Find});
  find->setIcon(icon("edit-find"));
  exportImage = add("Export &Image…", {key("Ctrl+Shift+E")});

  zoom = {add("Zoom &Out", {key("Ctrl+-")}, [&] { canvas.zoomBy(1 / zoomStep); }),
          add("Zoom &In", {key("Ctrl++"), key("Ctrl+=")}, [&] { canvas.zoomBy(zoomStep); }),
          add("Zoom to &Fit", {key("Ctrl+9")}, [&] { canvas.zoomToAll(); })};
  zoom[0]->setIcon(icon("list-remove"));
  zoom[1]->setIcon(icon("list-add"));
  zoom[2]->setIcon(icon("zoom-fit-best"));

  QAction* map = add("Mini&map", {});
  map->setCheckable(true);
  map->setChecked(true);
  connect(map, &QAction::toggled, &minimap, &Minimap::setWanted);

  view = {
      zoom[1],
      zoom[0],
      add("&Actual Size", {key("Ctrl+0"), key("Shift+Backspace")}, [&] { canvas.zoomBy(1 / canvas.camera().zoom); }),
      zoom[2],
      nullptr,
      add("E&xpand All Modules", {key("Ctrl+]")}, [&] { navigator.setOpening(ViewState::Opening::All); }),
      add("&Collapse to Overview", {key("Ctrl+[")}, [&] { navigator.setOpening(ViewState::Opening::Automatic); }),
      add("Collapse All Mo&dules", {}, [&] { navigator.setOpening(ViewState::Opening::None); }),
      nullptr,
      addSwitch("A&ttributes", key("Ctrl+D"), &ViewState::attributes),
      addSwitch("&Weights", key("Ctrl+I"), &ViewState::weights),
      addSwitch("&Names", key("Ctrl+U"), &ViewState::names),
      addSwitch("&Shape Arithmetic", key("Ctrl+M"), &ViewState::shapeArithmetic),
      addSwitch("&Horizontal", key("Ctrl+K"), &ViewState::horizontal),
      map};

  QAction* leave = add("&Leave Subgraph", {key("Backspace")}, [&] { navigator.leave(); });
  navigation = {
      add("Go to &Producer", {key("Alt+Up")}, [&] { controls.goToProducer(); }),
      add("Go to &Consumer", {key("Alt+Down")}, [&] { controls.goToConsumer(); }),
      nullptr,
      add("&Open or Close Selection", {key("Alt+Right")}, [&] { controls.openSelection(); }),
      add("Collapse &Module Around Selection", {key("Alt+Left")}, [&] { controls.collapseAroundSelection(); }),
      add("Unfold or Fold &Inputs", {key("Ctrl+Shift+M")}, [&] { controls.toggleFoldsOfSelection(); }),
      leave,
      nullptr,
      addHighlight("Highlight &Upstream", key("Alt+Shift+Up"), &Emphasis::upstream),
      addHighlight("Highlight &Downstream", key("Alt+Shift+Down"), &Emphasis::downstream)};

  const auto enable = [this, leave] {
    const ModelPtr& model = navigator_.loader().model();
    for (QAction* action : findChildren<QAction*>()) {
      if (action != leave) action->setEnabled(model != nullptr);
    }
    leave->setEnabled(model && navigator_.state().graphIn(*model) != model->mainGraph().id);
  };
  connect(&navigator, &Navigator::stateChanged, this, enable);
  enable();
}

QAction* ViewActions::add(const QString& text, const QList<QKeySequence>& keys, const std::function<void()>& run) {
  auto* action = new QAction(text, this);
  action->setShortcuts(keys);
  navigator_.canvas().addAction(action);
  if (run) connect(action, &QAction::triggered, this, run);
  return action;
}

QAction* ViewActions::addSwitch(const QString& text, const QKeySequence& key, bool ViewState::* member) {
  QAction* action = add(text, {key}, [this, member] {
    ViewState next = navigator_.state();
    next.*member = !(next.*member);
    navigator_.setState(std::move(next), navigator_.focus());
  });
  action->setCheckable(true);
  const auto follow = [this, action, member] { action->setChecked(navigator_.state().*member); };
  connect(&navigator_, &Navigator::stateChanged, action, follow);
  follow();
  return action;
}

QAction* ViewActions::addHighlight(const QString& text, const QKeySequence& key, bool Emphasis::* member) {
  QAction* action = add(text, {key});
  action->setCheckable(true);
  connect(action, &QAction::toggled, this, [this, member](bool on) {
    navigator_.canvas().emphasise([&](Emphasis& emphasis) { emphasis.*member = on; });
  });
  return action;
}

}  // namespace onnxscope::canvas
