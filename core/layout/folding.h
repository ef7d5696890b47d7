#pragma once

#include <vector>

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope::layout {

// Why something is a row on its consumer's card instead of a card of its own.
enum class Fold : uint8_t {
  None,
  Constant,     // An initializer or a Constant node.
  FromWeights,  // A weight that is only cast, transposed or dequantised.
  FromSizes,    // Shape arithmetic.
};

struct Folding {
  // A node that ends a chain (it gives a graph output, or nothing reads it) is never folded, though its value may be.
  std::vector<Fold> nodes;
  std::vector<Fold> values;
  std::vector<NodeId> hosts;  // The first unfolded node that a folded one feeds; for any other, itself.

  Fold of(NodeId node) const { return nodes[node.index]; }
  Fold of(ValueId value) const { return values[value.index]; }
  bool isComputed(NodeId node) const { return of(node) == Fold::FromWeights || of(node) == Fold::FromSizes; }
};

Folding findFolding(const Model& model, const Shapes& shapes, const Progress& progress);

// The computed, folded nodes behind a value, within `graph`.
std::vector<NodeId> foldedBehind(const Model& model, const Folding& folding, ValueId value, GraphId graph);

// The node of `graph` that is `node` or holds it in a subgraph; none if there is no such node.
NodeId ancestorIn(const Model& model, NodeId node, GraphId graph);

// Visits what a node reads: its inputs in order, then what its subgraphs capture.
template <class Visit>
void forEachOperand(const Model& model, NodeId node, Visit visit) {
  for (const ValueId value : model.node(node).inputs) {
    if (value) visit(value);
  }
  for (const ValueId value : model.captures(node)) visit(value);
}

}  // namespace onnxscope::layout
