// x[arange(len(x)), i] is exported as a Gather from x with its first two axes joined, at i plus an offset for each row.
// Traced with one row, the offsets are a single 0, which broadcasts: every row then looks into the first.

#include <algorithm>

#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/model/queries.h"
#include "core/ops/ops.h"
#include "core/passes/axis_role.h"
#include "core/passes/repairs/traced_numbers.h"
#include "core/shapes/equations.h"

namespace onnxscope::silent {
namespace {

// The batch, if the table's first axis is made of it and of the axes after it.
const Symbol* rowsJoinedIn(const Examination& exam, ValueId table) {
  const Node* producer = producerNode(exam.model, table);
  if (!producer || !ops::isAnyOf(*producer, {"Flatten", "Reshape"})) return nullptr;
  const Expr rows = sizeAt(exam.symbolic, {producer->input(0), 0});
  const Expr joined = sizeAt(exam.symbolic, {table, 0});
  if (!rows.asSymbol() || joined == rows || std::ranges::count(joined.symbols(), *rows.asSymbol()) == 0) return nullptr;
  const Symbol* symbol = exam.symbolic.findSymbol(*rows.asSymbol());
  return symbol && leads(*symbol) ? symbol : nullptr;
}

// The operand of an Add that is one 0 where the other has the rows.
std::optional<RowOffsets> zeroOffsets(const Examination& exam, const Node& add, const Symbol& rows) {
  for (const int slot : {0, 1}) {
    const auto dims = exam.symbolic.of(add.input(slot)).dims();
    if (!dims || dims->empty() || fixedIntegers(exam, add.input(slot)) != Dims{0}) continue;
    const auto axis = axisOfValue(exam.symbolic, add.input(1 - slot), -std::ssize(*dims));
    if (axis && sizeAt(exam.symbolic, {add.input(1 - slot), *axis}).asSymbol() == rows.identifier)
      return RowOffsets{.zero = {add.id, slot}, .zeroRank = static_cast<int>(dims->size()), .rowAxis = *axis};
  }
  return {};
}

// Looks through the arithmetic that makes the indices. Nothing if any of it counts, and so may give the offsets.
std::optional<RowOffsets> lostOffsets(const Examination& exam, ValueId indices, const Symbol& rows) {
  constexpr size_t mostValues = 64;
  std::optional<RowOffsets> lost;
  std::vector<ValueId> values{indices};
  for (size_t i = 0; i < values.size(); ++i) {
    const NodeId producer = exam.model.producer(values[i]);
    if (!producer || exam.symbolic.of(values[i]).dims()) continue;
    const Node& node = exam.model.node(producer);
    if (i == mostValues || ops::isAnyOf(node, {"Range", "NonZero", "CumSum"}) || ops::has(node, ops::HasSubgraphs))
      return {};
    if (node.is("Add") && !lost) lost = zeroOffsets(exam, node, rows);
    if (ops::isElementwise(node)) {
      values.insert(values.end(), node.inputs.begin(), node.inputs.end());
    } else if (ops::has(node, ops::Copies)) {
      values.push_back(node.input(0));
    }
  }
  return lost;
}

void reportLostOffsets(Examination& exam, const Node& gather, const Symbol& rows, const RowOffsets& offsets) {
  constexpr int64_t firstOpsetWithRange = 11;
  const Model& model = exam.model;
  const ValueId zero = model.node(offsets.zero.node).input(offsets.zero.slot);
  Diagnostic found{
      .code = codes::fixedPositions,
      .severity = Severity::Warning,
      .message = fmt::format("every row along {} takes its values from the first row", symbolText(model, rows)),
      .node = gather.id,
      .causes = {valueCause(model, zero,
                            fmt::format("{} is a single 0, where each row needs its own offset into {}",
                                        model.value(zero).name, model.value(offsets.table).name)),
                 dynamicAxisCause(exam, rows)},
      .advice = {sizeAdvice(
          model, "in the model's code, number the rows with arange(x.shape[0]), and not with len(x) or range()")}};
  if (model.opset() >= firstOpsetWithRange && exam.symbolic.of(zero).element == ElementType::Int64) {
    Fix& fix = found.fixes.emplace_back(
        Fix::guess(computeRowOffsets(offsets), "the 0 is what the trace left of the rows' numbers, as in x[rows, i]"));
    if (!exam.concrete || sizeAt(*exam.concrete, rows.axes.front()) == 1) fix.untestedAxes = {symbolText(model, rows)};
  }
  exam.report(std::move(found));
}

}  // namespace

void checkRowOffsets(Examination& exam) {
  for (const NodeId id : exam.model.mainGraph().nodes) {
    const Node& node = exam.model.node(id);
    if (!node.is("Gather") || node.intAttribute("axis").value_or(0) != 0) continue;
    const Symbol* rows = rowsJoinedIn(exam, node.input(0));
    auto offsets = rows ? lostOffsets(exam, node.input(1), *rows) : std::nullopt;
    if (!offsets || isSettled(exam, *rows)) continue;
    offsets->table = node.input(0);
    reportLostOffsets(exam, node, *rows, *offsets);
  }
}

}  // namespace onnxscope::silent
