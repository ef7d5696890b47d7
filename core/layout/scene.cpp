#include "core/layout/scene.h"

#include <cmath>

#include "core/base/guarded.h"
#include "core/layout/cards.h"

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
  Hit hit{.box = index, .onButton = box.isClosed() && scene.buttonRect(index).grown(4).contains(point)};
  for (int row = 0; row < std::ssize(box.rows); ++row) {
    const Rect rect = scene.rowRect(index, row);
    if (!rect.contains(point)) continue;
    const Row::Action action = box.rows[row].action;
    hit.row = row;
    hit.onButton = action == Row::Action::Enter ||
                   (action != Row::Action::None && point.x > rect.right - measure::button - measure::padding / 2);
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

int Scene::outletMarkedWith(NodeId node) const {
  if (!model().contains(node) || !state.isOnEdge(*structure, node)) return -1;
  const int outlet = outletOf(model().node(node).output(0));
  return outlet >= 0 && !diagram.outlets[outlet].mark.empty() ? outlet : -1;
}

std::optional<Rect> Scene::rectOf(Selection selection) const {
  const int box = boxOf(selection);
  if (box < 0) return {};
  const int outlet = selection.node                    ? outletMarkedWith(selection.node)
                     : diagram.boxes[box].isTerminal() ? -1
                                                       : outletOf(selection.value);
  return outlet >= 0 ? placement->tags[placement->labelOfOutlet[outlet]].rect : placement->boxes[box];
}

std::string Scene::stubText(const Tag& stub) const {
  const Outlet& outlet = diagram.outlets[stub.outlet];
  return stub.kind == Tag::Kind::ToUses ? usesText(stubCount(outlet, placement->roles))
                                        : shortValueName(model(), outlet.value);
}

Rect Scene::rowRect(int box, int row) const {
  return layout::rowRect(diagram.boxes[box], row, placement->boxes[box], metrics);
}

Rect Scene::buttonRect(int box) const {
  const Rect& rect = placement->boxes[box];
  const BoxKind kind = diagram.boxes[box].kind;
  const double top = kind == BoxKind::Frame       ? rect.top + 3
                     : kind == BoxKind::Collapsed ? rect.top + 4
                                                  : rect.centre().y - measure::button / 2;
  return Rect{0, 0, measure::button, measure::button}.moved({rect.left + 4, top});
}

Rect Scene::pickerRect(int box) const {
  using namespace measure;
  const bool horizontal = placement->horizontal;
  const Rect frame = horizontal ? transposed(placement->boxes[box]) : placement->boxes[box];
  const double cell = horizontal ? picker : measure::pickerCell;
  const Point corner{frame.left + (horizontal ? frameHeader + 4 : wordGap),
                     frame.top + (horizontal ? padding : frameHeader + 4)};
  const double length =
      std::min(cell * structure->modules[diagram.boxes[box].stack].layers, frame.bottom - padding - corner.y);
  const Rect rect = Rect{0, 0, horizontal ? measure::pickerCell : picker, length}.moved(corner);
  return horizontal ? transposed(rect) : rect;
}

Rect Scene::pickerCell(int box, int layer) const {
  Rect cell = placement->horizontal ? transposed(pickerRect(box)) : pickerRect(box);
  const double length = cell.height() / structure->modules[diagram.boxes[box].stack].layers;
  cell.top += layer * length;
  cell.bottom = cell.top + length;
  return placement->horizontal ? transposed(cell) : cell;
}

Rect Scene::markRect(const Tag& label) const {
  const Extent size{markWidth(diagram.outlets[label.outlet], metrics), measure::labelLine};
  return placement->horizontal ? Rect::hanging(label.rect.left + 2 + size.width / 2, label.wire - size.height / 2, size)
                               : Rect::hanging(label.wire, label.rect.top, size);
}

Hit Scene::hit(Point point, double reach) const {
  const Rect spot = Rect::around(point);
  if (const auto cards = placement->cardIndex.find(spot); !cards.empty()) return hitOnCard(*this, cards[0].item, point);
  if (const auto tags = placement->tagIndex.find(spot); !tags.empty()) {
    const Tag& tag = placement->tags[tags[0].item];
    const bool isMarked = tag.kind == Tag::Kind::Label && !diagram.outlets[tag.outlet].mark.empty();
    return {.tag = tags[0].item, .outlet = tag.outlet, .onButton = isMarked && markRect(tag).contains(point)};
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
  hit.onButton = buttonRect(hit.box).grown(3).contains(point);
  if (!diagram.boxes[hit.box].hasPicker() || !pickerRect(hit.box).contains(point)) return hit;
  const Rect cells = pickerRect(hit.box);
  const double along =
      placement->horizontal ? (point.x - cells.left) / cells.width() : (point.y - cells.top) / cells.height();
  const int layers = structure->modules[diagram.boxes[hit.box].stack].layers;
  hit.layer = std::min(static_cast<int>(along * layers), layers - 1);
  hit.onButton = true;
  return hit;
}

Result<ScenePtr> makeScene(StructurePtr structure, ViewState state, const TextMetrics& metrics,
                           const ScenePtr& previous, const Progress& progress) {
  return guarded([&]() -> ScenePtr {
    Scene scene{.structure = std::move(structure), .state = std::move(state), .metrics = metrics};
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
