#pragma once

#include "core/rewrite/rewriter.h"

// Patterns describe a computation as a formula: x * (op("Erf", {x / about(1.41421)}) + 1) * 0.5.
namespace onnxscope::rewrite {

// A pattern that stands twice in a formula matches the same value both times.
class Pattern {
 public:
  struct Term;

  // A constant whose one element is exactly this number.
  Pattern(double number);
  explicit Pattern(std::shared_ptr<const Term> term) : term_(std::move(term)) {}

  const Term& term() const { return *term_; }
  // The operators that the last node of a match can have. Empty if it can have any.
  std::vector<std::string> rootOperators() const;

 private:
  std::shared_ptr<const Term> term_;
};

Pattern any();
Pattern anyConstant();
// A constant of one element.
Pattern anyNumber();
// As Pattern(number), for one that exporters round.
Pattern about(double number);
// The first output of a standard operator, whose first inputs match `inputs`. It may have more.
Pattern op(std::string opType, std::vector<Pattern> inputs = {});

// The two sides of a sum match in either order, and the factors of a product in any order and grouping.
Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);
// Either of them, the first by preference.
Pattern operator|(const Pattern& a, const Pattern& b);

struct Match {
  std::vector<std::pair<const Pattern::Term*, ValueId>> values;
  std::vector<NodeId> nodes;  // The root comes first.

  // "None" for a part of an alternative that was not taken.
  ValueId operator[](const Pattern& part) const;
};

// What matching asks of a graph. A rewrite needs the exact formula, while a reader does not mind a Cast within it.
class MatchedGraph {
 public:
  virtual ~MatchedGraph() = default;

  // The value that counts as this one.
  virtual ValueId source(ValueId value) const = 0;
  virtual const Node* producer(ValueId value) const = 0;
  virtual bool isConstant(ValueId value) const = 0;
  // Whether it is a constant of one element, and `wanted` if that is given.
  virtual bool isNumber(ValueId value, const Node* reader, std::optional<double> wanted, bool isRounded) const = 0;
};

// Matches the first output of a node. All matched nodes are in that node's graph.
std::optional<Match> match(const Pattern& pattern, const MatchedGraph& graph, const Node& root);
std::optional<Match> match(const Pattern& pattern, const Rewriter& rewriter, const Node& root);
// Whether nothing outside the match reads what is computed inside it, but for the root's result.
bool isSelfContained(const Match& match, const Rewriter& rewriter);

}  // namespace onnxscope::rewrite
