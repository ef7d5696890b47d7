// Python's min(k, n) and len(x) give plain numbers, which a trace writes down as they were.

#include <algorithm>
#include <cmath>

#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/passes/repairs/traced_numbers.h"
#include "core/shapes/equations.h"
#include "core/shapes/node_axes.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::silent {
namespace {

const Symbol* dataSymbolOf(const Shapes& shapes, const Expr& size) {
  for (const std::string& identifier : size.symbols()) {
    const Symbol* symbol = shapes.findSymbol(identifier);
    if (symbol && symbol->dataNode) return symbol;
  }
  return nullptr;
}

// An axis that the caller sizes is a requirement like any other, until the feeds break it.
void checkTopK(Examination& exam, const Node& node) {
  const Model& model = exam.model;
  const auto axis = axisOfValue(exam.symbolic, node.input(0), ops::axisOf(node, model.opsetOf(node)));
  const auto counts = node.input(1) ? fixedIntegers(exam, node.input(1)) : Dims{node.intAttribute("k").value_or(0)};
  if (!axis || !counts || counts->size() != 1 || exam.explainedNodes.contains(node.id)) return;
  const int64_t count = counts->front();
  const Expr size = sizeAt(exam.symbolic, {node.input(0), *axis});
  if (!size.term() || rangeOf(size).low >= count) return;
  const Symbol* decided = dataSymbolOf(exam.symbolic, size);
  const auto fed = exam.concrete ? sizeAt(*exam.concrete, {node.input(0), *axis}).constant() : std::nullopt;
  const bool hasConflict = std::ranges::count(exam.shapes().conflicts(), node.id, &Conflict::node) > 0;
  const bool fails = fed ? *fed < count : decided && (hasConflict || exam.focus == node.id);
  if (!decided && !fails) return;

  Diagnostic found{.code = codes::bakedCount,
                   .severity = fails ? Severity::Error : Severity::Warning,
                   .message = fed     ? fmt::format("it takes the top {} of only {}", count, *fed)
                              : fails ? fmt::format("it takes the top {}, but there are fewer", count)
                                      : fmt::format("it takes the top {}, and fails when there are fewer", count),
                   .node = node.id,
                   .advice = {"a trace keeps only the result of Python's min(k, n): compute it with tensors"}};
  if (const ValueId k = node.input(1)) {
    found.causes.push_back(valueCause(model, k, fmt::format("{} is a fixed {}", model.value(k).name, count)));
    found.fixes.push_back(
        Fix::guess(limitCountToAxis(node.id, *axis),
                   fmt::format("the program takes min({}, n), and what follows can do with fewer", count)));
  }
  if (decided) {
    found.causes.push_back(
        nodeCause(model, decided->dataNode,
                  fmt::format("the data decides how many there are, at {}", nodeText(model, decided->dataNode))));
  } else if (const auto symbols = inputSymbolsOf(exam.symbolic, size); !symbols.empty()) {
    found.causes.push_back(dynamicAxisCause(exam, *symbols.front()));
    found.advice.insert(found.advice.begin(),
                        fmt::format("feed sizes with which {} is at least {}", exam.symbolic.shortText(size), count));
  }
  if (fails) exam.explainedNodes.insert(node.id);
  exam.report(std::move(found));
}

// Halving a sum is part of many formulas, and 255, a power of ten or a sample rate is a unit or a temperature.
bool mayBeCount(double divisor) {
  constexpr double leastSampleRate = 8000;
  return divisor > 2 && divisor < leastSampleRate && divisor == std::floor(divisor) && divisor != 255 &&
         divisor != 10 && divisor != 100 && divisor != 1000;
}

void checkMean(Examination& exam, const Node& sum, const Node& division) {
  const Model& model = exam.model;
  const auto divisor = fixedNumber(model, division.input(1));
  if (!divisor || !mayBeCount(*divisor) || !isFloating(exam.symbolic.of(sum.output(0)).element)) return;
  Dims axes;
  Expr count = 1;
  for (const ops::MappedAxis& mapped : axisMapOf(model, exam.symbolic, sum).value_or(ops::AxisMap())) {
    const int axis = mapped.inputs.front().axis;
    const Expr size = sizeAt(exam.symbolic, {sum.input(0), axis});
    if (mapped.use != ops::AxisUse::Combined) continue;
    // The divisor of a mean along a fixed axis.
    if (size.constant() && static_cast<double>(*size.constant()) == *divisor) return;
    if (size.constant()) continue;
    axes.push_back(axis);
    count = count * size;
  }
  const std::vector<const Symbol*> symbols = inputSymbolsOf(exam.symbolic, count);
  if (symbols.empty() || isSettled(exam, *symbols.front())) return;

  const std::string countText = exam.symbolic.shortText(count);
  Fix fix = Fix::guess(
      divideByAxes(division.id, sum.input(0), axes),
      fmt::format("{1} is {0} itself as it was in the trace, and not {0} - 1 as in a variance, or a number of its own",
                  countText, *divisor));
  const auto fed = exam.concrete ? count.evaluate(exam.feedShapes.sizes) : std::nullopt;
  if (!fed || static_cast<double>(*fed) == *divisor) fix.untestedAxes = {countText};
  const ValueId holder = division.input(1);
  exam.report(
      {.code = codes::bakedDivisor,
       .severity = Severity::Warning,
       .message = fmt::format("it divides a sum along {} by a fixed {}, which is a mean at that size only", countText,
                              *divisor),
       .node = division.id,
       .causes = {valueCause(model, holder, fmt::format("{} is a fixed {}", model.value(holder).name, *divisor)),
                  dynamicAxisCause(exam, *symbols.front())},
       .advice = {sizeAdvice(model,
                             "in the model's code, take the mean, or divide by a size from x.shape and not by len(x)")},
       .fixes = {std::move(fix)}});
}

}  // namespace

// In a subgraph, a condition may well guard the node.
void checkBakedCounts(Examination& exam) {
  const Model& model = exam.model;
  for (const NodeId id : model.mainGraph().nodes) {
    const Node& node = model.node(id);
    if (node.is("TopK")) checkTopK(exam, node);
    if (!node.is("ReduceSum") || !node.output(0)) continue;
    for (const Use use : model.uses(node.output(0))) {
      if (use.slot == 0 && model.node(use.node).is("Div")) checkMean(exam, node, model.node(use.node));
    }
  }
}

}  // namespace onnxscope::silent
