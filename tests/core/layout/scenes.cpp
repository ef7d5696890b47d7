#include "tests/core/layout/scenes.h"

#include "core/shapes/infer.h"
#include "tests/support/models.h"

namespace onnxscope::layout {
namespace {

bool overlap(const Rect& a, const Rect& b) { return a.grown(-0.01).touches(b); }

QString titleOf(const Scene& scene, int box) {
  return QString("%1 (box %2)").arg(scene.diagram.boxes[box].title.c_str()).arg(box);
}

bool holds(const Scene& scene, int frame, int box) {
  while (box > frame) box = scene.diagram.boxes[box].parent;
  return box == frame;
}

// A card or a tag of `box` overlaps no other, and lies in exactly the frames that hold that box.
QString overlapOf(const Scene& scene, const Rect& rect, int box, int ownCard, int ownTag) {
  const Placement& placement = *scene.placement;
  for (const auto& card : placement.cardIndex.find(rect)) {
    if (card.item != ownCard && overlap(rect, card.bounds)) return "overlaps " + titleOf(scene, card.item);
  }
  for (const auto& tag : placement.tagIndex.find(rect)) {
    if (tag.item != ownTag && overlap(rect, tag.bounds)) return "overlaps a label";
  }
  for (const auto& frame : placement.frameIndex.find(rect)) {
    if (!holds(scene, frame.item, box) && overlap(rect, frame.bounds))
      return "strays into " + titleOf(scene, frame.item);
  }
  const int parent = scene.diagram.boxes[box].parent;
  const Rect& around = parent == 0 ? placement.bounds : placement.boxes[parent];
  return around.encloses(rect) ? "" : "leaves its frame";
}

QString overlaps(const Scene& scene) {
  const Placement& placement = *scene.placement;
  for (int box = 1; box < std::ssize(placement.boxes); ++box) {
    if (scene.diagram.boxes[box].kind == BoxKind::Frame) continue;
    const QString fault = overlapOf(scene, placement.boxes[box], box, box, -1);
    if (!fault.isEmpty()) return titleOf(scene, box) + " " + fault;
  }
  for (int tag = 0; tag < std::ssize(placement.tags); ++tag) {
    const QString fault = overlapOf(scene, placement.tags[tag].rect, placement.tags[tag].box, -1, tag);
    if (!fault.isEmpty()) return "a label of " + titleOf(scene, placement.tags[tag].box) + " " + fault;
  }
  return {};
}

// Each piece of a wire is cut into short lines, whose bounds must miss every card and the labels of other values.
QString obstacleOf(const Scene& scene, const Wire& wire) {
  const Placement& placement = *scene.placement;
  for (size_t index = 1; index < wire.points.size(); ++index) {
    const Point from = wire.points[index - 1];
    const Point to = wire.points[index];
    if (placement.horizontal ? to.x < from.x : to.y < from.y) return "runs backwards";
    const double steps = from.x == to.x || from.y == to.y ? 1 : 8;
    for (int step = 0; step < steps; ++step) {
      const Rect piece = Rect::around(alongWire(from, to, step / steps, placement.horizontal))
                             .united(Rect::around(alongWire(from, to, (step + 1) / steps, placement.horizontal)));
      for (const auto& card : placement.cardIndex.find(piece)) {
        if (overlap(card.bounds, piece)) return "crosses " + titleOf(scene, card.item);
      }
      for (const auto& tag : placement.tagIndex.find(piece)) {
        if (placement.tags[tag.item].outlet != wire.outlet && overlap(tag.bounds, piece)) return "crosses a label";
      }
    }
  }
  return {};
}

QString wiring(const Scene& scene) {
  const Placement& placement = *scene.placement;
  std::map<int, Point> ends;
  for (const Wire& wire : placement.wires) {
    const int source = scene.diagram.outlets[wire.outlet].box;
    const QString name = "an edge from " + titleOf(scene, source);
    if (const QString fault = obstacleOf(scene, wire); !fault.isEmpty()) return name + " " + fault;
    if (wire.link < 0) continue;
    ends[wire.link] = wire.points.back();
    const bool starts =
        placement.roles[wire.link] == LinkRole::Stub || placement.boxes[source].contains(wire.points[0]);
    if (!starts || !placement.boxes[scene.diagram.links[wire.link].to].contains(wire.points.back())) {
      return name + " misses its card";
    }
  }
  if (ends.size() != scene.diagram.links.size()) return "a link is not drawn";
  for (const Box& box : scene.diagram.boxes) {
    for (size_t slot = 1; slot < box.inputs.size(); ++slot) {
      const Point a = ends[box.inputs[slot - 1]];
      const Point b = ends[box.inputs[slot]];
      if (placement.horizontal ? a.y >= b.y : a.x >= b.x) return "inputs out of order at " + QString(box.title.c_str());
    }
  }
  return {};
}

}  // namespace

StructurePtr structureOf(const ModelPtr& model) { return findStructure(model, inferShapes(*model).value()); }

ScenePtr sceneOf(const ModelPtr& model, const ViewState& state, const ScenePtr& previous) {
  TextMetrics metrics;
  for (TextMetrics::Advances& face : metrics.faces) {
    face.ascii.fill(6.5);
    face.other = 11;
  }
  return makeScene(structureOf(model), state, metrics, previous).value();
}

QStringList titlesOf(const Scene& scene, BoxKind kind) {
  QStringList titles;
  for (const Box& box : scene.diagram.boxes) {
    if (box.kind == kind && box.parent >= 0) titles << box.title.c_str();
  }
  titles.sort();
  return titles;
}

int boxNamed(const Scene& scene, std::string_view node) { return scene.boxOf(nodeNamed(scene.model(), node)); }

int boxTitled(const Scene& scene, std::string_view title) {
  for (int box = 1; box < std::ssize(scene.diagram.boxes); ++box) {
    if (scene.diagram.boxes[box].title == title) return box;
  }
  throw std::runtime_error("no box is titled " + std::string(title));
}

QString brokenRule(const Scene& scene) {
  const QString fault = overlaps(scene);
  return fault.isEmpty() ? wiring(scene) : fault;
}

}  // namespace onnxscope::layout
