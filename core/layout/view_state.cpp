#include "core/layout/view_state.h"

#include <algorithm>

#include "core/layout/edge_marks.h"

namespace onnxscope::layout {
namespace {

// The node at which a value is drawn: a constant is a row of its reader, and an input has a pill of its own.
NodeId nodeShowing(const Structure& structure, ValueId value) {
  const Model& model = *structure.model;
  if (structure.folding.of(value) == Fold::Constant && !model.uses(value).empty()) {
    return structure.folding.hosts[model.uses(value).front().node.index];
  }
  return model.isGraphOutput(value) ? NodeId{} : model.producer(value);
}

// A node beside an input or an output.
NodeId neighbourOf(const Model& model, ValueId value) {
  if (const NodeId producer = model.producer(value)) return producer;
  return model.uses(value).empty() ? NodeId{} : model.uses(value).front().node;
}

// Picks the layers that hold a module, and leaves a module shown alone that does not.
void bringForward(ViewState& state, const Structure& structure, int module) {
  const int alone = state.aloneIn(structure);
  if (alone >= 0 && !structure.isInside(module, alone)) state.alone.clear();
  std::vector<int> outward;
  for (int index = module; structure.modules[index].parent >= 0; index = structure.modules[index].parent) {
    outward.push_back(index);
  }
  for (auto layer = outward.rbegin(); layer != outward.rend(); ++layer) {
    const int stack = structure.modules[*layer].parent;
    if (!state.picksLayer(structure.modules[stack])) continue;
    const std::vector<int> layers = structure.layersOf(stack);
    state.pickLayer(structure, stack, static_cast<int>(std::ranges::find(layers, *layer) - layers.begin()));
  }
}

}  // namespace

bool ViewState::isOpen(const Module& module) const {
  if (module.parent < 0 || module.key == alone) return true;
  if (const auto choice = toggled.find(module.key); choice != toggled.end()) return choice->second;
  if (opening == Opening::Modules) return module.kind != ModuleKind::Idiom;
  return opening == Opening::Automatic ? module.opensAtFirst : opening == Opening::All;
}

bool ViewState::isFolded(const Folding& folding, NodeId node) const {
  const Fold fold = folding.of(node);
  return fold != Fold::None && !(shapeArithmetic && fold == Fold::FromSizes) && !unfolded.contains(node);
}

bool ViewState::isOnEdge(const Structure& structure, NodeId node) const {
  return structure.edgeMarks[node.index] && opening != Opening::All && !unfolded.contains(node);
}

void ViewState::setOnEdge(const Structure& structure, NodeId node, bool isOnEdge) {
  for (const NodeId part : edgeMarkWith(*structure.model, node)) {
    isOnEdge ? void(unfolded.erase(part)) : void(unfolded.insert(part));
  }
}

int ViewState::layerOf(const Module& stack) const {
  const auto picked = layers.find(stack.key);
  return picked == layers.end() ? 0 : std::clamp(picked->second, 0, stack.layers - 1);
}

void ViewState::pickLayer(const Structure& structure, int stack, int position) {
  const Module& module = structure.modules[stack];
  if (position == layerOf(module)) return;
  const std::vector<int> all = structure.layersOf(stack);
  const std::string from = structure.modules[all[layerOf(module)]].key + "/";
  const std::string to = structure.modules[all[position]].key + "/";
  std::erase_if(toggled, [&](const auto& entry) { return entry.first.starts_with(to); });
  for (const auto& [key, isOpen] : std::map(toggled)) {
    if (key.starts_with(from)) toggled[to + key.substr(from.size())] = isOpen;
  }
  layers[module.key] = position;
}

int ViewState::aloneIn(const Structure& structure) const {
  const int module = alone.empty() ? -1 : structure.moduleWithKey(alone);
  return module >= 0 && structure.modules[module].graph == graphIn(*structure.model) ? module : -1;
}

void ViewState::uncoverModule(const Structure& structure, int module) {
  const GraphId home = structure.modules[module].graph;
  bringForward(*this, structure, module);
  if (home != graphIn(*structure.model)) graph = home;
  for (int index = module; index >= 0; index = structure.modules[index].parent) {
    if (!isOpen(structure.modules[index])) toggled[structure.modules[index].key] = true;
  }
}

void ViewState::uncover(const Structure& structure, Selection target) {
  const Model& model = *structure.model;
  const Folding& folding = structure.folding;
  NodeId node = model.contains(target.node) ? target.node : NodeId{};
  if (!node && model.contains(target.value)) {
    node = nodeShowing(structure, target.value);
    if (const NodeId neighbour = node ? NodeId{} : neighbourOf(model, target.value)) {
      bringForward(*this, structure, structure.moduleOfNode[folding.hosts[neighbour.index].index]);
    }
    const GraphId home = model.value(target.value).graph;
    if (!node && home != graphIn(model)) graph = home;
  }
  if (!node) return;

  const NodeId host = folding.hosts[node.index];
  uncoverModule(structure, structure.moduleOfNode[host.index]);
  if (isOnEdge(structure, host) && (target.node || host != node)) setOnEdge(structure, host, false);
  if (!isFolded(folding, node)) return;
  unfolded.insert(node);
  // With all that lies between it and its host, so that it does not hang in the air.
  forEachOperand(model, host, [&](ValueId operand) {
    const std::vector<NodeId> behind = foldedBehind(model, folding, operand, model.node(host).graph);
    if (std::find(behind.begin(), behind.end(), node) != behind.end()) unfolded.insert(behind.begin(), behind.end());
  });
}

}  // namespace onnxscope::layout
