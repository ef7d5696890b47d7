#include <algorithm>

#include "core/diagnose/checks/checks.h"
#include "core/passes/axes.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

// Each symbol is tried against all requirements, so a model with thousands of both has only its first symbols tried.
constexpr int64_t mostEffort = 100'000;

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

// The axis of a weight that the node needs another axis to equal.
std::optional<Place> weightBehind(const Examination& exam, const Requirement& requirement) {
  if (requirement.demand != Demand::Equal && requirement.demand != Demand::Broadcast) return {};
  for (const Place operand : requirement.operands) {
    if (!sizeAt(exam.symbolic, operand).constant()) continue;
    for (const Place source : exam.symbolic.sources(operand)) {
      if (source.part == Place::Part::Axis && exam.model.constant(source.value)) return source;
    }
  }
  return {};
}

Diagnostic onlyOneSize(const Examination& exam, const Symbol& symbol, int64_t size) {
  const Model& model = exam.model;
  const std::string name = symbolText(model, symbol);
  Diagnostic found{.message = fmt::format("{} is declared dynamic, but only {} works", name, size),
                   .value = symbol.axes.front().value,
                   .advice = {fmt::format("leave {} out of dynamic_axes in the export", name)}};
  const Requirement* requirement = pinning(exam.symbolic, symbol.identifier, size);
  const auto weight = requirement ? weightBehind(exam, *requirement) : std::nullopt;
  if (requirement) found.node = requirement->node;
  if (weight) {
    found.causes.push_back(
        valueCause(model, weight->value,
                   fmt::format("{} is fixed at {}", axisText(model, *weight), sizeAt(exam.symbolic, *weight).text())));
  }
  const std::string rule = requirement ? requirement->condition.sentence() : "the requirements allow no other size";
  found.causes.push_back(symbolCause(symbol, weight ? "so " + rule : rule));
  Edit pin = changeSymbol(symbol.identifier, {.size = size});
  pin.title = fmt::format("Pin {} to {}", name, size);
  // A number may be a baked size that ought to follow the axis, and no learned weight has a row for each of a batch.
  found.fixes.push_back({std::move(pin), certainIf(weight && roleOf(symbol) != AxisRole::Batch)});
  return found;
}

}  // namespace

// What is left once the baked sizes that can follow their axis are reported.
void checkOnlySizes(Examination& exam) {
  std::set<std::string> constrained;
  for (const Requirement& requirement : exam.symbolic.requirements()) {
    std::ranges::copy(requirement.condition.symbols(), std::inserter(constrained, constrained.end()));
  }
  int64_t effort = mostEffort;
  for (const Symbol& symbol : exam.symbolic.symbols()) {
    const std::string& identifier = symbol.identifier;
    if (symbol.axes.empty() || !constrained.contains(identifier) || exam.explainedSymbols.contains(identifier))
      continue;
    const auto size = onlySize(exam.symbolic, identifier);
    if (size && *size <= std::numeric_limits<int32_t>::max()) {
      exam.explainedSymbols.insert(identifier);
      exam.report(codes::onlyOneSize, Severity::Warning, [&] { return onlyOneSize(exam, symbol, *size); });
    }
    effort -= std::ssize(exam.symbolic.requirements());
    if (effort < 0) break;
  }
}

}  // namespace onnxscope
