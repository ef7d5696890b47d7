#pragma once

#include <array>
#include <set>

#include "core/diff/weights.h"

namespace onnxscope::diff {

// What a vertex can be recognised by. "Up" covers all that it is computed from, and "down" all that it leads to.
enum class Key {
  Operator,
  Sized,  // The operator, its attributes, and the shapes of its weights.
  Exact,  // Also the values of its weights.
  OperatorUp,
  OperatorDown,
  OperatorBoth,
  ExactUp,
  ExactDown,
  ExactBoth,
  Surroundings,  // The operators within two steps, without its own.
  OperatorNear,  // With its own.
  ExactNear,
  Name,
};

struct Vertex {
  enum class Kind { Node, Constant, Input, Output, Graph };

  Kind kind = Kind::Node;
  NodeId node;    // Also for a Constant node.
  ValueId value;  // Of a constant, an input or an output.
  GraphId graph;
  bool isSmallConstant = false;  // Such values recur all over a model, and so identify nothing.
  std::array<Hash, static_cast<size_t>(Key::Name) + 1> keys{};

  Hash& operator[](Key key) { return keys[static_cast<size_t>(key)]; }
  Hash operator[](Key key) const { return keys[static_cast<size_t>(key)]; }
};

enum class Direction { Up, Down };

struct Edge {
  Hash label = 0;  // Which output goes to which input.
  int to = 0;

  auto operator<=>(const Edge&) const = default;
};

// A model as one directed graph without names. Subgraphs and functions are part of it: their inputs and outputs lead
// to a vertex for the graph, which leads to the nodes that run it.
class Skeleton {
 public:
  // The main graph's inputs and outputs keep their names if these are among `sharedPorts`.
  Skeleton(const Model& model, const std::set<std::string_view>& sharedPorts, WeightComparer& weights);

  const Model& model() const { return model_; }
  int size() const { return static_cast<int>(vertices_.size()); }
  const Vertex& operator[](int vertex) const { return vertices_[vertex]; }
  // Sorted by label.
  std::span<const Edge> edges(int vertex, Direction direction) const {
    return edges_[static_cast<size_t>(direction)][vertex];
  }
  int vertexOf(NodeId id) const { return ofNode_[id.index]; }
  // That of its producer, if it has one.
  int vertexOf(ValueId id) const { return ofValue_[id.index]; }

 private:
  int add(Vertex vertex, Hash kind, std::string_view name);
  void connect(int from, int to, Hash label);
  void connectValue(ValueId value, int to, Hash slot);
  void addSources(WeightComparer& weights);
  void addNodes(WeightComparer& weights);
  void addGraphs(const std::set<std::string_view>& sharedPorts);
  void hashAlong(Direction direction, Key operatorKey, Key exactKey);
  void hashSurroundings();

  const Model& model_;
  std::vector<Vertex> vertices_;
  std::array<std::vector<std::vector<Edge>>, 2> edges_;
  std::vector<int> ofNode_;
  std::vector<int> ofValue_;
  std::vector<int> outputSlot_;  // By value: which output of its producer it is.
};

// Of the attribute's value. Graphs count only by their number.
Hash hashOfAttribute(const Attribute& attribute, WeightComparer& weights);

}  // namespace onnxscope::diff
