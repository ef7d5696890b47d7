#include "core/ops/parameters.h"

#include <algorithm>

#include "core/ops/ops.h"

namespace onnxscope::ops {
namespace {

bool isReadAsData(const Model& model, Use use) {
  const Node& node = model.node(use.node);
  const bool hasScalesNext = node.opType == "MatMulNBits" || node.opType == "MatMulBnb4";
  if (hasScalesNext) return use.slot == 1 || use.slot == 5;
  if (has(node, Quantizes)) return use.slot == 0;
  if (isAnyOf(node, {"MatMulInteger", "ConvInteger"})) return use.slot < 2;
  const Role role = roleOf(node, use.slot);
  return role == Role::Data || role == Role::Weight;
}

// These operators pack several numbers into each byte, and state the real sizes.
std::optional<double> packedCount(const Node& node) {
  const auto rows = node.intAttribute("K");
  const auto columns = node.intAttribute("N");
  if (!rows || !columns || describe(node).cost != Cost::MatMul) return {};
  return std::max(static_cast<double>(*rows) * static_cast<double>(*columns), 0.0);
}

}  // namespace

double parameterCount(const Model& model, ValueId value) {
  const WeightPtr weight = model.storedData(value);
  if (!weight || weight->dims().empty()) return 0;
  const ElementType type = weight->type();
  if (!isFloating(type) && (!isInteger(type) || type == ElementType::Int64)) return 0;
  if (model.producer(value) && weight->count() < 2) return 0;
  const auto uses = model.uses(value);
  const auto use = std::ranges::find_if(uses, [&](Use each) { return isReadAsData(model, each); });
  if (use == uses.end()) return 0;
  const std::optional<double> packed = use->slot == 1 ? packedCount(model.node(use->node)) : std::nullopt;
  return packed.value_or(static_cast<double>(weight->count()));
}

NodeId ownerOfWeight(const Model& model, ValueId weight) {
  constexpr int mostSteps = 8;
  NodeId owner;
  ValueId value = weight;
  for (int step = 0; step < mostSteps && value && !model.uses(value).empty(); ++step) {
    const Use first = model.uses(value).front();
    owner = first.node;
    const Node& node = model.node(owner);
    value = first.slot == 0 && has(node, Rearranges | Casts | Quantizes) ? node.output(0) : ValueId{};
  }
  return owner;
}

}  // namespace onnxscope::ops
