#include "app/canvas/navigation/view_actions.h"

#include "app/style/actions.h"

namespace onnxscope::canvas {
namespace {

using layout::ViewState;

constexpr double zoomStep = 1.25;

QKeySequence key(const char* text) { return {QString(text)}; }

}  // namespace

ViewActions::ViewActions(Navigator& navigator, Controls& controls, Minimap& minimap, LegendBox& legend)
    : QObject(&navigator.canvas()), navigator_(navigator) {
  Canvas& canvas = navigator.canvas();
  find = add("go.find", "&Find…", {QKeySequence::Find});
  find->setIcon(icon("edit-find"));
  exportImage = add("file.export-image", "Export &Image…", {key("Ctrl+Shift+E")});

  zoom = {add("view.zoom-out", "Zoom &Out", {key("Ctrl+-")}, [&] { canvas.zoomBy(1 / zoomStep); }),
          add("view.zoom-in", "Zoom &In", {key("Ctrl++"), key("Ctrl+=")}, [&] { canvas.zoomBy(zoomStep); }),
          add("view.zoom-to-fit", "Zoom to &Fit", {key("Ctrl+9")}, [&] { canvas.zoomToAll(); })};
  zoom[0]->setIcon(icon("list-remove"));
  zoom[1]->setIcon(icon("list-add"));
  zoom[2]->setIcon(icon("zoom-fit-best"));

  const auto addShown = [this](const char* id, const QString& text, auto& widget) {
    QAction* action = add(id, text, {});
    action->setCheckable(true);
    action->setChecked(true);
    connect(action, &QAction::toggled, &widget, [&widget](bool wanted) { widget.setWanted(wanted); });
    return action;
  };

  view = {
      zoom[1],
      zoom[0],
      add("view.actual-size", "&Actual Size", {key("Ctrl+0"), key("Shift+Backspace")},
          [&] { canvas.zoomBy(1 / canvas.camera().zoom); }),
      zoom[2],
      nullptr,
      add("view.expand-all", "E&xpand to Every Operator", {key("Ctrl+]")},
          [&] { navigator.setOpening(ViewState::Opening::All); }),
      add("view.expand-modules", "Expand to Idioms", {}, [&] { navigator.setOpening(ViewState::Opening::Modules); }),
      add("view.overview", "&Collapse to Overview", {key("Ctrl+[")},
          [&] { navigator.setOpening(ViewState::Opening::Automatic); }),
      add("view.collapse-all", "Collapse All Mo&dules", {}, [&] { navigator.setOpening(ViewState::Opening::None); }),
      nullptr,
      addSwitch("view.attributes", "A&ttributes", key("Ctrl+D"), &ViewState::attributes),
      addSwitch("view.weights", "&Weights", key("Ctrl+I"), &ViewState::weights),
      addSwitch("view.names", "&Names", key("Ctrl+U"), &ViewState::names),
      addSwitch("view.shape-arithmetic", "&Shape Arithmetic", key("Ctrl+M"), &ViewState::shapeArithmetic),
      addSwitch("view.horizontal", "&Horizontal", key("Ctrl+K"), &ViewState::horizontal),
      addShown("view.minimap", "Mini&map", minimap),
      addShown("view.legend", "Legend", legend)};

  QAction* leave =
      add("go.leave-subgraph", "&Leave Subgraph or Module", {key("Backspace")}, [&] { navigator.leave(); });
  navigation = {
      add("go.producer", "Go to &Producer", {key("Alt+Up")}, [&] { controls.goToProducer(); }),
      add("go.consumer", "Go to &Consumer", {key("Alt+Down")}, [&] { controls.goToConsumer(); }),
      nullptr,
      add("go.open-selection", "&Open or Close Selection", {key("Alt+=")}, [&] { controls.openSelection(); }),
      add("go.collapse-around", "Collapse &Module Around Selection", {key("Alt+-")},
          [&] { controls.collapseAroundSelection(); }),
      add("go.fold-inputs", "Unfold or Fold &Inputs", {key("Ctrl+Shift+M")},
          [&] { controls.toggleFoldsOfSelection(); }),
      add("go.previous-layer", "Previous Layer", {key("Alt+PgUp")}, [&] { controls.stepLayer(-1); }),
      add("go.next-layer", "Next Layer", {key("Alt+PgDown")}, [&] { controls.stepLayer(1); }),
      leave,
      nullptr,
      addHighlight("go.highlight-upstream", "Highlight &Upstream", key("Alt+Shift+Up"), &Emphasis::upstream),
      addHighlight("go.highlight-downstream", "Highlight &Downstream", key("Alt+Shift+Down"), &Emphasis::downstream)};

  const auto enable = [this, leave] {
    const ModelPtr& model = navigator_.model();
    for (QAction* action : findChildren<QAction*>()) {
      if (action != leave) action->setEnabled(model != nullptr);
    }
    const ViewState& state = navigator_.state();
    leave->setEnabled(model && (state.graphIn(*model) != model->mainGraph().id || !state.alone.empty()));
  };
  connect(&navigator, &Navigator::stateChanged, this, enable);
  enable();
}

QAction* ViewActions::add(const char* id, const QString& text, const QList<QKeySequence>& keys,
                          const std::function<void()>& run) {
  QAction* action = withId(id, new QAction(text, this));
  action->setShortcuts(keys);
  navigator_.canvas().addAction(action);
  if (run) connect(action, &QAction::triggered, this, run);
  return action;
}

QAction* ViewActions::addSwitch(const char* id, const QString& text, const QKeySequence& key,
                                bool ViewState::* member) {
  QAction* action = add(id, text, {key}, [this, member] {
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

QAction* ViewActions::addHighlight(const char* id, const QString& text, const QKeySequence& key,
                                   bool Emphasis::* member) {
  QAction* action = add(id, text, {key});
  action->setCheckable(true);
  connect(action, &QAction::toggled, this, [this, member](bool on) {
    navigator_.canvas().emphasise([&](Emphasis& emphasis) { emphasis.*member = on; });
  });
  return action;
}

}  // namespace onnxscope::canvas
