#include "core/symbolic/abbreviations.h"
#include "core/symbolic/facts.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

Expr expr(const QString& text) {
  return parseExpr(text.toStdString(),
                   [](std::string_view name) { return name == "label" ? Expr() : Expr::symbol(std::string(name)); });
}

Condition condition(const QString& text) { return !isEqual(expr(text), 0); }

QString shown(const std::string& text) { return QString::fromStdString(text); }

}  // namespace

class AlgebraTest : public QObject {
  Q_OBJECT

 private slots:
  void simplifiesExpressions() {
    const std::pair<const char*, const char*> cases[] = {
        {"sequence + past", "past + sequence"},
        {"8 * batch", "batch * 8"},
        {"(h - 16) // 16 + 1", "h // 16"},
        {"((h - 1) // 2 + 1 - 1) // 2 + 1", "(h + 3) // 4"},
        {"(w // 16) * (h // 16) + 1", "(h // 16) * (w // 16) + 1"},
        {"((n - 10) // 5 + 1 - 3) // 2 + 1", "n // 10 - 1"},
        {"(n - 400) // 320 + 1", "(n - 80) // 320"},
        {"h + (4 - h % 4) % 4", "((h + 3) // 4) * 4"},
        {"h % 4", "h % 4"},
        {"(a - 1) * (b - 1)", "(a - 1) * (b - 1)"},
        {"64 * b * (p + s) // (8 * (p + s))", "b * 8"},
        {"b * s // (2 * b)", "s // 2"},
        {"min(n, n + 1, 512)", "min(n, 512)"},
        {"max(n - 1, 0)", "max(n - 1, 0)"},
        {"min(n // 2, n)", "n // 2"},
        {"max(max(h // 2, 1) // 2, 1)", "max(h // 4, 1)"},
        {"broadcast(broadcast(b, a), 1, b)", "broadcast(a, b)"},
        {"1 if n == -1 else n", "n"},
        {"a if a < b else b", "min(a, b)"},
        {"floor(h/2 - 1/2) + 1", "(h + 1) // 2"},
        {"Max(1, ceiling(n/2)) + s0**2", "s0 * s0 + max((n + 1) // 2, 1)"},
    };
    for (const auto& [written, simple] : cases) QCOMPARE(shown(expr(written).text()), simple);
  }

  void solvesConditions() {
    const std::array<const char*, 3> cases[] = {
        {"w == 2 * (w // 2)", "w % 2 == 0", "w must be even"},
        {"(w + 15) // 16 * 16 == w", "w % 16 == 0", "w must be a multiple of 16"},
        {"w % 2 == 0 and w % 3 == 0", "w % 6 == 0", "w must be a multiple of 6"},
        {"(h // 4) % 8 == 0", "h % 32 <= 3", "h must be 0 to 3 more than a multiple of 32"},
        {"min(n, 16) == n or n == 1", "n <= 16", "n must be at most 16"},
        {"(n - 400) // 320 + 1 >= 1", "n >= 400", "n must be at least 400"},
        {"h // 16 == 14", "224 <= h <= 239", "h must be from 224 to 239"},
        {"n == 505 or n == 1", "n == 1 or n == 505", "n must be 1 or 505"},
        {"s == p + s or s == 1", "p == 0 or s == 1", "p must be 0, or s must be 1"},
        {"t == p + s", "p + s == t", "p + s must equal t"},
        {"b * 64 == 64", "b == 1", "b must be 1"},
        {"broadcast(t, n) == n", "t == 1 or n == t", "t must be 1, or n must equal t"},
        {"h * w == (h + 6) // 7 * ((w + 6) // 7) * 49 and h >= 1 and w >= 1",
         "h >= 1 and w >= 1 and h % 7 == 0 and w % 7 == 0",
         "h must be at least 1 and w must be at least 1 and h must be a multiple of 7 and w must be a multiple of 7"},
        {"n != 3", "n != 3", "n must not be 3"},
    };
    for (const auto& [written, python, sentence] : cases) {
      QCOMPARE(shown(condition(written).text()), python);
      QCOMPARE(shown(condition(written).sentence()), sentence);
    }
  }

  void equalityHasThreeAnswers() {
    QCOMPARE(equal(expr("2 * (a + b)"), expr("b + a + a + b")), Truth::Yes);
    QCOMPARE(equal(expr("2 * a"), expr("2 * b + 1")), Truth::No);
    QCOMPARE(equal(expr("a"), expr("b")), Truth::Unknown);
    QCOMPARE(equal(Expr(), Expr()), Truth::Unknown);
  }

  void anEmptyTensorExcusesARuleButNotItsSentence() {
    const Condition excused = unlessEmpty(condition("s == 8"), condition("b == 0"));
    QCOMPARE(shown(excused.text()), "s == 8 or b == 0");
    QCOMPARE(shown(excused.sentence()), "s must be 8");
    QCOMPARE(excused.evaluate({{"s", 3}, {"b", 0}}), Truth::Yes);
    QCOMPARE(excused.evaluate({{"s", 3}, {"b", 1}}), Truth::No);
  }

  void factsDropChoicesButKeepSymbols() {
    Facts facts;
    facts.assume(condition("p + s <= 512 and b == 1 and t == p + s"));
    QCOMPARE(facts.simplify(expr("min(s, 512)")), expr("s"));
    QCOMPARE(facts.simplify(expr("b * broadcast(t, p + s)")), expr("b * t"));
    QCOMPARE(facts.decide(condition("b * s == s")), Truth::Yes);
    QCOMPARE(facts.decide(condition("t > 512")), Truth::No);
    QCOMPARE(facts.decide(condition("s > 5")), Truth::Unknown);
    facts.assume(condition("h % 8 == 0"));
    QCOMPARE(facts.withPlainQuotients(expr("(h + 3) // 4 + (h + 15) // 16")), expr("h // 4 + (h + 15) // 16"));
  }

  void whatCannotBeComputedIsUnknown() {
    for (const char* text : {"", "n +", "(n", "n / 2", "n // 0", "label + 1", "batch size", "9223372036854775807 + 1",
                             "n * 4611686018427387904 * 4", "99999999999999999999 * label", "sin(n)"}) {
      QVERIFY2(!expr(text).isKnown(), text);
    }
    QVERIFY(!expr(QString(1500, '(') + "n" + QString(1500, ')')).isKnown());
    Expr growing = expr("a + b");
    for (int i = 0; i < 30; ++i) growing = growing * growing + 1;
    QVERIFY(!growing.isKnown());
  }

  void longExpressionsGetShortNames() {
    Abbreviations abbreviations;
    const Expr patches = expr("((height + 3) // 4) * ((width + 3) // 4) + 1");
    abbreviations.add(expr("height // 2"), [](const std::string&) { return false; });
    abbreviations.add(patches, [](const std::string& name) { return name == "width_1"; });
    QCOMPARE(shown(abbreviations.text(expr("height // 2"))), "height // 2");
    QCOMPARE(shown(abbreviations.text(patches)), "height_1 * width_2 + 1");
    QCOMPARE(abbreviations.definitions().at(0).second, expr("(height + 3) // 4"));
  }
};

REGISTER_TEST(AlgebraTest)
#include "algebra_test.moc"
