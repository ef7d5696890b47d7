#include "app/canvas/navigation/navigator.h"

#include <QEvent>

#include "app/style/text.h"
#include "core/model/by_name.h"

namespace onnxscope::canvas {
namespace {

using layout::BoxKind;
using layout::ViewState;

constexpr double comfortableZoom = 0.72;
constexpr double leastOpenedZoom = 0.6;
constexpr double leastOverviewZoom = 0.3;
constexpr double fitMargin = 40;

// The centre along one axis that keeps `wanted` nearest to the middle without showing more than a margin of nothing.
double within(double wanted, double low, double high, double view) {
  if (high - low <= view) return (low + high) / 2;
  return std::clamp(wanted, low + view / 2, high - view / 2);
}

// Of hidden layers, the one beside the layer that is shown.
int nearestLayerOf(const layout::Box& box) { return box.firstLayer == 0 ? box.layerCount - 1 : box.firstLayer; }

}  // namespace

Navigator::Navigator(Canvas& canvas) : canvas_(canvas), callout_(canvas) {
  canvas.installEventFilter(this);
  connect(&canvas, &Canvas::movingChanged, this, &Navigator::noteBusy);
  connect(&canvas, &Canvas::movedByUser, this, [this] { reframe_ = nullptr; });
}

bool Navigator::eventFilter(QObject*, QEvent* event) {
  const auto reframe = [this] {
    const std::function<void()> aim = reframe_;  // A copy, since the call assigns to reframe_.
    if (aim && canvas_.scene()) aim();
  };
  // After the canvas has seen the event itself.
  if (event->type() == QEvent::Resize) QMetaObject::invokeMethod(this, reframe, Qt::QueuedConnection);
  return false;
}

void Navigator::noteBusy() {
  if (wasBusy_ == isBusy()) return;
  wasBusy_ = isBusy();
  emit busyChanged(wasBusy_);
}

void Navigator::showModel(ModelPtr model, ShapesPtr shapes, bool keepView) {
  if (!keepView || !model) {
    state_.graph = {};
    state_.toggled.clear();
    state_.layers.clear();
    state_.alone.clear();
    state_.unfolded.clear();
    callers_.clear();
    pending_.reset();
    reframe_ = nullptr;
    setSelected({});
    canvas_.setScene(nullptr);
  }
  canvas_.setPlaceholder(model ? "Laying out the graph…" : "The graph of a model appears here.");
  if (model != model_ || shapes != shapes_) structure_ = nullptr;
  model_ = std::move(model);
  shapes_ = std::move(shapes);
  anchor_ = focus();
  request();
}

const layout::Structure& Navigator::structure() {
  if (!structure_) structure_ = layout::findStructure(model_, shapes_);
  return *structure_;
}

void Navigator::request() {
  const auto layOut = [model = model_, shapes = shapes_, known = structure_, state = state_, metrics = textMetrics(),
                       previous = canvas_.scene()](const Progress& progress) {
    return (known ? known : layout::findStructure(model, shapes, progress)).and_then([&](const auto& structure) {
      return layout::makeScene(structure, state, metrics, previous, progress);
    });
  };
  const auto show = [this](const Result<layout::ScenePtr>& scene) {
    if (scene) return adopt(*scene);
    cancel();
    emit noticed(qs(scene.error().message));
  };
  layout_.cancel();
  whenShown_ = nullptr;
  if (model_ && shapes_) layout_.start<layout::ScenePtr>(layOut, show);
  emit stateChanged();
  noteBusy();
}

void Navigator::cancel() {
  layout_.cancel();
  pending_.reset();
  if (canvas_.scene() && canvas_.scene()->structure->model != model_) canvas_.setScene(nullptr);
  if (canvas_.scene()) state_ = canvas_.scene()->state;
  if (model_) canvas_.setPlaceholder("The graph was not laid out. View > Collapse to Overview draws it.");
  emit stateChanged();
  noteBusy();
}

void Navigator::setState(ViewState state, const Focus& anchor) {
  if (state == state_ && (canvas_.scene() || layout_.isRunning())) return;
  state_ = std::move(state);
  anchor_ = anchor;
  request();
}

void Navigator::setOpening(ViewState::Opening opening) {
  ViewState next = state_;
  next.opening = opening;
  next.toggled.clear();
  if (structure_) {
    std::erase_if(next.unfolded,
                  [&](NodeId node) { return model_->contains(node) && structure_->edgeMarks[node.index]; });
  }
  setState(std::move(next), focus());
  if (opening == ViewState::Opening::Automatic && layout_.isRunning()) whenShown_ = [this] { frameStart(); };
}

void Navigator::toggleBox(int index) {
  const layout::Box& box = canvas_.scene()->diagram.boxes[index];
  if (box.kind == BoxKind::Layers) {
    return pickLayer(box.stack, nearestLayerOf(box));
  }
  const auto& modules = canvas_.scene()->structure->modules;
  const bool isLayerAlone = modules[box.module].key == state_.alone;
  const std::string key = modules[box.hasPicker() && !isLayerAlone ? box.stack : box.module].key;
  if (key == state_.alone) return showAlone({});
  const bool opens = box.isClosed();
  ViewState next = state_;
  next.toggled[key] = opens;
  setState(std::move(next), {.module = key});
  if (layout_.isRunning()) whenShown_ = [this, key, opens] { opens ? frameOpened(key) : frameIfSmall(); };
}

void Navigator::pickLayer(int stack, int position) {
  const layout::Structure& structure = *canvas_.scene()->structure;
  ViewState next = state_;
  next.pickLayer(structure, stack, position);
  if (next == state_) return;
  emit aboutToJump();
  setState(std::move(next), {.module = structure.modules[stack].key});
}

void Navigator::unfoldMarks(int outlet) {
  const layout::Scene& scene = *canvas_.scene();
  const layout::Outlet& marked = scene.diagram.outlets[outlet];
  ViewState next = state_;
  for (const NodeId node : marked.conversions) next.uncover(*scene.structure, {.node = node});
  setState(std::move(next), focusOn(marked.box));
}

void Navigator::showAlone(const std::string& key) {
  if (!model_ || key == state_.alone) return;
  ViewState next = state_;
  const int module = structure().moduleWithKey(key);
  if (module >= 0) next.graph = structure().modules[module].graph;
  next.alone = module >= 0 && structure().modules[module].parent >= 0 ? key : "";
  emit aboutToJump();
  setState(std::move(next));
}

Place Navigator::place() const { return {canvas_.scene() ? canvas_.scene()->state : state_, canvas_.camera()}; }

void Navigator::goTo(const Place& place) {
  pending_.reset();
  const auto aim = [this, camera = place.camera] {
    reframe_ = nullptr;
    canvas_.setCamera(camera);
  };
  setState(place.state);
  if (layout_.isRunning()) {
    whenShown_ = aim;
  } else {
    aim();
  }
}

void Navigator::toggleFold(NodeId node, const layout::Row& row) {
  const layout::Scene& scene = *canvas_.scene();
  ViewState next = state_;
  if (row.action == layout::Row::Action::ToEdge) next.setOnEdge(*scene.structure, node, true);
  for (const ValueId value : row.values) {
    for (const NodeId behind : foldedBehind(scene.model(), scene.structure->folding, value, scene.diagram.graph)) {
      if (row.action == layout::Row::Action::Unfold) {
        next.unfolded.insert(behind);
      } else {
        next.unfolded.erase(behind);
      }
    }
  }
  setState(std::move(next), {.selection = {.node = node}});
}

void Navigator::enter(GraphId graph, NodeId from) {
  emit aboutToJump();
  callers_[graph] = from;
  ViewState next = state_;
  next.alone.clear();
  next.graph = graph;
  setState(std::move(next));
}

NodeId Navigator::entranceOf(GraphId graph) const {
  const Model& model = canvas_.scene()->model();
  if (!model.graph(graph).function) return model.graph(graph).owner;
  if (const auto caller = callers_.find(graph); caller != callers_.end() && model.contains(caller->second)) {
    return caller->second;
  }
  const auto nodes = model.allNodes();
  const auto first = std::find_if(nodes.begin(), nodes.end(),
                                  [&](NodeId node) { return model.functionOf(model.node(node)) == graph; });
  return first == nodes.end() ? NodeId{} : *first;
}

void Navigator::leave() {
  if (!canvas_.scene()) return;
  if (!state_.alone.empty()) return showAlone({});
  const NodeId entrance = entranceOf(canvas_.scene()->diagram.graph);
  if (!entrance) return enter({}, {});
  chooseAndReveal({.selection = {.node = entrance}});
}

void Navigator::setSelected(SelectionSet selected) {
  if (selected == this->selected()) return;
  canvas_.emphasise([&](Emphasis& emphasis) {
    emphasis.focus = !selected.parts.empty()     ? Focus{.selection = selected.parts.back()}
                     : !selected.modules.empty() ? Focus{.module = selected.modules.back()}
                                                 : Focus{};
    emphasis.selected = std::move(selected);
  });
  emit focusChanged();
}

void Navigator::choose(SelectionSet selected) {
  if (!canvas_.scene()) return;
  for (Selection& part : selected.parts) part = findAgain(part, canvas_.scene()->model(), *model_);
  std::erase(selected.parts, Selection{});
  if (selected == this->selected()) return;
  setSelected(selected);
  emit chosen(std::move(selected));
}

void Navigator::chooseAndReveal(const Focus& focus) {
  choose(focus);
  reveal(this->focus());
}

Focus Navigator::focusOn(int index) const {
  const layout::Scene& scene = *canvas_.scene();
  const layout::Box& box = scene.diagram.boxes[index];
  if (box.kind == BoxKind::Layers) {
    return {.module = scene.structure->modules[scene.structure->layersOf(box.stack)[nearestLayerOf(box)]].key};
  }
  if (box.module >= 0) return {.module = scene.structure->modules[box.module].key};
  return {.selection = {.node = box.node, .value = box.isTerminal() ? box.values.front() : ValueId{}}};
}

std::optional<Navigator::Anchor> Navigator::anchorNow() const {
  const layout::Placement& placement = *canvas_.scene()->placement;
  const layout::Rect area = canvas_.visibleArea();
  if (const int box = boxOf(*canvas_.scene(), anchor_); box > 0 && placement.boxes[box].touches(area)) {
    const QPointF head = canvas_.toView(placement.heads[box]);
    return Anchor{anchor_, canvas_.rect().contains(head.toPoint()) ? head : QRectF(canvas_.rect()).center(),
                  canvas_.toView(placement.boxes[box]).topLeft()};
  }
  const auto cards = placement.cardIndex.find(area);
  const auto distance = [&](const auto& card) { return QLineF(qt(card.bounds.centre()), qt(area.centre())).length(); };
  const auto nearest =
      std::min_element(cards.begin(), cards.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  if (nearest == cards.end()) return {};
  return Anchor{focusOn(nearest->item), canvas_.toView(placement.heads[nearest->item]),
                canvas_.toView(nearest->bounds).topLeft()};
}

void Navigator::adopt(const layout::ScenePtr& scene) {
  structure_ = scene->structure;
  const layout::ScenePtr before = canvas_.scene();
  const bool isSameGraph =
      before && before->diagram.graph == scene->diagram.graph && before->state.alone == scene->state.alone;
  const std::optional<Anchor> anchor = isSameGraph ? anchorNow() : std::nullopt;
  canvas_.setScene(scene);
  if (!isSameGraph || before->placement != scene->placement) {
    if (anchor && boxOf(*scene, anchor->focus) >= 0) {
      keepInPlace(*anchor, *before);
    } else {
      frameStart();
    }
  }
  if (whenShown_) std::exchange(whenShown_, nullptr)();
  if (!before || before->structure != scene->structure) emit structureFound(scene->structure);
  emit stateChanged();
  revealPending();
  noteBusy();
}

void Navigator::keepInPlace(const Anchor& anchor, const layout::Scene& before) {
  reframe_ = nullptr;
  const layout::Scene& scene = *canvas_.scene();
  const int box = boxOf(scene, anchor.focus);
  const int earlier = boxOf(before, anchor.focus);
  const bool turned = before.placement->horizontal != scene.placement->horizontal;
  // A picker stays under the mouse.
  const bool picks = earlier >= 0 && before.diagram.boxes[earlier].hasPicker() && scene.diagram.boxes[box].hasPicker();
  const QPointF drift = picks && !turned ? canvas_.toView(scene.placement->boxes[box]).topLeft() - anchor.corner
                                         : canvas_.toView(scene.placement->heads[box]) -
                                               (turned ? QRectF(canvas_.rect()).center() : anchor.position);
  const Camera camera = canvas_.camera();
  canvas_.setCamera({camera.centre + drift / camera.zoom, camera.zoom});
}

// Brings all of a module that has just opened into view, unless its text would be too small to read.
void Navigator::frameOpened(const std::string& key) {
  const int box = boxOf(*canvas_.scene(), {.module = key});
  if (box <= 0) return;
  const layout::Rect& frame = canvas_.scene()->placement->boxes[box];
  const double zoom = std::min(canvas_.cameraOn(frame).zoom, std::max(canvas_.camera().zoom, comfortableZoom));
  if (zoom < leastOpenedZoom || canvas_.visibleArea().encloses(frame)) return;
  const QSizeF slack =
      (QSizeF(canvas_.size()) / zoom - qt(frame.grown(layout::measure::padding)).size()).expandedTo({0, 0}) / 2;
  const QPointF now = canvas_.camera().centre;
  const layout::Point middle = frame.centre();
  canvas_.moveCamera({{std::clamp(now.x(), middle.x - slack.width(), middle.x + slack.width()),
                       std::clamp(now.y(), middle.y - slack.height(), middle.y + slack.height())},
                      zoom});
}

// After closing a module, what is left may fit the view, and then none of it should lie outside.
void Navigator::frameIfSmall() {
  const Camera all = canvas_.cameraOnAll();
  const bool isAllInView = canvas_.visibleArea().encloses(canvas_.scene()->placement->bounds);
  if (all.zoom >= comfortableZoom && !isAllInView) canvas_.moveCamera(all);
}

// Shows the whole graph if its text can then be read, and otherwise its beginning. An overview may be smaller than
// that, so that all inputs and outputs are in view.
void Navigator::frameStart() {
  reframe_ = [this] { frameStart(); };
  const Camera all = canvas_.cameraOnAll();
  const bool isOverview = state_.opening == ViewState::Opening::Automatic && state_.toggled.empty();
  if (all.zoom >= (isOverview ? leastOverviewZoom : comfortableZoom)) return canvas_.setCamera(all);
  const layout::Placement& placement = *canvas_.scene()->placement;
  const layout::Rect bounds = placement.bounds.grown(fitMargin);
  const double across = placement.horizontal ? canvas_.height() / bounds.height() : canvas_.width() / bounds.width();
  const double zoom = across >= comfortableZoom ? std::min(across, 1.0) : 0.85;
  const QSizeF view = QSizeF(canvas_.size()) / zoom;
  QPointF start = qt(placement.heads[placement.start]);
  // From the very top, unless that leaves the main path out of sight.
  if (placement.horizontal) {
    start.rx() += start.x() - bounds.left < view.width() / 2 ? 0 : view.width() / 3;
  } else {
    start.ry() += start.y() - bounds.top < view.height() / 2 ? 0 : view.height() / 3;
  }
  canvas_.setCamera({{within(start.x(), bounds.left, bounds.right, view.width()),
                      within(start.y(), bounds.top, bounds.bottom, view.height())},
                     zoom});
}

void Navigator::reveal(Focus target) {
  emit aboutToJump();
  pending_ = std::move(target);
  revealPending();
}

void Navigator::revealPending() {
  if (!pending_ || layout_.isRunning() || !canvas_.scene()) return;
  const layout::Structure& structure = *canvas_.scene()->structure;
  ViewState next = state_;
  next.uncover(structure, pending_->selection);
  if (const int module = structure.moduleWithKey(pending_->module); module >= 0) {
    const int parent = structure.modules[module].parent;
    const bool isLayer = parent >= 0 && next.picksLayer(structure.modules[parent]);
    if (pending_->module != next.alone) next.uncoverModule(structure, parent < 0 || isLayer ? module : parent);
  }
  if (next != state_) return setState(std::move(next), *pending_);
  frame(*std::exchange(pending_, std::nullopt), true);
}

void Navigator::frame(const Focus& target, bool glide) {
  const layout::Scene& scene = *canvas_.scene();
  const int box = boxOf(scene, target);
  if (box < 0) return;
  if (box == 0) return frameStart();
  reframe_ = [this, target] { frame(target, false); };
  const double zoom = canvas_.camera().zoom >= comfortableZoom ? canvas_.camera().zoom : 1;
  layout::Rect rect = target.module.empty() ? *scene.rectOf(target.selection) : scene.placement->boxes[box];
  if (scene.diagram.boxes[box].kind == BoxKind::Frame && canvas_.cameraOn(rect).zoom >= leastOpenedZoom) {
    return frameOpened(target.module);
  }
  if (scene.diagram.boxes[box].kind == BoxKind::Frame) rect = layout::Rect::around(scene.placement->heads[box]);
  std::optional<Camera> camera = callout_.cameraOn(target.selection, std::max(zoom, 1.0));
  if (!camera) {
    const QRectF calm = QRectF(canvas_.rect()).adjusted(fitMargin, 2 * fitMargin, -fitMargin, -2 * fitMargin);
    const QRectF shown = canvas_.toView(rect.grown(1));
    const bool isCovered =
        canvas_.childAt(shown.center().toPoint()) != nullptr || shown.intersects(canvas_.legendArea());
    if (zoom == canvas_.camera().zoom && calm.contains(shown) && !isCovered) return;
    camera = {qt(rect.centre()), zoom};
  }
  if (glide) {
    canvas_.moveCamera(*camera);
  } else {
    canvas_.setCamera(*camera);
  }
}

void Navigator::bringIntoView(const layout::Rect& rect) {
  reframe_ = nullptr;
  const layout::Rect area = canvas_.visibleArea();
  const layout::Rect wanted = rect.grown(2 * fitMargin);
  if (!wanted.touches(area)) return centreOn(rect.centre());
  const auto shift = [](double low, double high, double from, double to) {
    return low < from ? low - from : high > to ? std::min(high - to, low - from) : 0;
  };
  const Camera camera = canvas_.camera();
  canvas_.moveCamera({camera.centre + QPointF(shift(wanted.left, wanted.right, area.left, area.right),
                                              shift(wanted.top, wanted.bottom, area.top, area.bottom)),
                      camera.zoom});
}

void Navigator::centreOn(layout::Point point) {
  reframe_ = nullptr;
  canvas_.moveCamera({qt(point), canvas_.camera().zoom});
}

}  // namespace onnxscope::canvas

#include "moc_navigator.cpp"
