#include <algorithm>
#include <cmath>

#include "core/ops/ops.h"
#include "core/passes/lowering/families.h"
#include "core/rewrite/queries.h"

// PyTorch writes x[mask] as GatherND(x, Transpose(NonZero(mask))), whose size depends on the data. Where such a
// selection is only reduced or written back, the same can be done on all of x, with Where.
namespace onnxscope::lowering {
namespace {

class Unselector {
 public:
  explicit Unselector(Builder& b)
      : b_(b),
        rewriter_(b.rewriter),
        given_(b.input(0)),
        rank_(knownRank(given_)),
        mask_(cast(given_, ElementType::Bool)) {}

  void run() {
    require(rank_ > 0, "its mask is a scalar");
    for (const Node& transposing : readersOf(b_.node.output(0))) {
      require(areIndices(transposing.output(0)), "its indices are not those of GatherND or ScatterND");
      for (const Node& reader : readersOf(transposing.output(0))) followIndices(reader);
    }
    require(!replacements_.empty(), "nothing reads it");
    for (const auto& [old, with] : replacements_) rewriter_.replace(old, with.id);
    for (const auto& [old, with] : replacements_) rewriter_.prune(old);
  }

 private:
  std::vector<Node> readersOf(ValueId id) const {
    require(!rewriter_.isOutput(id), "a selection is an output");
    std::vector<Node> readers;
    for (const Use& use : rewriter_.uses(id)) {
      if (!rewriter_.base().contains(use.node)) continue;
      readers.push_back(rewriter_.node(use.node));
      require(readers.back().graph == b_.node.graph, "a subgraph reads a selection");
    }
    return readers;
  }

  const Node* producerOf(ValueId id, std::string_view opType) const {
    const Node* source = rewriter_.producer(id);
    return source && source->is(opType) ? source : nullptr;
  }

  ValueId maskBehind(ValueId id) const {
    while (const Node* source = rewriter_.producer(id)) {
      const bool castsToBool = source->is("Cast") && source->intAttribute("to") == int64_t(ElementType::Bool);
      if (!(castsToBool || source->is("Expand")) || !rewrite::haveSameShape(rewriter_, id, source->input(0))) break;
      id = source->input(0);
    }
    return id;
  }

  // Those of this mask, which an exporter may compute several times.
  bool areIndices(ValueId id) const {
    const Node* transposing = producerOf(id, "Transpose");
    const Node* nonZero = transposing ? producerOf(transposing->input(0), "NonZero") : nullptr;
    return nonZero && transposing->intsAttribute("perm").value_or(Dims{1, 0}) == Dims{1, 0} &&
           maskBehind(nonZero->input(0)) == maskBehind(given_.id);
  }

  // The number of axes that x has beyond the mask's.
  int64_t innerRankOf(Var x) const {
    for (int64_t axis = 0; axis < rank_; ++axis)
      require(haveSameSize(x, axis, given_, axis), "the mask is not known to have the shape of the data");
    return knownRank(x) - rank_;
  }

  Var maskFor(int64_t innerRank) const { return unsqueeze(mask_, countingFrom(rank_, rank_ + innerRank)); }
  Var count() const { return reduce("ReduceSum", cast(mask_, ElementType::Int32), countingFrom(0, rank_), false); }

  // A flattened list is the same list.
  bool onlyFlattens(const Node& node) const {
    return node.is("Reshape") && rewrite::rankOf(rewriter_, node.input(0)) == 1 &&
           rewrite::rankOf(rewriter_, node.output(0)) == 1;
  }

  bool takesFirstRows(const Node& node) const {
    const auto is = [&](size_t slot, int64_t value) {
      return rewrite::listOf(rewriter_, node, "", slot, Dims{value}) == Dims{value};
    };
    return node.is("Slice") && is(1, 0) && is(3, 0) && is(4, 1);
  }

  // For a selection, what it would be with every element selected, in the shape of the mask. Otherwise empty.
  Var unselected(ValueId id) {
    if (const auto known = unselected_.find(id); known != unselected_.end()) return known->second;
    constexpr size_t mostValues = 256;
    unselected_[id] = {};
    const Node* source = rewriter_.producer(id);
    if (!source || unselected_.size() > mostValues) return {};
    const Node node = *source;
    if (node.is("GatherND") && areIndices(node.input(1)) && node.intAttribute("batch_dims").value_or(0) == 0) {
      innerRankOf(b_.var(node.input(0)));
      return unselected_[id] = b_.var(node.input(0));
    }
    if (onlyFlattens(node)) return unselected_[id] = unselected(node.input(0));
    // An element that is not selected may be a divisor of 0.
    const bool mayTrap = ops::isAnyOf(node, {"Div", "Mod"}) && isInteger(b_.var(id).type);
    if (!node.domain.empty() || !ops::has(node, ops::Elementwise) || node.outputs.size() != 1 || mayTrap ||
        ops::isRandom(rewriter_.base(), node))
      return {};
    const std::optional<int> rank = rewrite::rankOf(rewriter_, id);
    Vars operands;
    bool selects = false;
    for (const ValueId input : node.inputs) {
      const std::optional<int> ownRank = input ? rewrite::rankOf(rewriter_, input) : 0;
      if (!rank || !ownRank) return {};
      const bool isShared = *ownRank < *rank || hasOneElement(b_.var(input));
      operands.push_back(isShared ? b_.var(input) : unselected(input));
      if (isShared ? input && dependsOnSelection(input) : !operands.back()) return {};
      selects = selects || !isShared;
    }
    return selects ? unselected_[id] = b_.add(node.opType, operands, node.attributes, b_.var(id).type) : Var();
  }

  // A selection of a lower rank would be broadcast along another axis.
  bool dependsOnSelection(ValueId id) { return static_cast<bool>(unselected(id)); }

  void followIndices(const Node& reader) {
    if (reader.is("ScatterND")) return writeBack(reader);
    if (reader.is("Shape") && reader.attributes.empty()) {
      replacements_[reader.output(0)] =
          concat({unsqueeze(cast(count(), ElementType::Int64), {0}), b_.list({rank_})}, 0);
      return;
    }
    followSelection(reader.output(0));
  }

  void followSelection(ValueId id) {
    if (!followed_.insert(id).second) return;
    require(static_cast<bool>(unselected(id)), "a selection is used in a way that depends on its size");
    for (const Node& reader : readersOf(id)) {
      if (ops::isAnyOf(reader, {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"})) {
        reduceSelected(reader);
      } else if (reader.is("ScatterND")) {
        writeBack(reader);
      } else if (takesFirstRows(reader)) {
        for (const Node& scatter : readersOf(reader.output(0))) writeBack(scatter);
      } else {
        followSelection(reader.output(0));
      }
    }
  }

  void reduceSelected(const Node& node) {
    const Var all = unselected(node.input(0));
    const int64_t rank = knownRank(b_.var(node.input(0)));
    std::optional<Dims> axes = rewrite::listOf(rewriter_, node, "axes", 1, Dims());
    require(all && axes && node.intAttribute("noop_with_empty_axes").value_or(0) == 0, "its axes are unknown");
    if (axes->empty()) axes = countingFrom(0, rank);
    for (int64_t& axis : *axes) axis = knownAxis(b_.var(node.input(0)), axis);
    require(std::ranges::count(*axes, 0) == 1, "a reduction keeps the selected axis");
    const bool isMean = node.is("ReduceMean");
    require(isFloating(all.type) || node.is("ReduceSum"), "only sums of integers are handled");

    const double neutral = node.is("ReduceMax") ? -HUGE_VAL : node.is("ReduceMin") ? HUGE_VAL : 0;
    const Var masked = widened(where(maskFor(rank - 1), all, neutral));
    Var rows = reduce(isMean ? "ReduceSum" : node.opType, masked, countingFrom(0, rank_), false);
    if (isMean) rows = rows / cast(count(), rows.type);
    const bool keepsAxes = node.intAttribute("keepdims").value_or(1) != 0;
    replacements_[node.output(0)] = cast(reduce(node.opType, unsqueeze(rows, {0}), *axes, keepsAxes), all.type);
  }

  void writeBack(const Node& scatter) {
    require(scatter.is("ScatterND") && areIndices(scatter.input(1)) &&
                scatter.stringAttribute("reduction").value_or("none") == "none",
            "a selection is written elsewhere");
    if (replacements_.contains(scatter.output(0))) return;
    const Var x = b_.var(scatter.input(0));
    const int64_t innerRank = innerRankOf(x);
    // There is a row for each index, so it makes no difference if more follow.
    ValueId rows = scatter.input(2);
    if (const Node* source = rewriter_.producer(rows); source && takesFirstRows(*source)) rows = source->input(0);
    Var updates = unselected(rows);
    if (!updates) {
      // Each selected element takes the next row. One of zeros goes first, since there may be no other.
      const Var flags = reshape(cast(mask_, ElementType::Int32), {-1});
      const Var places = b_.add("Reshape", {b_.add("CumSum", {flags, b_.scalar(0)}), shapeOf(mask_)});
      const Var rowShape = slice(shapeOf(x), 0, rank_, rank_ + innerRank);
      const Var zeros =
          expand(b_.number(0, x.type), innerRank == 0 ? b_.list({1}) : concat({b_.list({1}), rowShape}, 0));
      updates = gather(concat({zeros, b_.var(rows)}, 0), places);
    }
    replacements_[scatter.output(0)] = where(maskFor(innerRank), updates, x);
  }

  Builder& b_;
  Rewriter& rewriter_;
  Var given_;
  int64_t rank_;
  Var mask_;
  std::map<ValueId, Var> unselected_;
  std::map<ValueId, Var> replacements_;
  std::set<ValueId> followed_;
};

Vars maskInPlaceOfIndices(Builder& b) {
  Unselector(b).run();
  return {};
}

}  // namespace

Family maskLowerings() { return {byFormula("Use a mask in place of NonZero", {"NonZero"}, maskInPlaceOfIndices)}; }

}  // namespace onnxscope::lowering
