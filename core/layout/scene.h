#pragma once

#include "core/layout/placement.h"

namespace onnxscope::layout {

// What lies at a point. Each is -1 where there is none.
struct Hit {
  int box = -1;  // A card, or else the innermost frame.
  int row = -1;
  int tag = -1;
  int outlet = -1;        // Of the tag or the wire.
  int layer = -1;         // The position of a cell in the box's picker.
  bool onButton = false;  // Of the row or the module, a picker's cell, or the mark on an edge.
  bool onTitle = false;   // Of a frame.

  bool operator==(const Hit&) const = default;
};

// All that a picture needs. Immutable, and safe to share between threads.
struct Scene {
  StructurePtr structure;
  ViewState state;
  Diagram diagram;
  std::shared_ptr<const Placement> placement;
  TextMetrics metrics;

  const Model& model() const { return *structure->model; }

  // These take ids of any snapshot, and give -1 for what is not in this graph.
  int boxOf(NodeId node) const;
  int outletOf(ValueId value) const;
  // A value's box is its pill, or else the card that it leaves or is a row of.
  int boxOf(Selection selection) const;
  // The outlet whose mark stands for a node.
  int outletMarkedWith(NodeId node) const;
  // The card, or for an edge and its marks the label.
  std::optional<Rect> rectOf(Selection selection) const;

  std::string stubText(const Tag& stub) const;
  Rect rowRect(int box, int row) const;
  // Opens or closes a module.
  Rect buttonRect(int box) const;
  // A frame's picker runs along the side that no edge crosses, and has a cell of the same size for each layer.
  Rect pickerRect(int box) const;
  Rect pickerCell(int box, int layer) const;
  // The chip on an edge. It has no width where there is no mark.
  Rect markRect(const Tag& label) const;

  // `reach` is how far from a wire still counts.
  Hit hit(Point point, double reach) const;
};

using ScenePtr = std::shared_ptr<const Scene>;

// Keeps the placement of `previous` if an edit changed nothing but words. Fails when cancelled or out of memory.
Result<ScenePtr> makeScene(StructurePtr structure, ViewState state, const TextMetrics& metrics,
                           const ScenePtr& previous = nullptr, const Progress& progress = {});

// The point at `t`, from 0 to 1, between two neighbouring points of a wire.
Point alongWire(Point from, Point to, double t, bool horizontal);

}  // namespace onnxscope::layout
