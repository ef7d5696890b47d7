#include "app/services/common/tolerances.h"

#include <algorithm>

#include "core/ops/ops.h"
#include "core/tensor/difference.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

double orOfFloat32(double tolerance) { return tolerance > 0 ? tolerance : toleranceOf(ElementType::Float32); }

bool isFromProducts(const Model& model, ValueId value) {
  const NodeId producer = model.producer(value);
  return producer && ops::describe(model.node(producer)).cost != ops::Cost::None;
}

}  // namespace

Tolerances::Tolerances(const Model& model, const Shapes& shapes, const ProviderConfig& config)
    : byValue_(model.valueSlots()) {
  const GraphId main = model.mainGraph().id;
  const bool usesTf32 = mayUseTf32(config);
  double inSubgraphs = 0;
  for (const ValueId id : model.allValues()) {
    // Narrower types only store values, which both sides round alike.
    const ElementType type = shapes.of(id).element;
    if (bitWidth(type) >= 16 && !model.value(id).weight) byValue_[id.index] = toleranceOf(type);
    if (usesTf32 && type == ElementType::Float32 && isFromProducts(model, id))
      byValue_[id.index] = toleranceOf(ElementType::Float16);
    loosest_ = std::max(loosest_, byValue_[id.index]);
    if (model.value(id).graph != main) inSubgraphs = std::max(inSubgraphs, byValue_[id.index]);
  }
  for (const NodeId id : model.sortedNodes(main)) {
    const Node& node = model.node(id);
    if (ops::has(node, ops::ReadsOnlyShape)) continue;
    double inherited = model.functionOf(node) || !node.subgraphs().empty() ? inSubgraphs : 0;
    for (const auto read : {std::span<const ValueId>(node.inputs), model.captures(id)})
      for (const ValueId input : read)
        if (input) inherited = std::max(inherited, byValue_[input.index]);
    for (const ValueId output : node.outputs)
      if (output) byValue_[output.index] = std::max(byValue_[output.index], inherited);
  }
  for (const ValueId id : model.allValues())
    if (model.value(id).graph != main) byValue_[id.index] = loosest_;
}

double Tolerances::of(ValueId value) const {
  return value && value.index < std::ssize(byValue_) ? orOfFloat32(byValue_[value.index]) : loosest();
}

double Tolerances::loosest() const { return orOfFloat32(loosest_); }

}  // namespace onnxscope
