#include "app/services/timing.h"

#include <numeric>

#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class TimingTest : public QObject {
  Q_OBJECT

  Sweep sweepOf(std::string_view text, const char* symbol, const std::vector<int64_t>& sizes, FeedPlan plan = {}) {
    const AnalysisPtr analysis = analyse(modelFromText(text), std::move(plan), {}).value();
    return sweep(worker_, *analysis, {}, *analysis->symbolic->findSymbol(symbol), sizes, 1).value();
  }

  Worker worker_;

 private slots:
  void thePercentileIsAMeasuredTime() {
    std::vector<double> seconds(100);
    std::iota(seconds.rbegin(), seconds.rend(), 1);
    QCOMPARE(timingOf(seconds).median, 50.5);
    QCOMPARE(timingOf(seconds).percentile95, 95.0);
    QCOMPARE(timingOf({3, 9, 1}).median, 3.0);
    QCOMPARE(timingOf({3, 9, 1}).percentile95, 9.0);
  }

  void aMaskFollowsTheSweptLengthAndTheCacheStays() {
    const Sweep swept =
        sweepOf(R"(g (float[batch, fresh] x, float[batch, total] mask, float[batch, past] cache) => (y) {
      all = Concat<axis = 1>(cache, x)
      y = Concat<axis = 0>(all, mask) })",
                "fresh", {1, 50}, {.sizes = {{"batch", 2}, {"fresh", 3}, {"past", 9}, {"total", 12}}});
    QVERIFY((swept.points[1].sizes == Sizes{{"batch", 2}, {"fresh", 50}, {"past", 9}, {"total", 59}}));
    QCOMPARE(swept.points[1].timing.runs, 1);
  }

  void aSizeThatFailsIsSkippedWithItsReason() {
    const Sweep swept = sweepOf("g (float[n] x) => (y) <int64[2] s = {-1, 2}> { y = Reshape(x, s) }", "n", {3, 4});
    QCOMPARE(swept.points[0].problem.c_str(), "n must be even");
    QCOMPARE(swept.points[0].timing.runs, 0);
    QCOMPARE(swept.points[1].timing.runs, 1);
  }

  void readsSizes() {
    QCOMPARE(parseSweepSizes(" 8, 1 8,64").value(), (std::vector<int64_t>{1, 8, 64}));
    VERIFY_FAILS(parseSweepSizes("1, -2"), "not \"-2\"");
    VERIFY_FAILS(parseSweepSizes(" , "), "from 1 to 64 sizes");
  }
};

REGISTER_TEST(TimingTest)

}  // namespace onnxscope

#include "timing_test.moc"
