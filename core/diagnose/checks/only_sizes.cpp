#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/passes/axes.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

// A dynamic axis that works at one size.
struct HeldSymbol {
  const Symbol* symbol = nullptr;
  int64_t size = 0;
  const Requirement* requirement = nullptr;  // The first that refuses a larger size by itself.
  std::optional<Place> weightAxis;           // What that requirement holds it to.

  // Any other number may be a baked size that ought to follow the axis, as may a constant with a row for each row.
  bool isHeldByDesign() const { return weightAxis && !leads(*symbol); }
};

const Requirement* firstRefusing(const std::vector<const Requirement*>& requirements, const Sizes& sizes) {
  const Requirement* first = nullptr;
  for (const Requirement* requirement : requirements) {
    if (requirement->condition.evaluate(sizes) != Truth::No) continue;
    if (requirement->demand == Demand::Equal) return requirement;
    if (!first) first = requirement;
  }
  return first;
}

// The axis of a weight that the node needs another axis to equal.
std::optional<Place> weightBehind(const Examination& exam, const Requirement& requirement) {
  if (requirement.demand != Demand::Equal && requirement.demand != Demand::Broadcast) return {};
  for (const Place operand : requirement.operands) {
    if (!sizeAt(exam.symbolic, operand).constant()) continue;
    for (const Place source : exam.symbolic.sources(operand)) {
      if (source.part == Place::Part::Axis && exam.model.storedData(source.value)) return source;
    }
  }
  return {};
}

std::vector<HeldSymbol> heldSymbols(const Examination& exam) {
  std::map<std::string, std::vector<const Requirement*>> mentions;
  for (const Requirement& requirement : exam.symbolic.requirements()) {
    for (const std::string& symbol : requirement.condition.symbols()) mentions[symbol].push_back(&requirement);
  }
  const Sizes sizes = onlySizes(exam.symbolic);
  std::vector<HeldSymbol> held;
  for (const Symbol& symbol : exam.symbolic.symbols()) {
    const auto only = sizes.find(symbol.identifier);
    if (only == sizes.end() || exam.explainedSymbols.contains(symbol.identifier)) continue;
    const auto& [identifier, size] = *only;
    if (size > std::numeric_limits<int32_t>::max()) continue;
    const Requirement* requirement = firstRefusing(mentions[identifier], {{identifier, size * 2 + 2}});
    held.push_back({&symbol, size, requirement, requirement ? weightBehind(exam, *requirement) : std::nullopt});
  }
  return held;
}

Fix pinning(const Model& model, std::span<const HeldSymbol> held) {
  std::vector<AxisChange> changes;
  for (const HeldSymbol& each : held) {
    for (const Place axis : each.symbol->axes) changes.push_back({axis.value, axis.index, {.size = each.size}});
  }
  Edit edit = changeAxes(std::move(changes));
  edit.title = held.size() == 1 ? fmt::format("Pin {} to {}", symbolText(model, *held[0].symbol), held[0].size)
                                : fmt::format("Pin {} to the sizes that work", counted(std::ssize(held), "symbol"));
  return Fix::certainIf(held[0].isHeldByDesign(), std::move(edit),
                        "the model is meant for one size, and that the export did not bake it in by accident");
}

// The user made the axis dynamic, so the advice is to fix it only where a weight leaves no other choice.
std::string onlySizeAdvice(const Model& model, const HeldSymbol& held) {
  if (!held.isHeldByDesign()) return "for other sizes: " + bakedSizeAdvice(model);
  const std::string axis = placedSymbolText(model, *held.symbol);
  const Exporter exporter = exporterOf(model);
  if (exporter == Exporter::TorchScript || exporter == Exporter::Dynamo)
    return fmt::format("leave {} out of {} in the export", axis, dynamicAxesArgument(model));
  return fmt::format("in the export, give {} the size {}", axis, held.size);
}

Diagnostic onlyOneSize(const Examination& exam, const HeldSymbol& held) {
  const Model& model = exam.model;
  const auto& [symbol, size, requirement, weight] = held;
  const std::string name = symbolText(model, *symbol);
  Diagnostic found{.message = fmt::format("{} is declared dynamic, but only {} works", name, size),
                   .node = requirement ? requirement->node : NodeId{},
                   .value = symbol->axes.front().value,
                   .advice = {onlySizeAdvice(model, held)},
                   .fixes = {pinning(model, {&held, 1})}};
  if (weight) {
    found.causes.push_back(
        valueCause(model, weight->value,
                   fmt::format("{} is fixed at {}", axisText(model, *weight), sizeAt(exam.symbolic, *weight).text())));
  }
  const std::string rule = requirement ? requirement->condition.sentence() : "the requirements allow no other size";
  found.causes.push_back(symbolCause(*symbol, weight ? "so " + rule : rule));
  return found;
}

}  // namespace

// What is left once the baked sizes that can follow their axis are reported.
void checkOnlySizes(Examination& exam) {
  std::map<bool, std::vector<HeldSymbol>> byCertainty;
  for (const HeldSymbol& held : heldSymbols(exam)) {
    exam.explainedSymbols.insert(held.symbol->identifier);
    exam.report(codes::onlyOneSize, Severity::Warning, [&] { return onlyOneSize(exam, held); });
    byCertainty[held.isHeldByDesign()].push_back(held);
  }
  for (const auto& group : byCertainty) {
    exam.offerForAll(
        codes::onlyOneSize, group.second.size(), [&] { return pinning(exam.model, group.second); },
        [&](const Diagnostic& found) { return found.fixes.back().isCertain() == group.first; });
  }
}

}  // namespace onnxscope
