#pragma once

#include <unordered_map>

#include "core/passes/repairs/baked_sizes.h"
#include "core/symbolic/algebra.h"

// How baked sizes are freed. Inference runs with a hook that visits each node before its rule does, sees its inputs as
// they will be once all earlier nodes are repaired, and rewrites it. So one pass repairs every layer of a model.
namespace onnxscope::baked {

// A size in a form that nodes can compute: the product of the axes, times `times`, over `over`, plus `plus`.
struct Formula {
  std::vector<Place> axes;
  int64_t times = 1;
  int64_t over = 1;
  int64_t plus = 0;

  bool operator==(const Formula&) const = default;
};

// An element of a list of sizes. With no formula it is a number, or stays what it was.
struct Size {
  Expr expr;
  std::optional<Formula> formula;
};

using SizesByIndex = std::map<int, Size>;
// A key for caching: the same axes with the same sizes give the same text.
std::string textOf(const SizesByIndex& axes);

// What becomes of one node.
struct NodeChange {
  Node node;
  std::map<int, std::vector<Size>> lists;  // By slot.
  std::map<int, SizesByIndex> stretches;   // By slot: constants whose axes are to get other sizes.
  std::optional<Size> divisor;             // In place of the second input.
  std::vector<BakedSite> sites;
  bool isAmbiguous = false;
};

// Whether the two put the same nodes and numbers in the file.
bool writesTheSame(const NodeChange& a, const NodeChange& b);

// A graph may allow several repairs, which are tried in turn.
struct Strategy {
  bool carriesDroppedAxes = true;    // Otherwise an axis that a node drops is merged into a neighbour.
  bool rewritesNodesThatRun = true;  // Such as a Reshape with a -1, which takes any size but may mix the rows.
};

// A scalar constant in the arithmetic on data, such as the 8 in x / 8.
struct Scale {
  NodeId node;
  ValueId holder;
  double number = 0;
  double tolerance = 0;  // Relative, for the rounding of its type.
};

// What a pass knows of the nodes before the current one.
struct Pass {
  const Model& model;
  const Tracing& tracing;
  Strategy strategy;
  std::unordered_map<Expr, Place> axes;                 // The first axis of each size.
  std::unordered_map<Expr, std::vector<Expr>> layouts;  // The axes that were merged into one, outermost first.
  std::unordered_map<ValueId, int> carried;             // Values that have gained an axis, and where.
  std::unordered_map<ValueId, Expr> sums;               // Values that are sums along an axis of that size.
  std::vector<Scale> scales;
  std::vector<SuspectConstant> suspectConstants;
  bool failed = false;

  // Whether it depends on a symbol that is being freed.
  bool follows(const Expr& size) const;
  std::optional<int64_t> traced(const Expr& size) const { return size.evaluate(tracing.sizes); }
  // Whether it is being freed and was 1 in the trace, like a batch of one row.
  bool wasOneRow(const Expr& size) const { return follows(size) && traced(size) == 1; }
};

// A node as the hook sees it. Changes reach both inference and the rewrite.
class Visit {
 public:
  Visit(Pass& currentPass, Node& currentNode, std::vector<ValueShape>& currentInputs)
      : pass(currentPass), node(currentNode), inputs(currentInputs) {}

  Pass& pass;
  Node& node;
  std::vector<ValueShape>& inputs;
  NodeChange rewrite;
  bool changed = false;

  // Null unless the rank is known.
  const std::vector<Dim>* axesOf(size_t slot) const;
  // The size of an axis of the first input, if it is being freed. A negative axis counts from the end.
  std::optional<Expr> followingAxis(int64_t axis) const;
  // A list that is an attribute in older opsets and an input in newer ones. Nothing when it is absent or unknown.
  std::optional<std::vector<Size>> sizes(std::string_view attribute, size_t slot) const;
  std::optional<std::vector<int64_t>> numbers(std::string_view attribute, size_t slot) const;
  bool lacks(std::string_view attribute, size_t slot) const { return !node.attribute(attribute) && !node.input(slot); }
  // The product of the factors, computed from the node's own first input where it can be.
  std::optional<Size> productOf(const std::vector<Expr>& factors, int64_t times = 1, int64_t over = 1) const;

  void setSizes(std::string_view attribute, size_t slot, std::vector<Size> list);
  void setNumbers(std::string_view attribute, size_t slot, const std::vector<int64_t>& list);
  void setAttribute(std::string name, int64_t value);
  void becomeIdentity();
  void addSite(size_t slot, int index, int64_t number, const Expr& meaning);
  // A number could also stand for another size, as 224 does when both height and width were 224.
  void markAmbiguous() { rewrite.isAmbiguous = true; }
};

// A node whose inputs have gained an axis, or that drops one: see carrying.cpp. False if it is neither.
bool carryThrough(Visit& visit);

void followInSizes(Visit& visit);
void realignReshape(Visit& visit);
void followInValues(Visit& visit);
void noteScales(Visit& visit);
// At the end of a pass, which gave these shapes.
void findSuspectScales(Pass& pass, const Shapes& shapes);

// Whether a constant has a pattern that can be continued along the axes: all one value, a count or a triangle.
bool canStretch(const Tensor& constant, const SizesByIndex& axes);
ModelPtr withChanges(const ModelPtr& model, const std::map<NodeId, NodeChange>& rewrites);

}  // namespace onnxscope::baked
