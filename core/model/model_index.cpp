#include <queue>

#include <algorithm>
#include <numeric>

#include "core/model/model_data.h"

namespace onnxscope {
namespace {

template <class Part>
std::vector<Id<Part>> existing(const std::vector<std::shared_ptr<const Part>>& table) {
  std::vector<Id<Part>> ids;
  ids.reserve(table.size());
  for (int32_t i = 0; i < std::ssize(table); ++i)
    if (table[i]) ids.push_back({i});
  return ids;
}

void indexEdges(const ModelParts& parts, ModelIndex& index) {
  index.producers.resize(parts.values.size());
  index.firstUse.resize(parts.values.size() + 1);
  for (const NodeId id : index.nodes) {
    for (const ValueId output : parts.nodes[id.index]->outputs)
      if (output) index.producers[output.index] = id;
    for (const ValueId input : parts.nodes[id.index]->inputs)
      if (input) ++index.firstUse[input.index + 1];
  }
  std::partial_sum(index.firstUse.begin(), index.firstUse.end(), index.firstUse.begin());
  index.uses.resize(index.firstUse.back());
  std::vector<int32_t> next = index.firstUse;
  for (const NodeId id : index.nodes) {
    const std::vector<ValueId>& inputs = parts.nodes[id.index]->inputs;
    for (int slot = 0; slot < std::ssize(inputs); ++slot)
      if (inputs[slot]) index.uses[next[inputs[slot].index]++] = {id, slot};
  }
}

// Every node between the reader and the value's own graph captures it.
void capture(const ModelParts& parts, ModelIndex& index, GraphId reader, ValueId value) {
  if (!value) return;
  while (reader != parts.values[value.index]->graph) {
    const NodeId owner = parts.graphs[reader.index]->owner;
    if (!owner) return;
    index.captures[owner].push_back(value);
    reader = parts.nodes[owner.index]->graph;
  }
}

void indexCaptures(const ModelParts& parts, ModelIndex& index) {
  for (const GraphId id : index.graphs) {
    const Graph& graph = *parts.graphs[id.index];
    if (!graph.owner) continue;
    for (const NodeId node : graph.nodes)
      for (const ValueId input : parts.nodes[node.index]->inputs) capture(parts, index, id, input);
    for (const ValueId output : graph.outputs) capture(parts, index, id, output);
  }
  for (auto& [node, values] : index.captures) {
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
  }
}

// Always takes the first node in file order that is ready. `position` is scratch space, by node.
std::vector<NodeId> sortNodes(const ModelParts& parts, const ModelIndex& index, const Graph& graph,
                              std::vector<int32_t>& position) {
  const auto count = static_cast<int32_t>(graph.nodes.size());
  for (int32_t i = 0; i < count; ++i) position[graph.nodes[i].index] = i;
  std::vector<std::pair<int32_t, int32_t>> edges;
  for (int32_t i = 0; i < count; ++i) {
    const auto waitFor = [&](const std::vector<ValueId>& values) {
      for (const ValueId value : values) {
        const NodeId producer = value ? index.producers[value.index] : NodeId{};
        if (producer && parts.nodes[producer.index]->graph == graph.id) edges.emplace_back(position[producer.index], i);
      }
    };
    waitFor(parts.nodes[graph.nodes[i].index]->inputs);
    if (const auto found = index.captures.find(graph.nodes[i]); found != index.captures.end()) waitFor(found->second);
  }
  if (std::ranges::all_of(edges, [](const auto& edge) { return edge.first < edge.second; })) return graph.nodes;

  std::sort(edges.begin(), edges.end());
  std::vector<int32_t> waiting(count);
  for (const auto& [from, to] : edges) ++waiting[to];
  std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> ready;
  for (int32_t i = 0; i < count; ++i)
    if (waiting[i] == 0) ready.push(i);
  std::vector<NodeId> sorted;
  while (!ready.empty()) {
    const int32_t next = ready.top();
    ready.pop();
    sorted.push_back(graph.nodes[next]);
    auto edge = std::lower_bound(edges.begin(), edges.end(), std::pair(next, 0));
    for (; edge != edges.end() && edge->first == next; ++edge)
      if (--waiting[edge->second] == 0) ready.push(edge->second);
  }
  for (int32_t i = 0; i < count; ++i)
    if (waiting[i] > 0) sorted.push_back(graph.nodes[i]);
  return sorted;
}

}  // namespace

ModelIndex::ModelIndex(const ModelParts& parts)
    : graphs(existing(parts.graphs)),
      nodes(existing(parts.nodes)),
      values(existing(parts.values)),
      isInput(parts.values.size()),
      isOutput(parts.values.size()),
      sorted(parts.graphs.size()) {
  indexEdges(parts, *this);
  indexCaptures(parts, *this);
  std::vector<int32_t> position(parts.nodes.size());
  for (const GraphId id : graphs) {
    const Graph& graph = *parts.graphs[id.index];
    for (const ValueId input : graph.inputs) isInput[input.index] = true;
    for (const ValueId output : graph.outputs) isOutput[output.index] = true;
    sorted[id.index] = sortNodes(parts, *this, graph, position);
    if (!graph.function) continue;
    functions.push_back(id);
    functionsByName.try_emplace({graph.function->domain, graph.name, graph.function->overload}, id);
  }
  for (const ValueId input : parts.graphs.front()->inputs)
    if (!parts.values[input.index]->weight) feedInputs.push_back(input);
}

}  // namespace onnxscope
