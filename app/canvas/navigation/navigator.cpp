#include "app/canvas/navigation/navigator.h"

#include <QEvent>

#include "app/style/text.h"
#include "core/model/by_name.h"

namespace onnxscope::canvas {
namespace {

using layout::BoxKind;
using layout::ViewState;

constexpr double comfortableZoom = 0.72;
constexpr double fitMargin = 40;

// The centre along one axis that keeps `wanted` nearest to the middle without showing more than a margin of nothing.
double within(double wanted, double low, double high, double view) {
  if (high - low <= view) return (low + high) / 2;
  return std::clamp(wanted, low + view / 2, high - view / 2);
}

}  // namespace

Navigator::Navigator(Canvas& canvas) : canvas_(canvas), callout_(canvas) {
  canvas.installEventFilter(this);
  connect(&canvas, &Canvas::movingChanged, this, &Navigator::noteBusy);
  connect(&canvas, &Canvas::movedByUser, this, [this] { reframe_ = nullptr; });
}

bool Navigator::eventFilter(QObject*, QEvent* event) {
  const auto reframe = [this] {
    const std::function<void()> aim = reframe_;  // It replaces itself.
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
    state_.unfolded.clear();
    callers_.clear();
    pending_.reset();
    reframe_ = nullptr;
    setFocus({});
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
  setState(std::move(next), focus());
}

void Navigator::toggleModule(int module) {
  const layout::Module& toggled = canvas_.scene()->structure->modules[module];
  ViewState next = state_;
  next.toggled[toggled.key] = !state_.isOpen(toggled);
  setState(std::move(next), {.module = toggled.key});
}

void Navigator::toggleFold(NodeId node, const layout::Row& row) {
  const layout::Scene& scene = *canvas_.scene();
  ViewState next = state_;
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
  callers_[graph] = from;
  ViewState next = state_;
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
  const NodeId entrance = entranceOf(canvas_.scene()->diagram.graph);
  if (!entrance) return enter({}, {});
  chooseAndReveal({.selection = {.node = entrance}});
}

void Navigator::setFocus(Focus focus) {
  if (focus == this->focus()) return;
  canvas_.emphasise([&](Emphasis& emphasis) { emphasis.focus = std::move(focus); });
  emit focusChanged();
}

void Navigator::choose(Focus focus) {
  if (!canvas_.scene()) return;
  focus.selection = findAgain(focus.selection, canvas_.scene()->model(), *model_);
  const Selection selection = focus.selection;
  const bool changes = selection != this->focus().selection;
  setFocus(std::move(focus));
  if (changes) emit chosen(selection);
}

void Navigator::chooseAndReveal(Focus focus) {
  choose(std::move(focus));
  reveal(this->focus());
}

Focus Navigator::focusOn(int index) const {
  const layout::Scene& scene = *canvas_.scene();
  const layout::Box& box = scene.diagram.boxes[index];
  if (box.module >= 0) return {.module = scene.structure->modules[box.module].key};
  return {.selection = {.node = box.node, .value = box.isTerminal() ? box.values.front() : ValueId{}}};
}

std::optional<Navigator::Anchor> Navigator::anchorNow() const {
  const layout::Placement& placement = *canvas_.scene()->placement;
  const layout::Rect area = canvas_.visibleArea();
  if (const int box = boxOf(*canvas_.scene(), anchor_); box > 0 && placement.boxes[box].touches(area)) {
    const QPointF head = canvas_.toView(placement.heads[box]);
    return Anchor{anchor_, canvas_.rect().contains(head.toPoint()) ? head : QRectF(canvas_.rect()).center()};
  }
  const auto cards = placement.cardIndex.find(area);
  const auto distance = [&](const auto& card) { return QLineF(qt(card.bounds.centre()), qt(area.centre())).length(); };
  const auto nearest =
      std::min_element(cards.begin(), cards.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  if (nearest == cards.end()) return {};
  return Anchor{focusOn(nearest->item), canvas_.toView(placement.heads[nearest->item])};
}

void Navigator::adopt(const layout::ScenePtr& scene) {
  structure_ = scene->structure;
  const layout::ScenePtr before = canvas_.scene();
  const bool isSameGraph = before && before->diagram.graph == scene->diagram.graph;
  const std::optional<Anchor> anchor = isSameGraph ? anchorNow() : std::nullopt;
  canvas_.setScene(scene);
  if (!isSameGraph || before->placement != scene->placement) {
    const int box = anchor ? boxOf(*scene, anchor->focus) : -1;
    if (box < 0) {
      frameStart();
    } else {
      reframe_ = nullptr;
      const Camera camera = canvas_.camera();
      const bool turned = before->placement->horizontal != scene->placement->horizontal;
      const QPointF position = turned ? QRectF(canvas_.rect()).center() : anchor->position;
      const QPointF drift = canvas_.toView(scene->placement->heads[box]) - position;
      canvas_.setCamera({camera.centre + drift / camera.zoom, camera.zoom});
    }
  }
  emit stateChanged();
  revealPending();
  noteBusy();
}

// All of it if that can be read, and otherwise its beginning.
void Navigator::frameStart() {
  reframe_ = [this] { frameStart(); };
  const Camera all = canvas_.cameraOnAll();
  if (all.zoom >= comfortableZoom) return canvas_.setCamera(all);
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
    next.uncoverModule(structure, parent < 0 ? module : parent);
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
  if (scene.diagram.boxes[box].kind == BoxKind::Frame) rect = layout::Rect::around(scene.placement->heads[box]);
  std::optional<Camera> camera = callout_.cameraOn(target.selection, std::max(zoom, 1.0));
  if (!camera) {
    const QRectF calm = QRectF(canvas_.rect()).adjusted(fitMargin, 2 * fitMargin, -fitMargin, -2 * fitMargin);
    const QRectF shown = canvas_.toView(rect.grown(1));
    const bool isCovered = canvas_.childAt(shown.center().toPoint()) != nullptr;
    if (zoom == canvas_.camera().zoom && calm.contains(shown) && !isCovered) return;
    camera = {qt(rect.centre()), zoom};
  }
  glide ? canvas_.moveCamera(*camera) : canvas_.setCamera(*camera);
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
