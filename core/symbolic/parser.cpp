#include <cctype>

#include "core/base/letter_case.h"
#include "core/base/numbers.h"
#include "core/symbolic/fraction.h"

namespace onnxscope {
namespace {

constexpr size_t longestText = 4000;
constexpr int deepestNesting = 200;
constexpr int64_t highestPower = 8;

bool isWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// As in Python, a truth is the number 0 or 1.
Fraction numberOf(const Condition& condition) { return {select(condition, 1, 0)}; }

Condition isTrue(const Fraction& value) { return !isEqual(value.integer(), 0); }

// `name` is in lower case.
Fraction applyFunction(std::string_view name, const std::vector<Fraction>& arguments) {
  if (arguments.size() == 1 && name == "floor") return {arguments[0].floor()};
  if (arguments.size() == 1 && (name == "ceiling" || name == "ceil")) return {arguments[0].ceil()};
  const auto fold = name == "min"         ? minimum
                    : name == "max"       ? maximum
                    : name == "broadcast" ? broadcast
                    : name == "mod"       ? mod
                                          : nullptr;
  if (!fold || arguments.size() < 2) return {};
  Expr result = arguments[0].integer();
  for (size_t i = 1; i < arguments.size(); ++i) result = fold(result, arguments[i].integer());
  return {result};
}

// One method for each level of Python's precedence, the loosest first.
class Parser {
 public:
  Parser(std::string_view text, const std::function<Expr(std::string_view)>& resolve)
      : rest_(text), resolve_(resolve) {}

  Expr parse() {
    const Fraction value = conditional();
    skipSpaces();
    return failed_ || !rest_.empty() ? Expr() : value.integer();
  }

 private:
  void skipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  bool take(std::string_view token) {
    skipSpaces();
    if (failed_ || !rest_.starts_with(token)) return false;
    if (isWordCharacter(token[0]) && rest_.size() > token.size() && isWordCharacter(rest_[token.size()])) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) { failed_ = !take(token); }

  Fraction nested(Fraction (Parser::*level)()) {
    if (++depth_ > deepestNesting) failed_ = true;
    const Fraction value = failed_ ? Fraction{} : (this->*level)();
    --depth_;
    return value;
  }

  Fraction conditional() {
    const Fraction then = alternatives();
    if (!take("if")) return then;
    const Condition condition = isTrue(alternatives());
    expect("else");
    return {select(condition, then.integer(), nested(&Parser::conditional).integer())};
  }

  Fraction alternatives() {
    Fraction value = conjunction();
    while (take("or")) value = numberOf(isTrue(value) || isTrue(conjunction()));
    return value;
  }

  Fraction conjunction() {
    Fraction value = negation();
    while (take("and")) value = numberOf(isTrue(value) && isTrue(negation()));
    return value;
  }

  Fraction negation() { return take("not") ? numberOf(!isTrue(nested(&Parser::negation))) : comparison(); }

  Fraction comparison() {
    Fraction left = sum();
    std::optional<Condition> chain;
    const auto compareBy = [&](std::string_view token, Condition (*relation)(const Expr&, const Expr&), bool holds) {
      if (!take(token)) return false;
      const Fraction right = sum();
      const Condition link = relation(left.integer(), right.integer());
      chain = chain.value_or(Condition()) && (holds ? link : !link);
      left = right;
      return true;
    };
    while (compareBy("==", isEqual, true) || compareBy("!=", isEqual, false) || compareBy("<=", isAtMost, true) ||
           compareBy(">=", isLess, false) || compareBy("<", isLess, true) || compareBy(">", isAtMost, false)) {
    }
    return chain ? numberOf(*chain) : left;
  }

  Fraction sum() {
    for (Fraction value = product();;) {
      if (take("+")) {
        value = value + product();
      } else if (take("-")) {
        value = value - product();
      } else {
        return value;
      }
    }
  }

  Fraction product() {
    for (Fraction value = power();;) {
      if (take("*")) {
        value = value * power();
      } else if (take("//")) {
        value = {(value / power()).floor()};
      } else if (take("/")) {
        value = value / power();
      } else if (take("%")) {
        value = {mod(value.integer(), power().integer())};
      } else {
        return value;
      }
    }
  }

  Fraction power() {
    if (take("-")) return Fraction{0} - nested(&Parser::power);
    const Fraction base = primary();
    if (!take("**")) return base;
    const int64_t exponent = primary().integer().constant().value_or(-1);
    if (exponent < 0 || exponent > highestPower) return {};
    Fraction value{1};
    for (int64_t i = 0; i < exponent; ++i) value = value * base;
    return value;
  }

  Fraction primary() {
    if (take("(")) {
      const Fraction value = nested(&Parser::conditional);
      expect(")");
      return value;
    }
    size_t length = 0;
    while (length < rest_.size() && isWordCharacter(rest_[length])) ++length;
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (const auto number = numberFrom<int64_t>(word)) return {*number};
    if (take("(")) return call(word);
    const Expr meaning = word.empty() ? Expr() : resolve_(word);
    failed_ = failed_ || !meaning.isKnown();
    return {meaning};
  }

  Fraction call(std::string_view function) {
    std::vector<Fraction> arguments;
    do {
      arguments.push_back(nested(&Parser::conditional));
    } while (take(","));
    expect(")");
    return applyFunction(lowerCase(std::string(function)), arguments);
  }

  std::string_view rest_;
  const std::function<Expr(std::string_view)>& resolve_;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

Expr parseExpr(std::string_view text, const std::function<Expr(std::string_view name)>& resolve) {
  return text.size() > longestText ? Expr() : Parser(text, resolve).parse();
}

}  // namespace onnxscope
