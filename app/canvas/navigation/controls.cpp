#include "app/canvas/navigation/controls.h"

#include <QKeyEvent>

namespace onnxscope::canvas {
namespace {

using layout::BoxKind;
using layout::Row;
using layout::Tag;

constexpr double keyPanPixels = 80;
constexpr double keyZoom = 1.25;

bool holds(const SelectionSet& selected, const Focus& focus) {
  return focus.module.empty() ? std::ranges::count(selected.parts, focus.selection) > 0
                              : std::ranges::count(selected.modules, focus.module) > 0;
}

SelectionSet withToggled(SelectionSet selected, const Focus& focus) {
  if (holds(selected, focus)) {
    std::erase(selected.parts, focus.selection);
    std::erase(selected.modules, focus.module);
  } else if (focus != Focus{}) {
    focus.module.empty() ? selected.parts.push_back(focus.selection) : selected.modules.push_back(focus.module);
  }
  return selected;
}

}  // namespace

Controls::Controls(Navigator& navigator) : navigator_(navigator), canvas_(navigator.canvas()) {
  canvas_.installEventFilter(this);
  connect(&canvas_, &Canvas::clicked, this, &Controls::click);
  connect(&canvas_, &Canvas::doubleClicked, this, &Controls::doubleClick);
  connect(&canvas_, &Canvas::sceneChanged, this, [this] { choices_.clear(); });
  connect(&canvas_, &Canvas::menuRequested, this, [this](const layout::Hit& hit, QPoint position) {
    if (!holds(navigator_.selected(), focusAt(hit))) navigator_.choose(focusAt(hit));
    emit menuRequested(position);
  });
  connect(&canvas_, &Canvas::banded, this, &Controls::selectWithin);
}

int Controls::focusedBox() const { return canvas_.scene() ? boxOf(scene(), navigator_.focus()) : -1; }

Focus Controls::focusAt(const layout::Hit& hit) const {
  if (hit.outlet >= 0) return {.selection = {.value = scene().diagram.outlets[hit.outlet].value}};
  if (hit.box < 0 || (scene().diagram.boxes[hit.box].kind == BoxKind::Frame && !hit.onTitle)) return {};
  return navigator_.focusOn(hit.box);
}

void Controls::pressButton(const layout::Hit& hit) {
  if (hit.outlet >= 0) return navigator_.unfoldMarks(hit.outlet);
  if (hit.layer >= 0) return navigator_.pickLayer(scene().diagram.boxes[hit.box].stack, hit.layer);
  hit.row >= 0 ? pressRow(hit.box, hit.row) : navigator_.toggleBox(hit.box);
}

// Adds the cards that the area touches.
void Controls::selectWithin(const layout::Rect& area) {
  SelectionSet selected = navigator_.selected();
  std::set<std::string> modules(selected.modules.begin(), selected.modules.end());
  std::set<std::pair<NodeId, ValueId>> parts;
  for (const Selection part : selected.parts) parts.emplace(part.node, part.value);
  auto cards = scene().placement->cardIndex.find(area);
  std::ranges::sort(cards, {}, &layout::SpatialIndex::Entry::item);
  for (const auto& card : cards) {
    for (const Focus& focus : allIn(card.item)) {
      const Selection part = focus.selection;
      if (focus.module.empty() && parts.emplace(part.node, part.value).second) selected.parts.push_back(part);
      if (!focus.module.empty() && modules.insert(focus.module).second) selected.modules.push_back(focus.module);
    }
  }
  navigator_.choose(std::move(selected));
}

// Hidden layers and numbered inputs are several things in one box.
std::vector<Focus> Controls::allIn(int index) const {
  const layout::Box& box = scene().diagram.boxes[index];
  std::vector<Focus> all;
  for (const ValueId value : box.values) all.push_back({.selection = {.value = value}});
  if (box.kind == BoxKind::Layers) {
    const std::vector<int> layers = scene().structure->layersOf(box.stack);
    for (const int layer : std::span(layers).subspan(box.firstLayer, box.layerCount)) {
      all.push_back({.module = scene().structure->modules[layer].key});
    }
  }
  return all.empty() ? std::vector{navigator_.focusOn(index)} : all;
}

void Controls::click(const layout::Hit& hit, bool adds) {
  choices_.clear();
  if (adds) return navigator_.choose(withToggled(navigator_.selected(), focusAt(hit)));
  if (hit.onButton) return pressButton(hit);
  const layout::ScenePtr shown = canvas_.scene();
  navigator_.choose(focusAt(hit));
  if (shown == canvas_.scene() && hit.tag >= 0) jump(shown->placement->tags[hit.tag]);
}

void Controls::doubleClick(const layout::Hit& hit) {
  if (hit.row >= 0) {
    const Row& row = scene().diagram.boxes[hit.box].rows[hit.row];
    if (row.action != Row::Action::None) return pressRow(hit.box, hit.row);
    if (row.values.size() == 1 && scene().diagram.boxes[hit.box].node) {
      navigator_.choose(SelectionSet::of({.value = row.values.front()}));
      return emit activated(navigator_.focus().selection);
    }
  }
  const Focus focus = focusAt(hit);
  if (focus == Focus{}) return;
  navigator_.choose(focus);
  if (!openSelection()) emit activated(navigator_.focus().selection);
}

void Controls::pressRow(int box, int index) {
  const layout::Box& card = scene().diagram.boxes[box];
  const Row& row = card.rows[index];
  if (row.body) {
    navigator_.enter(row.body, card.node);
  } else {
    navigator_.toggleFold(card.node, row);
  }
}

// Goes to the other end of a stub's edge. The arrow keys then go through the value's other uses.
void Controls::jump(const Tag& stub) {
  if (stub.kind == Tag::Kind::Label) return;
  const layout::Outlet& outlet = scene().diagram.outlets[stub.outlet];
  const layout::Placement& placement = *scene().placement;
  if (stub.kind == Tag::Kind::FromSource) return navigator_.centreOn(placement.boxes[outlet.box].centre());
  for (const int link : outlet.links) {
    if (placement.roles[link] == layout::LinkRole::Stub) choices_.push_back(scene().diagram.links[link].to);
  }
  navigator_.centreOn(placement.boxes[choices_.front()].centre());
}

bool Controls::openSelection() {
  const int index = focusedBox();
  if (index <= 0 || navigator_.focus().selection.value) return false;
  const layout::Box& box = scene().diagram.boxes[index];
  if (box.module >= 0) {
    navigator_.toggleBox(index);
    return true;
  }
  const auto body = std::find_if(box.rows.begin(), box.rows.end(), [](const Row& row) { return bool(row.body); });
  if (body != box.rows.end()) navigator_.enter(body->body, box.node);
  return body != box.rows.end();
}

void Controls::collapseAroundSelection() {
  int box = focusedBox();
  if (box > 0 && scene().diagram.boxes[box].kind != BoxKind::Frame) box = scene().diagram.boxes[box].parent;
  if (box <= 0) return;
  const layout::Box& frame = scene().diagram.boxes[box];
  const std::string key = scene().structure->modules[frame.hasPicker() ? frame.stack : frame.module].key;
  navigator_.toggleBox(box);
  navigator_.choose(Focus{.module = key});
}

int Controls::pickerInUse() const {
  const std::vector<layout::Box>& boxes = scene().diagram.boxes;
  for (int box = focusedBox(); box > 0; box = boxes[box].parent) {
    if (boxes[box].stack >= 0) return boxes[box].stack;
  }
  for (const auto& frame : scene().placement->frameIndex.find(canvas_.visibleArea())) {
    if (boxes[frame.item].hasPicker()) return boxes[frame.item].stack;
  }
  return -1;
}

void Controls::stepLayer(int direction) {
  const int stack = canvas_.scene() ? pickerInUse() : -1;
  if (stack < 0) return;
  const layout::Module& module = scene().structure->modules[stack];
  navigator_.pickLayer(stack, std::clamp(navigator_.state().layerOf(module) + direction, 0, module.layers - 1));
}

void Controls::toggleFoldsOfSelection() {
  const int box = focusedBox();
  if (const int outlet = canvas_.scene() ? scene().outletOf(navigator_.focus().selection.value) : -1; outlet >= 0) {
    return navigator_.unfoldMarks(outlet);
  }
  if (box <= 0 || !scene().diagram.boxes[box].node) return;
  Row all{.action = Row::Action::Fold};
  for (const Row& row : scene().diagram.boxes[box].rows) {
    all.values.insert(all.values.end(), row.values.begin(), row.values.end());
    if (row.action == Row::Action::Unfold || row.action == Row::Action::ToEdge) all.action = row.action;
  }
  navigator_.toggleFold(scene().diagram.boxes[box].node, all);
}

void Controls::goTo(int box) {
  navigator_.bringIntoView(scene().placement->boxes[box]);
  navigator_.choose(navigator_.focusOn(box));
}

// Follows the most important edge. With no selection it goes to the first card in view, and from a frame to the first
// card inside.
void Controls::follow(bool upstream) {
  if (!canvas_.scene()) return;
  const layout::Diagram& diagram = scene().diagram;
  const layout::Placement& placement = *scene().placement;
  const int from = focusedBox();
  if (from <= 0 || diagram.boxes[from].kind == BoxKind::Frame) {
    const auto inside = placement.cardIndex.find(from <= 0 ? canvas_.visibleArea() : placement.boxes[from]);
    const auto along = [&](const auto& card) { return placement.horizontal ? card.bounds.left : card.bounds.top; };
    const auto first =
        std::min_element(inside.begin(), inside.end(), [&](auto& a, auto& b) { return along(a) < along(b); });
    if (first != inside.end()) goTo(first->item);
    return;
  }
  const int outlet = scene().outletOf(navigator_.focus().selection.value);
  if (outlet >= 0 && upstream && diagram.boxes[from].kind != BoxKind::Output) return goTo(diagram.outlets[outlet].box);
  std::vector<int> links = upstream ? diagram.boxes[from].inputs : std::vector<int>();
  for (const int own : diagram.boxes[from].outlets) {
    const auto& readers = diagram.outlets[own].links;
    if (!upstream && (outlet < 0 || own == outlet)) links.insert(links.end(), readers.begin(), readers.end());
  }
  if (links.empty()) return;
  const auto end = [&](int link) { return upstream ? diagram.links[link].from : diagram.links[link].to; };
  choices_.clear();
  for (const int link : links) choices_.push_back(end(link));
  const auto across = [&](int box) {
    return std::pair(placement.horizontal ? placement.heads[box].y : placement.heads[box].x, box);
  };
  std::sort(choices_.begin(), choices_.end(), [&](int a, int b) { return across(a) < across(b); });
  choices_.erase(std::unique(choices_.begin(), choices_.end()), choices_.end());
  goTo(end(*std::max_element(links.begin(), links.end(),
                             [&](int a, int b) { return placement.roles[a] < placement.roles[b]; })));
}

// Through the other producers or consumers of the last step, or else to the nearest card on that side.
void Controls::stepSideways(int direction) {
  const int from = focusedBox();
  if (const auto count = std::ssize(choices_); count > 1) {
    const auto at = std::find(choices_.begin(), choices_.end(), from) - choices_.begin();
    return goTo(choices_[(at % count + direction + count) % count]);
  }
  const layout::Placement& placement = *scene().placement;
  int best = -1;
  double least = INFINITY;
  for (const auto& card : placement.cardIndex.find(placement.boxes[from].grown(canvas_.width()))) {
    QPointF apart = qt(placement.heads[card.item]) - qt(placement.heads[from]);
    if (placement.horizontal) apart = apart.transposed();
    const double distance = std::abs(apart.x()) + 4 * std::abs(apart.y());
    if (apart.x() * direction < layout::measure::header || distance >= least) continue;
    least = distance;
    best = card.item;
  }
  if (best >= 0) goTo(best);
}

void Controls::pressArrow(QPoint direction) {
  const QPoint inFlow = scene().placement->horizontal ? direction.transposed() : direction;
  if (inFlow.y() != 0) return follow(inFlow.y() < 0);
  if (focusedBox() > 0) {
    stepSideways(inFlow.x());
  } else {
    canvas_.panBy(-direction * keyPanPixels);
  }
}

bool Controls::pressKey(const QKeyEvent& key) {
  const QPoint direction(int{key.key() == Qt::Key_Right} - int{key.key() == Qt::Key_Left},
                         int{key.key() == Qt::Key_Down} - int{key.key() == Qt::Key_Up});
  const auto modifiers = key.modifiers() & ~Qt::KeypadModifier;
  const auto alongFlow = [&](double pages) {
    return scene().placement->horizontal ? QPointF(canvas_.width() * pages, 0) : QPointF(0, canvas_.height() * pages);
  };
  if (!direction.isNull() && modifiers == Qt::ControlModifier) {
    canvas_.panBy(-direction * keyPanPixels);
  } else if (direction.y() != 0 && modifiers == Qt::ShiftModifier) {
    canvas_.zoomBy(direction.y() < 0 ? keyZoom : 1 / keyZoom);
  } else if (modifiers != Qt::NoModifier) {
    return false;
  } else if (!direction.isNull()) {
    pressArrow(direction);
  } else if (key.key() == Qt::Key_Return || key.key() == Qt::Key_Enter) {
    if (!openSelection() && navigator_.focus() != Focus{}) emit activated(navigator_.focus().selection);
  } else if (key.key() == Qt::Key_PageUp || key.key() == Qt::Key_PageDown) {
    canvas_.panBy(alongFlow(key.key() == Qt::Key_PageUp ? 0.8 : -0.8));
  } else if (key.key() == Qt::Key_Home || key.key() == Qt::Key_End) {
    const layout::Placement& placement = *scene().placement;
    if (placement.start > 0) goTo(key.key() == Qt::Key_Home ? placement.start : placement.end);
  } else if (key.key() == Qt::Key_Escape && navigator_.focus() != Focus{}) {
    navigator_.choose(SelectionSet());
  } else {
    return false;
  }
  return true;
}

bool Controls::eventFilter(QObject*, QEvent* event) {
  return event->type() == QEvent::KeyPress && canvas_.scene() && pressKey(*static_cast<QKeyEvent*>(event));
}

}  // namespace onnxscope::canvas

#include "moc_controls.cpp"
