#include "app/canvas/graph_view.h"

#include <QAction>
#include <QBoxLayout>
#include <QDir>
#include <QToolButton>

#include <algorithm>

#include "app/canvas/finding/breadcrumb.h"
#include "app/canvas/finding/outline.h"
#include "app/canvas/finding/search_box.h"
#include "app/canvas/image_export.h"
#include "app/canvas/navigation/view_actions.h"
#include "app/style/text.h"
#include "app/widgets/file_prompt.h"

namespace onnxscope {
namespace {

using namespace canvas;
using Opening = layout::ViewState::Opening;

void addZoomButtons(Canvas& canvas, const QList<QAction*>& actions) {
  auto* bar = new Floating("Zoom", &canvas);
  auto* row = new QHBoxLayout(bar);
  row->setContentsMargins(2, 2, 2, 2);
  row->setSpacing(0);
  for (QAction* action : actions) row->addWidget(buttonFor(action));
  const auto place = [bar, &canvas] {
    constexpr int margin = 10;
    bar->setGeometry(QRect({margin, canvas.height() - bar->sizeHint().height() - margin}, bar->sizeHint()));
    bar->setVisible(canvas.scene() && !canvas.isUnderCallout(bar->geometry()));
  };
  for (const auto signal : {&Canvas::cameraChanged, &Canvas::sceneChanged, &Canvas::calloutMoved}) {
    QObject::connect(&canvas, signal, bar, place);
  }
  place();
}

}  // namespace

struct GraphView::Parts {
  explicit Parts(GraphView& owner)
      : view(owner),
        canvas(&owner),
        navigator(canvas),
        controls(navigator),
        minimap(canvas),
        legend(canvas),
        breadcrumb(navigator),
        search(navigator),
        actions(navigator, controls, minimap, legend) {}

  void askForImagePath();
  void exportImageTo(const QString& path);
  void showLayers();

  GraphView& view;
  Canvas canvas;
  Navigator navigator;
  Controls controls;
  Minimap minimap;
  LegendBox legend;
  Breadcrumb breadcrumb;
  SearchBox search;
  ViewActions actions;
  bool flat = false;
  std::vector<Marks> layers;
};

void GraphView::Parts::askForImagePath() {
  if (!canvas.scene()) return;
  const QFileInfo model(qs(canvas.scene()->model().path()));
  const QString name = model.completeBaseName().isEmpty() ? "graph" : model.completeBaseName();
  askWhereToSave(&view, "Export Image", "SVG, PNG or PDF (*.svg *.png *.pdf)", model.dir().filePath(name + ".svg"),
                 [this](const QString& path) { exportImageTo(path); });
}

void GraphView::Parts::exportImageTo(const QString& path) {
  if (!canvas.scene()) return;
  // A problem belongs in the picture; what happens to be selected does not.
  const Emphasis emphasis{.marks = canvas.emphasis().marks, .concrete = canvas.emphasis().concrete};
  // A job of its own, so that no later export replaces it.
  auto* job = new Job(&view);
  connect(job, &Job::changed, &view, [this] { emit view.busyChanged(view.isBusy()); });
  job->start<std::string>([path, emphasis, scene = canvas.scene(), theme = currentTheme()](
                              const Progress&) { return exportImage(*scene, emphasis, theme, path.toStdString()); },
                          [this, job, path](const Result<std::string>& notice) {
                            job->deleteLater();
                            emit view.noticed(notice ? QString("Saved %1. %2").arg(path, qs(*notice)).trimmed()
                                                     : qs(notice.error().message));
                          });
}

void GraphView::Parts::showLayers() {
  Marks all;
  for (const Marks& layer : layers) all.add(layer);
  canvas.emphasise([&](Emphasis& emphasis) { emphasis.marks = std::move(all); });
}

GraphView::GraphView(QWidget* parent) : QWidget(parent), parts_(std::make_unique<Parts>(*this)) {
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addWidget(&parts_->canvas);
  setFocusProxy(&parts_->canvas);
  addZoomButtons(parts_->canvas, parts_->actions.zoom);
  connect(&parts_->navigator, &Navigator::chosen, this, [this](const SelectionSet& chosen) {
    emit selectedChanged(chosen);
    emit selectionChanged(chosen.single());
  });
  connect(&parts_->navigator, &Navigator::structureFound, this, &GraphView::structureFound);
  connect(&parts_->navigator, &Navigator::aboutToJump, this, &GraphView::aboutToJump);
  connect(&parts_->navigator, &Navigator::busyChanged, this, [this] { emit busyChanged(isBusy()); });
  connect(&parts_->navigator, &Navigator::noticed, this, &GraphView::noticed);
  connect(&parts_->controls, &Controls::activated, this, &GraphView::activated);
  connect(&parts_->controls, &Controls::menuRequested, this, &GraphView::contextMenuRequested);
  connect(parts_->actions.find, &QAction::triggered, &parts_->search, &SearchBox::open);
  connect(parts_->actions.exportImage, &QAction::triggered, this, [this] { parts_->askForImagePath(); });
  parts_->navigator.showModel(nullptr, nullptr, false);
}

GraphView::~GraphView() = default;

void GraphView::showModel(ModelPtr model, ShapesPtr symbolic, bool keepView) {
  if (model != parts_->navigator.model()) {
    std::ranges::fill(parts_->layers, Marks());
    parts_->showLayers();
    setConcreteShapes(nullptr);
  }
  if (!keepView) setFlat(parts_->flat);
  parts_->navigator.showModel(std::move(model), std::move(symbolic), keepView);
}

void GraphView::setConcreteShapes(ShapesPtr concrete) {
  parts_->canvas.emphasise([&](Emphasis& emphasis) { emphasis.concrete = std::move(concrete); });
}

void GraphView::setFlat(bool flat) {
  parts_->flat = flat;
  parts_->navigator.setOpening(flat ? Opening::All : Opening::Automatic);
}

const Marks& GraphView::marks() const { return parts_->canvas.emphasis().marks; }

MarkLayer GraphView::addMarkLayer() {
  parts_->layers.emplace_back();
  return MarkLayer([parts = parts_.get(), index = parts_->layers.size() - 1](Marks marks) {
    if (marks == parts->layers[index]) return;
    parts->layers[index] = std::move(marks);
    parts->showLayers();
  });
}

const SelectionSet& GraphView::selected() const { return parts_->navigator.selected(); }

void GraphView::setSelected(SelectionSet selected) { parts_->navigator.setSelected(std::move(selected)); }

void GraphView::reveal(Selection target) { parts_->navigator.reveal({.selection = target}); }

void GraphView::revealModule(const std::string& key) { parts_->navigator.reveal({.module = key}); }

void GraphView::showAlone(const std::string& key) { parts_->navigator.showAlone(key); }

const std::string& GraphView::aloneModule() const { return parts_->navigator.state().alone; }

GraphView::Place GraphView::place() const { return parts_->navigator.place(); }

void GraphView::goTo(const Place& place) { parts_->navigator.goTo(place); }

void GraphView::setCallout(QWidget* callout, Selection target) {
  parts_->navigator.callout().set(callout, target);
  parts_->search.raise();
}

std::set<NodeId> GraphView::foldedNodes() const {
  std::set<NodeId> folded;
  if (!parts_->navigator.model()) return folded;
  const layout::Structure& structure = parts_->navigator.structure();
  const layout::ViewState& state = parts_->navigator.state();
  for (const NodeId node : structure.model->allNodes()) {
    if (state.isFolded(structure.folding, node) || state.isOnEdge(structure, node)) folded.insert(folded.end(), node);
  }
  return folded;
}

std::set<NodeId> GraphView::moduleAround(NodeId node) const {
  std::set<NodeId> members;
  const ModelPtr& model = parts_->navigator.model();
  if (!model || !model->contains(node)) return members;
  const layout::Structure& structure = parts_->navigator.structure();
  const auto moduleOf = [&](NodeId id) { return structure.moduleOfNode[structure.folding.hosts[id.index].index]; };
  if (structure.modules[moduleOf(node)].parent < 0) return members;
  for (const NodeId other : model->graph(model->node(node).graph).nodes) {
    if (structure.isInside(moduleOf(other), moduleOf(node))) members.insert(other);
  }
  return members;
}

QList<QAction*> GraphView::viewActions() const { return parts_->actions.view; }

QList<QAction*> GraphView::navigationActions() const { return parts_->actions.navigation; }

QAction* GraphView::findAction() const { return parts_->actions.find; }

QAction* GraphView::exportImageAction() const { return parts_->actions.exportImage; }

QWidget* GraphView::createOutline() { return new Outline(parts_->navigator); }

bool GraphView::isBusy() const { return parts_->navigator.isBusy() || hasRunningJob(*this); }

void GraphView::cancelLayout() { parts_->navigator.cancel(); }

}  // namespace onnxscope

#include "moc_graph_view.cpp"
