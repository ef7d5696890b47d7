#include "core/rewrite/pattern.h"

#include <algorithm>
#include <cmath>

namespace onnxscope::rewrite {

struct Pattern::Term {
  enum class Kind { Any, Constant, Number, Operator, Alternatives };

  Kind kind = Kind::Any;
  std::vector<Pattern> parts;  // An operator's inputs, or the alternatives.
  std::string opType;
  bool commutes = false;
  std::optional<double> number;
  bool isRounded = false;
  std::vector<Pattern> factors;  // Set if it is a product.
};

namespace {

using Term = Pattern::Term;
using enum Term::Kind;

Pattern patternOf(Term term) { return Pattern(std::make_shared<const Term>(std::move(term))); }

// One alternative for each way to part the factors in two.
Pattern productOf(const std::vector<Pattern>& factors) {
  if (factors.size() == 1) return factors.front();
  Term product{.kind = Alternatives, .factors = factors};
  for (size_t onLeft = 1; onLeft < size_t{1} << (factors.size() - 1); ++onLeft) {
    std::vector<Pattern> left;
    std::vector<Pattern> right;
    for (size_t i = 0; i < factors.size(); ++i) {
      const bool isOnLeft = (onLeft >> i & 1) != 0;
      std::vector<Pattern>& side = isOnLeft ? left : right;
      side.push_back(factors[i]);
    }
    product.parts.push_back(
        patternOf({.kind = Operator, .parts = {productOf(left), productOf(right)}, .opType = "Mul", .commutes = true}));
  }
  return patternOf(std::move(product));
}

class Matcher {
 public:
  Matcher(const MatchedGraph& graph, GraphId scope) : graph_(graph), scope_(scope) {}

  std::optional<Match> run(const Pattern& pattern, ValueId value) {
    goals_.push_back({&pattern.term(), value});
    if (!solve()) return std::nullopt;
    return std::move(match_);
  }

 private:
  struct Goal {
    const Term* term;
    ValueId value;
    const Node* reader = nullptr;
  };

  // Meets all the goals, or leaves them and the match as they were.
  bool solve() {
    if (goals_.empty()) return true;
    const Goal goal = goals_.back();
    goals_.pop_back();
    if (goal.value && meet(goal)) return true;
    goals_.push_back(goal);
    return false;
  }

  bool meet(const Goal& goal) {
    for (const auto& [term, value] : match_.values)
      if (term == goal.term) return value == goal.value && solve();
    match_.values.emplace_back(goal.term, goal.value);
    if (meetUnbound(goal)) return true;
    match_.values.pop_back();
    return false;
  }

  bool meetUnbound(const Goal& goal) {
    switch (goal.term->kind) {
      case Any: return solve();
      case Constant: return graph_.isConstant(goal.value) && solve();
      case Number: return graph_.isNumber(goal.value, goal.reader, goal.term->number, goal.term->isRounded) && solve();
      case Operator: return meetOperator(goal);
      case Alternatives: break;
    }
    for (const Pattern& alternative : goal.term->parts) {
      goals_.push_back({&alternative.term(), goal.value, goal.reader});
      if (solve()) return true;
      goals_.pop_back();
    }
    return false;
  }

  bool meetOperator(const Goal& goal) {
    const Node* node = graph_.producer(goal.value);
    if (!node || !node->is(goal.term->opType) || node->graph != scope_ || node->output(0) != goal.value) return false;
    const std::vector<Pattern>& inputs = goal.term->parts;
    match_.nodes.push_back(node->id);
    for (const bool isSwapped : {false, true}) {
      if (isSwapped && !goal.term->commutes) break;
      for (size_t i = 0; i < inputs.size(); ++i)
        goals_.push_back({&inputs[i].term(), graph_.source(node->input(isSwapped ? 1 - i : i)), node});
      if (solve()) return true;
      goals_.resize(goals_.size() - inputs.size());
    }
    match_.nodes.pop_back();
    return false;
  }

  const MatchedGraph& graph_;
  GraphId scope_;
  std::vector<Goal> goals_;
  Match match_;
};

class ExactGraph : public MatchedGraph {
 public:
  explicit ExactGraph(const Rewriter& rewriter) : rewriter_(rewriter) {}

  ValueId source(ValueId value) const override { return value; }
  const Node* producer(ValueId value) const override { return rewriter_.producer(value); }
  bool isConstant(ValueId value) const override { return rewriter_.constant(value) != nullptr; }

  bool isNumber(ValueId value, const Node* reader, std::optional<double> wanted, bool isRounded) const override {
    const WeightPtr weight = rewriter_.constant(value);
    if (!weight || weight->count() != 1 || !addsNoAxis(value, reader, weight->dims().size())) return false;
    if (!isFloating(weight->type()) && !isInteger(weight->type())) return false;
    const Result<Tensor> tensor = weight->read();
    if (!tensor || !wanted) return tensor.has_value();
    const double rounding = !isRounded ? 0 : bitWidth(weight->type()) < 32 ? 1e-3 : 1e-5;
    return std::abs(tensor->number(0) - *wanted) <= rounding * std::abs(*wanted);
  }

 private:
  // A number of the shape [1, 1, 1] is more than a number beside a matrix: it adds an axis.
  bool addsNoAxis(ValueId value, const Node* reader, size_t rank) const {
    return rank == 0 || (reader && std::ranges::any_of(reader->inputs, [&](ValueId other) {
                           const auto& shape = rewriter_.shape(other).shape;
                           return other != value && shape && shape->size() >= rank;
                         }));
  }

  const Rewriter& rewriter_;
};

}  // namespace

Pattern::Pattern(double number) : Pattern(patternOf({.kind = Number, .number = number})) {}

std::vector<std::string> Pattern::rootOperators() const {
  if (term_->kind == Operator) return {term_->opType};
  std::vector<std::string> operators;
  for (const Pattern& alternative : term_->parts) {
    const std::vector<std::string> roots = alternative.rootOperators();
    if (roots.empty()) return {};
    for (const std::string& root : roots)
      if (std::ranges::count(operators, root) == 0) operators.push_back(root);
  }
  return operators;
}

Pattern any() { return patternOf({.kind = Any}); }
Pattern anyConstant() { return patternOf({.kind = Constant}); }
Pattern anyNumber() { return patternOf({.kind = Number}); }
Pattern about(double number) { return patternOf({.kind = Number, .number = number, .isRounded = true}); }

Pattern op(std::string opType, std::vector<Pattern> inputs) {
  return patternOf({.kind = Operator, .parts = std::move(inputs), .opType = std::move(opType)});
}

Pattern operator+(const Pattern& a, const Pattern& b) {
  return patternOf({.kind = Operator, .parts = {a, b}, .opType = "Add", .commutes = true});
}

Pattern operator*(const Pattern& a, const Pattern& b) {
  std::vector<Pattern> factors;
  for (const Pattern& side : {a, b}) {
    const std::vector<Pattern>& own = side.term().factors;
    if (own.empty()) factors.push_back(side);
    factors.insert(factors.end(), own.begin(), own.end());
  }
  return productOf(factors);
}

Pattern operator-(const Pattern& a, const Pattern& b) { return op("Sub", {a, b}); }
Pattern operator/(const Pattern& a, const Pattern& b) { return op("Div", {a, b}); }
Pattern operator|(const Pattern& a, const Pattern& b) { return patternOf({.kind = Alternatives, .parts = {a, b}}); }

ValueId Match::operator[](const Pattern& part) const {
  for (const auto& [term, value] : values)
    if (term == &part.term()) return value;
  return {};
}

std::optional<Match> match(const Pattern& pattern, const MatchedGraph& graph, const Node& root) {
  return Matcher(graph, root.graph).run(pattern, root.output(0));
}

std::optional<Match> match(const Pattern& pattern, const Rewriter& rewriter, const Node& root) {
  return match(pattern, ExactGraph(rewriter), root);
}

bool isSelfContained(const Match& match, const Rewriter& rewriter) {
  const auto isInside = [&](const Use& use) { return std::ranges::count(match.nodes, use.node) > 0; };
  for (size_t i = 1; i < match.nodes.size(); ++i) {
    for (const ValueId output : rewriter.node(match.nodes[i]).outputs)
      if (rewriter.isOutput(output) || !std::ranges::all_of(rewriter.uses(output), isInside)) return false;
  }
  return true;
}

}  // namespace onnxscope::rewrite
