#pragma once

#include <span>

#include "core/symbolic/interval_set.h"

// How expressions and conditions are stored. Only this folder looks inside.
//
// An expression is a polynomial over atoms. A remainder by a number is stored as x - n * (x // n), so that padding
// a size up to a multiple cancels as plain arithmetic; the printer writes % again.
// A condition is an "and" or "or" of memberships, each of which says that one expression lies in a set.
namespace onnxscope::symbolic {

struct Measure {
  size_t hash = 0;
  int size = 0;          // Symbols and operations.
  int choices = 0;       // How many of them are min, max, broadcast or if-else.
  uint64_t symbols = 0;  // A bit for each, chosen by its hash: enough to tell quickly that two things share none.

  void mix(size_t value) { hash = (hash ^ value) * 0x9e3779b97f4a7c15 + (hash >> 29); }
  void add(const Measure& part) {
    mix(part.hash);
    size += part.size;
    choices += part.choices;
    symbols |= part.symbols;
  }
};

struct Atom {
  enum class Kind { Symbol, FloorDiv, Mod, Min, Max, Broadcast, Select };

  Kind kind = Kind::Symbol;
  std::vector<Expr> operands;
  Condition condition;  // Of a Select.
  std::string name;     // Of a Symbol.
  Measure measure;
  Interval range;

  bool isChoice() const { return kind >= Kind::Min; }
  // Of a FloorDiv by a number.
  std::optional<int64_t> divisor() const { return kind == Kind::FloorDiv ? operands[1].constant() : std::nullopt; }
};

using AtomPtr = std::shared_ptr<const Atom>;

struct Monomial {
  int64_t coefficient = 1;
  std::vector<AtomPtr> factors;  // Sorted, with repeats for powers.
};

}  // namespace onnxscope::symbolic

namespace onnxscope {

struct Expr::Term {
  std::vector<symbolic::Monomial> monomials;  // Highest degree first; none is constant.
  int64_t constant = 0;
  symbolic::Measure measure;
};

struct Condition::Term {
  enum class Kind { False, Unknown, Member, And, Or, UnlessEmpty };

  Kind kind = Kind::False;
  std::vector<Condition> parts;  // For UnlessEmpty: the rule, then the exception.
  Expr subject;                  // Has no constant term or common divisor, and its first coefficient is positive.
  symbolic::IntervalSet members;
  symbolic::Measure measure;
};

}  // namespace onnxscope

namespace onnxscope::symbolic {

using ConditionKind = Condition::Term::Kind;

Measure measureOf(const Expr& expr);
Measure measureOf(const Condition& condition);
// Total orders, in the manner of strcmp.
int compare(const Atom& a, const Atom& b);
int compare(const Expr& a, const Expr& b);
int compare(const Condition& a, const Condition& b);

// polynomial.cpp

std::span<const Monomial> monomialsOf(const Expr& expr);
int64_t constantOf(const Expr& expr);
Expr sumOf(std::vector<Monomial> monomials, int64_t constant = 0);
Expr exprOf(const AtomPtr& atom);
// Takes the atom as it is, without simplifying.
Expr exprOf(Atom atom);
// Null unless the expression is exactly one atom.
const Atom* atomOf(const Expr& expr);
// The atoms of the polynomial itself, not those inside them, without repeats and the largest first.
std::vector<AtomPtr> atomsOf(const Expr& expr);
// What divides every term: a number times atoms.
Expr commonFactor(const Expr& expr);

// subject * scale + offset, with a subject as a condition holds it.
struct Scaled {
  Expr subject;
  int64_t scale = 1;
  int64_t offset = 0;
};
Scaled scaledOf(const Expr& expr);

// atom * slope + rest. The slope is unknown where the atom is raised to a power.
struct Linear {
  Expr slope;
  Expr rest;
};
Linear linearIn(const Expr& expr, const Atom& atom);

// rewriting.cpp

// Replaces the atoms of the polynomial itself, except those for which the function gives nothing.
Expr mapAtoms(const Expr& expr, const std::function<std::optional<Expr>(const AtomPtr&)>& replacement);
// The atom's operation on other operands.
Expr rebuilt(const Atom& atom, std::vector<Expr> operands, const Condition& condition);
// The atom with the function applied to all that it holds; nothing if that changes nothing.
std::optional<Expr> mapOperands(const Atom& atom, const std::function<Expr(const Expr&)>& change);
Condition mapSubjects(const Condition& condition, const std::function<Expr(const Expr&)>& change);

// condition_text.cpp

// Condition::text() without the tests that keep it from dividing by zero.
std::string unguardedText(const Condition& condition);

// division.cpp

// With Mod atoms in place of x - n * (x // n) where that is shorter. Not canonical: for printing and bounding only.
Expr withRemainders(const Expr& expr);

// choice.cpp

class Bounds;
// The Min or Max of the operands.
Expr extremum(Atom::Kind kind, const std::vector<Expr>& operands, const Bounds& bounds);

// logic.cpp, relations.cpp and one_symbol.cpp

inline bool is(const Condition& condition, ConditionKind kind) {
  return condition.term() && condition.term()->kind == kind;
}
// Takes the term as it is, without simplifying.
Condition conditionFrom(Condition::Term term);
// The And or Or of the parts.
Condition combine(ConditionKind kind, std::vector<Condition> parts);
Condition isMember(const Expr& expr, const IntervalSet& members);

// The membership solved for its only symbol, where the subject grows with it or is periodic in it.
std::optional<Condition> solveForSymbol(const Expr& subject, const IntervalSet& members);
// The x of a membership of x % n; otherwise null.
const Atom* remainderSymbol(const Condition& condition);
// The And or Or of two such memberships for one x, as one.
std::optional<Condition> mergeRemainders(ConditionKind kind, const Condition& a, const Condition& b);

}  // namespace onnxscope::symbolic
