#include <algorithm>
#include <unordered_map>

#include "core/ops/ops.h"
#include "core/passes/axis_role.h"
#include "core/passes/repairs/baked_sizes.h"
#include "core/shapes/equations.h"
#include "core/shapes/node_axes.h"
#include "core/shapes/size_search.h"
#include "core/shapes/stored.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

constexpr int64_t farFactor = 6;

bool breaks(const Condition& condition, const Sizes& sizes) { return condition.evaluate(sizes) == Truth::No; }

// Stops short of overflow, at sizes that no tensor has.
int64_t grown(int64_t size, int64_t factor) { return std::clamp<int64_t>(size, 1, int64_t{1} << 56) * factor; }

std::map<std::string, std::vector<Condition>> conditionsBySymbol(const Shapes& shapes) {
  std::map<std::string, std::vector<Condition>> conditionsOn;
  for (const auto requirements : {shapes.requirements(), shapes.branchRequirements()}) {
    for (const Requirement& requirement : requirements) {
      for (const std::string& symbol : requirement.condition.symbols()) {
        conditionsOn[symbol].push_back(requirement.condition);
      }
    }
  }
  return conditionsOn;
}

bool breaksAny(const std::vector<Condition>& conditions, const Sizes& sizes) {
  return std::ranges::any_of(conditions, [&](const Condition& condition) { return breaks(condition, sizes); });
}

// Whether the condition could hold with the symbol far larger, if one other symbol went along.
bool letsGrow(const Condition& condition, const std::string& symbol, const Sizes& working) {
  Sizes sizes;
  for (const std::string& own : condition.symbols()) {
    if (const auto size = working.find(own); size != working.end())
      sizes[own] = std::min(size->second, grown(size->second, 1));
  }
  const int64_t step = grown(sizes[symbol], farFactor - 1);
  sizes[symbol] += step;
  if (!breaks(condition, sizes)) return true;
  for (auto& [other, size] : sizes) {
    if (other == symbol) continue;
    const int64_t was = size;
    for (const int64_t larger : {was + step, was * farFactor}) {
      size = larger;
      if (!breaks(condition, sizes)) return true;
    }
    size = was;
  }
  return false;
}

Sizes scaled(Sizes sizes, int64_t factor) {
  for (auto& [symbol, size] : sizes) size = grown(size, factor);
  return sizes;
}

// The smallest input that works often leaves a strided axis at 1, where it cannot be told from a batch of one.
void enlargeOthers(Sizes& sizes, const SymbolSet& suspects,
                   std::map<std::string, std::vector<Condition>>& conditionsOn) {
  for (auto& [symbol, size] : sizes) {
    if (suspects.contains(symbol)) continue;
    const int64_t was = size;
    for (const int64_t factor : {16, 4, 2}) {
      size = grown(was, factor);
      if (!breaksAny(conditionsOn[symbol], sizes)) break;
      size = was;
    }
  }
}

// An output's axis with what the file declares for it.
struct DeclaredAxis {
  Expr claim;
  Expr actual;
};

std::vector<DeclaredAxis> declaredOutputAxes(const Model& model, const Shapes& shapes) {
  std::vector<DeclaredAxis> axes;
  for (const ValueId id : model.mainGraph().outputs) {
    const auto& stored = model.value(id).declared.shape;
    const auto& actual = shapes.of(id).shape;
    if (!stored || !actual || stored->size() != actual->size()) continue;
    for (size_t axis = 0; axis < stored->size(); ++axis) {
      axes.push_back({claimOf((*stored)[axis], shapes), (*actual)[axis].expr});
    }
  }
  return axes;
}

// The leading symbols that are folded into that axis: [1, 8 * batch] is what a baked size makes of [batch, 8].
std::vector<std::string> rowsFoldedInto(const Shapes& shapes, ValueId value, int64_t axis) {
  const auto& shape = shapes.of(value).shape;
  if (!shape) return {};
  if (axis < 0) axis += std::ssize(*shape);
  if (axis < 1 || axis >= std::ssize(*shape) || shape->front().expr.constant() != 1) return {};
  const Expr& size = (*shape)[axis].expr;
  std::vector<std::string> rows = size.symbols();
  std::erase_if(rows, [&](const std::string& identifier) {
    return size.asSymbol() || !exactQuotient(size, Expr::symbol(identifier)).isKnown() ||
           !leads(*shapes.findSymbol(identifier));
  });
  return rows;
}

// Of a node that normalises or reduces its first input.
std::vector<int64_t> axesWorkedAlong(const Model& model, const Node& node, const Shapes& shapes) {
  using enum ops::AxisRule;
  const ops::AxisRule rule = ops::describe(node).axes;
  if (rule != AlongAxis && rule != FromAxis && rule != Softmax && rule != Reduce) return {};
  std::vector<int64_t> axes;
  for (const ops::MappedAxis& axis : axisMapOf(model, shapes, node).value_or(ops::AxisMap())) {
    if (axis.use == ops::AxisUse::Combined) axes.push_back(axis.inputs.front().axis);
  }
  return axes;
}

// The output has the size that it was traced with in the file, and the folded rows in truth.
void addRowsReturnedFolded(const Model& model, const Shapes& shapes, SymbolSet& symbols) {
  for (const ValueId id : model.mainGraph().outputs) {
    const auto& stored = model.value(id).declared.shape;
    for (int64_t axis = 1; stored && axis < std::ssize(*stored); ++axis) {
      if ((*stored)[axis].size)
        std::ranges::copy(rowsFoldedInto(shapes, id, axis), std::inserter(symbols, symbols.end()));
    }
  }
}

void addEquation(const Expr& a, const Expr& b, std::vector<Equation>& equations) {
  if (a.isKnown() && !a.constant() && b.constant() > 0) equations.push_back({a, *b.constant()});
  if (b.isKnown() && !b.constant() && a.constant() > 0) equations.push_back({b, *a.constant()});
}

// What the numbers of Reshape nodes say of the sizes that were traced.
class ReshapeClues {
 public:
  ReshapeClues(const Model& model, const Shapes& shapes) {
    for (const NodeId id : model.allNodes()) {
      const Node& node = model.node(id);
      if (!node.is("Reshape") || !node.input(0) || !node.input(1)) continue;
      const auto& axes = shapes.of(node.input(0)).shape;
      const auto& target = shapes.of(node.input(1)).elements;
      if (!axes || !target) continue;
      const auto& output = shapes.of(node.output(0)).shape;
      if (output && output->size() < axes->size()) noteMerge(*axes, *output);
      if (target->size() > axes->size()) readUnmerge(*axes, *target);
      align(axes->begin(), axes->end(), target->begin(), target->end());
      align(axes->rbegin(), axes->rend(), target->rbegin(), target->rend());
    }
  }

  std::vector<Equation> unmerged;  // [8, 24] becomes [8, 4, 6], and the 24 was made of height and width.
  std::vector<Equation> aligned;   // A number stands where an axis did, from the front or from the back.

 private:
  void noteMerge(const std::vector<Dim>& axes, const std::vector<Dim>& output) {
    const size_t count = axes.size() - output.size() + 1;
    for (size_t first = 0; first < output.size(); ++first) {
      const auto parts = std::span(axes).subspan(first, count);
      if (std::ranges::any_of(parts, [](const Dim& axis) { return !axis.expr.term(); })) continue;
      merged_[output[first]].assign(parts.begin(), parts.end());
    }
  }

  void readUnmerge(const std::vector<Dim>& axes, const std::vector<Dim>& target) {
    for (size_t first = 0; first < axes.size(); ++first) {
      const auto parts = merged_.find(axes[first].expr);
      if (parts == merged_.end() || parts->second.size() != target.size() - axes.size() + 1) continue;
      // Cutting the features into heads also adds an axis, but changes those behind this one or adds a 1.
      const auto cut = std::span(target).subspan(first, parts->second.size());
      const auto keeps = [](const Dim& axis, const Dim& size) {
        return !(size.expr.constant() > 0) || axis.expr == size.expr;
      };
      if (std::ranges::count(cut, Expr(1), &Dim::expr) > 0 ||
          !std::ranges::equal(std::span(axes).subspan(first + 1), std::span(target).subspan(first + cut.size()),
                              keeps)) {
        continue;
      }
      for (size_t i = 0; i < parts->second.size(); ++i) addEquation(parts->second[i], target[first + i], unmerged);
    }
  }

  template <class Iterator>
  void align(Iterator axis, Iterator axesEnd, Iterator size, Iterator sizesEnd) {
    for (; axis != axesEnd && size != sizesEnd; ++axis, ++size) {
      if (axis->expr.constant() && size->expr.constant() > 0 && axis->expr != size->expr) break;
      if (!size->expr.constant()) continue;
      addEquation(axis->expr, size->expr, aligned);
      if (size->expr.constant() > 1 && merged_.contains(axis->expr))
        merged_.try_emplace(size->expr, merged_.at(axis->expr));
    }
  }

  std::unordered_map<Expr, std::vector<Dim>> merged_;
};

}  // namespace

SymbolSet rigidSymbols(const Shapes& shapes, const Sizes& working) {
  SymbolSet rigid;
  Sizes sizes = working;
  for (const auto& [symbol, conditions] : conditionsBySymbol(shapes)) {
    if (!working.contains(symbol)) continue;
    const int64_t was = sizes[symbol];
    const auto works = [&](int64_t size) {
      sizes[symbol] = size;
      const bool broken = breaksAny(conditions, sizes);
      sizes[symbol] = was;
      return !broken;
    };
    if (was > 1 ? works(grown(was, 2)) || (was >= 4 && works(was / 2)) : works(farFactor)) continue;
    if (!std::ranges::all_of(conditions, [&](const Condition& c) { return letsGrow(c, symbol, working); })) {
      rigid.insert(symbol);
    }
  }
  return rigid;
}

std::map<std::string, NodeId> nodesMixingFoldedRows(const Model& model, const Shapes& shapes) {
  SymbolSet declared;
  for (const DeclaredAxis& axis : declaredOutputAxes(model, shapes)) {
    if (const auto symbol = axis.claim.asSymbol()) declared.insert(*symbol);
  }
  std::map<std::string, NodeId> nodes;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!node.input(0)) continue;
    for (const int64_t axis : axesWorkedAlong(model, node, shapes)) {
      for (const std::string& rows : rowsFoldedInto(shapes, node.input(0), axis)) {
        if (declared.contains(rows)) nodes.emplace(rows, id);
      }
    }
  }
  return nodes;
}

SymbolSet suspectSymbols(const Model& model, const Shapes& shapes, const Sizes& working) {
  SymbolSet suspects = rigidSymbols(shapes, working);
  const Sizes large = scaled(working, farFactor);
  const Sizes larger = scaled(large, 2);
  for (const auto& [claim, actual] : declaredOutputAxes(model, shapes)) {
    const auto size = actual.evaluate(large);
    if (claim.asSymbol() && size && size == actual.evaluate(larger)) suspects.insert(*claim.asSymbol());
  }
  addRowsReturnedFolded(model, shapes, suspects);
  for (const auto& [rows, node] : nodesMixingFoldedRows(model, shapes)) suspects.insert(rows);
  return suspects;
}

std::optional<Sizes> tracedSizes(const Model& model, const Shapes& shapes, const SymbolSet& suspects) {
  // The surest come first, since one that contradicts an earlier one is dropped.
  std::vector<Equation> equations;
  for (const auto requirements : {shapes.requirements(), shapes.branchRequirements()}) {
    for (const Requirement& requirement : requirements) {
      const auto& operands = requirement.operands;
      if ((requirement.demand == Demand::Broadcast || requirement.demand == Demand::Equal) && operands.size() >= 2) {
        addEquation(sizeAt(shapes, operands[0]), sizeAt(shapes, operands[1]), equations);
      }
    }
  }
  for (const auto& [claim, actual] : declaredOutputAxes(model, shapes)) {
    if (actual.constant()) addEquation(claim, actual, equations);
  }
  const ReshapeClues clues(model, shapes);
  for (const auto* found : {&clues.unmerged, &clues.aligned})
    equations.insert(equations.end(), found->begin(), found->end());
  for (const Symbol& symbol : shapes.symbols()) {
    if (leads(symbol)) equations.push_back({Expr::symbol(symbol.identifier), 1});
  }

  Sizes traced;
  auto conditionsOn = conditionsBySymbol(shapes);
  std::set<std::pair<std::string, int64_t>> tried;
  for (const Equation& equation : equations) {
    const Expr rest = substitute(equation.size, traced);
    const std::vector<std::string> open = rest.symbols();
    if (open.size() != 1 || !suspects.contains(open.front())) continue;
    if (!tried.emplace(rest.text(), equation.value).second) continue;
    for (const int64_t size : solutionsOf({rest, equation.value})) {
      traced[open.front()] = size;
      if (!breaksAny(conditionsOn[open.front()], traced)) break;
      traced.erase(open.front());
    }
  }
  auto completed = chooseSizes(shapes, traced);
  if (!completed) completed = chooseSizes(shapes);
  if (completed) enlargeOthers(*completed, suspects, conditionsOn);
  return completed;
}

}  // namespace onnxscope
