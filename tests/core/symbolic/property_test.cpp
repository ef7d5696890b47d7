#include <random>

#include "core/symbolic/facts.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

constexpr size_t pointCount = 40;

// An expression, and its value at each point by plain arithmetic; nothing where it has none.
struct Number {
  Expr expr;
  std::vector<std::optional<int64_t>> values;
  std::string recipe;
};

struct Statement {
  Condition condition;
  std::vector<std::optional<int64_t>> values;
  std::string recipe;
};

int64_t floored(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed), symbolCount_(1 + seed % 3) {
    for (size_t i = 0; i < pointCount; ++i) {
      const int most = i < 15 ? 3 : i < 30 ? 12 : 200;
      points.push_back({{"a", pick(most)}, {"b", pick(most)}, {"c", pick(most)}});
    }
  }

  Number number(int depth) {
    if (depth == 0 || pick(7) == 0) return pick(3) == 0 ? constant(pick(12) - 3) : symbol();
    const Number a = number(depth - 1);
    const int operation = pick(11);
    if (operation == 10) return choice(a, depth);
    const bool divides = operation >= 3 && operation <= 6;
    const Number b = divides && pick(4) != 0 ? constant(pick(9) + 1) : number(depth - 1);
    using Plain = std::optional<int64_t> (*)(int64_t, int64_t);
    using Value = std::optional<int64_t>;
    const std::tuple<const char*, Expr (*)(const Expr&, const Expr&), Plain> operations[] = {
        {"add", operator+, [](int64_t x, int64_t y) { return Value(x + y); }},
        {"sub", operator-, [](int64_t x, int64_t y) { return Value(x - y); }},
        {"mul", operator*, [](int64_t x, int64_t y) { return std::abs(x * y) < 1'000'000 ? Value(x * y) : Value(); }},
        {"floorDiv", floorDiv, [](int64_t x, int64_t y) { return y ? Value(floored(x, y)) : Value(); }},
        {"mod", mod, [](int64_t x, int64_t y) { return y ? Value(x - y * floored(x, y)) : Value(); }},
        {"ceilDiv", ceilDiv, [](int64_t x, int64_t y) { return y ? Value(-floored(-x, y)) : Value(); }},
        {"truncDiv", truncDiv, [](int64_t x, int64_t y) { return y ? Value(x / y) : Value(); }},
        {"min", minimum, [](int64_t x, int64_t y) { return Value(std::min(x, y)); }},
        {"max", maximum, [](int64_t x, int64_t y) { return Value(std::max(x, y)); }},
        {"broadcast", broadcast,
         [](int64_t x, int64_t y) { return x == 1             ? Value(y)
                                           : y == 1 || x == y ? Value(x)
                                                              : Value(); }},
    };
    const auto& [name, symbolic, plain] = operations[operation];
    return {symbolic(a.expr, b.expr), each(a.values, b.values, plain), call(name, a.recipe, b.recipe)};
  }

  Statement statement(int depth) {
    if (depth > 1 && pick(2) == 0) {
      const Statement a = statement(depth - 1);
      const Statement b = statement(depth - 1);
      if (pick(2) == 0) {
        return {a.condition && b.condition, each(a.values, b.values, std::bit_and()), call("and", a.recipe, b.recipe)};
      }
      return {!a.condition || b.condition, each(a.values, b.values, std::less_equal()),
              call("implies", a.recipe, b.recipe)};
    }
    const Number a = number(depth);
    const Number b = number(pick(2));
    switch (pick(3)) {
      case 0:
        return {isEqual(a.expr, b.expr), each(a.values, b.values, std::equal_to()), call("eq", a.recipe, b.recipe)};
      case 1: return {isLess(a.expr, b.expr), each(a.values, b.values, std::less()), call("lt", a.recipe, b.recipe)};
      default:
        return {canBroadcast(a.expr, b.expr),
                each(a.values, b.values, [](int64_t x, int64_t y) { return x == y || x == 1 || y == 1; }),
                call("fits", a.recipe, b.recipe)};
    }
  }

  std::vector<Sizes> points;

 private:
  using Values = std::vector<std::optional<int64_t>>;

  int pick(int count) { return static_cast<int>(random_() % count); }

  static std::string call(const std::string& name, const std::string& a, const std::string& b) {
    return name + "(" + a + ", " + b + ")";
  }

  template <class Operation>
  static Values each(const Values& a, const Values& b, Operation operation) {
    Values values(pointCount);
    for (size_t i = 0; i < pointCount; ++i) {
      if (a[i] && b[i]) values[i] = operation(*a[i], *b[i]);
    }
    return values;
  }

  static Number constant(int64_t value) { return {value, Values(pointCount, value), std::to_string(value)}; }

  Number symbol() {
    const std::string name(1, static_cast<char>('a' + pick(symbolCount_)));
    Number result{Expr::symbol(name), {}, name};
    for (const Sizes& point : points) result.values.emplace_back(point.at(name));
    return result;
  }

  Number choice(const Number& then, int depth) {
    const Statement test = statement(depth - 1);
    const Number otherwise = number(depth - 1);
    Number result{select(test.condition, then.expr, otherwise.expr), Values(pointCount),
                  call("if " + test.recipe, then.recipe, otherwise.recipe)};
    for (size_t i = 0; i < pointCount; ++i) {
      if (test.values[i] && then.values[i] && otherwise.values[i]) {
        result.values[i] = *test.values[i] ? then.values[i] : otherwise.values[i];
      }
    }
    return result;
  }

  std::mt19937 random_;
  int symbolCount_;
};

Truth truthFrom(int64_t value) { return value ? Truth::Yes : Truth::No; }

Expr reread(const std::string& text) {
  return parseExpr(text, [](std::string_view name) { return Expr::symbol(std::string(name)); });
}

unsigned seedCount() {
  return qEnvironmentVariableIsSet("PROPERTY_SEEDS") ? qEnvironmentVariableIntValue("PROPERTY_SEEDS") : 1500;
}

}  // namespace

class PropertyTest : public QObject {
  Q_OBJECT

 private slots:
  void simplifyingKeepsValues() {
    unsigned known = 0;
    for (unsigned seed = 0; seed < seedCount(); ++seed) {
      Generator generator(seed);
      const Number number = generator.number(2 + static_cast<int>(seed % 2));
      if (!number.expr.isKnown()) continue;
      ++known;
      const std::string story = number.recipe + " became " + number.expr.text();
      const Expr printed = reread(number.expr.text());
      for (size_t i = 0; i < pointCount; ++i) {
        if (!number.values[i]) continue;
        QVERIFY2(number.expr.evaluate(generator.points[i]) == number.values[i], story.c_str());
        QVERIFY2(rangeOf(number.expr).contains(*number.values[i]), story.c_str());
        QVERIFY2(!printed.isKnown() || printed.evaluate(generator.points[i]) == number.values[i], story.c_str());
        QVERIFY2(i % 8 || substitute(number.expr, generator.points[i]).constant() == number.values[i], story.c_str());
      }
    }
    QVERIFY(known > seedCount() * 0.9);
  }

  void solvingKeepsTruth() {
    size_t compared = 0;
    for (unsigned seed = 0; seed < seedCount(); ++seed) {
      Generator generator(seed);
      const Statement statement = generator.statement(2);
      if (!isKnown(statement.condition)) continue;
      const std::string story = statement.recipe + " became " + statement.condition.text();
      const Expr printed = reread(statement.condition.text());
      for (size_t i = 0; i < pointCount; ++i) {
        if (!statement.values[i]) continue;
        ++compared;
        QVERIFY2(statement.condition.evaluate(generator.points[i]) == truthFrom(*statement.values[i]), story.c_str());
        if (truthOf(statement.condition) != Truth::Unknown || !printed.isKnown()) continue;
        QVERIFY2(printed.evaluate(generator.points[i]) == statement.values[i], story.c_str());
      }
    }
    QVERIFY2(compared > seedCount() * pointCount / 2, qPrintable(QString::number(compared)));
  }

  void factsKeepValuesWhereTheyHold() {
    size_t compared = 0;
    for (unsigned seed = 0; seed < seedCount(); ++seed) {
      Generator generator(seed);
      const Statement first = generator.statement(1);
      const Statement second = generator.statement(2);
      const Number number = generator.number(2);
      const Statement statement = generator.statement(2);
      Facts outer;
      outer.assume(first.condition);
      Facts facts(&outer);
      facts.assume(second.condition);
      facts.propagate();
      const Expr expr = facts.withPlainQuotients(facts.simplify(number.expr));
      const Condition condition = facts.simplify(statement.condition);
      const std::string story = "given " + first.condition.text() + " and " + second.condition.text() + ", " +
                                number.expr.text() + " became " + expr.text() + "; " + statement.condition.text() +
                                " became " + condition.text();
      for (size_t i = 0; i < pointCount; ++i) {
        if (first.values[i] != 1 || second.values[i] != 1) continue;
        QVERIFY2(!number.values[i] || !expr.isKnown() || expr.evaluate(generator.points[i]) == number.values[i],
                 story.c_str());
        if (!statement.values[i] || !isKnown(condition)) continue;
        QVERIFY2(condition.evaluate(generator.points[i]) == truthFrom(*statement.values[i]), story.c_str());
        compared += number.values[i] && expr.isKnown();
      }
    }
    QVERIFY2(compared > size_t{2} * seedCount(), qPrintable(QString::number(compared)));
  }
};

REGISTER_TEST(PropertyTest)
#include "property_test.moc"
