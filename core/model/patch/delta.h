#pragma once

#include "core/model/editor.h"
#include "core/model/patch.h"
#include "core/model/patch/labels.h"

// What a patch says, in the ids of the model at hand.
namespace onnxscope::patching {

// Nothing where the edits left a field alone.
template <class T>
struct BeforeAndAfter {
  T before;
  T after;
};
template <class T>
using Update = std::optional<BeforeAndAfter<T>>;

// How a list of distinct items changed. One that moved is both removed and inserted.
template <class Item>
struct Splice {
  std::vector<Item> removed;
  std::vector<std::pair<Item, Item>> inserted;  // Each after the first of its pair, which is "none" at the start.
};

struct HeaderDelta {
  Update<int64_t> irVersion;
  Update<std::vector<Opset>> opsets;
  Update<std::string> producerName;
  Update<std::string> producerVersion;
  Update<std::string> domain;
  Update<int64_t> modelVersion;
  Update<std::string> doc;
  Update<Metadata> metadata;
  Update<std::string> extra;
};

struct GraphDelta {
  GraphId id;
  Update<std::string> name;
  Update<std::string> doc;
  Update<std::string> extra;
  std::optional<FunctionHeader> function;
  Update<std::vector<ValueId>> inputs;
  Update<std::vector<ValueId>> outputs;
  Splice<NodeId> nodes;
  Splice<ValueId> initializers;
};

struct ValueDelta {
  ValueId id;
  Update<GraphId> graph;
  Update<std::string> name;
  Update<DeclaredType> declared;
  Update<std::string> extra;
  std::optional<WeightPtr> weight;
};

struct Delta {
  // What must be as it was, by digest.
  int64_t opset = 0;
  std::optional<uint64_t> wholeGraph;
  std::vector<std::pair<NodeId, uint64_t>> changedNodes;
  std::vector<std::pair<WeightPtr, uint64_t>> sourcesOfNewWeights;

  HeaderDelta header;
  std::vector<GraphDelta> graphs;
  std::vector<GraphId> removedFunctions;
  std::vector<Node> nodes;
  std::vector<ValueDelta> values;

  // These may name parts that another version lacks, which then read as "none".
  std::vector<ValueId> removedValues;
  std::vector<std::pair<ValueId, BeforeAndAfter<DeclaredType>>> storedShapes;
  std::vector<std::pair<NodeId, NodeId>> nodeSuccessors;
  std::vector<std::pair<ValueId, ValueId>> valueSuccessors;
};

// All of these throw.

Patch encodeDelta(Delta delta, const Model& base, const Labels& labels);
// Adds an empty part to the editor for each that the edits added.
Delta decodeDelta(const Patch& patch, const Labels& labels, ModelEditor& editor);

// A TensorProto or a SparseTensorProto with its data inside.
void streamWeight(const WeightPtr& weight, const std::function<void(std::string_view)>& sink);
WeightPtr weightFromBytes(std::string_view bytes);

}  // namespace onnxscope::patching
