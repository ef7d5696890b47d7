#include "core/diagnose/refusals/kernels.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/exporter.h"
#include "core/diagnose/node_faults.h"
#include "core/diagnose/refusals/opsets.h"
#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/passes/change_opset.h"
#include "core/passes/repairs/mixed_types.h"
#include "core/passes/repairs/operators.h"

namespace onnxscope {
namespace {

const OperatorSchema* schemaOfLone(const LoneNode& lone) {
  return findSchema(lone.node.domain, lone.node.opType, lone.opset);
}

LoneNode withInputType(LoneNode lone, const std::vector<int>& slots, ElementType type) {
  for (const int slot : slots) lone.inputs[slot].element = type;
  return lone;
}

// The inputs of one type that the standard lets have the other.
std::vector<int> convertibleSlots(const LoneNode& lone, ElementType from, ElementType to) {
  const OperatorSchema* schema = schemaOfLone(lone);
  std::vector<int> slots;
  for (int slot = 0; slot < std::ssize(lone.inputs); ++slot) {
    const bool isAllowed = !schema || takesType(schema->input(slot), to);
    if (lone.inputs[slot].element == from && isAllowed) slots.push_back(slot);
  }
  return slots;
}

// With no schema to say which inputs go together, the types of the node's other inputs are worth trying too.
std::vector<ElementType> typesToTry(const LoneNode& lone, ElementType from) {
  std::vector<ElementType> types;
  for (const DeclaredType& input : lone.inputs) {
    const bool isAlike = isFloating(from) ? isFloating(input.element) : isInteger(input.element);
    if (!schemaOfLone(lone) && isAlike && input.element != from) types.push_back(input.element);
  }
  std::ranges::copy(substituteTypes(from), std::back_inserter(types));
  return types;
}

std::vector<int> fewestSlots(const Examination& exam, const LoneNode& lone, std::vector<int> slots, ElementType to) {
  constexpr size_t mostTried = 32;
  if (slots.size() > mostTried) return slots;
  for (const int slot : std::vector(slots)) {
    std::vector<int> others = slots;
    std::erase(others, slot);
    if (!others.empty() && loads(exam, withInputType(lone, others, to))) slots = others;
  }
  return slots;
}

Diagnostic operandFault(const Examination& exam, const Retyped& retyped) {
  const Model& model = exam.model;
  const auto& [refused, from, to, slots] = retyped;
  const Node& node = model.node(refused.nodes.front());
  std::vector<std::string> names;
  for (const int slot : slots) names.push_back(model.value(node.input(slot)).name);
  Diagnostic found = refusalFault(
      exam, refused, refused.refusal.kind == Refusal::Kind::NoKernel ? codes::unsupportedOperator : codes::mixedTypes,
      fmt::format("{} takes {} as {} here, not as {}", exam.runtime.name, listed(names, "and", 3), typeName(to),
                  typeName(from)));
  const ValueId first = node.input(slots.front());
  found.causes.push_back(valueCause(model, first, fmt::format("{} is {}", names.front(), typeName(from))));
  if (const auto origin = typeOriginCause(model, exam.symbolic, first)) found.causes.push_back(*origin);
  const auto partner = std::ranges::find(refused.lone.inputs, to, &DeclaredType::element);
  if (partner != refused.lone.inputs.end()) {
    const ValueId other = node.input(partner - refused.lone.inputs.begin());
    found.causes.push_back(valueCause(model, other, fmt::format("{} is {}", model.value(other).name, typeName(to))));
  }
  std::string title = fmt::format("Convert {} to {}", listed(names, "and", 3), typeName(to));
  found.fixes.push_back(Fix::certainIf(holdsEveryValue(to, from),
                                       convertOperands(std::move(title), refused.nodes, slots, to),
                                       fmt::format("all their values fit {}", typeName(to))));
  return found;
}

// The nearest opset in which the same node loads.
std::optional<int64_t> opsetWithKernel(const Examination& exam, LoneNode lone) {
  if (!lone.node.domain.empty()) return {};
  std::set<const OperatorSchema*> tried{schemaOfLone(lone)};
  for (const int64_t opset : fittingOpsets(lone.node, lone.opset)) {
    lone.opset = opset;
    const bool isRead = exam.runtime.newestOpset == 0 || opset <= exam.runtime.newestOpset;
    if (isRead && tried.insert(schemaOfLone(lone)).second && loads(exam, lone)) return opset;
  }
  return {};
}

// A runtime that lacks a type altogether cannot convert it either.
bool castsBetween(const Examination& exam, ElementType from, ElementType to) {
  const Node cast{
      .opType = "Cast", .outputs = {ValueId{0}}, .attributes = {Attribute::ofInt("to", static_cast<int64_t>(to))}};
  return loads(exam, {cast, exam.model.opset(), {{ValueKind::Tensor, from}}});
}

// "Add, Mul or Gemm".
std::string operatorsText(const std::vector<RefusedNodes>& refused) {
  std::vector<std::string> operators;
  for (const RefusedNodes& each : refused) {
    if (std::ranges::count(operators, each.lone.node.opType) == 0) operators.push_back(each.lone.node.opType);
  }
  return listed(operators, "or");
}

Diagnostic otherOpsetFault(const Examination& exam, const std::vector<RefusedNodes>& refused, int64_t working) {
  const int64_t imported = refused.front().lone.opset;
  Diagnostic found = refusalFault(
      exam, refused.front(), codes::unsupportedOperator,
      fmt::format("{} has no {} of opset {}", runtimeText(exam.runtime), operatorsText(refused), imported));
  found.causes.push_back(
      importCause(fmt::format("the model imports opset {}, and the same nodes load in opset {}", imported, working)));
  found.fixes.push_back(Fix::certain(changeOpset(working)));
  found.advice.push_back(opsetAdvice(exam.model, working));
  return found;
}

Diagnostic noKernelFault(const Examination& exam, const RefusedNodes& refused) {
  const Node& node = exam.model.node(refused.nodes.front());
  Diagnostic found = refusalFault(
      exam, refused, codes::unsupportedOperator,
      fmt::format("{} has no kernel for this {} on the CPU", runtimeText(exam.runtime), operatorText(node)));
  Cause cause = nodeCause(exam.model, node.id, "it knows the operator, but cannot compute it for these types");
  cause.details = inputLines(exam.model, node.id, exam.symbolic, nullptr);
  if (const ValueId output = node.output(0); output && exam.symbolic.of(output).element != ElementType::Undefined)
    cause.details.push_back(fmt::format("its result is {}", typeName(exam.symbolic.of(output).element)));
  found.causes.push_back(std::move(cause));
  found.advice.emplace_back("try another provider or a newer runtime, or export the model without this operator");
  return found;
}

}  // namespace

std::optional<Retyped> findTakenType(const Examination& exam, const RefusedNodes& refused) {
  const LoneNode& lone = refused.lone;
  std::set<std::pair<ElementType, ElementType>> tried;
  std::optional<Retyped> best;
  for (const DeclaredType& input : lone.inputs) {
    const ElementType from = input.element;
    if (input.kind != ValueKind::Tensor) continue;
    for (const ElementType to : typesToTry(lone, from)) {
      if (!tried.emplace(from, to).second) continue;
      std::vector<int> slots = convertibleSlots(lone, from, to);
      if (slots.empty() || !loads(exam, withInputType(lone, slots, to))) continue;
      if (schemaOfLone(lone)) return Retyped{refused, from, to, slots};
      // Of inputs that must agree, the fewer are the odd ones.
      slots = fewestSlots(exam, lone, slots, to);
      if (!best || slots.size() < best->slots.size()) best = {refused, from, to, slots};
    }
  }
  return best;
}

Diagnostics typeFaults(const Examination& exam, const std::vector<Retyped>& retyped) {
  Diagnostics faults;
  std::map<std::pair<ElementType, ElementType>, std::vector<const Retyped*>> byTypes;
  for (const Retyped& each : retyped) {
    if (schemaOfLone(each.refused.lone)) {
      byTypes[{each.from, each.to}].push_back(&each);
    } else {
      faults.push_back(operandFault(exam, each));
    }
  }
  for (const auto& [types, group] : byTypes) {
    std::vector<NodeId> nodes;
    for (const Retyped* each : group) std::ranges::copy(each->refused.nodes, std::back_inserter(nodes));
    const RefusedNodes& first = group.front()->refused;
    const Node& node = exam.model.node(nodes.front());
    Diagnostic& found =
        faults.emplace_back(missingKernelFault(exam.model, exam.symbolic, exam.runtime.name, nodes,
                                               node.input(group.front()->slots.front()), types.first, types.second));
    if (!castsBetween(exam, types.first, types.second)) found.fixes.clear();
    found.runtimeName = exam.runtime.name;
    found.runtimeMessage = NodeLoader::withRealNames(first.refusal.message, exam.model, node);
    if (const auto opset = group.size() == 1 ? opsetWithKernel(exam, first.lone) : std::nullopt) {
      found.details.push_back(fmt::format("in opset {} it has one", *opset));
      found.fixes.push_back(Fix::certain(changeOpset(*opset)));
    }
  }
  return faults;
}

bool isTooOld(const RefusedNodes& refused) {
  const LoneNode& lone = refused.lone;
  return refused.refusal.kind == Refusal::Kind::NoKernel && lone.node.domain.empty() && lone.opset > 0 &&
         lone.opset < oldestConvertibleOpset &&
         schemaOfLone(lone) != findSchema({}, lone.node.opType, oldestConvertibleOpset);
}

Diagnostic tooOldFault(const Examination& exam, const std::vector<RefusedNodes>& refused) {
  const int64_t opset = refused.front().lone.opset;
  Diagnostic found = refusalFault(exam, refused.front(), codes::versionTooOld,
                                  fmt::format("opset {} is too old for {}", opset, exam.runtime.name));
  found.details = {fmt::format("it has no {} of that opset", operatorsText(refused))};
  found.causes.push_back(importCause(
      fmt::format("the model imports opset {}, and the runtime supports {} and later", opset, oldestConvertibleOpset)));
  found.advice.push_back(opsetAdvice(exam.model, oldestConvertibleOpset) + " or higher");
  const Edit upgrade = upgradeEarlyOpset();
  const Result<ModelPtr> upgraded = upgrade.apply(exam.snapshot);
  if (upgraded) {
    found.fixes.push_back(Fix::guess(upgrade, "the model is meant for inference, and not for training"));
  } else {
    found.details.push_back(upgraded.error().message);
  }
  return found;
}

Diagnostics missingOperatorFaults(const Examination& exam, const std::vector<RefusedNodes>& refused) {
  Diagnostics faults;
  std::map<int64_t, std::vector<RefusedNodes>> byWorkingOpset;
  for (const RefusedNodes& each : refused) {
    if (const std::optional<int64_t> opset = opsetWithKernel(exam, each.lone)) {
      byWorkingOpset[*opset].push_back(each);
    } else {
      faults.push_back(noKernelFault(exam, each));
    }
  }
  for (const auto& [opset, group] : byWorkingOpset) faults.push_back(otherOpsetFault(exam, group, opset));
  return faults;
}

}  // namespace onnxscope
