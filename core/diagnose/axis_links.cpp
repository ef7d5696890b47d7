#include "core/diagnose/axis_links.h"

#include <algorithm>
#include <unordered_map>

#include "core/shapes/equations.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

// Sets of sizes that meet in a broadcast or must be equal, directly or through others.
class MeetingSizes {
 public:
  void join(const Expr& a, const Expr& b) {
    if (a.constant() || b.constant() || !a.isKnown() || !b.isKnown()) return;
    const size_t first = root(indexOf(a));
    parents_[first] = root(indexOf(b));
  }

  std::vector<std::vector<Expr>> sets() {
    std::vector<std::vector<Expr>> found(parents_.size());
    for (const auto& [size, index] : indices_) found[root(index)].push_back(size);
    return found;
  }

 private:
  size_t indexOf(const Expr& size) {
    const auto [entry, isNew] = indices_.emplace(size, parents_.size());
    if (isNew) parents_.push_back(parents_.size());
    return entry->second;
  }

  size_t root(size_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  std::unordered_map<Expr, size_t> indices_;
  std::vector<size_t> parents_;
};

std::vector<std::string> symbolsOnlyIn(const Expr& a, const Expr& b) {
  std::vector<std::string> only;
  std::ranges::set_difference(a.symbols(), b.symbols(), std::back_inserter(only));
  return only;
}

}  // namespace

AxisLinks::AxisLinks(const Model& model, ShapesPtr fresh) : model_(model), fresh_(std::move(fresh)) {
  for (const Symbol& symbol : fresh_->symbols()) {
    if (!symbol.axes.empty()) axisOf_[symbol.identifier] = symbol.axes.front();
  }
  isComplete_ = std::ranges::all_of(model.allValues(), [&](ValueId id) {
    const ValueShape& shape = fresh_->of(id);
    return model.uses(id).empty() || (shape.isComplete() && !shape.declared);
  });
  MeetingSizes meeting;
  for (const auto requirements : {fresh_->requirements(), fresh_->branchRequirements()}) {
    for (const Requirement& requirement : requirements) {
      const auto& operands = requirement.operands;
      const bool pairsAxes = requirement.demand == Demand::Broadcast || requirement.demand == Demand::Equal;
      if (!pairsAxes || operands.size() < 2) {
        link(requirement.condition.symbols(), requirement.condition.symbols());
        continue;
      }
      for (size_t i = 1; i < operands.size(); ++i) {
        const Expr a = sizeAt(*fresh_, operands[i - 1]);
        const Expr b = sizeAt(*fresh_, operands[i]);
        meeting.join(a, b);
        meeting.join(a, broadcast(a, b));
      }
    }
  }
  for (const std::vector<Expr>& sizes : meeting.sets()) linkEqualSizes(sizes);
}

// Two sizes that meet link their axes only if the file's names make them the same size: past_a + new and
// past_b + new do, but a mask's length and past + length do not.
void AxisLinks::linkEqualSizes(const std::vector<Expr>& sizes) {
  std::unordered_map<Expr, Expr> firstOfMeaning;
  for (const Expr& size : sizes) {
    Substitution byName;
    for (const std::string& identifier : size.symbols()) byName[identifier] = Expr::symbol(nameOf(identifier));
    const Expr& first = firstOfMeaning.emplace(substitute(size, byName), size).first->second;
    link(symbolsOnlyIn(first, size), symbolsOnlyIn(size, first));
  }
}

void AxisLinks::link(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  std::map<std::string, std::vector<Place>> ofName;
  for (const std::string& identifier : a) {
    if (axisOf_.contains(identifier)) ofName[nameOf(identifier)].push_back(axisOf_.at(identifier));
  }
  for (const std::string& identifier : b) {
    const auto partners = ofName.find(nameOf(identifier));
    if (partners == ofName.end() || !axisOf_.contains(identifier)) continue;
    for (const Place partner : partners->second) parents_[root(partner)] = root(axisOf_.at(identifier));
    partners->second.resize(1);
  }
}

std::string AxisLinks::nameOf(const std::string& identifier) const {
  const auto axis = axisOf_.find(identifier);
  if (axis == axisOf_.end()) return identifier;
  const auto& shape = model_.value(axis->second.value).declared.shape;
  return shape && axis->second.index < std::ssize(*shape) ? "name " + (*shape)[axis->second.index].name : identifier;
}

Place AxisLinks::root(Place axis) const {
  for (auto parent = parents_.find(axis); parent != parents_.end() && parent->second != axis;
       parent = parents_.find(axis)) {
    if (const auto above = parents_.find(parent->second); above != parents_.end()) parent->second = above->second;
    axis = parent->second;
  }
  return axis;
}

std::vector<std::vector<Place>> AxisLinks::groupsOf(const std::vector<Place>& axes) const {
  std::vector<std::vector<Place>> groups;
  std::map<Place, size_t> groupOfRoot;
  for (const Place axis : axes) {
    const auto [group, isNew] = groupOfRoot.emplace(root(axis), groups.size());
    if (isNew) groups.emplace_back();
    groups[group->second].push_back(axis);
  }
  return groups;
}

}  // namespace onnxscope
