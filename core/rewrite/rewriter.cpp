#include "core/rewrite/rewriter.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/model/queries.h"

namespace onnxscope {
namespace {

constexpr int64_t firstIrWithPlainInitializers = 4;
constexpr int64_t firstOpsetWithAnyConstant = 9;

ValueShape shapeOfWeight(const Weight& weight) {
  ValueShape shape{.kind = ValueKind::Tensor, .element = weight.type(), .shape = std::vector<Dim>()};
  for (const int64_t size : weight.dims()) shape.shape->push_back({size});
  return shape;
}

ModelPtr withNodesInOrder(const ModelPtr& model) {
  std::optional<ModelEditor> editor;
  for (const GraphId id : model->allGraphs()) {
    const auto sorted = model->sortedNodes(id);
    if (std::ranges::equal(sorted, model->graph(id).nodes)) continue;
    if (!editor) editor.emplace(model);
    editor->graph(id).nodes.assign(sorted.begin(), sorted.end());
  }
  return editor ? editor->finish() : model;
}

// A file names what it reads, so a subgraph's input or weight would hide an outer value of its name from new readers.
ModelPtr withNothingHidden(const ModelPtr& model) {
  std::optional<ModelEditor> editor;
  for (const GraphId id : model->allGraphs()) {
    const Graph& graph = model->graph(id);
    if (!graph.owner) continue;
    std::unordered_set<std::string_view> outerNames;
    for (const ValueId outer : model->captures(graph.owner)) outerNames.insert(model->value(outer).name);
    for (const auto* defined : {&graph.inputs, &graph.initializers}) {
      for (const ValueId own : *defined) {
        if (!outerNames.contains(model->value(own).name)) continue;
        if (!editor) editor.emplace(model);
        editor->value(own).name = editor->freshValueName(model->value(own).name);
      }
    }
  }
  return editor ? editor->finish() : model;
}

}  // namespace

Rewriter::Rewriter(ModelPtr base, ShapesPtr shapes)
    : base_(std::move(base)),
      shapes_(std::move(shapes)),
      editor_(base_),
      nodes_(base_->nodeSlots()),
      values_(base_->valueSlots()),
      isInFunction_(base_->graphSlots()) {
  for (const NodeId id : base_->allNodes()) link(base_->node(id));
  for (const GraphId id : base_->allGraphs()) {
    for (const ValueId output : base_->graph(id).outputs) ++values_[output.index].timesListed;
    isInFunction_[id.index] = isInFunction(*base_, id);
  }
}

const Node* Rewriter::producer(ValueId id) const {
  const NodeId found = id ? values_[id.index].producer : NodeId{};
  return found ? &node(found) : nullptr;
}

std::span<const Use> Rewriter::uses(ValueId id) const {
  if (!id) return {};
  return values_[id.index].uses;
}

WeightPtr Rewriter::constant(ValueId id) const {
  if (!id) return nullptr;
  const Node* source = producer(id);
  if (!source) {
    const bool isDefault = base_->isGraphInput(id) && base_->header().irVersion >= firstIrWithPlainInitializers;
    return isDefault ? nullptr : value(id).weight;
  }
  if (!source->is("Constant")) return nullptr;
  const Attribute* tensor = source->attribute("value");
  if (tensor && !tensor->tensors.empty()) return tensor->tensors.front();
  return base_->producer(id) == source->id ? base_->constant(id) : nullptr;
}

const ValueShape& Rewriter::shape(ValueId id) const {
  static const ValueShape unknown;
  if (const auto found = newShapes_.find(id); found != newShapes_.end()) return found->second;
  if (!shapes_ || !base_->contains(id) || isInFunction_[base_->value(id).graph.index]) return unknown;
  const ValueShape& inferred = shapes_->of(id);
  return inferred.declared ? unknown : inferred;
}

ValueId Rewriter::addValue(GraphId graph, std::string_view wantedName) {
  const ValueId id = editor_.addValue(graph, editor_.freshValueName(wantedName));
  values_.resize(id.index + 1);
  return id;
}

ValueId Rewriter::addConstant(GraphId graph, std::string_view wantedName, WeightPtr weight) {
  // Before IR version 4 an initializer had to be an input too, which only the main graph can afford.
  const bool mustBeInput = base_->header().irVersion < firstIrWithPlainInitializers;
  const bool needsNode = isInFunction_[graph.index] || (mustBeInput && graph != base_->mainGraph().id);
  const ValueId id = needsNode ? addValue(graph, wantedName)
                               : editor_.addInitializer(graph, editor_.freshValueName(wantedName), weight);
  values_.resize(id.index + 1);
  setShape(id, shapeOfWeight(*weight));
  if (needsNode) {
    const Attribute tensor{.name = "value", .kind = AttributeKind::Tensor, .tensors = {std::move(weight)}};
    addNode(graph,
            {.name = editor_.freshNodeName(wantedName), .opType = "Constant", .outputs = {id}, .attributes = {tensor}});
  } else if (mustBeInput) {
    addedInputs_.push_back(id);
  }
  return id;
}

NodeId Rewriter::addNode(GraphId graph, Node added, NodeId before) {
  const NodeId id = editor_.addNode(graph, std::move(added), before);
  nodes_.resize(id.index + 1);
  link(node(id));
  return id;
}

GraphId Rewriter::addSubgraph(std::string name) {
  const GraphId id = editor_.addGraph({.name = std::move(name)});
  isInFunction_.resize(id.index + 1);
  return id;
}

void Rewriter::removeNode(NodeId id) {
  std::vector<ValueId> released;
  unlink(id, released);
}

void Rewriter::link(const Node& linked) {
  NodeState& state = nodes_[linked.id.index];
  state.isLive = true;
  state.usePositions.resize(linked.inputs.size());
  for (int slot = 0; slot < std::ssize(linked.inputs); ++slot) addUse(linked.inputs[slot], {linked.id, slot});
  for (const ValueId output : linked.outputs)
    if (output) values_[output.index].producer = linked.id;
}

void Rewriter::addUse(ValueId read, Use use) {
  if (!read) return;
  std::vector<Use>& list = values_[read.index].uses;
  nodes_[use.node.index].usePositions[use.slot] = static_cast<int32_t>(list.size());
  list.push_back(use);
}

void Rewriter::removeUse(ValueId read, Use use) {
  if (!read) return;
  std::vector<Use>& list = values_[read.index].uses;
  const int32_t position = nodes_[use.node.index].usePositions[use.slot];
  const Use last = list.back();
  list[position] = last;
  nodes_[last.node.index].usePositions[last.slot] = position;
  list.pop_back();
}

void Rewriter::unlink(NodeId id, std::vector<ValueId>& released) {
  if (!contains(id)) return;
  const Node& removed = node(id);
  for (int slot = 0; slot < std::ssize(removed.inputs); ++slot) removeUse(removed.inputs[slot], {id, slot});
  released.insert(released.end(), removed.inputs.begin(), removed.inputs.end());
  for (const ValueId output : removed.outputs)
    if (output && values_[output.index].producer == id) values_[output.index].producer = {};
  for (const GraphId subgraph : removed.subgraphs()) unlink(subgraph, released);
  nodes_[id.index] = {};
  editor_.removeNode(id);
}

void Rewriter::unlink(GraphId id, std::vector<ValueId>& released) {
  for (const NodeId inner : nodesOf(id)) unlink(inner, released);
  const std::vector<ValueId>& outputs = editor_.graph(id).outputs;
  released.insert(released.end(), outputs.begin(), outputs.end());
  setGraphOutputs(id, {});
}

void Rewriter::setInput(Use input, ValueId to) {
  std::vector<ValueId>& inputs = editor_.node(input.node).inputs;
  if (input.slot >= std::ssize(inputs)) {
    inputs.resize(input.slot + 1);
    nodes_[input.node.index].usePositions.resize(inputs.size());
  }
  removeUse(inputs[input.slot], input);
  inputs[input.slot] = to;
  addUse(to, input);
  rewired_.push_back(input.node);
}

void Rewriter::setInputs(NodeId id, std::vector<ValueId> inputs) {
  Node& changed = editor_.node(id);
  for (int slot = 0; slot < std::ssize(changed.inputs); ++slot) removeUse(changed.inputs[slot], {id, slot});
  changed.inputs = std::move(inputs);
  link(changed);
  rewired_.push_back(id);
}

void Rewriter::setOutput(NodeId id, int slot, ValueId to) {
  std::vector<ValueId>& outputs = editor_.node(id).outputs;
  if (slot >= std::ssize(outputs)) outputs.resize(slot + 1);
  if (outputs[slot]) values_[outputs[slot].index].producer = {};
  outputs[slot] = to;
  if (to) values_[to.index].producer = id;
}

void Rewriter::setGraphOutputs(GraphId graph, std::vector<ValueId> outputs) {
  std::vector<ValueId>& listed = editor_.graph(graph).outputs;
  for (const ValueId id : listed) --values_[id.index].timesListed;
  listed = std::move(outputs);
  for (const ValueId id : listed) ++values_[id.index].timesListed;
}

void Rewriter::redirectUses(ValueId from, ValueId to) {
  while (!uses(from).empty()) setInput(uses(from).back(), to);
}

bool Rewriter::replace(ValueId old, ValueId with) {
  if (old == with) return false;
  const bool hadReaders = !uses(old).empty();
  redirectUses(old, with);
  if (shape(with).kind == ValueKind::Unknown) setShape(with, shape(old));
  const Node* source = producer(old);
  if (!isOutput(old) || !source) {
    editor_.noteSuccessor(old, with);
    if (!base_->contains(with)) {
      const auto earlier = predecessors_.find(old);
      predecessors_.try_emplace(with, earlier == predecessors_.end() ? old : earlier->second);
    }
    return hadReaders;
  }
  if (source->is("Identity") && source->input(0) == with) {
    const bool wasMarked = std::exchange(nodes_[source->id.index].onlyNamesOutput, true);
    return hadReaders || (!wasMarked && canWriteDirectly(with, old));
  }
  const NodeId place = source->id;
  const ValueId detached = detach(old);
  const NodeId identity = addNode(
      value(old).graph,
      {.name = editor_.freshNodeName("Identity"), .opType = "Identity", .inputs = {with}, .outputs = {old}}, place);
  nodes_[identity.index].onlyNamesOutput = true;
  prune(detached);
  return true;
}

ValueId Rewriter::detach(ValueId id) {
  const Node& source = *producer(id);
  const ValueId fresh = addValue(value(id).graph, value(id).name + "_before");
  setShape(fresh, shape(id));
  setOutput(source.id, static_cast<int>(std::ranges::find(source.outputs, id) - source.outputs.begin()), fresh);
  return fresh;
}

// Sibling subgraphs may repeat a name, which would clash once it stands in the graph around them.
void Rewriter::renameIfRepeated(ValueId id) {
  if (nameCounts_.empty())
    for (const ValueId any : base_->allValues()) ++nameCounts_[base_->value(any).name];
  const auto count = id ? nameCounts_.find(value(id).name) : nameCounts_.end();
  if (count != nameCounts_.end() && count->second > 1) editor_.value(id).name = editor_.freshValueName(value(id).name);
}

void Rewriter::inlineBranch(NodeId id, GraphId branch) {
  const std::vector<ValueId> results = editor_.graph(branch).outputs;
  const std::vector<ValueId> outputs = node(id).outputs;
  for (const ValueId initializer : editor_.graph(branch).initializers) renameIfRepeated(initializer);
  for (const NodeId inner : nodesOf(branch)) {
    for (const ValueId output : node(inner).outputs) renameIfRepeated(output);
    // Node names may repeat between graphs, but runtimes refuse that within one.
    const std::string& name = node(inner).name;
    if (!name.empty() && base_->findNode(name) != inner) editor_.node(inner).name = editor_.freshNodeName(name);
  }
  editor_.moveContents(branch, id);
  for (size_t i = 0; i < std::min(outputs.size(), results.size()); ++i)
    if (outputs[i]) replace(outputs[i], results[i]);
  std::vector<ValueId> released;
  unlink(id, released);
  for (const ValueId read : released) prune(read);
}

void Rewriter::prune(ValueId id) {
  std::vector<ValueId> pending{id};
  while (!pending.empty()) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (!next || isRead(next)) continue;
    if (const Node* source = producer(next)) {
      if (std::ranges::none_of(source->outputs, [&](ValueId output) { return isRead(output); }))
        unlink(source->id, pending);
    } else if (constant(next)) {
      editor_.value(next).weight = nullptr;
    }
  }
}

void Rewriter::pruneConstant(ValueId id) {
  if (constant(id)) prune(id);
}

bool Rewriter::makeInitializer(ValueId id) {
  const WeightPtr weight = constant(id);
  const GraphId graph = value(id).graph;
  const bool isAllowed = base_->header().irVersion >= firstIrWithPlainInitializers && !isInFunction_[graph.index];
  if (!weight || !producer(id) || weight->isSparse() || isOutput(id) || !isAllowed) return false;
  removeNode(producer(id)->id);
  editor_.value(id).weight = weight;
  madeInitializers_.push_back(id);
  return true;
}

bool Rewriter::canWriteDirectly(ValueId source, ValueId output) const {
  return producer(source) && value(source).graph == value(output).graph && !isOutput(source);
}

void Rewriter::removeIdentity(NodeId id) {
  const ValueId source = node(id).input(0);
  const ValueId output = node(id).output(0);
  if (canWriteDirectly(source, output)) {
    const Node& writer = *producer(source);
    removeNode(id);
    redirectUses(source, output);
    setOutput(writer.id, static_cast<int>(std::ranges::find(writer.outputs, source) - writer.outputs.begin()), output);
    editor_.noteSuccessor(source, output);
  } else if (const WeightPtr weight = constant(source); weight && !base_->contains(source) &&
                                                        uses(source).size() == 1 &&
                                                        base_->opset() >= firstOpsetWithAnyConstant) {
    setInputs(id, {});
    editor_.node(id).opType = "Constant";
    editor_.node(id).attributes = {{.name = "value", .kind = AttributeKind::Tensor, .tensors = {weight}}};
    prune(source);
  }
}

// A new value is called what the value that it replaced was called, and so is its node if that does the same.
void Rewriter::passOnNames() {
  for (const auto& [successor, old] : predecessors_) {
    const bool isGone = base_->contains(old) && !isRead(old) && !producer(old) && !value(old).weight;
    if (!isGone || !isRead(successor) || value(successor).graph != value(old).graph) continue;
    editor_.value(successor).name = value(old).name;
    const NodeId former = base_->producer(old);
    const Node* source = producer(successor);
    if (!source || !former) continue;
    editor_.value(successor).declared = value(old).declared;
    const bool isOnlySuccessor = node(former).outputs.size() == 1;
    if (!contains(former) && isOnlySuccessor && node(former).opType == source->opType)
      editor_.node(source->id).name = node(former).name;
  }
}

void Rewriter::updateInputList() {
  if (base_->header().irVersion >= firstIrWithPlainInitializers) return;
  std::vector<ValueId>& inputs = editor_.mainGraph().inputs;
  std::erase_if(inputs, [&](ValueId id) {
    return base_->contains(id) && base_->value(id).weight && !value(id).weight && !isRead(id);
  });
  for (const ValueId id : addedInputs_) {
    const WeightPtr& weight = value(id).weight;
    if (!weight) continue;
    DeclaredType type{.kind = ValueKind::Tensor, .element = weight->type(), .shape = std::vector<DeclaredDim>()};
    for (const int64_t size : weight->dims()) type.shape->push_back({.size = size});
    editor_.value(id).declared = std::move(type);
    inputs.push_back(id);
  }
}

ModelPtr Rewriter::finish() {
  for (NodeId id{0}; id.index < nodeSlots(); ++id.index)
    if (nodes_[id.index].onlyNamesOutput) removeIdentity(id);
  for (const ValueId id : madeInitializers_) editor_.graph(value(id).graph).initializers.push_back(id);
  passOnNames();
  updateInputList();
  return withNothingHidden(withNodesInOrder(editor_.finish()));
}

}  // namespace onnxscope
