// A graph traced on one row may drop that row's axis, work on what is left, and add the axis again. To take many
// rows, the axis stays, and each node in between does to every row what it did to the one.

#include <algorithm>
#include <numeric>

#include "core/ops/axis_map.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/baked/rewrite.h"

namespace onnxscope::baked {
namespace {

std::vector<int64_t> countFrom(int64_t first, int64_t count) {
  std::vector<int64_t> values(std::max<int64_t>(0, count));
  std::iota(values.begin(), values.end(), first);
  return values;
}

void markOutputs(Visit& visit, int position) {
  for (const ValueId output : visit.node.outputs) {
    if (!output) continue;
    visit.pass.carried[output] = position;
    if (visit.pass.model.isGraphOutput(output)) visit.pass.failed = true;
  }
}

void setAxesOrBecomeIdentity(Visit& visit, const std::vector<int64_t>& axes) {
  if (axes.empty()) {
    visit.becomeIdentity();
  } else {
    visit.setNumbers("axes", 1, axes);
  }
}

bool startAtSqueeze(Visit& visit, const std::vector<Dim>& shape) {
  std::vector<int64_t> axes = visit.numbers("axes", 1).value_or(std::vector<int64_t>{});
  const bool squeezesAll = visit.lacks("axes", 1);
  for (int64_t axis = 0; squeezesAll && axis < std::ssize(shape); ++axis) {
    if (visit.pass.traced(shape[axis].expr) == 1) axes.push_back(axis);
  }
  for (int64_t& axis : axes) {
    if (axis < 0) axis += std::ssize(shape);
    if (axis < 0 || axis >= std::ssize(shape)) return false;
  }
  const auto row = std::ranges::find_if(axes, [&](int64_t axis) { return visit.pass.wasOneRow(shape[axis].expr); });
  if (row == axes.end()) return false;
  const int64_t position = *row - std::ranges::count_if(axes, [&](int64_t axis) { return axis < *row; });
  visit.addSite(1, static_cast<int>(row - axes.begin()), 1, shape[*row].expr);
  axes.erase(row);
  setAxesOrBecomeIdentity(visit, axes);
  markOutputs(visit, static_cast<int>(position));
  return true;
}

// x[0].
bool startAtGather(Visit& visit, const std::vector<Dim>& shape) {
  if (!visit.axesOf(1) || !visit.axesOf(1)->empty() || visit.numbers({}, 1) != std::vector<int64_t>{0}) return false;
  if (visit.node.intAttribute("axis").value_or(0) != 0) return false;
  visit.addSite(1, 0, 1, shape.front().expr);
  visit.markAmbiguous();
  visit.becomeIdentity();
  markOutputs(visit, 0);
  return true;
}

// A target of numbers that has no 1 in front for the row.
bool startAtReshape(Visit& visit, const std::vector<Dim>& shape) {
  auto target = visit.numbers("shape", 1);
  if (!target || target->empty() || std::ranges::any_of(*target, [](int64_t size) { return size <= 0; })) return false;
  const auto follows = [&](const Dim& axis) { return visit.pass.follows(axis.expr); };
  if (target->front() == 1 || std::any_of(shape.begin() + 1, shape.end(), follows)) return false;
  visit.addSite(1, 0, 1, shape.front().expr);
  target->insert(target->begin(), -1);
  visit.setNumbers("shape", 1, *target);
  markOutputs(visit, 0);
  return true;
}

bool start(Visit& visit) {
  if (!visit.axesOf(0) || visit.axesOf(0)->empty()) return false;
  const std::vector<Dim> shape = *visit.axesOf(0);
  if (visit.node.is("Squeeze")) return startAtSqueeze(visit, shape);
  if (!visit.pass.wasOneRow(shape.front().expr)) return false;
  if (visit.node.is("Gather")) return startAtGather(visit, shape);
  return visit.node.is("Reshape") && startAtReshape(visit, shape);
}

// A node with an input that has gained the axis. The node's own axis numbers do not count that axis yet.
class Carrier {
 public:
  Carrier(Visit& visit, size_t slot)
      : visit_(visit),
        node_(visit.node),
        slot_(slot),
        position_(visit.pass.carried.at(visit.node.inputs[slot])),
        rank_(std::ssize(*visit.axesOf(slot)) - 1) {}

  // False if the node cannot be made to work row by row.
  bool carry() {
    if (node_.is("Unsqueeze")) return throughUnsqueeze();
    if (node_.is("Reshape")) return position_ == 0 && slot_ == 0 && throughReshape();
    if (node_.is("Flatten") && position_ == 0 && node_.intAttribute("axis") == 0) {
      visit_.setAttribute("axis", 1);
      return true;
    }
    if (node_.is("Shape") && position_ == 0 && node_.attributes.empty() && opset() >= 15) {
      visit_.setAttribute("start", 1);
      return true;
    }
    markOutputs(visit_, position_);
    switch (ops::describe(node_).axes) {
      case ops::AxisRule::Broadcast: return ops::isElementwise(node_) && othersFit(rank_ - position_);
      case ops::AxisRule::MatMul: return position_ < rank_ && (slot_ == 0 || rank_ >= 2) && othersFit(2);
      case ops::AxisRule::AlongAxis:
      case ops::AxisRule::FromAxis:
      case ops::AxisRule::Softmax:
      case ops::AxisRule::Split: return node_.domain.empty() && shiftAxis();
      case ops::AxisRule::Concat: return othersFit(-1) && shiftAxis();
      default: return position_ == 0 && carryLeading();
    }
  }

 private:
  int64_t opset() const { return visit_.pass.model.opsetOf(node_); }
  // An axis that is out of range stays so.
  int64_t shifted(int64_t axis) const {
    axis = axis < 0 ? axis + rank_ : std::min(axis, rank_);
    return axis >= position_ ? axis + 1 : axis;
  }

  // The other inputs have the axis in the same place, or have so few axes that they broadcast over it.
  bool othersFit(int64_t mostAxes) const {
    for (size_t slot = 0; slot < node_.inputs.size(); ++slot) {
      if (!node_.inputs[slot]) continue;
      const auto* shape = visit_.axesOf(slot);
      const auto carried = visit_.pass.carried.find(node_.inputs[slot]);
      if (!shape) return false;
      const bool fits = carried == visit_.pass.carried.end()
                            ? std::ssize(*shape) <= mostAxes
                            : carried->second == position_ && std::ssize(*shape) == rank_ + 1;
      if (!fits) return false;
    }
    return true;
  }

  bool shiftAxis() {
    const int64_t axis = ops::axisOf(node_, opset());
    if (axis >= 0 || axis + rank_ < position_) visit_.setAttribute("axis", shifted(axis));
    return slot_ == 0;
  }

  bool shiftAxes(int64_t defaultCount) {
    const size_t slot = ops::describe(node_).slotOf(ops::Role::Axes).value();
    auto axes = visit_.lacks("axes", slot) ? countFrom(0, defaultCount) : visit_.numbers("axes", slot);
    if (!axes || axes->empty()) return false;
    for (int64_t& axis : *axes) axis = shifted(axis);
    visit_.setNumbers("axes", slot, *axes);
    return true;
  }

  bool carryLeading() {
    const ops::AxisRule rule = ops::describe(node_).axes;
    if (rule == ops::AxisRule::Gather && slot_ == 1) return ops::axisOf(node_, opset()) == 0;
    if (slot_ != 0) return false;
    switch (rule) {
      case ops::AxisRule::ArgReduce: return shiftAxis();
      case ops::AxisRule::Gather: return !visit_.pass.carried.contains(node_.input(1)) && shiftAxis();
      case ops::AxisRule::Reduce: return shiftAxes(rank_);
      case ops::AxisRule::Squeeze: return shiftAxes(0);
      case ops::AxisRule::Slice: return shiftAxes(std::ssize(visit_.sizes("starts", 1).value_or(std::vector<Size>{})));
      case ops::AxisRule::Transpose: return throughTranspose();
      default: return node_.is("Pad") && throughPad();
    }
  }

  bool throughTranspose() {
    std::vector<int64_t> order = countFrom(0, rank_);
    std::ranges::reverse(order);
    order = node_.intsAttribute("perm").value_or(order);
    for (int64_t& axis : order) axis = shifted(axis);
    order.insert(order.begin(), 0);
    visit_.setNumbers("perm", 1, order);
    return true;
  }

  bool throughPad() {
    if (node_.input(3)) return shiftAxes(0);
    auto pads = visit_.numbers("pads", 1);
    if (!pads || std::ssize(*pads) != 2 * rank_) return false;
    pads->insert(pads->begin() + rank_, 0);
    pads->insert(pads->begin(), 0);
    visit_.setNumbers("pads", 1, *pads);
    return true;
  }

  // Adding an axis where the row's was ends the carrying.
  bool throughUnsqueeze() {
    auto axes = visit_.numbers("axes", 1);
    if (!axes || axes->empty() || std::ranges::max(*axes) >= rank_ + std::ssize(*axes)) return false;
    for (int64_t& axis : *axes) axis += axis < 0 ? rank_ + std::ssize(*axes) : 0;
    const bool ends = std::ranges::min(*axes) == position_;
    if (!ends && position_ != 0) return false;
    if (ends) {
      std::erase(*axes, position_);
    } else {
      for (int64_t& axis : *axes) ++axis;
      markOutputs(visit_, 0);
    }
    setAxesOrBecomeIdentity(visit_, *axes);
    return true;
  }

  // A target with a 1 in front adds the row's axis again, which ends the carrying.
  bool throughReshape() {
    auto target = visit_.numbers("shape", 1);
    if (!target || target->empty() || node_.intAttribute("allowzero").value_or(0) != 0) return false;
    if (target->front() == 1) {
      if (std::ranges::count(*target, 0) > 0) return false;
      target->front() = 0;
    } else {
      target->insert(target->begin(), 0);
      markOutputs(visit_, 0);
    }
    visit_.setNumbers("shape", 1, *target);
    return true;
  }

  Visit& visit_;
  Node& node_;
  size_t slot_;
  int position_;
  int64_t rank_;
};

}  // namespace

bool carryThrough(Visit& visit) {
  Pass& pass = visit.pass;
  if (!pass.strategy.carriesDroppedAxes) return false;
  const auto isCarried = [&](ValueId id) { return pass.carried.contains(id); };
  if (std::ranges::any_of(pass.model.captures(visit.node.id), isCarried)) pass.failed = true;
  const auto carried = std::ranges::find_if(visit.node.inputs, isCarried);
  if (carried == visit.node.inputs.end()) return start(visit);
  const size_t slot = carried - visit.node.inputs.begin();
  const bool worksRowByRow = visit.axesOf(slot) && Carrier(visit, slot).carry();
  if (!worksRowByRow) pass.failed = true;
  return true;
}

}  // namespace onnxscope::baked
