#include <algorithm>
#include <unordered_map>

#include "core/edit/repairs/baked_sizes.h"
#include "core/model/operator_kinds.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"
#include "core/shapes/stored.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

constexpr int64_t farFactor = 6;

bool breaks(const Condition& condition, const Sizes& sizes) { return condition.evaluate(sizes) == Truth::No; }

// Whether the condition could hold with the symbol far larger, if one other symbol went along.
bool letsGrow(const Condition& condition, const std::string& symbol, Sizes sizes) {
  const int64_t step = std::max<int64_t>(sizes[symbol], 1) * (farFactor - 1);
  sizes[symbol] += step;
  if (!breaks(condition, sizes)) return true;
  for (const std::string& other : condition.symbols()) {
    if (other == symbol || !sizes.contains(other)) continue;
    const int64_t was = sizes[other];
    for (const int64_t size : {was + step, was * farFactor}) {
      sizes[other] = size;
      if (!breaks(condition, sizes)) return true;
    }
    sizes[other] = was;
  }
  return false;
}

Sizes scaled(Sizes sizes, int64_t factor) {
  for (auto& [symbol, size] : sizes) size = std::max<int64_t>(size, 1) * factor;
  return sizes;
}

// An output's axis with what the file declares for it.
struct Promise {
  Expr claim;
  Expr actual;
};

std::vector<Promise> promisesOf(const Model& model, const Shapes& shapes) {
  std::vector<Promise> promises;
  for (const ValueId id : model.mainGraph().outputs) {
    const auto& stored = model.value(id).declared.shape;
    const auto& actual = shapes.of(id).shape;
    if (!stored || !actual || stored->size() != actual->size()) continue;
    for (size_t axis = 0; axis < stored->size(); ++axis) {
      promises.push_back({claimOf((*stored)[axis], shapes), (*actual)[axis].expr});
    }
  }
  return promises;
}

bool leads(const Symbol& symbol) {
  return !symbol.axes.empty() && std::ranges::all_of(symbol.axes, [](Place axis) { return axis.index == 0; });
}

// [1, 8 * batch] is what a baked size makes of [batch, 8].
bool isFolded(const ValueShape& shape, int64_t axis, const Symbol& rows) {
  if (!shape.shape) return false;
  if (axis < 0) axis += std::ssize(*shape.shape);
  if (axis < 1 || axis >= std::ssize(*shape.shape) || shape.shape->front().expr.constant() != 1) return false;
  const Expr& size = (*shape.shape)[axis].expr;
  return !size.constant() && !size.asSymbol() && exactQuotient(size, Expr::symbol(rows.identifier)).isKnown();
}

std::vector<int64_t> axesWorkedAlong(const Model& model, const Node& node, const Shapes& shapes) {
  if (isAmong(node, " Softmax LogSoftmax LayerNormalization LpNormalization RMSNormalization ")) {
    return {node.intAttribute("axis").value_or(model.opsetOf(node) < 13 ? 1 : -1)};
  }
  if (!node.domain.empty() || !node.opType.starts_with("Reduce")) return {};
  std::vector<int64_t> axes = node.intsAttribute("axes").value_or(std::vector<int64_t>{});
  if (!node.input(1)) return axes;
  for (const Dim& axis : shapes.of(node.input(1)).elements.value_or(std::vector<Dim>{})) {
    if (axis.expr.constant()) axes.push_back(*axis.expr.constant());
  }
  return axes;
}

// The output has the size that it was traced with in the file, and the folded rows in truth.
bool returnsFoldedRows(const Model& model, const Shapes& shapes, const Symbol& rows) {
  return std::ranges::any_of(model.mainGraph().outputs, [&](ValueId id) {
    const auto stored = model.value(id).declared.shape.value_or(std::vector<DeclaredDim>{});
    for (int64_t axis = 1; axis < std::ssize(stored); ++axis) {
      if (stored[axis].size && isFolded(shapes.of(id), axis, rows)) return true;
    }
    return false;
  });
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
  std::map<std::string, std::vector<Condition>> conditionsOn;
  for (const auto requirements : {shapes.requirements(), shapes.branchRequirements()}) {
    for (const Requirement& requirement : requirements) {
      for (const std::string& symbol : requirement.condition.symbols()) {
        if (working.contains(symbol)) conditionsOn[symbol].push_back(requirement.condition);
      }
    }
  }
  SymbolSet rigid;
  Sizes sizes = working;
  for (const auto& [symbol, conditions] : conditionsOn) {
    const int64_t was = sizes[symbol];
    const auto works = [&](int64_t size) {
      sizes[symbol] = size;
      const bool broken = std::ranges::any_of(conditions, [&](const Condition& c) { return breaks(c, sizes); });
      sizes[symbol] = was;
      return !broken;
    };
    if (was > 1 ? works(was * 2) || (was >= 4 && works(was / 2)) : works(farFactor)) continue;
    if (!std::ranges::all_of(conditions, [&](const Condition& c) { return letsGrow(c, symbol, sizes); })) {
      rigid.insert(symbol);
    }
  }
  return rigid;
}

NodeId nodeMixingFoldedRows(const Model& model, const Shapes& shapes, const Symbol& rows) {
  const auto promises = promisesOf(model, shapes);
  if (!leads(rows) ||
      std::ranges::none_of(promises, [&](const Promise& p) { return p.claim.asSymbol() == rows.identifier; })) {
    return {};
  }
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!node.input(0)) continue;
    for (const int64_t axis : axesWorkedAlong(model, node, shapes)) {
      if (isFolded(shapes.of(node.input(0)), axis, rows)) return id;
    }
  }
  return {};
}

SymbolSet suspectSymbols(const Model& model, const Shapes& shapes, const Sizes& working) {
  SymbolSet suspects = rigidSymbols(shapes, working);
  const Sizes large = scaled(working, farFactor);
  const Sizes larger = scaled(large, 2);
  for (const auto& [claim, actual] : promisesOf(model, shapes)) {
    const auto size = actual.evaluate(large);
    if (claim.asSymbol() && size && size == actual.evaluate(larger)) suspects.insert(*claim.asSymbol());
  }
  for (const Symbol& symbol : shapes.symbols()) {
    if (leads(symbol) && (returnsFoldedRows(model, shapes, symbol) || nodeMixingFoldedRows(model, shapes, symbol))) {
      suspects.insert(symbol.identifier);
    }
  }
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
  for (const auto& [claim, actual] : promisesOf(model, shapes)) {
    if (actual.constant()) addEquation(claim, actual, equations);
  }
  const ReshapeClues clues(model, shapes);
  for (const auto* found : {&clues.unmerged, &clues.aligned})
    equations.insert(equations.end(), found->begin(), found->end());
  for (const Symbol& symbol : shapes.symbols()) {
    if (leads(symbol)) equations.push_back({Expr::symbol(symbol.identifier), 1});
  }

  Sizes traced;
  std::set<std::pair<std::string, int64_t>> tried;
  for (const Equation& equation : equations) {
    const Expr rest = substitute(equation.size, traced);
    const std::vector<std::string> open = rest.symbols();
    if (open.size() != 1 || !suspects.contains(open.front())) continue;
    if (!tried.emplace(rest.text(), equation.value).second) continue;
    for (const int64_t size : solutionsOf({rest, equation.value})) {
      Sizes attempt = traced;
      attempt[open.front()] = size;
      const auto isBroken = [&](const Requirement& requirement) { return breaks(requirement.condition, attempt); };
      if (std::ranges::any_of(shapes.requirements(), isBroken)) continue;
      if (std::ranges::any_of(shapes.branchRequirements(), isBroken)) continue;
      traced = std::move(attempt);
      break;
    }
  }
  const auto completed = chooseSizes(shapes, traced);
  return completed ? completed : chooseSizes(shapes);
}

}  // namespace onnxscope
