#include "tests/core/shapes/inferred.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

// The then-branch needs one row.
std::string branchingOn(const std::string& condition) {
  return R"(g (float[n,6] x, float[m] z, bool flag) => (y) <int64 two = {2}, int64[2] shape = {1, 6}> {
    size = Size(z)
    isLong = Greater(size, two)
    y = If()" +
         condition + R"() <then_branch = t () => (p) { [fold] p = Reshape(x, shape) },
                                  else_branch = e () => (q) { q = Concat<axis=0>(x, x) }>
  })";
}

}  // namespace

class ControlFlowTest : public QObject {
  Q_OBJECT

 private slots:
  void aBranchBindsOnlyWhenItRuns() {
    const Inferred inferred(branchingOn("isLong"));
    QCOMPARE(inferred.sentences(), {"m must be at most 2, or n must be 1"});
    QCOMPARE(inferred.shape("y"), "[1 if m >= 3 else n * 2, 6]");
  }

  void branchesOfTwoRanksAreFollowedToTheirReaders() {
    const auto squeezing = [](const std::string& rest) {
      return R"(g (float[n,4,t] x, float[m,4] z) => (y) <int64[1] one = {1}, int64[1] last = {2}> {
        length = Shape<start = 2>(x)  isOne = Equal(length, one)
        s = If(isOne) <then_branch = a () => (p) { p = Squeeze(x, last) }, else_branch = b () => (q) { q = Identity(x) }>
        )" + rest +
             "}";
    };
    const Inferred matrix(squeezing("y = Gemm<transB = 1>(s, z)"));
    QCOMPARE(matrix.sentences(), {"t must be 1"});
    QCOMPARE(matrix.shape("y"), "[n, m]");
    QVERIFY(matrix.shapes->conflicts().empty());

    // Where both ranks do, neither is guessed, and each keeps what it requires.
    const Inferred either(squeezing("y = Add(s, z)"));
    QCOMPARE(either.shape("y"), "?");
    const auto allows = [&](const Sizes& sizes) {
      return std::ranges::all_of(either.shapes->requirements(),
                                 [&](const Requirement& each) { return each.condition.evaluate(sizes) == Truth::Yes; });
    };
    QVERIFY(allows({{"n", 3}, {"t", 1}, {"m", 3}}) && allows({{"n", 3}, {"t", 4}, {"m", 4}}));
    QVERIFY(!allows({{"n", 3}, {"t", 1}, {"m", 4}}) && !allows({{"n", 3}, {"t", 4}, {"m", 3}}));
  }

  void aKnownConditionTakesOneBranch() {
    const Inferred other(branchingOn("isLong"), {.sizes = {{"n", 3}, {"m", 1}}});
    QVERIFY(other.shapes->conflicts().empty());
    QCOMPARE(other.shape("y"), "[6, 6]");
    QVERIFY(Inferred(branchingOn("isLong"), {.sizes = {{"n", 3}, {"m", 5}}}).shapes->conflicts()[0].certain);
  }

  void aConditionFromDataMakesNothingCertain() {
    const Inferred inferred(branchingOn("flag"));
    QVERIFY(inferred.sentences().empty());
    QCOMPARE(inferred.shapes->branchRequirements()[0].condition.text().c_str(), "n == 1");
    QCOMPARE(inferred.shape("y"), "[if_size, 6]");
    const Inferred fed(branchingOn("flag"), {.sizes = {{"n", 3}}});
    QCOMPARE(fed.shapes->conflicts().size(), 1U);
    QVERIFY(!fed.shapes->conflicts()[0].certain);
  }

  void outputsThatChooseBetweenTheSameSizesShareASymbol() {
    const Inferred inferred(R"(g (bool flag, float[m] x, float[n] z) => (a, b, c) {
      a, b, c = If(flag) <then_branch = t () => (p, q, r) { p = Relu(x) q = Neg(x) r = Relu(z) },
                          else_branch = e () => (u, v, w) { u = Relu(z) v = Neg(z) w = Relu(x) }>
    })");
    QCOMPARE(inferred.shape("a") + inferred.shape("b") + inferred.shape("c"), "[if_size][if_size][if_size_2]");
  }

  void aLoopGrowsWhatItCarries() {
    const Inferred inferred(R"(g (float[n,2] x, float[m,2] z) => (y, rows, all) <int64 zero = {0}> {
      s = Shape(z)
      count = Gather(s, zero)
      empty = SequenceEmpty()
      y, list, rows = Loop(count, , x, empty) <body = l (int64 i, bool go, state, items) => (on, next, more, row) {
        on = Identity(go)
        row = Gather(z, i)
        next = Concat<axis=0>(state, x)
        more = SequenceInsert(items, row)
      }>
      all = ConcatFromSequence<axis=0>(list)
    })");
    QCOMPARE(inferred.shape("y"), "[n * (m + 1), 2]");
    QCOMPARE(inferred.shape("rows"), "[m, 2]");
    QCOMPARE(inferred.shape("all"), "[m * 2]");
    QVERIFY(inferred.sentences().empty());
  }

  void aLoopThatMayStopEarlyHasABoundedCount() {
    const Inferred inferred(R"(g (float[3] x, bool start) => (rows) <int64 most = {9}, float limit = {1}> {
      rows = Loop(most, start) <body = l (int64 i, bool go) => (on, row) {
        row = Gather(x, i)
        on = Less(row, limit)
      }>
    })");
    QCOMPARE(inferred.shape("rows"), "[loop_size]");
    QCOMPARE(inferred.shapes->findSymbol("loop_size")->atMost, Expr(9));
    QVERIFY(inferred.shapes->conflicts().empty());
  }

  void aBranchInALoopNeedNotRunInEveryIteration() {
    const Inferred inferred(R"(g (float[3,2] x, float[5] z) => (rows) <int64 count = {9}, int64 three = {3}> {
      rows = Loop(count, ) <body = l (int64 i, bool go) => (on, total) {
        on = Identity(go)
        isInside = Less(i, three)
        row = If(isInside) <then_branch = t () => (p) { p = Gather(x, i) }, else_branch = e () => (q) { q = Relu(z) }>
        total = ReduceSum(row)
      }>
    })");
    QVERIFY(inferred.shapes->conflicts().empty());
    QVERIFY(inferred.shape("row").startsWith("[2 if iteration"));
  }

  void aGeneratorsSubgraphIsShownFromItsOwnInputs() {
    const Inferred inferred(R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
      g (int32[batch,n] x, int32[1] most) => (y) {
        y = com.microsoft.GreedySearch(x, most) <decoder = d (int32[batch,2] ids, float[3] w) => (flipped) {
          flipped = Transpose(ids)
          clash = Add(ids, w)
        }>
      })");
    QCOMPARE(inferred.shape("flipped"), "[2, batch_2]");
    QVERIFY(inferred.of("flipped").declared && inferred.shapes->conflicts().empty());
  }

  void eachCallOfAFunctionHasItsOwnShapes() {
    const Inferred inferred(R"(<ir_version: 10, opset_import: ["": 20, "my": 1]>
      g (float[a,b] x) => (y, z, w) { y = my.Twice<along=0>(x) z = my.Twice(y) w = my.Endless(x) }
      <domain: "my", opset_import: ["": 20]> Twice <along: int = 1> (in) => (out) { out = Concat<axis: int = @along>(in, in) }
      <domain: "my", opset_import: ["": 20, "my": 1]> Endless (p) => (q) { q = my.Endless(p) })");
    QCOMPARE(inferred.shape("z"), "[a * 2, b * 2]");
    QCOMPARE(inferred.shape("out"), "[a * 2, b]");
    QVERIFY(inferred.why("w").contains("from inside itself"));
  }
};

REGISTER_TEST(ControlFlowTest)
#include "control_flow_test.moc"
