#include "core/passes/impact.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/model/queries.h"
#include "core/rewrite/queries.h"

namespace onnxscope {
namespace {

bool sameOperation(const Node& a, const Node& b) {
  return &a == &b || (a.opType == b.opType && a.domain == b.domain && a.inputs == b.inputs && a.outputs == b.outputs &&
                      a.attributes == b.attributes);
}

// Doubt flows from a value to the results of the nodes that read it, until it meets a shape that is as it was.
class DoubtSpreader {
 public:
  DoubtSpreader(const InferredModel& before, const InferredModel& after)
      : before_(before),
        after_(after),
        model_(*after.model),

        values_(model_.valueSlots()),
        nodes_(model_.nodeSlots()),
        graphs_(model_.graphSlots()) {
    for (const NodeId id : model_.allNodes()) {
      for (const GraphId body : bodiesOf(model_.node(id))) callers_[body].push_back(id);
    }
    for (const auto& entry : callers_) {
      for (const ValueId output : model_.graph(entry.first).outputs) returnedBy_[output].push_back(entry.first);
    }
  }

  void seedFromEdits() {
    const Model& old = *before_.model;
    for (const NodeId id : model_.allNodes()) {
      if (!old.contains(id) || !sameOperation(old.node(id), model_.node(id))) touch(id, Doubt::Everything);
    }
    for (const ValueId id : model_.allValues()) {
      if (!old.contains(id)) continue;
      const Value& was = old.value(id);
      const Value& is = model_.value(id);
      const bool retyped = model_.isGraphInput(id) && was.declared.element != is.declared.element;
      if (was.weight != is.weight || retyped) seed(id, Doubt::Everything);
      if (model_.isGraphInput(id) && !old.isGraphInput(id)) seed(id, Doubt::Sizes);
    }
  }

  void seed(ValueId id, Doubt doubt) {
    values_[id.index] = std::max(values_[id.index], doubt);
    pending_.push_back(id);
  }

  std::vector<Doubt> spread() {
    while (!pending_.empty()) {
      const ValueId id = pending_.back();
      pending_.pop_back();
      const Doubt doubt = values_[id.index];
      for (const Use& use : model_.uses(id)) touch(use.node, doubt);
      for (const GraphId body : returnedBy_[id]) touchCallers(body, doubt);
    }
    return std::move(values_);
  }

 private:
  std::vector<GraphId> bodiesOf(const Node& node) const {
    std::vector<GraphId> bodies = node.subgraphs();
    if (const GraphId function = model_.functionOf(node)) bodies.push_back(function);
    return bodies;
  }

  void touchCallers(GraphId body, Doubt doubt) {
    if (graphs_[body.index] >= doubt) return;
    graphs_[body.index] = doubt;
    for (const NodeId caller : callers_[body]) touch(caller, doubt);
  }

  void touch(NodeId id, Doubt doubt) {
    if (nodes_[id.index] >= doubt) return;
    nodes_[id.index] = doubt;
    const Node& node = model_.node(id);
    for (const ValueId output : node.outputs) reach(output, doubt);
    for (const GraphId body : bodiesOf(node)) {
      for (const ValueId input : model_.graph(body).inputs) reach(input, doubt);
    }
  }

  void reach(ValueId id, Doubt doubt) {
    if (id && values_[id.index] < doubt && !isAsBefore(id)) seed(id, doubt);
  }

  bool isAsBefore(ValueId id) const {
    if (!before_.model || !before_.model->contains(id) || isInFunction(model_, model_.value(id).graph)) return false;
    const ValueShape& was = before_.shapes->of(id);
    const ValueShape& is = after_.shapes->of(id);
    if (is.declared || is.element != was.element || !rewrite::areAllEqual(was.shape, is.shape)) return false;
    // The values of a list or a scalar may be another node's sizes or scales.
    return is.shape->size() > 1 || rewrite::areAllEqual(was.elements, is.elements);
  }

  const InferredModel& before_;
  const InferredModel& after_;
  const Model& model_;
  std::unordered_map<GraphId, std::vector<NodeId>> callers_;
  std::unordered_map<ValueId, std::vector<GraphId>> returnedBy_;
  std::vector<Doubt> values_;
  std::vector<Doubt> nodes_;
  std::vector<Doubt> graphs_;
  std::vector<ValueId> pending_;
};

const DeclaredDim* declaredAxis(const Model& model, Place place) {
  if (!model.contains(place.value)) return nullptr;
  const auto& shape = tensorPart(model.value(place.value).declared).shape;
  return shape && place.index < std::ssize(*shape) ? &(*shape)[place.index] : nullptr;
}

bool freesFixedAxis(const DeclaredType& before, const DeclaredType& after) {
  if (!before.shape) return false;
  const auto keepsSize = [](const DeclaredDim& was, const DeclaredDim& is) {
    return was.size.value_or(-1) < 0 || was.size == is.size;
  };
  return !after.shape || !std::ranges::equal(*before.shape, *after.shape, keepsSize);
}

}  // namespace

InputChange compareInputs(const InferredModel& before, const Model& after) {
  InputChange change;
  for (const Symbol& symbol : before.shapes->symbols()) {
    if (symbol.isPlaceholder || symbol.axes.empty()) continue;
    const DeclaredDim* first = declaredAxis(after, symbol.axes.front());
    const bool together = first && std::ranges::all_of(symbol.axes, [&](Place place) {
                            const DeclaredDim* dim = declaredAxis(after, place);
                            return dim && dim->size == first->size && dim->name == first->name;
                          });
    if (together && (first->size || !first->name.empty())) {
      change.renames[symbol.name] = *first;
      continue;
    }
    for (const Place& place : symbol.axes) {
      if (after.contains(place.value)) change.loosened.push_back(place.value);
    }
  }
  for (const ValueId id : after.mainGraph().inputs) {
    if (!before.model->contains(id)) continue;
    const DeclaredType& was = tensorPart(before.model->value(id).declared);
    if (freesFixedAxis(was, tensorPart(after.value(id).declared))) change.loosened.push_back(id);
  }
  return change;
}

std::vector<Doubt> spreadDoubt(const InferredModel& before, const InferredModel& after,
                               std::span<const ValueId> resized) {
  DoubtSpreader spreader(before, after);
  if (before.model) spreader.seedFromEdits();
  for (const ValueId id : resized) spreader.seed(id, Doubt::Sizes);
  return spreader.spread();
}

const DeclaredType& tensorPart(const DeclaredType& type) {
  const bool holdsTensors = type.kind == ValueKind::Sequence || type.kind == ValueKind::Optional;
  return holdsTensors && !type.contained.empty() ? tensorPart(type.contained.front()) : type;
}

DeclaredType& tensorPart(DeclaredType& type) { return const_cast<DeclaredType&>(tensorPart(std::as_const(type))); }

}  // namespace onnxscope
