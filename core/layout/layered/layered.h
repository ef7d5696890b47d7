#pragma once

#include <vector>

#include "core/base/progress.h"
#include "core/layout/geometry.h"

namespace onnxscope::layout {

// What one frame holds, flowing downwards. It knows nothing of models.
struct LayeredGraph {
  struct Vertex {
    int rank = 0;
    Rect extent;          // Around its origin.
    bool isGate = false;  // A point on the frame's border, in the first or last rank.

    bool operator==(const Vertex&) const = default;
  };

  // From the bottom of one vertex's extent to the top of another's, of a later rank.
  struct Edge {
    int from = 0;
    int to = 0;
    double fromOffset = 0;  // Edges that leave from the same point share a trunk.
    double toOffset = 0;
    int priority = 0;  // Higher ones are straightened first.

    bool operator==(const Edge&) const = default;
  };

  std::vector<Vertex> vertices;
  std::vector<Edge> edges;

  bool operator==(const LayeredGraph&) const = default;
};

struct LayeredDrawing {
  std::vector<Point> origins;
  // By edge. Between two points that are not above one another runs an S-curve.
  std::vector<std::vector<Point>> routes;
  Rect bounds;
};

LayeredDrawing drawLayered(const LayeredGraph& graph, const Progress& progress);

// Leaves out points in the middle of a straight line.
void extendRoute(std::vector<Point>& route, Point next);

}  // namespace onnxscope::layout
