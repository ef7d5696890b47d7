#include "core/layout/scene.h"

#include <cmath>

#include "core/base/guarded.h"

namespace onnxscope::layout {
namespace {

int lookUp(const std::vector<int>& table, int index) {
  return index >= 0 && index < std::ssize(table) ? table[index] : -1;
}

double distanceToLine(Point point, Point from, Point to) {
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  const double along = ((point.x - from.x) * dx + (point.y - from.y) * dy) / std::max(dx * dx + dy * dy, 1e-9);
  const double t = std::clamp(along, 0.0, 1.0);
  return std::hypot(point.x - from.x - t * dx, point.y - from.y - t * dy);
}

double distanceToWire(Point point, const Wire& wire, bool horizontal) {
  constexpr double steps = 12;
  double nearest = INFINITY;
  for (size_t index = 1; index < wire.points.size(); ++index) {
    const auto at = [&](int step) {
      return alongWire(wire.points[index - 1], wire.points[index], step / steps, horizontal);
    };
    for (int step = 0; step < steps; ++step) nearest = std::min(nearest, distanceToLine(point, at(step), at(step + 1)));
  }
  return nearest;
}

Hit hitOnCard(const Scene& scene, int index, Point point) {
  const Box& box = scene.diagram.boxes[index];
  Hit hit{.box = index, .onButton = box.kind == BoxKind::Collapsed && scene.buttonRect(index).grown(4).contains(point)};
  for (int row = 0; row < std::ssize(box.rows); ++row) {
    const Rect rect = scene.rowRect(index, row);
    if (!rect.contains(point)) continue;
    const Row::Action action = box.rows[row].action;
    hit.row = row;
    hit.onButton = action == Row::Action::Enter ||
                   (action != Row::Action::None && point.x > rect.right - measure::button - measure::padding);
  }
  return hit;
}

}  // namespace

int Scene::boxOf(NodeId node) const { return lookUp(diagram.boxOfNode, node.index); }

int Scene::outletOf(ValueId value) const { return lookUp(diagram.outletOfValue, value.index); }

int Scene::boxOf(Selection selection) const {
  const ValueId value = selection.value;
  if (selection.node || !model().contains(value)) return boxOf(selection.node);
  if (diagram.terminalOfValue[value.index] >= 0) return diagram.terminalOfValue[value.index];
  if (const int box = boxOf(model().producer(value)); box >= 0) return box;
  for (const Use use : model().uses(value)) {
    if (boxOf(use.node) >= 0) return boxOf(use.node);
  }
  return -1;
}

std::optional<Rect> Scene::rectOf(Selection selection) const {
  const int box = boxOf(selection);
  if (box < 0) return {};
  const int outlet = selection.node || diagram.boxes[box].isTerminal() ? -1 : outletOf(selection.value);
  return outlet >= 0 ? placement->tags[placement->labelOfOutlet[outlet]].rect : placement->boxes[box];
}

std::string Scene::stubText(const Tag& stub) const {
  const Outlet& outlet = diagram.outlets[stub.outlet];
  return stub.kind == Tag::Kind::ToUses ? usesText(stubCount(outlet, placement->roles))
                                        : shortValueName(model(), outlet.value);
}

Rect Scene::rowRect(int box, int row) const {
  const Rect& card = placement->boxes[box];
  const double top = card.top + measure::header + measure::aroundRows + row * measure::row;
  return {card.left, top, card.right, top + measure::row};
}

Rect Scene::buttonRect(int box) const {
  const Rect& rect = placement->boxes[box];
  const bool isFrame = diagram.boxes[box].kind == BoxKind::Frame;
  const Point corner = Point{rect.left, rect.top} + (isFrame ? Point{5, 4} : Point{7, 7});
  return Rect{0, 0, measure::button, measure::button}.moved(corner);
}

Hit Scene::hit(Point point, double reach) const {
  const Rect spot = Rect::around(point);
  if (const auto cards = placement->cardIndex.find(spot); !cards.empty()) return hitOnCard(*this, cards[0].item, point);
  if (const auto tags = placement->tagIndex.find(spot); !tags.empty()) {
    return {.tag = tags[0].item, .outlet = placement->tags[tags[0].item].outlet};
  }
  Hit hit;
  double nearest = reach;
  for (const auto& entry : placement->wireIndex.find(spot.grown(reach))) {
    const double distance = distanceToWire(point, placement->wires[entry.item], placement->horizontal);
    if (distance < nearest) hit.outlet = placement->wires[entry.item].outlet;
    nearest = std::min(nearest, distance);
  }
  if (hit.outlet >= 0) return hit;
  for (const auto& entry : placement->frameIndex.find(spot)) hit.box = std::max(hit.box, entry.item);
  if (hit.box < 0) return hit;
  hit.onTitle = point.y < placement->boxes[hit.box].top + measure::frameHeader;
  hit.onButton = buttonRect(hit.box).grown(4).contains(point);
  return hit;
}

Result<ScenePtr> makeScene(StructurePtr structure, ViewState state, const TextMetrics& metrics,
                           const ScenePtr& previous, const Progress& progress) {
  return guarded([&]() -> ScenePtr {
    Scene scene{std::move(structure), std::move(state)};
    scene.diagram = drawDiagram(*scene.structure, scene.state, progress);
    if (previous && previous->state == scene.state && haveSameForm(previous->diagram, scene.diagram)) {
      scene.placement = previous->placement;
    } else {
      const Flow flow = findFlow(*scene.structure, scene.diagram, progress);
      scene.placement = std::make_shared<Placement>(
          place({*scene.structure, scene.diagram, flow, metrics, scene.state.horizontal}, progress));
    }
    return std::make_shared<const Scene>(std::move(scene));
  });
}

Point alongWire(Point from, Point to, double t, bool horizontal) {
  if (horizontal) return transposed(alongWire(transposed(from), transposed(to), t, false));
  // A cubic Bézier curve whose control points lie halfway down, above and below its ends.
  const double across = t * t * (3 - 2 * t);
  const double down = t * (1.5 - 1.5 * t + t * t);
  return {from.x + (to.x - from.x) * across, from.y + (to.y - from.y) * down};
}

}  // namespace onnxscope::layout
