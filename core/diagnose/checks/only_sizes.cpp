#include <algorithm>

#include "core/diagnose/checks/checks.h"
#include "core/edit/axes.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

// The first requirement that refuses a larger size by itself.
const Requirement* pinning(const Shapes& shapes, const std::string& identifier, int64_t size) {
  const Requirement* first = nullptr;
  for (const Requirement& requirement : shapes.requirements()) {
    if (requirement.condition.evaluate({{identifier, size * 2 + 2}}) != Truth::No) continue;
    if (requirement.demand == Demand::Equal) return &requirement;
    if (!first) first = &requirement;
  }
  return first;
}

std::optional<Place> constantBehind(const Examination& exam, const Requirement& requirement) {
  for (const Place operand : requirement.operands) {
    if (!sizeAt(exam.symbolic, operand).constant()) continue;
    for (const Place source : exam.symbolic.sources(operand)) {
      if (exam.model.constant(source.value)) return source;
    }
  }
  return {};
}

}  // namespace

// What is left once the baked sizes that can follow their axis are reported.
void checkOnlySizes(Examination& exam) {
  const Model& model = exam.model;
  for (const Symbol& symbol : exam.symbolic.symbols()) {
    if (symbol.axes.empty() || exam.explainedSymbols.contains(symbol.identifier)) continue;
    const auto size = exam.wantsMore(codes::onlyOneSize) ? onlySize(exam.symbolic, symbol.identifier) : std::nullopt;
    if (!size || *size > std::numeric_limits<int32_t>::max()) continue;
    exam.explainedSymbols.insert(symbol.identifier);
    const std::string name = symbolText(model, symbol);
    Diagnostic found{.code = codes::onlyOneSize,
                     .severity = Severity::Warning,
                     .message = fmt::format("{} is declared dynamic, but only {} works", name, *size),
                     .value = symbol.axes.front().value,
                     .advice = {fmt::format("leave {} out of dynamic_axes in the export", name)}};
    const Requirement* requirement = pinning(exam.symbolic, symbol.identifier, *size);
    const auto constant = requirement ? constantBehind(exam, *requirement) : std::nullopt;
    const bool isWeight = constant && constant->part == Place::Part::Axis;
    if (requirement) found.node = requirement->node;
    if (isWeight) {
      found.causes.push_back(
          valueCause(model, constant->value,
                     fmt::format("{} is {}", axisText(model, *constant), sizeAt(exam.symbolic, *constant).text())));
    }
    found.causes.push_back(
        symbolCause(symbol, requirement ? requirement->condition.sentence() : "the requirements allow no other size"));
    Edit pin = changeSymbol(symbol.identifier, {.size = size});
    pin.title = fmt::format("Pin {} to {}", name, *size);
    // A number, unlike a weight, may be a baked size that ought to follow the axis.
    found.fixes.push_back({std::move(pin), certainIf(isWeight)});
    exam.report(std::move(found));
  }
}

}  // namespace onnxscope
