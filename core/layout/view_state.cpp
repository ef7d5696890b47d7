#include "core/layout/view_state.h"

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

}  // namespace

bool ViewState::isOpen(const Module& module) const {
  if (module.parent < 0) return true;
  if (const auto choice = toggled.find(module.key); choice != toggled.end()) return choice->second;
  return opening == Opening::Automatic ? module.opensAtFirst : opening == Opening::All;
}

bool ViewState::isFolded(const Folding& folding, NodeId node) const {
  const Fold fold = folding.of(node);
  return fold != Fold::None && !(shapeArithmetic && fold == Fold::FromSizes) && !unfolded.contains(node);
}

void ViewState::uncoverModule(const Structure& structure, int module) {
  const GraphId home = structure.modules[module].graph;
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
    if (!node) uncoverModule(structure, structure.rootOfGraph[model.value(target.value).graph.index]);
  }
  if (!node) return;

  const NodeId host = folding.hosts[node.index];
  uncoverModule(structure, structure.moduleOfNode[host.index]);
  if (!isFolded(folding, node)) return;
  unfolded.insert(node);
  // With all that lies between it and its host, so that it does not hang in the air.
  forEachOperand(model, host, [&](ValueId operand) {
    const std::vector<NodeId> behind = foldedBehind(model, folding, operand, model.node(host).graph);
    if (std::find(behind.begin(), behind.end(), node) != behind.end()) unfolded.insert(behind.begin(), behind.end());
  });
}

}  // namespace onnxscope::layout
