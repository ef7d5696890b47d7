#include "app/services/common/tolerances.h"

#include <algorithm>

#include "core/ops/ops.h"
#include "core/tensor/difference.h"

namespace onnxscope {
namespace {

double orOfFloat32(double tolerance) { return tolerance > 0 ? tolerance : toleranceOf(ElementType::Float32); }

}  // namespace

Tolerances::Tolerances(const Model& model, const Shapes& shapes) : byValue_(model.valueSlots()) {
  const GraphId main = model.mainGraph().id;
  double inSubgraphs = 0;
  for (const ValueId id : model.allValues()) {
    // Narrower types only store values, which both sides round alike.
    const ElementType type = shapes.of(id).element;
    if (bitWidth(type) >= 16 && !model.value(id).weight) byValue_[id.index] = toleranceOf(type);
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
