#pragma once

#include "core/model/model.h"
#include "core/ops/category.h"

// One description for each operator. The table is in descriptions.cpp.
namespace onnxscope::ops {

enum Trait : uint32_t {
  Elementwise = 1 << 0,     // Each output element comes from those at its position in the inputs, which broadcast.
  Commutative = 1 << 1,     // The order of its inputs does not matter.
  Random = 1 << 2,          // Some of its nodes draw random numbers: see isRandom().
  View = 1 << 3,            // Its output has the first input's elements in the same order.
  Rearranges = 1 << 4,      // Its output has each of the first input's elements once. So has a view.
  Copies = 1 << 5,          // Its outputs hold elements of the first input, and perhaps padding. So do the two above.
  Casts = 1 << 6,           // Its output has the first input's elements in another type.
  Quantizes = 1 << 7,       // Likewise, with a scale: to integers or back.
  ReadsOnlyShape = 1 << 8,  // Its output follows from its input's shape.
  Grows = 1 << 9,           // Small inputs can give a large output, whose size is among their values.
  Orders = 1 << 10,         // It asks which of two inputs is the greater.
  HasSubgraphs = 1 << 11,
  Iterates = 1 << 12,         // It runs its subgraph many times, and carries values from one run to the next.
  Unofficial = 1 << 13,       // Runtimes have it in the default domain at opsets where the standard does not.
  IndexesByTuples = 1 << 14,  // Each row of its indices has a position for several axes.
};

enum class Role : uint8_t {
  Data,
  Weight,     // The second factor of a product or a convolution.
  Indices,    // Positions in a table.
  Shape,      // The output's shape.
  Axes,       // The axes of the first input that it works on.
  Parts,      // Sizes that add up to an axis.
  Parameter,  // Any other setting: a bound, a count, a scale.
  TypeOnly,   // Only its element type is read.
  ShapeOnly,  // Only its shape and its type are read.
};

struct Operand {
  Role role = Role::Data;
  std::optional<double> example;  // A value that works, where not every value does.
  // For indices: the input that they look into, and its axis, unless the node has the attribute "axis".
  int table = 0;
  int tableAxis = 0;
};

// How the axes of the inputs reach the output. axis_map.h works it out for a node.
enum class AxisRule : uint8_t {
  Unknown,
  Broadcast,   // All inputs, aligned at their last axes.
  PerElement,  // The first input's, each on its own.
  PerSample,   // Only the first axis is left alone.
  PerMatrix,   // All but the last two are left alone.
  AlongAxis,   // It works along the attribute "axis",
  FromAxis,    // or along that one and all after it.
  Softmax,     // FromAxis before opset 13, and AlongAxis since.
  Cumulative,  // It works along the axis in its second input.
  Reduce,
  ArgReduce,
  MatMul,
  Gemm,
  Einsum,
  Recurrent,
  Concat,
  Split,
  Slice,
  Resize,  // Any axis, or any of those that it names, may change its size.
  Gather,
  GatherElements,
  Transpose,
  Squeeze,
  Unsqueeze,
};

// The formula for its multiply-adds, which core/shapes/multiply_adds.h evaluates.
enum class Cost : uint8_t {
  None,  // They are not counted.
  MatMul,
  Gemm,
  Einsum,
  Convolution,
  TransposedConvolution,
  Recurrent,
  Attention,            // Of queries, keys and values.
  GroupQueryAttention,  // Likewise, with the keys' length in its second output.
  ProjectingAttention,  // It multiplies its input by a weight first.
};

struct Description {
  Category category = Category::Other;
  uint32_t traits = 0;
  AxisRule axes = AxisRule::Unknown;
  int defaultAxis = 0;            // Of the attribute "axis".
  std::vector<Operand> operands;  // Those past the end are data.
  Cost cost = Cost::None;
  int cache = 0;  // For attention: the input that holds the earlier keys.

  const Operand& operand(size_t slot) const;
  // The first input in that role.
  std::optional<size_t> slotOf(Role role) const;
};

// Null for an operator that has none. The pointer lasts as long as the program.
const Description* findDescription(std::string_view domain, std::string_view opType);
// A custom operator gets one that promises nothing.
const Description& describe(const Node& node);
// By name alone, so that a vendor's Gelu looks like the standard's.
Category categoryOf(std::string_view opType);

// Whether its operator has any of the traits.
bool has(const Node& node, uint32_t traits);
Role roleOf(const Node& node, size_t slot);
// These two are false for a node in the form of opset 6 and older, whose attributes align the inputs.
bool isElementwise(const Node& node);
bool isCommutative(const Node& node);
// The node itself draws random numbers. A Dropout does so only in training mode.
bool drawsRandomNumbers(const Model& model, const Node& node);
// It does, or a node in its subgraphs or in the functions that it calls does. Of a custom operator nothing is known.
bool isRandom(const Model& model, const Node& node);

// For code that looks for particular standard operators. For a kind of operator, ask for a trait.
bool isAnyOf(const Node& node, std::initializer_list<std::string_view> standardOperators);

}  // namespace onnxscope::ops
