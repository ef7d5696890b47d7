// A traced size also hides in numbers that no shape depends on: the last index, the divisor of a mean. Nothing fails
// if they stay, so the usual ones follow the axis, and any other that may be one is shown to the user.

#include <algorithm>
#include <cmath>

#include "core/ops/ops.h"
#include "core/passes/repairs/baked/rewrite.h"

namespace onnxscope::baked {
namespace {

void noteSuspectIndex(Visit& visit, size_t slot, std::optional<int64_t> position, const Expr& size) {
  visit.pass.suspectConstants.push_back({visit.node.id, visit.node.input(slot), position, size.text()});
}

void followLastIndex(Visit& visit) {
  const auto size = visit.followingAxis(visit.node.intAttribute("axis").value_or(0));
  if (!size || !visit.pass.model.constant(visit.node.input(1))) return;
  const auto indices = visit.numbers({}, 1);
  if (indices && indices->size() == 1 && indices->front() > 0 && indices->front() == visit.pass.traced(*size - 1)) {
    visit.addSite(1, 0, indices->front(), *size - 1);
    visit.markAmbiguous();
    visit.setNumbers({}, 1, {-1});
  } else if (!indices || indices->size() != 1 || indices->front() > 0) {
    noteSuspectIndex(visit, 1, indices && indices->size() == 1 ? std::optional(indices->front()) : std::nullopt, *size);
  }
}

void noteSuspectSliceBounds(Visit& visit) {
  const auto axes = visit.lacks("axes", 3) ? std::vector<int64_t>{0} : visit.numbers("axes", 3);
  for (const size_t slot : {1, 2}) {
    const auto bounds = visit.sizes(slot == 1 ? "starts" : "ends", slot);
    for (size_t i = 0; axes && bounds && i < std::min(axes->size(), bounds->size()); ++i) {
      const auto size = visit.followingAxis((*axes)[i]);
      const auto bound = (*bounds)[i].expr.constant();
      if (size && bound > 1 && bound <= visit.pass.traced(*size)) noteSuspectIndex(visit, slot, bound, *size);
    }
  }
}

void noteSum(Visit& visit) {
  const auto axes = visit.numbers("axes", 1);
  const auto size = axes && axes->size() == 1 ? visit.followingAxis(axes->front()) : std::nullopt;
  if (size && visit.node.output(0)) visit.pass.sums[visit.node.output(0)] = *size;
}

std::optional<double> scalarAt(const Visit& visit, size_t slot) {
  const WeightPtr weight = visit.node.input(slot) ? visit.pass.model.constant(visit.node.input(slot)) : nullptr;
  if (!weight || weight->count() != 1 || !isFloating(weight->type())) return {};
  const auto data = weight->read();
  return data ? std::optional(data->number(0)) : std::nullopt;
}

void followDivisor(Visit& visit) {
  const auto number = scalarAt(visit, 1);
  if (!number) return;
  const auto dividesBy = [&](std::optional<int64_t> size) {
    const double divisor = visit.node.is("Div") ? *number : 1 / *number;
    return size > 1 && std::abs(divisor / static_cast<double>(*size) - 1) < 1e-3;
  };
  const auto sum = visit.pass.sums.find(visit.node.input(0));
  const auto size = sum == visit.pass.sums.end() ? std::nullopt : visit.productOf({sum->second});
  if (size && dividesBy(visit.pass.traced(size->expr))) {
    visit.addSite(1, 0, *visit.pass.traced(size->expr), size->expr);
    visit.markAmbiguous();
    visit.node.opType = "Div";
    visit.rewrite.divisor = size;
    visit.changed = true;
  }
}

}  // namespace

void followInValues(Visit& visit) {
  if (visit.node.is("Gather")) followLastIndex(visit);
  if (visit.node.is("Slice")) noteSuspectSliceBounds(visit);
  if (visit.node.is("ReduceSum")) noteSum(visit);
  if (ops::isAnyOf(visit.node, {"Div", "Mul"})) followDivisor(visit);
}

}  // namespace onnxscope::baked
