// Nodes whose numbers name the size that an axis of their own input had when the model was traced.

#include <algorithm>

#include "core/passes/repairs/baked/rewrite.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::baked {
namespace {

// For a Split that undoes a Concat: gives each part the symbol that had its size, if they then add up to the whole.
std::optional<std::vector<Size>> partsSeenBefore(const Visit& visit, const Expr& whole, std::vector<Size> parts) {
  Expr sum = 0;
  for (Size& part : parts) {
    for (const std::string& name : whole.symbols()) {
      const Expr symbol = Expr::symbol(name);
      if (symbol == whole || !visit.pass.follows(symbol) || visit.pass.traced(symbol) != part.expr.constant()) continue;
      if (const auto size = visit.productOf({symbol})) part = *size;
    }
    sum = sum + part.expr;
  }
  return sum == whole ? std::optional(parts) : std::nullopt;
}

void followInSplit(Visit& visit) {
  const auto parts = visit.numbers("split", 1);
  const auto following = visit.followingAxis(visit.node.intAttribute("axis").value_or(0));
  if (!parts || parts->empty() || std::ranges::min(*parts) < 0 || !following) return;
  const Expr& whole = *following;
  Expr sum = 0;
  for (const int64_t part : *parts) sum = sum + part;
  if (!sum.constant() || visit.pass.traced(whole) != sum.constant()) return;
  if (parts->size() == 1) {
    visit.addSite(1, 0, parts->front(), whole);
    visit.becomeIdentity();
    return;
  }
  std::vector<Size> sizes = *visit.sizes("split", 1);
  const auto seen = partsSeenBefore(visit, whole, sizes);
  const auto largest = std::max_element(parts->rbegin(), parts->rend()).base() - 1 - parts->begin();
  if (seen) {
    sizes = *seen;
  } else if (std::ranges::count(*parts, parts->front()) == std::ssize(*parts) && parts->front() > 1) {
    std::ranges::fill(sizes, visit.productOf({whole}, 1, std::ssize(*parts)).value_or(sizes.front()));
  } else if (auto rest = visit.productOf({whole})) {
    rest->formula->plus = (*parts)[largest] - *sum.constant();
    sizes[largest] = {whole + rest->formula->plus, rest->formula};
  }
  for (int i = 0; i < std::ssize(sizes); ++i) {
    if (!sizes[i].formula) continue;
    visit.addSite(1, i, (*parts)[i], sizes[i].expr);
    if (!seen) visit.markAmbiguous();
  }
  visit.setSizes("split", 1, std::move(sizes));
}

// An Expand or a Resize that names the size which an axis of its input had means to leave that axis alone.
void followOwnAxes(Visit& visit, size_t slot) {
  auto target = visit.sizes({}, slot);
  const auto* shape = visit.axesOf(0);
  if (!target || !shape || visit.node.attribute("axes")) return;
  const bool expands = visit.node.is("Expand");
  for (int i = 0; i < std::ssize(*target); ++i) {
    const int64_t axis = i + std::ssize(*shape) - std::ssize(*target);
    const auto number = (*target)[i].expr.constant();
    if (axis < 0 || !number || (expands && number == 1)) continue;
    const Expr size = (*shape)[axis].expr;
    if (!visit.pass.follows(size) || visit.pass.traced(size) != number || (!expands && axis > 1)) continue;
    const auto own = expands ? Size{1} : visit.productOf({size});
    if (!own) continue;
    (*target)[i] = *own;
    visit.addSite(slot, i, *number, size);
    visit.setSizes({}, slot, *target);
  }
}

// x[:7], where 7 was the whole axis.
void followInSlice(Visit& visit) {
  const auto starts = visit.numbers("starts", 1);
  auto ends = visit.numbers("ends", 2);
  const auto* shape = visit.axesOf(0);
  if (!starts || !ends || !shape || starts->size() != 1 || ends->size() != 1) return;
  const auto axes = visit.lacks("axes", 3) ? std::vector<int64_t>{0} : visit.numbers("axes", 3);
  if (!axes || axes->size() != 1 || axes->front() < 0 || axes->front() >= std::ssize(*shape)) return;
  const Expr size = (*shape)[axes->front()].expr;
  if (!visit.pass.follows(size) || visit.pass.traced(size) != ends->front() || starts->front() < 0) return;
  if (visit.node.input(2) && visit.inputs[2].element != ElementType::Int64) return;
  visit.addSite(2, 0, ends->front(), size);
  visit.markAmbiguous();
  visit.setNumbers("ends", 2, {std::numeric_limits<int64_t>::max()});
}

void followInFlatten(Visit& visit) {
  const auto* shape = visit.axesOf(0);
  if (!shape || shape->size() < 2 || visit.node.intAttribute("axis") != 0) return;
  const Expr rows = shape->front().expr;
  if (!visit.pass.wasOneRow(rows)) return;
  visit.addSite(1, 0, 1, rows);
  visit.setAttribute("axis", 1);
}

}  // namespace

void followInSizes(Visit& visit) {
  const Node& node = visit.node;
  if (node.is("Reshape")) realignReshape(visit);
  if (node.is("Split")) followInSplit(visit);
  if (node.is("Expand")) followOwnAxes(visit, 1);
  if (node.is("Resize")) followOwnAxes(visit, 3);
  if (!visit.pass.strategy.rewritesNodesThatRun) return;
  if (node.is("Slice")) followInSlice(visit);
  if (node.is("Flatten")) followInFlatten(visit);
}

}  // namespace onnxscope::baked
