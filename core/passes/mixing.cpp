#include "core/passes/mixing.h"

#include <algorithm>
#include <set>

#include "core/ops/ops.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"
#include "core/shapes/node_axes.h"

namespace onnxscope {
namespace {

class MixingFinder {
 public:
  MixingFinder(const Model& model, const Shapes& shapes, const Symbol& symbol)
      : model_(model), shapes_(shapes), symbol_(symbol.identifier), leads_(leads(symbol)) {
    for (const NodeId id : model.allNodes()) {
      if (countsRows(model.node(id))) noteIfRowsAddressThemselves(model.node(id));
    }
  }

  bool mixes(const Node& node) const {
    const auto any = [this](const std::vector<ValueId>& ids) {
      return std::ranges::any_of(ids, [this](ValueId id) { return carries(id); });
    };
    const bool makesOrMoves = ops::has(node, ops::Rearranges | ops::ReadsOnlyShape) ||
                              ops::isAnyOf(node, {"Constant", "ConstantOfShape", "Expand", "If"});
    if (makesOrMoves || model_.functionOf(node) || rowByRow_.contains(node.id)) return false;
    if (ops::has(node, ops::Casts) && isFloating(shapes_.of(node.output(0)).element)) return holdsSize(node.input(0));
    if (node.is("Loop")) return holdsSize(node.input(0));
    if (ops::isElementwise(node) || node.is("OneHot")) return false;
    if (!any(node.inputs)) return any(node.outputs) && !node.is("Tile");
    return worksAlongSymbol(node);
  }

 private:
  bool countsRows(const Node& node) const {
    const auto is = [&](size_t slot, const Expr& wanted) {
      if (!node.input(slot)) return false;
      const auto& elements = shapes_.of(node.input(slot)).elements;
      return elements && elements->size() == 1 && elements->front().expr == wanted;
    };
    return node.is("Range") && node.output(0) && is(0, 0) && is(1, Expr::symbol(symbol_)) && is(2, 1);
  }

  // PyTorch exports `x[:, :n] = y` as a ScatterND in which each row has its own number as its index.
  void noteIfRowsAddressThemselves(const Node& range) {
    std::vector<NodeId> found{range.id};
    // With each value, whether it still holds the numbers as they were. Sums of them are made only for their shape.
    std::vector<std::pair<ValueId, bool>> pending{{range.output(0), true}};
    std::set<std::pair<ValueId, bool>> seen;
    while (!pending.empty()) {
      const auto [value, intact] = pending.back();
      pending.pop_back();
      if (!value || !seen.emplace(value, intact).second) continue;
      if (model_.isGraphOutput(value)) return;
      for (const Use& use : model_.uses(value)) {
        const Node& reader = model_.node(use.node);
        if (intact && use.slot == 1 && ops::has(reader, ops::IndexesByTuples)) {
          found.push_back(reader.id);
        } else if (ops::isAnyOf(reader, {"Add", "Concat", "Expand", "Reshape", "Slice", "Unsqueeze"})) {
          pending.emplace_back(reader.output(0), intact && !reader.is("Add"));
        } else if (!reader.is("Shape")) {
          return;
        }
      }
    }
    rowByRow_.insert(found.begin(), found.end());
  }

  bool involves(const Expr& size) const {
    const std::vector<std::string> symbols = size.symbols();
    return !size.isKnown() || std::ranges::binary_search(symbols, symbol_);
  }

  bool holdsSize(ValueId id) const {
    if (!id || !shapes_.of(id).elements) return false;
    return std::ranges::any_of(*shapes_.of(id).elements,
                               [this](const Dim& element) { return element.expr.isKnown() && involves(element.expr); });
  }

  // Whether the symbol may size the axis.
  bool carriesAt(ValueId id, int axis) const {
    const auto& shape = shapes_.of(id).shape;
    return !shape || (axis < std::ssize(*shape) && involves((*shape)[axis].expr) && !isFoldedBatch(*shape, axis));
  }

  bool carries(ValueId id) const {
    if (!id) return false;
    const auto& shape = shapes_.of(id).shape;
    for (int axis = 0; shape && axis < std::ssize(*shape); ++axis) {
      if (carriesAt(id, axis)) return true;
    }
    return !shape;
  }

  // [1, 10 * batch] is what a baked size makes of [batch, 10]: the model never meant to work along the batch there.
  bool isFoldedBatch(const std::vector<Dim>& shape, int64_t axis) const {
    const Expr& size = shape[axis].expr;
    return leads_ && axis > 0 && shape[0].expr.constant() == 1 && size.symbols().size() == 1 && !size.asSymbol() &&
           size.evaluate({{symbol_, 0}}) == 0;
  }

  bool worksAlongSymbol(const Node& node) const {
    const auto map = axisMapOf(model_, shapes_, node);
    return !map || std::ranges::any_of(*map, [&](const ops::MappedAxis& axis) { return worksAlong(node, axis); });
  }

  bool worksAlong(const Node& node, const ops::MappedAxis& axis) const {
    if (axis.use == ops::AxisUse::Independent) return false;
    const auto isCarried = [&](ops::InputAxis at) { return carriesAt(node.input(at.slot), at.axis); };
    if (axis.use == ops::AxisUse::Combined) return isCarried(axis.inputs.front());
    const Expr before = sizeAt(shapes_, {node.input(0), axis.inputs.front().axis});
    const Expr after = sizeAt(shapes_, {node.output(0), *axis.output});
    const bool keepsSize = before.isKnown() && before == after;
    return !keepsSize && (std::ranges::any_of(axis.inputs, isCarried) || carriesAt(node.output(0), *axis.output));
  }

  const Model& model_;
  const Shapes& shapes_;
  std::string symbol_;
  bool leads_;
  std::set<NodeId> rowByRow_;
};

}  // namespace

NodeId nodeMixingAlong(const Model& model, const Shapes& shapes, const Symbol& symbol) {
  const MixingFinder finder(model, shapes, symbol);
  for (const NodeId id : model.allNodes()) {
    if (finder.mixes(model.node(id))) return id;
  }
  return {};
}

}  // namespace onnxscope
