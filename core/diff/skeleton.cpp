#include "core/diff/skeleton.h"

#include <algorithm>

namespace onnxscope::diff {
namespace {

constexpr int64_t mostElementsOfSmallConstant = 8;

Hash hashOfShape(const DeclaredType& type) {
  Hash hash = mixed(0, type.kind, type.element);
  if (!type.shape) return hash;
  for (const DeclaredDim& dim : *type.shape) hash = mixed(hash, dim.size.value_or(-1));
  return hash;
}

Direction opposite(Direction direction) { return direction == Direction::Up ? Direction::Down : Direction::Up; }

}  // namespace

Hash hashOfAttribute(const Attribute& attribute, WeightComparer& weights) {
  Hash hash = mixed(hashOf(attribute.name), attribute.kind, hashOf(attribute.reference), attribute.graphs.size(),
                    hashOfBytes(std::span(attribute.ints)), hashOfBytes(std::span(attribute.floats)));
  for (const std::string& text : attribute.strings) hash = mixed(hash, hashOf(text));
  for (const WeightPtr& tensor : attribute.tensors) hash = mixed(hash, weights.digest(tensor));
  for (const DeclaredType& type : attribute.types) hash = mixed(hash, hashOf(declaredTypeText(type)));
  return hash;
}

Skeleton::Skeleton(const Model& model, const std::set<std::string_view>& sharedPorts, WeightComparer& weights)
    : model_(model), ofNode_(model.nodeSlots(), -1), ofValue_(model.valueSlots(), -1), outputSlot_(model.valueSlots()) {
  vertices_.reserve(model.allValues().size() + model.allGraphs().size() + model.mainGraph().outputs.size());
  addSources(weights);
  addNodes(weights);
  addGraphs(sharedPorts);
  for (auto& lists : edges_)
    for (std::vector<Edge>& list : lists) std::ranges::sort(list);
  hashAlong(Direction::Up, Key::OperatorUp, Key::ExactUp);
  hashAlong(Direction::Down, Key::OperatorDown, Key::ExactDown);
  hashSurroundings();
  for (Vertex& vertex : vertices_) {
    vertex[Key::OperatorBoth] = mixed(vertex[Key::OperatorUp], vertex[Key::OperatorDown]);
    vertex[Key::ExactBoth] = mixed(vertex[Key::ExactUp], vertex[Key::ExactDown]);
    vertex[Key::OperatorNear] = mixed(vertex[Key::Operator], vertex[Key::Surroundings]);
    vertex[Key::ExactNear] = mixed(vertex[Key::Exact], vertex[Key::Surroundings]);
  }
}

int Skeleton::add(Vertex vertex, Hash kind, std::string_view name) {
  vertex[Key::Operator] = vertex[Key::Sized] = vertex[Key::Exact] = mixed(kind, vertex.kind);
  vertex[Key::Name] = name.empty() ? 0 : mixed(vertex[Key::Operator], hashOf(name));
  vertices_.push_back(vertex);
  for (auto& lists : edges_) lists.emplace_back();
  return size() - 1;
}

void Skeleton::connect(int from, int to, Hash label) {
  edges_[static_cast<size_t>(Direction::Down)][from].push_back({label, to});
  edges_[static_cast<size_t>(Direction::Up)][to].push_back({label, from});
}

void Skeleton::connectValue(ValueId value, int to, Hash slot) {
  if (value) connect(vertexOf(value), to, mixed(slot, outputSlot_[value.index]));
}

// A Constant node and an initializer are two ways to store the same thing. A name that nothing defines is an input.
void Skeleton::addSources(WeightComparer& weights) {
  const auto addSource = [&](ValueId id) {
    if (!id || ofValue_[id.index] >= 0) return;
    const Value& value = model_.value(id);
    const NodeId producer = model_.producer(id);
    if (const WeightPtr data = dataOf(model_, id)) {
      const int added = add({.kind = Vertex::Kind::Constant,
                             .node = producer,
                             .value = id,
                             .graph = value.graph,
                             .isSmallConstant = data->count() <= mostElementsOfSmallConstant},
                            0, value.name);
      vertices_[added][Key::Sized] = hashOfBytes(std::span(data->dims()));
      vertices_[added][Key::Exact] = weights.digest(data);
      ofValue_[id.index] = added;
      if (producer) ofNode_[producer.index] = added;
    } else if (!producer) {
      const bool isFed = model_.isGraphInput(id) && value.graph == model_.mainGraph().id;
      const int added = add({.kind = Vertex::Kind::Input, .value = id, .graph = value.graph},
                            mixed(isFed, model_.isDangling(id)), value.name);
      Vertex& vertex = vertices_[added];
      if (isFed) vertex[Key::Sized] = vertex[Key::Exact] = hashOfShape(value.declared);
      ofValue_[id.index] = added;
    }
  };
  // Inputs that nothing else tells apart are paired in this order.
  std::ranges::for_each(model_.mainGraph().inputs, addSource);
  std::ranges::for_each(model_.allValues(), addSource);
}

void Skeleton::addNodes(WeightComparer& weights) {
  const int first = size();
  for (const NodeId id : model_.allNodes()) {
    if (ofNode_[id.index] >= 0) continue;
    const Node& node = model_.node(id);
    // A call is known by the body of its function, whose name is a name like any other.
    const Hash kind = model_.functionOf(node) ? 0 : mixed(hashOf(node.domain), hashOf(node.opType));
    const bool isNamed = !node.name.empty() || !node.output(0);
    const int added =
        add({.node = id, .graph = node.graph}, kind, isNamed ? node.name : model_.value(node.output(0)).name);
    ofNode_[id.index] = added;
    for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
      if (!node.outputs[slot]) continue;
      ofValue_[node.outputs[slot].index] = added;
      outputSlot_[node.outputs[slot].index] = static_cast<int>(slot);
    }
  }
  for (int index = first; index < size(); ++index) {
    Vertex& vertex = vertices_[index];
    const Node& node = model_.node(vertex.node);
    for (const Attribute& attribute : node.attributes) vertex[Key::Sized] += hashOfAttribute(attribute, weights);
    vertex[Key::Exact] = vertex[Key::Sized];
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      connectValue(node.inputs[slot], index, slot);
      if (!node.inputs[slot]) continue;
      const Vertex& source = vertices_[vertexOf(node.inputs[slot])];
      if (source.kind != Vertex::Kind::Constant) continue;
      for (const Key key : {Key::Sized, Key::Exact}) vertex[key] = mixed(vertex[key], slot, source[key]);
    }
  }
}

void Skeleton::addGraphs(const std::set<std::string_view>& sharedPorts) {
  const Hash inputLabel = hashOf("input");
  const Hash outputLabel = hashOf("output");
  const int valuesAndNodes = size();
  std::vector<int> ofGraph(model_.graphSlots(), -1);
  for (const GraphId id : model_.allGraphs()) {
    const Graph& graph = model_.graph(id);
    const bool isMain = id == model_.mainGraph().id;
    const int self =
        add({.kind = Vertex::Kind::Graph, .graph = id}, mixed(isMain, graph.function.has_value()), graph.name);
    ofGraph[id.index] = self;
    // A caller finds the main graph's ports by name, and a node finds those of its subgraph by position.
    const auto addPort = [&](int port, Hash label, size_t position) {
      const std::string& name = model_.value(vertices_[port].value).name;
      const Hash identity = !isMain ? position + 1 : sharedPorts.contains(name) ? hashOf(name) : 0;
      for (const Key key : {Key::Operator, Key::Sized, Key::Exact})
        vertices_[port][key] = mixed(vertices_[port][key], identity);
      connect(port, self, mixed(label, identity));
    };
    for (size_t i = 0; i < graph.inputs.size(); ++i)
      if (graph.inputs[i] && vertices_[vertexOf(graph.inputs[i])].kind == Vertex::Kind::Input)
        addPort(vertexOf(graph.inputs[i]), inputLabel, i);
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      if (!graph.outputs[i]) continue;
      const int port = add({.kind = Vertex::Kind::Output, .value = graph.outputs[i], .graph = id}, isMain, {});
      connectValue(graph.outputs[i], port, outputLabel);
      addPort(port, outputLabel, i);
    }
  }
  for (int index = 0; index < valuesAndNodes; ++index) {
    const Vertex& vertex = vertices_[index];
    if (edges(index, Direction::Down).empty()) connect(index, ofGraph[vertex.graph.index], hashOf("unused"));
    if (vertex.kind != Vertex::Kind::Node) continue;
    const Node& node = model_.node(vertex.node);
    if (const GraphId function = model_.functionOf(node)) connect(ofGraph[function.index], index, hashOf("call"));
    for (const Attribute& attribute : node.attributes)
      for (size_t i = 0; i < attribute.graphs.size(); ++i)
        connect(ofGraph[attribute.graphs[i].index], index, mixed(hashOf(attribute.name), i));
  }
}

// A vertex on or past a cycle keeps the hash of itself alone.
void Skeleton::hashAlong(Direction direction, Key operatorKey, Key exactKey) {
  std::vector<size_t> waitingFor(size());
  std::vector<int> ready;
  for (int index = 0; index < size(); ++index) {
    vertices_[index][operatorKey] = vertices_[index][Key::Operator];
    vertices_[index][exactKey] = vertices_[index][Key::Exact];
    waitingFor[index] = edges(index, direction).size();
    if (waitingFor[index] == 0) ready.push_back(index);
  }
  while (!ready.empty()) {
    const int index = ready.back();
    ready.pop_back();
    for (const Key key : {operatorKey, exactKey}) {
      Hash sum = 0;
      for (const Edge& edge : edges(index, direction)) sum += mixed(edge.label, vertices_[edge.to][key]);
      vertices_[index][key] = mixed(vertices_[index][key], sum);
    }
    for (const Edge& edge : edges(index, opposite(direction)))
      if (--waitingFor[edge.to] == 0) ready.push_back(edge.to);
  }
}

void Skeleton::hashSurroundings() {
  for (const Direction direction : {Direction::Up, Direction::Down}) {
    std::vector<Hash> seen(size());
    for (int step = 0; step < 2; ++step) {
      std::vector<Hash> further(size());
      for (int index = 0; index < size(); ++index)
        for (const Edge& edge : edges(index, direction))
          further[index] += mixed(edge.label, vertices_[edge.to][Key::Operator], seen[edge.to]);
      seen = std::move(further);
    }
    for (int index = 0; index < size(); ++index) {
      Vertex& vertex = vertices_[index];
      vertex[Key::Surroundings] = mixed(vertex[Key::Surroundings], seen[index], vertex.kind);
    }
  }
}

}  // namespace onnxscope::diff
