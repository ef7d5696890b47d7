#pragma once

#include "core/layout/blocks.h"
#include "core/layout/spatial_index.h"

namespace onnxscope::layout {

// A line. Between two points that are not in line with the flow runs an S-curve.
struct Wire {
  int outlet = 0;
  int link = -1;  // None for the short line from an outlet to its stub, or to nothing.
  std::vector<Point> points;
};

// Words on a wire.
struct Tag {
  enum class Kind : uint8_t { Label, ToUses, FromSource };

  Kind kind = Kind::Label;
  Rect rect;
  int outlet = 0;
  int box = 0;      // The card that it lies next to.
  double wire = 0;  // Of a label: where its wire lies, across the flow.
};

// Where everything in a diagram is.
struct Placement {
  bool horizontal = false;
  Rect bounds;
  std::vector<Rect> boxes;
  std::vector<Point> heads;  // By box: where the main path enters it, or else the middle of that side.
  std::vector<LinkRole> roles;
  std::vector<Wire> wires;
  std::vector<Tag> tags;
  std::vector<int> labelOfOutlet;  // A tag.
  int start = 0;                   // The boxes at the ends of the main path.
  int end = 0;

  SpatialIndex cardIndex;
  SpatialIndex frameIndex;
  SpatialIndex wireIndex;
  SpatialIndex tagIndex;
};

Placement place(const BlockContext& context, const Progress& progress);

}  // namespace onnxscope::layout
