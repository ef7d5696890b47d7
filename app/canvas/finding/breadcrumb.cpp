#include "app/canvas/finding/breadcrumb.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

#include <map>

#include "app/style/text.h"

namespace onnxscope::canvas {
namespace {

constexpr int margin = 10;
constexpr int widestCrumb = 170;
constexpr size_t mostCrumbs = 5;

}  // namespace

Breadcrumb::Breadcrumb(Navigator& navigator) : Floating("Breadcrumb", &navigator.canvas()), navigator_(navigator) {
  setObjectName("breadcrumb");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(3, 2, 3, 2);
  row->setSpacing(0);
  row->setSizeConstraint(QLayout::SetFixedSize);
  move(margin, margin);
  hide();
  connect(&navigator.canvas(), &Canvas::cameraChanged, this, &Breadcrumb::refresh);
  connect(&navigator.canvas(), &Canvas::sceneChanged, this, [this] {
    graphs_ = graphCrumbs();
    addAloneCrumbs();
    refresh();
  });
}

// Each leads to the node through which the next was entered.
std::vector<Breadcrumb::Crumb> Breadcrumb::graphCrumbs() const {
  const layout::ScenePtr& scene = navigator_.canvas().scene();
  if (!scene || scene->diagram.graph == scene->model().mainGraph().id) return {};
  const Model& model = scene->model();
  const auto rootOf = [&](GraphId graph) {
    return Focus{.module = scene->structure->modules[scene->structure->rootOfGraph[graph.index]].key};
  };
  std::vector<Crumb> crumbs;
  std::set<GraphId> seen{model.mainGraph().id};
  Focus target = rootOf(scene->diagram.graph);
  for (GraphId graph = scene->diagram.graph; seen.insert(graph).second;) {
    const NodeId entrance = navigator_.entranceOf(graph);
    const std::string owner = model.graph(graph).owner ? layout::cardText(model.node(entrance).opType) + ": " : "";
    crumbs.push_back({qs(owner + layout::graphTitle(model, graph)), target});
    graph = entrance ? model.node(entrance).graph : model.mainGraph().id;
    target = entrance ? Focus{.selection = {.node = entrance}} : rootOf(model.mainGraph().id);
  }
  crumbs.push_back({"Main graph", target});
  return {crumbs.rbegin(), crumbs.rend()};
}

// The way back from a module that is shown alone.
void Breadcrumb::addAloneCrumbs() {
  const layout::ScenePtr& scene = navigator_.canvas().scene();
  const int alone = scene ? scene->state.aloneIn(*scene->structure) : -1;
  if (alone < 0) return;
  const layout::Structure& structure = *scene->structure;
  const Focus root{.module = structure.modules[structure.rootOfGraph[scene->diagram.graph.index]].key};
  if (graphs_.empty()) graphs_.push_back({"Whole graph", root});
  graphs_.push_back({qs(layout::cardText(layout::pathOf(structure, alone))), {.module = structure.modules[alone].key}});
}

std::vector<Breadcrumb::Crumb> Breadcrumb::moduleCrumbs() const {
  const Canvas& canvas = navigator_.canvas();
  if (!canvas.scene()) return {};
  const layout::Placement& placement = *canvas.scene()->placement;
  const layout::Rect area = canvas.visibleArea();
  std::map<int, Crumb> byFrame;
  for (const auto& frame : placement.frameIndex.find(layout::Rect::around(area.centre()))) {
    const layout::Box& box = canvas.scene()->diagram.boxes[frame.item];
    const bool hidesTitle = placement.horizontal ? frame.bounds.left < area.left : frame.bounds.top < area.top;
    const bool hidesPicker = box.hasPicker() && !area.encloses(canvas.scene()->pickerRect(frame.item));
    if (hidesTitle || hidesPicker)
      byFrame[frame.item] = {qs(box.title), navigator_.focusOn(frame.item), hidesPicker ? box.stack : -1,
                             box.firstLayer};
  }
  std::vector<Crumb> crumbs;
  for (auto& [frame, crumb] : byFrame) crumbs.push_back(std::move(crumb));
  return crumbs;
}

QWidget* Breadcrumb::makeButton(const Crumb& crumb) {
  auto* button = new QToolButton;
  button->setText(withoutMnemonics(fontMetrics().elidedText(crumb.text, Qt::ElideMiddle, widestCrumb)));
  button->setFocusPolicy(Qt::TabFocus);
  connect(button, &QToolButton::clicked, this, [this, target = crumb.target] { navigator_.reveal(target); });
  return button;
}

QWidget* Breadcrumb::makeLayerChoice(const Crumb& crumb) {
  const layout::Structure& structure = *navigator_.canvas().scene()->structure;
  auto* choice = new QComboBox;
  choice->setAccessibleName("Layer");
  choice->setFocusPolicy(Qt::TabFocus);
  choice->setMaxVisibleItems(16);
  for (const int layer : structure.layersOf(crumb.stack))
    choice->addItem(
        fontMetrics().elidedText(qs(layout::cardText(structure.modules[layer].name)), Qt::ElideMiddle, widestCrumb));
  choice->setCurrentIndex(crumb.layer);
  connect(choice, &QComboBox::activated, this,
          [this, stack = crumb.stack](int layer) { navigator_.pickLayer(stack, layer); });
  return choice;
}

void Breadcrumb::refresh() {
  std::vector<Crumb> crumbs = graphs_;
  for (Crumb& crumb : moduleCrumbs()) crumbs.push_back(std::move(crumb));
  if (crumbs.size() > mostCrumbs) crumbs.erase(crumbs.begin() + 1, crumbs.end() - (mostCrumbs - 1));
  if (crumbs == shown_) return;
  shown_ = std::move(crumbs);
  for (QWidget* old : findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
    old->hide();
    old->deleteLater();
  }
  for (const Crumb& crumb : shown_) {
    if (&crumb != &shown_.front()) layout()->addWidget(plainLabel("›", TextRole::Muted));
    layout()->addWidget(crumb.stack < 0 ? makeButton(crumb) : makeLayerChoice(crumb));
  }
  setVisible(!shown_.empty());
}

}  // namespace onnxscope::canvas
