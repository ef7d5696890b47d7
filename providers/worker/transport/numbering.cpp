#include "providers/worker/transport/numbering.h"

#include <algorithm>

#include "core/model/model.h"

namespace onnxscope {

// A value takes a number each time that it is mentioned and goes by its first, so that one which parses as two, or two
// that parse as one, shift no other.
template <class Part>
void Numbering::add(Id<Part> id) {
  auto& [ids, numbers] = std::get<Table<Part>>(tables_);
  if (!id) return;
  if (id.index >= std::ssize(numbers)) numbers.resize(id.index + 1);
  if (numbers[id.index] == 0) numbers[id.index] = static_cast<int32_t>(ids.size());
  ids.push_back(id);
}

Numbering::Numbering(const Model& model) {
  std::vector<GraphId> graphs{model.mainGraph().id};
  graphs.insert(graphs.end(), model.functions().begin(), model.functions().end());
  for (size_t next = 0; next < graphs.size(); ++next) {
    const Graph& graph = model.graph(graphs[next]);
    add(graph.id);
    for (const ValueId input : graph.inputs) add(input);
    for (const NodeId id : graph.nodes) {
      const Node& node = model.node(id);
      add(id);
      for (const ValueId input : node.inputs) add(input);
      for (const ValueId output : node.outputs) add(output);
      for (const GraphId body : node.subgraphs()) graphs.push_back(body);
    }
    for (const ValueId output : graph.outputs) add(output);
    // A file lists the sparse ones apart.
    std::vector<ValueId> weights = graph.initializers;
    std::ranges::stable_partition(weights, [&](ValueId id) {
      const WeightPtr& weight = model.value(id).weight;
      return !weight || !weight->isSparse();
    });
    for (const ValueId weight : weights) add(weight);
  }
}

}  // namespace onnxscope
