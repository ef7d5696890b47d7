#include "core/diagnose/silent/dependence.h"

#include <algorithm>

#include "core/diagnose/silent/queries.h"
#include "core/shapes/equations.h"
#include "core/shapes/node_axes.h"

namespace onnxscope {
namespace {

// Rather than by the data, as the number of detections is.
bool isSizedByInputs(const Shapes& shapes, ValueId value) {
  const ValueShape& shape = shapes.of(value);
  const auto symbols = shapes.symbols();
  if (!shape.isComplete()) return false;
  if (symbols.empty() || !symbols.back().dataNode) return true;
  return std::ranges::all_of(*shape.shape, [&](const Dim& axis) {
    return axis.expr.constant() || !silent::inputSymbolsOf(shapes, axis).empty();
  });
}

}  // namespace

std::vector<Dependence> dependenceOnInputs(const Model& model, const Shapes& shapes,
                                           std::span<const ValueId> unchanging) {
  using enum Dependence;
  // A name that nothing defines, or a value on a cycle, stays as it starts.
  std::vector<Dependence> dependence(model.valueSlots(), Values);
  for (const ValueId id : model.mainGraph().initializers) {
    if (!model.hasDefault(id)) dependence[id.index] = None;
  }
  for (const ValueId id : unchanging) dependence[id.index] = None;
  for (const NodeId id : model.sortedNodes(model.mainGraph().id)) {
    const Node& node = model.node(id);
    const ops::Description* description = ops::findDescription(node.domain, node.opType);
    if (!description) continue;
    Dependence most = None;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!node.inputs[slot]) continue;
      const ops::Role role = description->operand(slot).role;
      const Dependence read = dependence[node.inputs[slot].index];
      if (role == ops::Role::TypeOnly) continue;
      const bool readsSizes = role == ops::Role::ShapeOnly && isSizedByInputs(shapes, node.inputs[slot]);
      most = std::max(most, readsSizes ? std::min(read, InputShapes) : read);
    }
    for (const ValueId captured : model.captures(id)) most = std::max(most, dependence[captured.index]);
    if ((description->traits & (ops::Random | ops::HasSubgraphs)) != 0 && ops::isRandom(model, node)) most = Values;
    const bool chooses = description->axes == ops::AxisRule::Softmax || description->axes == ops::AxisRule::ArgReduce;
    if (chooses && choosesAmongOne(model, shapes, node)) most = std::min(most, InputShapes);
    for (const ValueId output : node.outputs) {
      if (output) dependence[output.index] = most;
    }
  }
  return dependence;
}

bool choosesAmongOne(const Model& model, const Shapes& shapes, const Node& node) {
  const ops::AxisRule rule = ops::describe(node).axes;
  if (rule != ops::AxisRule::Softmax && rule != ops::AxisRule::ArgReduce) return false;
  const auto map = axisMapOf(model, shapes, node);
  return map && std::ranges::all_of(*map, [&](const ops::MappedAxis& axis) {
           return axis.use != ops::AxisUse::Combined || sizeAt(shapes, {node.input(0), axis.inputs.front().axis}) == 1;
         });
}

}  // namespace onnxscope
