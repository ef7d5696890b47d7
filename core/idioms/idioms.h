#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/ops/category.h"
#include "core/shapes/shapes.h"

// Groups of nodes that people think of as one operation. They are found through Casts and Q/DQ pairs.
namespace onnxscope {

enum class IdiomKind : uint8_t {
  Activation,     // GELU, SiLU, HardSwish and others, spelled out.
  Normalization,  // With its scale and its bias.
  RotaryEmbedding,
  RepeatHeads,
  Attention,    // From the product of queries and keys to that with the values.
  Linear,       // A product with a weight, and its bias.
  Convolution,  // With the norm, the scales and the activation that follow it.
  SqueezeExcitation,
  SplitHeads,
  MergeHeads,
};

struct Idiom {
  IdiomKind kind = IdiomKind::Activation;
  std::string title;  // "GELU", "RMSNorm", "Conv + BatchNorm + Relu". Matches of one pattern share it.
  NodeId main;        // The node that it is named after: the Conv, the MatMul, the Softmax, or else the last.
  // At least two, of one graph, producers first. The conversions between them are included. The nodes that only
  // prepare its weights and sizes are not.
  std::vector<NodeId> nodes;
  std::vector<ValueId> inputs;   // What it reads from outside, but for weights and what is computed from them alone.
  std::vector<ValueId> outputs;  // Its result, and then any inner value that is an output of the graph.
};

// No node is in two idioms. Outside an idiom, at most the shape of its inner values is read.
struct Idioms {
  std::vector<Idiom> all;
  std::vector<int> indexOfNode;  // -1 for a node that is in none.

  // Null for a node that is in none.
  const Idiom* of(NodeId node) const {
    const int index = indexOfNode[node.index];
    return index < 0 ? nullptr : &all[index];
  }
};

// Takes time in proportion to the model. Once cancelled, it returns those found so far.
Idioms findIdioms(const Model& model, const Shapes& shapes, const Progress& progress = {});

ops::Category categoryOf(IdiomKind kind);

// Whether the node hands on the numbers of its first input, at most rounded: an Identity, a QuantizeLinear, a
// DequantizeLinear, or a Cast between floating-point types or to the type that it has.
bool isConversion(const Node& node, const Shapes& shapes);

}  // namespace onnxscope
