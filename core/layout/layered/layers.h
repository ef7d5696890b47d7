#pragma once

#include "core/base/cancelling.h"
#include "core/layout/adjacency.h"

// The working form of a layered graph, shared by the steps of drawLayered().
namespace onnxscope::layout {

// A vertex, or the lane of an edge that passes the rank.
struct Slot {
  int rank = 0;
  double left = 0;
  double right = 0;
  bool isLane = true;
};

// Joins slots of neighbouring ranks.
struct Segment {
  int upper = 0;
  int lower = 0;
  double upperOffset = 0;
  double lowerOffset = 0;
  int priority = 0;
  bool isLoose = false;  // It continues a trunk after a branch, which need not follow it far out.
};

struct Layers {
  std::vector<Slot> slots;
  std::vector<Segment> segments;
  Buckets ranks;              // Slots, from left to right.
  Buckets above;              // Segments by their lower slot.
  Buckets below;              // Segments by their upper slot.
  std::vector<int> position;  // Of a slot in its rank.
};

// Sets the order within each rank, for few crossings.
void orderRanks(Layers& layers, const Progress& progress);
// The x of each slot.
std::vector<double> alignSlots(const Layers& layers, const Progress& progress);

}  // namespace onnxscope::layout
