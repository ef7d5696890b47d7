#pragma once

#include <span>

#include "core/shapes/value_shape.h"
#include "core/symbolic/condition.h"

namespace onnxscope {

struct Symbol {
  std::string identifier;      // As expressions write it.
  std::string name;            // As the file writes it, which may be empty, a placeholder or no identifier.
  std::vector<Place> axes;     // The input axes that it names; none when it depends on data.
  bool isPlaceholder = false;  // The file gave the axis no name of its own.
  NodeId dataNode;             // For a size that depends on data: the node that decides it,
  Expr atMost;                 // and its bound, if it has one.
};

// What an operator demands of sizes.
enum class Demand {
  Broadcast,     // Operands are the axes that must broadcast.
  Equal,         // The axes that must be equal: Concat, MatMul, Conv's channels.
  ElementCount,  // The input's axes, then the elements of Reshape's target.
  SplitSum,      // The axis, then the parts.
  SizeOne,       // The axis that Squeeze removes.
  Index,         // The indexed axis, then where the indices come from.
  Minimum,       // An axis that must hold a kernel, or not be empty.
  Divisible,
  Rank,
  Other,
};

// A condition on the input symbols without which the model fails. It is never false for an input that runs.
struct Requirement {
  Condition condition;
  NodeId node;  // The first node that needs it.
  Demand demand = Demand::Other;
  std::vector<Place> operands;
};

// Why a node that has a conflict may run all the same.
enum class Caveat {
  None,
  MayNotRun,         // It is in a branch or a loop body.
  MayBeEmpty,        // A size that the data decides may be 0.
  StoredShape,       // The sizes rest on a shape that the file claims.
  NewerOpset,        // Its operator may have changed since the rule was written.
  OnlyOnnxRuntime,   // Other runtimes may take it.
  OlderOnnxRuntime,  // ONNX Runtime refuses it up to 1.26, and takes it in 1.32.
  NewerOnnxRuntime,  // ONNX Runtime takes it in 1.24, and refuses it in 1.32.
};

// A node that cannot run on what reaches it: for any input or, where inputs were given, for those.
// Its outputs are unknown, so one fault is one conflict, unless only some runtimes refuse it.
struct Conflict {
  NodeId node;
  Demand demand = Demand::Other;
  std::string message;  // With the sizes: "cannot broadcast [1, 9, 32] with [1, 505, 32]: axis 1 is 9 and 505".
  std::vector<Place> operands;
  Caveat caveat = Caveat::None;
  bool certain = true;  // It has no caveat.
};

// A name for a long expression, short enough for an edge.
struct Alias {
  std::string name;
  Expr definition;
};

// The result of inference.
class Shapes {
 public:
  struct Data;
  explicit Shapes(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  // Values in a function's body are described as at its first call.
  const ValueShape& of(ValueId value) const;
  // Input symbols in order of appearance, then those that depend on data.
  std::span<const Symbol> symbols() const;
  const Symbol* findSymbol(std::string_view identifierOrName) const;
  // Simplified and without repeats, in the order of the graph.
  std::span<const Requirement> requirements() const;
  // Those of branches and loop bodies whose running turns on data: each binds only when its node runs.
  std::span<const Requirement> branchRequirements() const;
  std::span<const Conflict> conflicts() const;
  // Sizes and elements are exact for each input that runs and meets these. They set apart what runtimes do with empty
  // tensors, as when Reshape reads a computed 0 as "copy this axis", and may name symbols that depend on data.
  std::span<const Condition> assumptions() const;

  // Every place that a size passed through, nearest first, starting with `place` itself.
  std::vector<Place> trail(Place place) const;
  // The ends of the trail: input axes, axes and elements of constants, and outputs of nodes that make a size up.
  std::vector<Place> sources(Place place) const;
  // Why part of the value's shape is unknown, naming the node where it became so; empty when all is known.
  std::string whyUnknown(ValueId value) const;

  // The text for an edge: the expression, with aliases in place of long parts.
  std::string shortText(const Expr& expr) const;
  std::span<const Alias> aliases() const;

 private:
  std::shared_ptr<const Data> data_;
};

using ShapesPtr = std::shared_ptr<const Shapes>;

}  // namespace onnxscope
