#pragma once

#include "app/canvas/marks.h"
#include "core/layout/scene.h"
#include "core/model/selection_set.h"

namespace onnxscope::canvas {

enum Flag : uint16_t {
  Failed = 1 << 0,
  Warned = 1 << 1,
  Cause = 1 << 2,
  OnPath = 1 << 3,
  Trail = 1 << 4,
  Done = 1 << 5,
  Current = 1 << 6,
  Breakpoint = 1 << 7,
  Found = 1 << 8,
  Selected = 1 << 9,
  Dimmed = 1 << 10,
  Added = 1 << 11,
  Removed = 1 << 12,
  Changed = 1 << 13,
};

// How a kind of change is shown. Its word or sign is always drawn, so that nothing depends on colour.
struct ChangeLook {
  Flag flag;
  const char* word;
  const char* sign;
};

ChangeLook lookOf(ChangeMark mark);

// What differs at one box: the box itself, and how many things inside it or folded into it.
struct BoxChanges {
  std::optional<ChangeMark> own;
  std::map<ChangeMark, int> hidden;
};

// What a picker shows of a layer.
struct LayerMarks {
  uint16_t flags = 0;
  double heat = 0;
};

// One thing on the canvas, which may also be a module.
struct Focus {
  Selection selection;
  std::string module;  // Its key.

  bool operator==(const Focus&) const = default;
};

SelectionSet setOf(const Focus& focus);
// -1 if it is not in the scene.
int boxOf(const layout::Scene& scene, const Focus& focus);

// All that is shown over a graph, by the ids of the model.
struct Emphasis {
  Marks marks;
  ShapesPtr concrete;
  SelectionSet selected;
  Focus focus;  // The part of the selection from which the arrow keys start.
  std::vector<Selection> found;
  bool upstream = false;
  bool downstream = false;
};

// An Emphasis, worked out for the boxes and outlets of one scene.
struct Overlay {
  Overlay() = default;
  Overlay(const layout::Scene& scene, const Emphasis& emphasis);

  std::vector<uint16_t> boxes;
  std::vector<uint16_t> outlets;
  std::map<ValueId, uint16_t> foldedValues;  // For the rows that stand for them.
  std::map<int, double> heat;
  std::map<int, std::string> badges;
  std::map<int, int> regions;  // The first partition in a box, or 0 if it is all on the CPU.
  std::set<int> holdCpuNodes;  // The boxes in which some node runs on the CPU.
  std::map<int, BoxChanges> changes;
  std::map<int, LayerMarks> layers;  // By module.
  std::vector<int> markedBoxes;      // The boxes that must be seen at any zoom.
};

// "1×32×64" from a run or a feed; empty if there is none, or the label says as much.
std::string sizesText(const layout::Scene& scene, const Emphasis& emphasis, ValueId value);

}  // namespace onnxscope::canvas
