#include "core/rewrite/rewriter.h"

#include "core/model/lineage.h"
#include "core/rewrite/driver.h"
#include "tests/support/formula.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope::rewrite {

class RewriterTest : public QObject {
  Q_OBJECT

  const ModelPtr chain_ = modelFromText(
      "g (float[n] x) => (float[n] y) <float w = {2}> { [relu] a = Relu(x)  [mul] b = Mul(a, w)  [neg] y = Neg(b) }");

  ValueId value(std::string_view name) const { return valueNamed(*chain_, name); }
  NodeId node(std::string_view name) const { return nodeNamed(*chain_, name); }

  static Rule doubling() {
    const Pattern x = any();
    return {"Double", op("Relu", {x}) * 2,
            [=](Site& site) -> Replacement { return site.add("Add", {site[x], site[x]}); }};
  }

  static ModelPtr applying(const Rule& rule, const ModelPtr& model, Tally& tally) {
    Rewriter rewriter(model);
    if (!applyRules(rewriter, {&rule, 1}, tally)) return nullptr;
    return rewriter.finish();
  }

 private slots:
  void keepsUsesUpToDate() {
    Rewriter rewriter(chain_);
    rewriter.setInput({node("mul"), 1}, value("a"));
    QCOMPARE(rewriter.uses(value("a")).size(), 2);
    QVERIFY(!rewriter.isRead(value("w")));
    rewriter.replace(value("b"), value("x"));
    rewriter.prune(value("b"));
    QVERIFY(!rewriter.contains(node("relu")));
    QCOMPARE(rewriter.uses(value("x")).size(), 1);
    QCOMPARE(formulaOf(*rewriter.finish()), "Neg(x)");
  }

  void keepsTheNameOfAnOutput_data() {
    QTest::addColumn<QString>("formula");
    QTest::newRow("b") << "Mul(Relu(x),2)";
    QTest::newRow("x") << "Identity(x)";
  }

  void keepsTheNameOfAnOutput() {
    Rewriter rewriter(chain_);
    rewriter.replace(value("y"), value(QTest::currentDataTag()));
    const ModelPtr edited = rewriter.finish();
    QTEST(QString::fromStdString(formulaOf(*edited)), "formula");
    QCOMPARE(edited->mainGraph().outputs, std::vector{value("y")});
    QCOMPARE(edited->value(value("y")).name, "y");
  }

  void takesNoDefaultForAConstant() {
    const ModelPtr model = modelFromText("g (float x, float k = {2}) => (float y) { y = Mul(x, k) }");
    Rewriter rewriter(model);
    QVERIFY(!rewriter.constant(valueNamed(*model, "k")));
    rewriter.replace(valueNamed(*model, "y"), valueNamed(*model, "x"));
    QVERIFY(rewriter.finish()->value(valueNamed(*model, "k")).weight);
  }

  void matchesFormulas_data() {
    QTest::addColumn<bool>("matches");
    QTest::newRow("a = Mul(x, half)  b = Add(x, one)  y = Mul(a, b)") << true;
    QTest::newRow("a = Add(one, x)  b = Mul(a, x)  y = Mul(half, b)") << true;
    QTest::newRow("a = Add(x, one)  b = Mul(half, a)  y = Mul(b, x)") << true;
    QTest::newRow("a = Add(z, one)  b = Mul(half, a)  y = Mul(b, x)") << false;
    QTest::newRow("a = Add(x, half)  b = Mul(half, a)  y = Mul(b, x)") << false;
    QTest::newRow("a = Add(x, deep)  b = Mul(half, a)  y = Mul(b, x)") << false;
  }

  void matchesFormulas() {
    const ModelPtr model =
        modelFromText(fmt::format("g (float[n] x, float[n] z) => (float[] y) <float half = {{0.5}}, float one = {{1}}, "
                                  "float[1,1] deep = {{1}}> {{ {} }}",
                                  QTest::currentDataTag()));
    const Pattern x = any();
    const auto found = match(x * (x + 1) * 0.5, Rewriter(model), model->node(model->producer(valueNamed(*model, "y"))));
    QTEST(found.has_value(), "matches");
    if (found) QCOMPARE((*found)[x], valueNamed(*model, "x"));
  }

  void recordsWhereANewNodeCameFrom() {
    Tally tally;
    const ModelPtr edited = applying(doubling(), chain_, tally);
    QCOMPARE(formulaOf(*edited), "Neg(Add(x,x))");
    QCOMPARE(tally.applied["Double"], 1);
    const ValueId sum = valueNamed(*edited, "b");
    const Lineage lineage = lineageBetween(*chain_, *edited).value();
    QVERIFY(std::ranges::equal(lineage.nodes.origins(edited->producer(sum)), std::vector{node("mul"), node("relu")}));
    QCOMPARE(lineage.nodes.successor(node("neg")), node("neg"));
    QCOMPARE(lineage.values.successor(value("b")), sum);
    QVERIFY(!lineage.values.successor(value("a")));
    QCOMPARE(lineageBetween(*edited, *chain_)->values.successor(sum), value("b"));
    QVERIFY(!lineageBetween(*chain_, *modelFromText("g (float x) => (float y) { y = Neg(x) }")));
  }

  void tellsApartWhatTwoEditsOfOneModelAdded() {
    const auto adding = [&](const char* opType, const char* served) {
      Rewriter rewriter(chain_);
      const Node old = chain_->node(node(served));
      rewriter.replace(old.output(0), NodeBuilder(rewriter, old).add(opType, {old.input(0)}));
      rewriter.prune(old.output(0));
      return rewriter.finish();
    };
    const ModelPtr first = adding("Abs", "relu");
    const ModelPtr second = adding("Exp", "mul");
    const Lineage lineage = lineageBetween(*first, *second).value();
    QCOMPARE(lineage.nodes.successor(first->producer(valueNamed(*first, "a"))), node("relu"));
    QCOMPARE(lineage.nodes.origin(second->producer(valueNamed(*second, "b"))), node("mul"));
  }

  void leavesAloneWhatOthersRead() {
    Tally tally;
    const ModelPtr shared =
        modelFromText("g (float x) => (float y, float a) <float w = {2}> { a = Relu(x)  y = Mul(a, w) }");
    QCOMPARE(formulaOf(*applying(doubling(), shared, tally)), "Mul(Relu(x),2); Relu(x)");
  }

  void aRefusalChangesNothing() {
    Tally tally;
    const Rule never{"Never", op("Relu"), [](Site&) -> Replacement { return refusal("it is a test"); }};
    QCOMPARE(formulaOf(*applying(never, chain_, tally)), formulaOf(*chain_));
    QVERIFY(tally.applied.empty());
  }

  void endsRulesThatNeverSettle() {
    Tally tally;
    const Rule endless{"Again", op("Relu"),
                       [](Site& site) -> Replacement { return site.add("Relu", site.root.inputs); }};
    QCOMPARE(formulaOf(*applying(endless, chain_, tally)), "Neg(Mul(Relu(x),2))");
  }

  void canBeCancelled() {
    Tally tally;
    Rewriter rewriter(chain_);
    const Rule rule = doubling();
    const auto stopped = applyRules(rewriter, {&rule, 1}, tally, {.isCancelled = [] { return true; }});
    QVERIFY(!stopped && stopped.error().cancelled);
  }
};

REGISTER_TEST(RewriterTest)

}  // namespace onnxscope::rewrite

#include "rewriter_test.moc"
