#pragma once

#include "core/model/model.h"

namespace onnxscope {

// Makes a new snapshot that shares what was not touched. References that it returns stay valid until finish().
// It keeps no index of producers and uses: ask base() about what was there before.
class ModelEditor {
 public:
  explicit ModelEditor(ModelPtr base);
  // Starts a model with an empty main graph and the header and folder of `like`, whose weights it may share.
  static ModelEditor emptyLike(const Model& like);
  ModelEditor(ModelEditor&&) noexcept;
  ~ModelEditor();

  const Model& base() const;

  // Each copies the part on first use.
  ModelHeader& header();
  Graph& mainGraph();
  Graph& graph(GraphId id);
  Node& node(NodeId id);
  Value& value(ValueId id);

  // As it is now, without copying it.
  const Node& readNode(NodeId id) const;
  const Value& readValue(ValueId id) const;

  // Says that `now` takes over the work or the place of `was`, for lineageBetween().
  void noteSuccessor(NodeId was, NodeId now);
  void noteSuccessor(ValueId was, ValueId now);

  // The wanted name, or it with a number, so that no node or no value has it yet.
  std::string freshNodeName(std::string_view wanted);
  std::string freshValueName(std::string_view wanted);

  // These take the name as it is.
  ValueId addValue(GraphId graph, std::string name, DeclaredType declared = {});
  ValueId addInitializer(GraphId graph, std::string name, WeightPtr weight);
  // Puts it before `before`, or last. Sets the node's id and graph, and the owner of its subgraphs.
  NodeId addNode(GraphId graph, Node node, NodeId before = {});
  // A subgraph for an attribute, or a function of the model when `graph.function` is set.
  GraphId addGraph(Graph graph);
  // With its subgraphs. Its outputs become dangling if something still reads them, and go otherwise.
  void removeNode(NodeId id);
  // Puts the nodes and initializers of a subgraph before a node of another graph, and leaves the subgraph empty.
  void moveContents(GraphId subgraph, NodeId before);

  // Values that nothing defines, reads or lists any more are dropped.
  ModelPtr finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Copies nodes of another model into the editor's main graph, in the given order, with their subgraphs, the
// initializers that they read and the functions that they call. Names stay. Any other value that they read becomes a
// graph input with its declared type, and `outputs` become the graph outputs.
void copyNodes(const Model& from, std::span<const NodeId> nodes, std::span<const ValueId> outputs, ModelEditor& into);

}  // namespace onnxscope
