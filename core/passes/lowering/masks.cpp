#include <algorithm>
#include <cmath>

#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/lowering/families.h"
#include "core/rewrite/queries.h"

// PyTorch writes x[mask] as GatherND(x, Transpose(NonZero(mask))), whose size depends on the data. Where such a
// selection is only reduced or written back, the same can be done on all of x, with Where.
namespace onnxscope::lowering {
namespace {

class SelectionRewriter {
 public:
  explicit SelectionRewriter(Builder& b)
      : b_(b),
        rewriter_(b.rewriter),
        given_(b.input(0)),
        rank_(knownRank(given_)),
        mask_(cast(given_, ElementType::Bool)) {}

  void run() {
    require(rank_ > 0, "its mask is a scalar");
    for (const Node& transposing : readersOf(b_.node.output(0))) {
      require(areIndices(transposing.output(0)), "its indices are not those of GatherND or ScatterND");
      followIndices(transposing.output(0));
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
      const bool castsToBool = ops::castTarget(*source) == ElementType::Bool;
      if (!(castsToBool || source->is("Expand")) || !rewrite::haveSameShape(rewriter_, id, source->input(0))) break;
      id = source->input(0);
    }
    return id;
  }

  // With a mask of one axis, an exporter may take the indices through these and back to their shape.
  bool keepsIndices(const Node& node) const {
    if (rank_ != 1) return false;
    if (node.is("Expand")) return rewrite::haveSameShape(rewriter_, node.input(0), node.output(0));
    return ops::isAnyOf(node, {"Squeeze", "Unsqueeze"}) || (node.is("Max") && node.inputs.size() == 1);
  }

  // "None" unless they are Transpose(NonZero(mask)).
  ValueId maskOfIndices(ValueId indices) const {
    ValueId id = indices;
    while (rewriter_.producer(id) && keepsIndices(*rewriter_.producer(id))) id = rewriter_.producer(id)->input(0);
    const Node* transposing = producerOf(id, "Transpose");
    const Node* nonZero = transposing ? producerOf(transposing->input(0), "NonZero") : nullptr;
    const bool areSame = id == indices || rewrite::haveSameShape(rewriter_, id, indices);
    if (!nonZero || !areSame || transposing->intsAttribute("perm").value_or(Dims{1, 0}) != Dims{1, 0}) return {};
    return nonZero->input(0);
  }

  // Those of this mask, which an exporter may compute several times.
  bool areIndices(ValueId id) const { return maskBehind(maskOfIndices(id)) == maskBehind(given_.id); }

  // Those of each element of the rows of x that this mask selects.
  bool areIndicesWithinRows(ValueId id, Var x) const {
    const Node* spreading = producerOf(maskOfIndices(id), "Expand");
    const Node* adding = spreading ? producerOf(spreading->input(0), "Unsqueeze") : nullptr;
    const int rank = static_cast<int>(knownRank(x));
    return adding && maskBehind(adding->input(0)) == maskBehind(given_.id) &&
           rewrite::axisListOf(rewriter_, *adding, 1, rank) == countingFrom(rank_, rank) &&
           rewrite::haveSameShape(rewriter_, spreading->output(0), x.id);
  }

  // The number of axes that x has beyond the mask's.
  int64_t innerRankOf(Var x) const {
    for (int64_t axis = 0; axis < rank_; ++axis)
      require(haveSameSize(x, axis, given_, axis), "the mask is not known to have the shape of the data");
    return knownRank(x) - rank_;
  }

  Var maskFor(int64_t innerRank) const { return unsqueeze(mask_, countingFrom(rank_, rank_ + innerRank)); }
  Var count() const { return reduce("ReduceSum", cast(mask_, ElementType::Int32), countingFrom(0, rank_), false); }

  bool takesFirstRows(const Node& node) const {
    const auto is = [&](size_t slot, int64_t value) {
      return rewrite::listOf(rewriter_, node, "", slot, Dims{value}) == Dims{value};
    };
    return node.is("Slice") && is(1, 0) && is(3, 0) && is(4, 1);
  }

  bool fitsUpdates(const Node& node) const { return ops::isAnyOf(node, {"Reshape", "Expand"}) || takesFirstRows(node); }

  // For a selection, what it would be with every element selected, in the shape of the mask. Otherwise empty.
  Var unselected(ValueId id) {
    if (const auto known = unselected_.find(id); known != unselected_.end()) return known->second;
    // An empty entry ends a cycle.
    unselected_[id] = {};
    const Var all = addUnselected(id);
    unselected_[id] = all;
    return all;
  }

  Var addUnselected(ValueId id) {
    constexpr size_t mostValues = 256;
    const Node* source = rewriter_.producer(id);
    if (!source || unselected_.size() > mostValues) return {};
    const Node node = *source;
    if (node.is("GatherND") && areIndices(node.input(1)) && node.intAttribute("batch_dims").value_or(0) == 0) {
      innerRankOf(b_.var(node.input(0)));
      return b_.var(node.input(0));
    }
    // An element that is not selected may be a divisor of 0.
    const bool mayTrap = ops::isAnyOf(node, {"Div", "Mod"}) && isInteger(b_.var(id).type);
    if (!node.domain.empty() || !ops::isElementwise(node) || node.outputs.size() != 1 || mayTrap ||
        ops::isRandom(rewriter_.base(), node))
      return {};
    const std::optional<int> rank = rewrite::rankOf(rewriter_, id);
    Vars operands;
    bool selects = false;
    for (const ValueId input : node.inputs) {
      const std::optional<int> ownRank = input ? rewrite::rankOf(rewriter_, input) : 0;
      if (!rank || !ownRank) return {};
      // All selected elements share it. A selection of a lower rank would be broadcast along another axis.
      const bool isShared = *ownRank < *rank || hasOneElement(b_.var(input));
      operands.push_back(isShared ? b_.var(input) : unselected(input));
      if (isShared ? static_cast<bool>(unselected(input)) : !operands.back()) return {};
      selects = selects || !isShared;
    }
    return selects ? b_.add(node.opType, operands, node.attributes, b_.var(id).type) : Var();
  }

  void followIndices(ValueId id) {
    for (const Node& reader : readersOf(id)) {
      if (reader.is("ScatterND")) {
        writeBack(reader);
      } else if (reader.is("Shape")) {
        replaceShape(reader);
      } else if (keepsIndices(reader)) {
        followIndices(reader.output(0));
      } else {
        followSelection(reader.output(0));
      }
    }
  }

  void replaceShape(const Node& node) {
    require(node.intAttribute("start").value_or(0) == 0 && !node.attribute("end"), "part of a shape is read");
    const Var indices = b_.var(node.input(0));
    Vars sizes;
    for (const Expr& size : rewrite::axesOf(rewriter_, indices.id).value_or(std::vector<Expr>()))
      sizes.push_back(size.constant() ? b_.list({*size.constant()})
                                      : unsqueeze(cast(count(), ElementType::Int64), {0}));
    require(!sizes.empty(), "the shape of its indices is unknown");
    replacements_[node.output(0)] = concat(sizes, 0);
  }

  void followSelection(ValueId id) {
    if (!followed_.insert(id).second) return;
    require(static_cast<bool>(unselected(id)), "a selection is used in a way that depends on its size");
    for (const Node& reader : readersOf(id)) {
      if (ops::isAnyOf(reader, {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"})) {
        reduceSelected(reader);
      } else if (reader.is("ScatterND") || fitsUpdates(reader)) {
        followUpdates(reader);
      } else {
        followSelection(reader.output(0));
      }
    }
  }

  void followUpdates(const Node& reader) {
    if (fitsUpdates(reader)) {
      for (const Node& next : readersOf(reader.output(0))) followUpdates(next);
      return;
    }
    require(reader.is("ScatterND") && unselectedUpdates(reader), "a selection is written elsewhere");
    writeBack(reader);
  }

  // Empty unless the updates are a selection with rows like those of the data. They then have as many elements as it,
  // so a Slice or an Expand on the way changes nothing, unless it undoes the other.
  Var unselectedUpdates(const Node& scatter) {
    ValueId id = scatter.input(2);
    std::set<std::string> passed;
    for (const Node* source; (source = rewriter_.producer(id)) && fitsUpdates(*source); id = source->input(0))
      passed.insert(source->opType);
    const Var all = unselected(id);
    if (!all || (passed.contains("Slice") && passed.contains("Expand"))) return {};
    const Var x = b_.var(scatter.input(0));
    const int64_t innerRank = innerRankOf(x);
    if (knownRank(b_.var(id)) != innerRank + 1) return {};
    for (int64_t axis = 0; axis < innerRank; ++axis)
      if (!haveSameSize(b_.var(id), 1 + axis, x, rank_ + axis)) return {};
    return all;
  }

  // Each selected element takes the next row of the updates. One of zeros goes first, since there may be no other.
  Var updatesInTurn(const Node& scatter, Var x, int64_t innerRank) {
    // There is a row for each index, so it makes no difference if more follow.
    ValueId rows = scatter.input(2);
    if (const Node* source = rewriter_.producer(rows); source && takesFirstRows(*source)) rows = source->input(0);
    const Var flags = reshape(cast(mask_, ElementType::Int32), {-1});
    const Var places = b_.add("Reshape", {b_.add("CumSum", {flags, b_.scalar(0)}), shapeOf(mask_)});
    Vars sizes{b_.list({1})};
    if (innerRank > 0) sizes.push_back(slice(shapeOf(x), 0, rank_, rank_ + innerRank));
    return gather(concat({expand(b_.number(0, x.type), concat(sizes, 0)), b_.var(rows)}, 0), places);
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
    if (isMean) {
      // ONNX Runtime's mean of nothing is 0.
      const Var selected = cast(count(), rows.type);
      rows = rows / where(greater(selected, 0), selected, 1);
    }
    const bool keepsAxes = node.intAttribute("keepdims").value_or(1) != 0;
    replacements_[node.output(0)] = cast(reduce(node.opType, unsqueeze(rows, {0}), *axes, keepsAxes), all.type);
  }

  void writeBack(const Node& scatter) {
    const Var x = b_.var(scatter.input(0));
    const int64_t innerRank = innerRankOf(x);
    const Var selected = unselectedUpdates(scatter);
    require(areIndices(scatter.input(1)) || (selected && areIndicesWithinRows(scatter.input(1), x)),
            "a selection is written elsewhere");
    require(scatter.stringAttribute("reduction").value_or("none") == "none", "it combines its updates with the data");
    replacements_[scatter.output(0)] =
        where(maskFor(innerRank), selected ? selected : updatesInTurn(scatter, x, innerRank), x);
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
  SelectionRewriter(b).run();
  return {};
}

}  // namespace

Family maskLowerings() { return {byFormula("Use a mask in place of NonZero", {"NonZero"}, maskInPlaceOfIndices)}; }

}  // namespace onnxscope::lowering
