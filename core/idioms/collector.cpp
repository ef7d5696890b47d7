#include "core/idioms/collector.h"

#include <algorithm>

#include "core/ops/ops.h"

namespace onnxscope::idioms {
namespace {

template <class Item>
bool holds(const std::vector<Item>& items, Item item) {
  return std::ranges::find(items, item) != items.end();
}

}  // namespace

Collector::Collector(const Model& model, const Shapes& shapes)
    : model(model), graph(model, shapes), positions_(model.nodeSlots()) {
  found_.indexOfNode.resize(model.nodeSlots(), -1);
  for (const GraphId id : model.allGraphs()) {
    int position = 0;
    for (const NodeId node : model.sortedNodes(id)) positions_[node.index] = position++;
  }
}

const Node* Collector::freeAfter(const Node& node) const {
  const Node* next = graph.after(node);
  const bool leadsOn = next && positions_[next->id.index] > positions_[node.id.index];
  return leadsOn && isFree(*next) ? next : nullptr;
}

const Node* Collector::freeBefore(const Node& node, size_t slot) const {
  const Node* previous = graph.before(node, slot);
  if (!previous || !isFree(*previous) || previous->outputs.size() != 1) return nullptr;
  const bool leadsOn = positions_[previous->id.index] < positions_[node.id.index];
  return leadsOn && graph.after(*previous) == &node ? previous : nullptr;
}

std::string Collector::appendActivation(Draft& draft) const {
  if (const Node* next = freeAfter(*draft.last)) {
    const bool activates = ops::categoryOf(next->opType) == ops::Category::Activation && ops::isElementwise(*next);
    if (!activates || std::ranges::count_if(next->inputs, [&](ValueId v) { return graph.isData(v); }) != 1) return {};
    draft.append(*next);
    return next->opType;
  }
  const std::vector<const Node*> readers = graph.readers(draft.last->output(0));
  const Idiom* idiom = readers.empty() ? nullptr : found_.of(readers.front()->id);
  if (!idiom || idiom->kind != IdiomKind::Activation || readers.front()->graph != draft.last->graph) return {};
  const auto isInside = [&](const Node* reader) { return found_.of(reader->id) == idiom; };
  const auto isResult = [&](ValueId input) { return graph.source(input) == draft.last->output(0); };
  if (!std::ranges::all_of(readers, isInside) || !std::ranges::all_of(idiom->inputs, isResult)) return {};
  draft.nodes.insert(draft.nodes.end(), idiom->nodes.begin(), idiom->nodes.end());
  draft.last = graph.producer(idiom->outputs.front());
  return idiom->title;
}

void Collector::addConversions(std::vector<NodeId>& nodes) const {
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const ValueId input : model.node(nodes[next]).inputs) {
      if (graph.source(input) == input || !holds(nodes, model.producer(graph.source(input)))) continue;
      if (!holds(nodes, model.producer(input))) nodes.push_back(model.producer(input));
    }
  }
}

bool Collector::isSelfContained(const std::vector<NodeId>& nodes, const Node& last) const {
  const auto staysInside = [&](Use use) { return holds(nodes, use.node) || graph.readsOnlyShape(use); };
  return std::ranges::all_of(nodes, [&](NodeId id) {
    const Node& node = model.node(id);
    return node.graph == last.graph && (id == last.id || std::ranges::all_of(node.outputs, [&](ValueId value) {
                                          return !value || std::ranges::all_of(model.uses(value), staysInside);
                                        }));
  });
}

bool Collector::add(Draft draft) {
  std::vector<NodeId>& nodes = draft.nodes;
  if (nodes.size() < 2 || !draft.last->output(0) || graph.isConstant(draft.last->output(0))) return false;
  addConversions(nodes);
  std::ranges::sort(nodes, {}, [&](NodeId node) { return positions_[node.index]; });
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  if (!isSelfContained(nodes, *draft.last)) return false;
  const auto isHeld = [&](NodeId node) { return holds(nodes, node); };
  for (const NodeId node : nodes) {
    if (const Idiom* other = found_.of(node); other && !std::ranges::all_of(other->nodes, isHeld)) return false;
  }

  Idiom idiom{.kind = draft.kind, .title = std::move(draft.title), .main = draft.main->id};
  idiom.outputs.push_back(draft.last->output(0));
  for (const NodeId id : nodes) {
    int& index = found_.indexOfNode[id.index];
    if (index >= 0) found_.all[index].nodes.clear();
    index = static_cast<int>(found_.all.size());
    for (const ValueId input : model.node(id).inputs) {
      const bool isOuter = input && !graph.isConstant(input) && !isHeld(model.producer(input));
      if (isOuter && !holds(idiom.inputs, input)) idiom.inputs.push_back(input);
    }
    for (const ValueId output : model.node(id).outputs) {
      if (model.isGraphOutput(output) && !holds(idiom.outputs, output)) idiom.outputs.push_back(output);
    }
  }
  idiom.nodes = std::move(nodes);
  found_.all.push_back(std::move(idiom));
  return true;
}

Idioms Collector::finish() {
  std::erase_if(found_.all, [](const Idiom& idiom) { return idiom.nodes.empty(); });
  std::ranges::sort(found_.all, {}, &Idiom::main);
  for (int index = 0; index < std::ssize(found_.all); ++index) {
    for (const NodeId node : found_.all[index].nodes) found_.indexOfNode[node.index] = index;
  }
  return std::move(found_);
}

}  // namespace onnxscope::idioms
