#include "core/model/editor.h"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "core/model/model_data.h"

namespace onnxscope {

// The parts of one kind that this editor made or copied, and so may write to.
template <class Part>
class Drafts {
 public:
  explicit Drafts(std::vector<std::shared_ptr<const Part>>& table) : table_(table) {}

  Part& edit(Id<Part> id) {
    std::shared_ptr<Part>& draft = drafts_[id];
    if (!draft) table_[id.index] = draft = std::make_shared<Part>(*table_.at(id.index));
    return *draft;
  }

  Part& add(Part part) {
    part.id = {static_cast<int32_t>(table_.size())};
    const auto draft = std::make_shared<Part>(std::move(part));
    table_.push_back(drafts_[draft->id] = draft);
    return *draft;
  }

  const auto& all() const { return drafts_; }

  std::string freshName(std::string_view wanted, const std::function<bool(const std::string&)>& isInBase) {
    // Names can be written through the references that we handed out, so only those of new parts are tracked.
    const auto isTaken = [&](const std::string& name) { return isInBase(name) || names_.contains(name); };
    std::string name(wanted);
    for (int& number = lastNumber_[name]; isTaken(name);) name = fmt::format("{}_{}", wanted, ++number);
    names_.insert(name);
    return name;
  }

  void noteName(const std::string& name) { names_.insert(name); }

 private:
  std::vector<std::shared_ptr<const Part>>& table_;
  std::unordered_map<Id<Part>, std::shared_ptr<Part>> drafts_;
  std::unordered_set<std::string> names_;
  std::unordered_map<std::string, int> lastNumber_;
};

namespace {

// Drops what cannot be reached from the main graph or a function.
void dropUnreachable(ModelParts& parts) {
  std::vector<bool> graphs(parts.graphs.size());
  std::vector<bool> nodes(parts.nodes.size());
  std::vector<bool> values(parts.values.size());
  const auto markValues = [&](const std::vector<ValueId>& ids) {
    for (const ValueId id : ids)
      if (id) values[id.index] = true;
  };
  std::vector<GraphId> pending;
  for (const auto& graph : parts.graphs)
    if (graph && (graph->id.index == 0 || graph->function)) pending.push_back(graph->id);
  while (!pending.empty()) {
    const Graph& graph = *parts.graphs[pending.back().index];
    pending.pop_back();
    graphs[graph.id.index] = true;
    for (const auto* ids : {&graph.inputs, &graph.outputs, &graph.initializers}) markValues(*ids);
    for (const NodeId id : graph.nodes) {
      const Node& node = *parts.nodes[id.index];
      nodes[id.index] = true;
      markValues(node.inputs);
      markValues(node.outputs);
      for (const GraphId subgraph : node.subgraphs()) pending.push_back(subgraph);
    }
  }
  const auto sweep = [](auto& table, const std::vector<bool>& reached) {
    for (size_t i = 0; i < table.size(); ++i)
      if (!reached[i]) table[i] = nullptr;
  };
  sweep(parts.graphs, graphs);
  sweep(parts.nodes, nodes);
  sweep(parts.values, values);
}

}  // namespace

struct ModelEditor::State {
  explicit State(ModelPtr from) : base(std::move(from)), parts(base->data().parts) {}

  ModelPtr base;
  ModelParts parts;
  Drafts<Graph> graphs{parts.graphs};
  Drafts<Node> nodes{parts.nodes};
  Drafts<Value> values{parts.values};
  // Lists of nodes are brought up to date only when they are looked at, so that many edits take linear time.
  std::unordered_map<NodeId, std::vector<NodeId>> insertedBefore;
  std::unordered_set<NodeId> removed;
  std::unordered_set<GraphId> outOfDate;
  Revision revision{.parent = parts.revision};

  void place(NodeId id, std::vector<NodeId>& into) {
    std::vector<NodeId> pending{id};
    while (!pending.empty()) {
      if (auto earlier = insertedBefore.extract(pending.back())) {
        pending.insert(pending.end(), earlier.mapped().rbegin(), earlier.mapped().rend());
        continue;
      }
      if (!removed.contains(pending.back())) into.push_back(pending.back());
      pending.pop_back();
    }
  }

  Graph& settled(GraphId id) {
    Graph& graph = graphs.edit(id);
    if (outOfDate.erase(id) == 0) return graph;
    for (const NodeId node : std::exchange(graph.nodes, {})) place(node, graph.nodes);
    return graph;
  }
};

ModelEditor::ModelEditor(ModelPtr base) : state_(std::make_unique<State>(std::move(base))) {}
ModelEditor::ModelEditor(ModelEditor&&) noexcept = default;
ModelEditor::~ModelEditor() = default;

ModelEditor ModelEditor::emptyLike(const Model& like) {
  const std::string& name = like.mainGraph().name;
  ModelParts parts{.source = like.data().parts.source, .header = like.header()};
  // Training graphs and the like refer to the graph that is left behind.
  parts.header.extra.clear();
  parts.graphs.push_back(std::make_shared<Graph>(Graph{.id = {0}, .name = name.empty() ? "main" : name}));
  return ModelEditor(makeModel(std::move(parts)));
}

const Model& ModelEditor::base() const { return *state_->base; }
ModelHeader& ModelEditor::header() { return state_->parts.header; }
Graph& ModelEditor::mainGraph() { return graph(base().mainGraph().id); }
Graph& ModelEditor::graph(GraphId id) { return state_->settled(id); }
Node& ModelEditor::node(NodeId id) { return state_->nodes.edit(id); }
Value& ModelEditor::value(ValueId id) { return state_->values.edit(id); }

const Node& ModelEditor::readNode(NodeId id) const { return *state_->parts.nodes[id.index]; }
const Value& ModelEditor::readValue(ValueId id) const { return *state_->parts.values[id.index]; }

void ModelEditor::noteSuccessor(NodeId was, NodeId now) { state_->revision.nodeLinks.emplace_back(was, now); }
void ModelEditor::noteSuccessor(ValueId was, ValueId now) { state_->revision.valueLinks.emplace_back(was, now); }

std::string ModelEditor::freshNodeName(std::string_view wanted) {
  return state_->nodes.freshName(wanted, [&](const std::string& name) {
    // "#114" also finds a node that has no name.
    const NodeId found = base().findNode(name);
    return found && base().node(found).name == name;
  });
}

std::string ModelEditor::freshValueName(std::string_view wanted) {
  return state_->values.freshName(wanted, [&](const std::string& name) { return bool(base().findValue(name)); });
}

ValueId ModelEditor::addValue(GraphId graph, std::string name, DeclaredType declared) {
  state_->values.noteName(name);
  return state_->values.add({.graph = graph, .name = std::move(name), .declared = std::move(declared)}).id;
}

ValueId ModelEditor::addInitializer(GraphId graph, std::string name, WeightPtr weight) {
  const ValueId id = addValue(graph, std::move(name));
  value(id).weight = std::move(weight);
  state_->graphs.edit(graph).initializers.push_back(id);
  return id;
}

NodeId ModelEditor::addNode(GraphId graph, Node node, NodeId before) {
  node.graph = graph;
  state_->nodes.noteName(node.name);
  const Node& added = state_->nodes.add(std::move(node));
  for (const GraphId subgraph : added.subgraphs()) state_->graphs.edit(subgraph).owner = added.id;
  if (before && state_->parts.nodes.at(before.index)->graph == graph) {
    state_->insertedBefore[before].push_back(added.id);
    state_->outOfDate.insert(graph);
  } else {
    state_->graphs.edit(graph).nodes.push_back(added.id);
  }
  return added.id;
}

GraphId ModelEditor::addGraph(Graph graph) { return state_->graphs.add(std::move(graph)).id; }

void ModelEditor::removeNode(NodeId id) {
  state_->removed.insert(id);
  state_->outOfDate.insert(state_->parts.nodes.at(id.index)->graph);
}

void ModelEditor::moveContents(GraphId subgraph, NodeId before) {
  const GraphId target = readNode(before).graph;
  for (const NodeId id : std::exchange(graph(subgraph).nodes, {})) {
    node(id).graph = target;
    for (const ValueId output : node(id).outputs)
      if (output) value(output).graph = target;
    state_->insertedBefore[before].push_back(id);
  }
  for (const ValueId id : std::exchange(graph(subgraph).initializers, {})) {
    value(id).graph = target;
    state_->graphs.edit(target).initializers.push_back(id);
  }
  state_->outOfDate.insert(target);
}

ModelPtr ModelEditor::finish() {
  ModelParts& parts = state_->parts;
  while (!state_->outOfDate.empty()) state_->settled(*state_->outOfDate.begin());
  // A node that was to go before one that had already been taken out goes last.
  while (!state_->insertedBefore.empty()) {
    const NodeId anchor = state_->insertedBefore.begin()->first;
    state_->removed.insert(anchor);
    state_->place(anchor, graph(parts.nodes[anchor.index]->graph).nodes);
  }
  for (const auto& [id, node] : state_->nodes.all())
    for (const GraphId subgraph : node->subgraphs())
      if (!state_->removed.contains(id) && parts.graphs[subgraph.index]->owner != id) graph(subgraph).owner = id;
  for (const auto& [id, value] : state_->values.all()) {
    const bool lostWeight = !value->weight && base().contains(id) && base().value(id).weight;
    if (lostWeight && parts.graphs[value->graph.index]) graph(value->graph);
  }
  for (const auto& [id, graph] : state_->graphs.all())
    std::erase_if(graph->initializers, [&](ValueId value) { return !parts.values[value.index]->weight; });
  parts.retyped.resize(parts.values.size());
  for (const auto& [id, value] : state_->values.all())
    if (base().contains(id) && base().value(id).declared != value->declared) parts.retyped[id.index] = true;
  dropUnreachable(parts);
  return makeModel(std::move(parts), false, std::move(state_->revision));
}

}  // namespace onnxscope
