// A batch that no output has. That is what a loss or a mean over the rows is for, so it is reported only where a
// Reshape has folded it into a fixed number of rows.

#include <algorithm>

#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/ops/ops.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"

namespace onnxscope::silent {
namespace {

bool growsWith(const Expr& size, const Symbol& batch) {
  return std::ranges::count(size.symbols(), batch.identifier) > 0;
}

// As [1, 24 * batch] has.
bool hasFoldedRows(const ValueShape& shape, const Symbol& batch) {
  if (!shape.shape || shape.shape->empty() || !shape.shape->front().expr.constant()) return false;
  const auto grows = [&](const Dim& axis) { return growsWith(axis, batch); };
  const auto isBatch = [&](const Dim& axis) { return axis.expr.asSymbol() == batch.identifier; };
  return std::ranges::any_of(*shape.shape, grows) && std::ranges::none_of(*shape.shape, isBatch);
}

// A size that is unknown, or that the data decides, may count the rows.
bool mayHaveRows(const Shapes& shapes, ValueId output, const Symbol& batch) {
  const ValueShape& shape = shapes.of(output);
  if (shape.kind != ValueKind::Tensor || !shape.isComplete()) return true;
  return !hasFoldedRows(shape, batch) && std::ranges::any_of(*shape.shape, [&](const Dim& axis) {
    return growsWith(axis, batch) || (axis.expr.term() && inputSymbolsOf(shapes, axis).empty());
  });
}

// The first Reshape that is told to make a fixed number of rows of the whole batch.
const Node* foldingReshape(const Examination& exam, const Symbol& batch) {
  for (const NodeId id : exam.model.sortedNodes(exam.model.mainGraph().id)) {
    const Node& node = exam.model.node(id);
    if (node.is("Reshape") && sizeAt(exam.symbolic, {node.input(0), 0}).asSymbol() == batch.identifier &&
        hasFoldedRows(exam.symbolic.of(node.output(0)), batch))
      return &node;
  }
  return nullptr;
}

}  // namespace

void checkLostBatch(Examination& exam) {
  const Model& model = exam.model;
  const auto symbols = exam.symbolic.symbols();
  const auto batch = std::ranges::find_if(
      symbols, [](const Symbol& symbol) { return leads(symbol) && roleOf(symbol) == AxisRole::Batch; });
  const auto& outputs = model.mainGraph().outputs;
  if (batch == symbols.end() || outputs.empty() ||
      std::ranges::any_of(outputs, [&](ValueId id) { return mayHaveRows(exam.symbolic, id, *batch); }))
    return;
  const Node* reshape = foldingReshape(exam, *batch);
  // An output that claims to have the batch is a fault of its own.
  if (!reshape || isSettled(exam, *batch) || outputAxisNamed(model, *batch)) return;
  Diagnostic found{
      .code = codes::lostBatch,
      .severity = Severity::Warning,
      .message = fmt::format("no output has a row for each row of {}", symbolText(model, *batch)),
      .details = {fmt::format("{} is {}", model.value(outputs[0]).name, shapeText(exam.symbolic.of(outputs[0])))},
      .node = reshape->id,
      .value = outputs[0],
      .causes = {nodeCause(model, reshape->id,
                           fmt::format("{} has a fixed number of rows: {} becomes {}", nodeText(model, reshape->id),
                                       shapeText(exam.symbolic.of(reshape->input(0))),
                                       shapeText(exam.symbolic.of(reshape->output(0))))),
                 dynamicAxisCause(exam, *batch)},
      .advice = {sizeAdvice(model, "in the model's code, take the size from x.shape[0], and not from len(x) or a 1")}};
  if (auto fix = carryingBatch(exam, *batch)) found.fixes.push_back(std::move(*fix));
  exam.explainedSymbols.insert(batch->identifier);
  exam.report(std::move(found));
}

}  // namespace onnxscope::silent
