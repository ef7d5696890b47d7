#include <algorithm>

#include "core/passes/lowering/families.h"

// Every row walks down every tree at once, one level in each step. A leaf leads to itself.
namespace onnxscope::lowering {
namespace {

class Forest {
 public:
  explicit Forest(Builder& b) : b_(b), trees_(b.integers("nodes_treeids")), modes_(b.texts("nodes_modes")) {
    b.ignore({"nodes_hitrates"});
    const Dims ids = columnOfNodes(b.integers("nodes_nodeids"));
    require(!trees_.empty() && modes_.size() == trees_.size(), "its trees are invalid");
    for (size_t i = 0; i < trees_.size(); ++i) {
      indices_[{trees_[i], ids[i]}] = static_cast<int32_t>(i);
      if (i == 0 || trees_[i] != trees_[i - 1]) roots_.push_back(static_cast<int32_t>(i));
      if (isLeaf(i)) continue;
      require(mode_.empty() || mode_ == modes_[i], "its branches compare in several ways");
      mode_ = modes_[i];
    }
    require(std::set(trees_.begin(), trees_.end()).size() == roots_.size(), "its trees are interleaved");
    ifTrue_ = children("nodes_truenodeids");
    ifFalse_ = children("nodes_falsenodeids");
  }

  int64_t treeCount() const { return std::ssize(roots_); }

  // [rows, trees, targets], from the attributes whose names start with `prefix`.
  Var leafScores(const std::string& prefix, int64_t targets) {
    const Dims trees = b_.integers(prefix + "_treeids");
    const Dims nodes = b_.integers(prefix + "_nodeids");
    const Dims ids = b_.integers(prefix + "_ids");
    const std::vector<float> weights = b_.reals(prefix + "_weights");
    constexpr int64_t mostScores = 1 << 26;
    require(targets > 0 && targets <= mostScores / std::ssize(trees_), "its table of scores would be too large");
    require(nodes.size() == trees.size() && ids.size() == trees.size() && weights.size() == trees.size(),
            "its leaves are invalid");
    std::vector<float> table(trees_.size() * targets);
    for (size_t i = 0; i < trees.size(); ++i) {
      require(ids[i] >= 0 && ids[i] < targets, "its leaves are invalid");
      table[indexOf(trees[i], nodes[i]) * targets + ids[i]] += weights[i];
    }
    return gather(b_.constant(Tensor::of({std::ssize(trees_), targets}, table)), leavesReached());
  }

 private:
  bool isLeaf(size_t index) const { return modes_[index] == "LEAF"; }

  template <class Column>
  Column columnOfNodes(Column column) const {
    require(column.size() == trees_.size(), "its trees are invalid");
    return column;
  }

  int32_t indexOf(int64_t tree, int64_t node) const {
    const auto found = indices_.find({tree, node});
    require(found != indices_.end(), "its trees are invalid");
    return found->second;
  }

  std::vector<int32_t> children(std::string_view attribute) const {
    const Dims ids = columnOfNodes(b_.integers(attribute));
    std::vector<int32_t> indices;
    for (size_t i = 0; i < ids.size(); ++i)
      indices.push_back(isLeaf(i) ? static_cast<int32_t>(i) : indexOf(trees_[i], ids[i]));
    return indices;
  }

  int depth() const {
    constexpr int deepest = 128;
    std::set<int32_t> level(roots_.begin(), roots_.end());
    for (int steps = 0;; ++steps) {
      std::erase_if(level, [&](int32_t index) { return isLeaf(index); });
      if (level.empty()) return steps;
      require(steps < deepest, "its trees are too deep");
      for (const int32_t index : std::exchange(level, {})) level.insert({ifTrue_[index], ifFalse_[index]});
    }
  }

  Var holds(Var value, Var threshold) const {
    if (mode_ == "BRANCH_LT") return less(value, threshold);
    if (mode_ == "BRANCH_GT") return greater(value, threshold);
    if (mode_ == "BRANCH_EQ") return equal(value, threshold);
    require(mode_ == "BRANCH_LEQ" || mode_ == "BRANCH_GTE", "its branches compare in a way that is not handled");
    return either(mode_ == "BRANCH_LEQ" ? less(value, threshold) : greater(value, threshold), equal(value, threshold));
  }

  // [rows, trees]
  Var leavesReached() {
    require(b_.input(0).type != ElementType::Float64, "it compares in float64");
    const Var x = featureRows(b_);
    Dims featureIds = columnOfNodes(b_.integers("nodes_featureids"));
    for (size_t i = 0; i < featureIds.size(); ++i)
      if (isLeaf(i)) featureIds[i] = 0;
    const Var features = b_.list(featureIds);
    const Var thresholds = b_.list(columnOfNodes(b_.reals("nodes_values")));
    const Dims tracks = b_.integers("nodes_missing_value_tracks_true");
    const bool tracksMissing = std::ranges::count(tracks, 1) > 0;
    const Var missingIsTrue = tracksMissing ? cast(b_.list(columnOfNodes(tracks)), ElementType::Int32) : Var();
    const Var ifTrue = b_.list(ifTrue_);
    const Var ifFalse = b_.list(ifFalse_);

    Var at = expand(b_.list(roots_), shapeOf(slice(x, 1, 0, 1)));
    for (int steps = depth(); steps > 0; --steps) {
      const Var value = b_.add("GatherElements", {x, gather(features, at)}, {Attribute::ofInt("axis", 1)});
      Var isTrue = holds(value, gather(thresholds, at));
      if (tracksMissing)
        isTrue = either(isTrue, both(negated(equal(value, value)), equal(gather(missingIsTrue, at), 1)));
      at = where(isTrue, gather(ifTrue, at), gather(ifFalse, at));
    }
    return at;
  }

  Builder& b_;
  Dims trees_;  // This and the other lists have an entry for each node.
  std::vector<std::string> modes_;
  std::vector<int32_t> ifTrue_;
  std::vector<int32_t> ifFalse_;
  std::map<std::pair<int64_t, int64_t>, int32_t> indices_;  // By tree and id.
  std::vector<int32_t> roots_;
  std::string mode_;
};

Var withBaseValues(Builder& b, Var scores, int64_t targets) {
  const std::vector<float> base = b.reals("base_values");
  require(base.empty() || std::ssize(base) == targets, "it has no base value for each score");
  return base.empty() ? scores : scores + b.list(base);
}

Vars treeRegressor(Builder& b) {
  const std::string aggregate = b.text("aggregate_function", "SUM");
  require(aggregate == "SUM" || aggregate == "AVERAGE", "it takes the least or the greatest score");
  require(b.text("post_transform", "NONE") == "NONE", "it transforms its results");
  const int64_t targets = b.integer("n_targets", 1);
  const Var scores = Forest(b).leafScores("target", targets);
  return {withBaseValues(b, reduce(aggregate == "SUM" ? "ReduceSum" : "ReduceMean", scores, {1}, false), targets)};
}

// Two classes share one score: a probability if no leaf is negative, and otherwise a margin.
Vars binaryTreeClassifier(Builder& b, const Dims& labels, bool hasNegativeLeaves) {
  const Var score = withBaseValues(b, reduce("ReduceSum", Forest(b).leafScores("class", 1), {1}, false), 1);
  const std::string transform = b.text("post_transform", "NONE");
  require(transform == "NONE" || (transform == "LOGISTIC" && hasNegativeLeaves), "runtimes differ on its scores");
  const Var isSecond = greater(reshape(score, {-1}), hasNegativeLeaves ? 0 : 0.5);
  return {where(isSecond, b.scalar(labels[1]), b.scalar(labels[0])),
          postTransformed(b, concat({(hasNegativeLeaves ? 0 : 1) - score, score}, 1))};
}

Vars treeClassifier(Builder& b) {
  const Dims labels = b.integers("classlabels_int64s");
  require(labels.size() > 1, "its labels are strings");
  const bool hasNegativeLeaves = std::ranges::any_of(b.reals("class_weights"), [](float weight) { return weight < 0; });
  if (labels.size() == 2) return binaryTreeClassifier(b, labels, hasNegativeLeaves);

  // A class that no reached leaf scores cannot win. Boosting gives each class trees of its own, so there is none.
  const Dims trees = b.integers("class_treeids");
  const Dims classes = b.integers("class_ids");
  std::set<std::pair<int64_t, int64_t>> scored;
  for (size_t i = 0; i < std::min(trees.size(), classes.size()); ++i) scored.emplace(trees[i], classes[i]);
  Forest forest(b);
  const bool scoresAll =
      std::ssize(scored) == forest.treeCount() && std::set(classes.begin(), classes.end()).size() == labels.size();
  require(!hasNegativeLeaves || scoresAll || !b.reals("base_values").empty(), "a class may be left without a score");
  const int64_t count = std::ssize(labels);
  const Var scores = withBaseValues(b, reduce("ReduceSum", forest.leafScores("class", count), {1}, false), count);
  return {bestLabel(scores, labels), postTransformed(b, scores)};
}

}  // namespace

Family treeLowerings() {
  constexpr std::string_view title = "Walk decision trees with Gather";
  return {
      byFormula(title, {"ai.onnx.ml.TreeEnsembleRegressor"}, treeRegressor),
      byFormula(title, {"ai.onnx.ml.TreeEnsembleClassifier"}, treeClassifier),
  };
}

}  // namespace onnxscope::lowering
