#include <unordered_map>
#include <unordered_set>

#include "core/model/editor.h"

namespace onnxscope {
namespace {

class Copier {
 public:
  Copier(const Model& from, ModelEditor& into) : from_(from), into_(into), main_(into.mainGraph().id) {}

  void copy(std::span<const NodeId> nodes, std::span<const ValueId> outputs) {
    copyBody(nodes, main_);
    for (const ValueId output : outputs) {
      if (!output) continue;
      const ValueId copied = read(output);
      into_.mainGraph().outputs.push_back(copied);
    }
    for (size_t i = 0; i < functions_.size(); ++i) copyGraph(functions_[i]);
  }

 private:
  ValueId define(ValueId id, GraphId graph) {
    const Value& value = from_.value(id);
    const ValueId copied =
        value.weight ? into_.addInitializer(graph, value.name, value.weight) : into_.addValue(graph, value.name);
    into_.value(copied).declared = value.declared;
    into_.value(copied).extra = value.extra;
    return values_[id] = copied;
  }

  ValueId read(ValueId id) {
    if (!id) return id;
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    const Value& value = from_.value(id);
    if (const auto home = graphs_.find(value.graph); home != graphs_.end()) return define(id, home->second);
    const ValueId copied = define(id, main_);
    // Before IR version 4, every initializer must be an input too.
    const bool isInput = !value.weight || into_.header().irVersion < 4;
    if (isInput) into_.mainGraph().inputs.push_back(copied);
    if (isInput && value.weight && value.declared.kind == ValueKind::Unknown)
      into_.value(copied).declared = typeOf(*value.weight);
    return copied;
  }

  static DeclaredType typeOf(const Weight& weight) {
    DeclaredType type{.kind = ValueKind::Tensor, .element = weight.type(), .shape = std::vector<DeclaredDim>()};
    for (const int64_t size : weight.dims()) type.shape->push_back({.size = size});
    return type;
  }

  void copyBody(std::span<const NodeId> nodes, GraphId graph) {
    for (const NodeId id : nodes)
      for (const ValueId output : from_.node(id).outputs)
        if (output) define(output, graph);
    for (const NodeId id : nodes) {
      Node node = from_.node(id);
      for (ValueId& input : node.inputs) input = read(input);
      for (ValueId& output : node.outputs) output = read(output);
      for (Attribute& attribute : node.attributes)
        for (GraphId& subgraph : attribute.graphs) subgraph = copyGraph(subgraph);
      const GraphId function = from_.functionOf(node);
      if (function && called_.insert(function).second) functions_.push_back(function);
      into_.addNode(graph, std::move(node));
    }
  }

  GraphId copyGraph(GraphId id) {
    const Graph& graph = from_.graph(id);
    const GraphId copied =
        into_.addGraph({.name = graph.name, .function = graph.function, .doc = graph.doc, .extra = graph.extra});
    graphs_[id] = copied;
    for (const ValueId initializer : graph.initializers) read(initializer);
    for (const ValueId input : graph.inputs) into_.graph(copied).inputs.push_back(read(input));
    copyBody(graph.nodes, copied);
    for (const ValueId output : graph.outputs) into_.graph(copied).outputs.push_back(read(output));
    return copied;
  }

  const Model& from_;
  ModelEditor& into_;
  GraphId main_;
  std::unordered_map<ValueId, ValueId> values_;
  std::unordered_map<GraphId, GraphId> graphs_;
  std::unordered_set<GraphId> called_;
  std::vector<GraphId> functions_;
};

}  // namespace

void copyNodes(const Model& from, std::span<const NodeId> nodes, std::span<const ValueId> outputs, ModelEditor& into) {
  Copier(from, into).copy(nodes, outputs);
}

}  // namespace onnxscope
