#pragma once

#include <span>
#include <string_view>

#include "core/model/attribute.h"

namespace onnxscope {

using Metadata = std::vector<std::pair<std::string, std::string>>;

struct Opset {
  std::string domain;  // Empty for ai.onnx, however the file spells it; likewise in Node.
  int64_t version = 0;

  bool operator==(const Opset&) const = default;
};

struct Node {
  NodeId id;
  GraphId graph;
  std::string name;
  std::string opType;
  std::string domain;
  std::string overload;
  std::vector<ValueId> inputs;  // "None" where an optional one is left out; likewise the outputs.
  std::vector<ValueId> outputs;
  std::vector<Attribute> attributes;
  Metadata metadata;
  std::string doc;
  std::string extra;

  // "None" past the end.
  ValueId input(size_t index) const { return index < inputs.size() ? inputs[index] : ValueId{}; }
  ValueId output(size_t index) const { return index < outputs.size() ? outputs[index] : ValueId{}; }
  bool is(std::string_view standardOperator) const { return domain.empty() && opType == standardOperator; }

  const Attribute* attribute(std::string_view attributeName) const;
  // Nothing when the attribute is absent, is a reference or has another kind.
  std::optional<int64_t> intAttribute(std::string_view attributeName) const;
  std::optional<float> floatAttribute(std::string_view attributeName) const;
  std::optional<std::string> stringAttribute(std::string_view attributeName) const;
  std::optional<std::vector<int64_t>> intsAttribute(std::string_view attributeName) const;
  GraphId graphAttribute(std::string_view attributeName) const;
  std::vector<GraphId> subgraphs() const;
  // Adds it, or replaces the one of the same name.
  void setAttribute(Attribute replacement);
};

// An edge: a tensor, or a sequence, optional or map. Two definitions of one name are two values. A name that is read
// but never defined is a value with no source, so that a broken graph can still be shown.
struct Value {
  ValueId id;
  GraphId graph;  // Where it is defined; subgraphs read their ancestors' values by the same id.
  std::string name;
  DeclaredType declared;  // From the graph's inputs, else its outputs, else value_info. Kind Unknown if there is none.
  WeightPtr weight;       // Set for an initializer.
  std::string extra;
};

// What makes a graph a function of the model.
struct FunctionHeader {
  std::string domain;
  std::string overload;
  std::vector<Opset> opsets;
  std::vector<std::string> attributeNames;
  std::vector<Attribute> attributeDefaults;
};

// The main graph, the body of an If, Loop or Scan, or a function.
struct Graph {
  GraphId id;
  std::string name;
  NodeId owner;  // The node whose attribute it is.
  std::optional<FunctionHeader> function;
  std::vector<NodeId> nodes;    // In file order, which need not be a valid one.
  std::vector<ValueId> inputs;  // As listed: old exports list their weights too.
  std::vector<ValueId> outputs;
  std::vector<ValueId> initializers;
  std::string doc;
  std::string extra;
};

struct ModelHeader {
  int64_t irVersion = 0;
  std::vector<Opset> opsets;
  std::string producerName;
  std::string producerVersion;
  std::string domain;
  int64_t modelVersion = 0;
  std::string doc;
  Metadata metadata;
  std::string extra;
};

// Input `slot` of `node`.
struct Use {
  NodeId node;
  int slot = 0;
};

// An immutable snapshot, safe to share between threads. ModelEditor makes the next one.
class Model {
 public:
  struct Data;
  explicit Model(std::unique_ptr<Data> data);
  ~Model();

  const ModelHeader& header() const;
  // The file that it, or the model that it was edited from, was loaded from; empty if there is none.
  const std::string& path() const;
  // True when it is exactly what the file at path() held when it was loaded.
  bool isAsLoaded() const;

  const Graph& mainGraph() const;
  std::span<const GraphId> functions() const;
  const Graph& graph(GraphId id) const;
  const Node& node(NodeId id) const;
  const Value& value(ValueId id) const;
  // False for "none", for what an edit removed, and for ids of a later snapshot.
  bool contains(GraphId id) const;
  bool contains(NodeId id) const;
  bool contains(ValueId id) const;
  // One past the highest index, for sizing tables.
  int graphSlots() const;
  int nodeSlots() const;
  int valueSlots() const;
  // Everything that exists, subgraphs and functions included, by id.
  std::span<const GraphId> allGraphs() const;
  std::span<const NodeId> allNodes() const;
  std::span<const ValueId> allValues() const;

  NodeId producer(ValueId id) const;
  // Includes the nodes of subgraphs that read it.
  std::span<const Use> uses(ValueId id) const;
  bool isGraphInput(ValueId id) const;
  bool isGraphOutput(ValueId id) const;
  // It has no producer and is neither an input nor an initializer.
  bool isDangling(ValueId id) const;
  // The main graph's inputs that have no initializer: what a run must be fed.
  std::span<const ValueId> feedInputs() const;
  // Values of outer graphs that the node's subgraphs read, at any depth.
  std::span<const ValueId> captures(NodeId id) const;
  // Producers before consumers, captures counted; file order where that is valid. Nodes on or after a cycle come last.
  std::span<const NodeId> sortedNodes(GraphId id) const;
  // The data of an initializer or of a Constant node's output, in any of its forms; otherwise null.
  WeightPtr storedData(ValueId id) const;
  // Whether it is an input of the model whose initializer is only a default, which a feed may replace. Before IR
  // version 4 every initializer had to be listed as an input, and none can be fed.
  bool hasDefault(ValueId id) const;
  // The stored data if every run sees it; null for a default.
  WeightPtr constant(ValueId id) const;

  // The version of the node's domain that its model or function imports; 0 if none.
  int64_t opsetOf(const Node& node) const;
  int64_t opset(std::string_view domain = {}) const;
  // The model's own function that the node calls, if any.
  GraphId functionOf(const Node& node) const;

  // The first of that name, main graph first. A node may also be named "#114", by id.
  NodeId findNode(std::string_view name) const;
  ValueId findValue(std::string_view name) const;
  // Its name, or "#114" when it has none.
  std::string displayName(NodeId id) const;

  const Data& data() const { return *data_; }

 private:
  std::unique_ptr<Data> data_;
};

}  // namespace onnxscope
