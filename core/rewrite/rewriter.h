#pragma once

#include <unordered_map>
#include <utility>

#include "core/model/editor.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// A model that is being rewritten. Producers and uses stay up to date through every change, and each change costs time
// in proportion to what it touches.
class Rewriter {
 public:
  // `shapes` are those of `base`, for rewrites that depend on them.
  explicit Rewriter(ModelPtr base, ShapesPtr shapes = {});

  const ModelPtr& snapshot() const { return base_; }
  const Model& base() const { return *base_; }
  // For all that leaves the wiring alone: names, operators, attributes, types, weights and the header.
  ModelEditor& editor() { return editor_; }

  bool contains(NodeId id) const { return id && id.index < std::ssize(nodes_) && nodes_[id.index].isLive; }
  const Node& node(NodeId id) const { return editor_.readNode(id); }
  const Value& value(ValueId id) const { return editor_.readValue(id); }
  int nodeSlots() const { return static_cast<int>(nodes_.size()); }
  // Those of a graph, in the order in which they would be saved.
  std::vector<NodeId> nodesOf(GraphId graph) { return editor_.graph(graph).nodes; }

  // Null for an input, an initializer and "none".
  const Node* producer(ValueId id) const;
  // In no particular order, and valid until the next change.
  std::span<const Use> uses(ValueId id) const;
  // Whether a graph or a subgraph lists it among its outputs.
  bool isOutput(ValueId id) const { return id && values_[id.index].timesListed > 0; }
  bool isRead(ValueId id) const { return !uses(id).empty() || isOutput(id); }
  // As Model::constant. The default value of an input is no constant.
  WeightPtr constant(ValueId id) const;
  // Only what is certain: nothing is known of a value in a function, or of one that rests on a stored shape.
  const ValueShape& shape(ValueId id) const;

  ValueId addValue(GraphId graph, std::string_view wantedName);
  // An initializer, or a Constant node where the format allows none.
  ValueId addConstant(GraphId graph, std::string_view wantedName, WeightPtr weight);
  // Puts it before `before`, or last; finish() mends the order. It may take over the outputs of a removed node.
  NodeId addNode(GraphId graph, Node node, NodeId before = {});
  // An empty one, for an attribute of a node that is added outside any function.
  GraphId addSubgraph(std::string name);
  // With its subgraphs. Whatever still reads its outputs is left dangling.
  void removeNode(NodeId id);

  // Adds slots if the node has too few.
  void setInput(Use input, ValueId to);
  void setInputs(NodeId id, std::vector<ValueId> inputs);
  void setOutput(NodeId id, int slot, ValueId to);
  void setGraphOutputs(GraphId graph, std::vector<ValueId> outputs);
  void setShape(ValueId id, ValueShape shape) { newShapes_[id] = std::move(shape); }

  // Makes every reader of `old` read `with`, which must not be computed from `old`. An output keeps its name and id,
  // through an Identity that finish() takes out wherever it can. False if there was nothing left to change.
  bool replace(ValueId old, ValueId with);
  // Gives the producer of a value a new output in its place, and returns that. The caller defines the value anew.
  ValueId detach(ValueId id);
  // Puts the nodes of one of an If's branches in its place.
  void inlineBranch(NodeId id, GraphId branch);
  // Removes the value if nothing reads it, and then all that only it needed.
  void prune(ValueId id);
  // Removes it only if it is a constant that nothing reads.
  void pruneConstant(ValueId id);
  // Turns the output of a Constant node into an initializer, where the format allows that. False if it does not.
  bool makeInitializer(ValueId id);

  // The nodes that were given another input since the last call.
  std::vector<NodeId> takeRewiredNodes() { return std::exchange(rewired_, {}); }

  // Producers come before their readers. The stored shapes are left as they are.
  ModelPtr finish();

 private:
  struct NodeState {
    bool isLive = false;
    bool onlyNamesOutput = false;       // An Identity that finish() may take out.
    std::vector<int32_t> usePositions;  // For each input, where its Use stands in that value's list.
  };
  struct ValueState {
    NodeId producer;
    int32_t timesListed = 0;
    std::vector<Use> uses;
  };

  void link(const Node& node);
  void addUse(ValueId value, Use use);
  void removeUse(ValueId value, Use use);
  // Both add what the node or the graph read to `released`.
  void unlink(NodeId id, std::vector<ValueId>& released);
  void unlink(GraphId id, std::vector<ValueId>& released);
  void redirectUses(ValueId from, ValueId to);
  bool canWriteDirectly(ValueId source, ValueId output) const;
  void removeIdentity(NodeId id);
  void passOnNames();
  void renameIfRepeated(ValueId id);
  void updateInputList();

  ModelPtr base_;
  ShapesPtr shapes_;
  ModelEditor editor_;
  std::vector<NodeState> nodes_;
  std::vector<ValueState> values_;
  std::vector<bool> isInFunction_;  // By graph.
  std::unordered_map<ValueId, ValueShape> newShapes_;
  std::unordered_map<ValueId, ValueId> predecessors_;     // From a new value to the old one whose name it may take.
  std::unordered_map<std::string_view, int> nameCounts_;  // Of the base's values and nodes; filled on first use.
  std::vector<ValueId> addedInputs_;
  std::vector<ValueId> madeInitializers_;
  std::vector<NodeId> rewired_;
};

}  // namespace onnxscope
