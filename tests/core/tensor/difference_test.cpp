#include "core/tensor/difference.h"

#include <cmath>
#include <functional>
#include <random>

#include "core/tensor/transpose.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

Tensor floatList(const std::vector<float>& values) { return Tensor::of<float>({std::ssize(values)}, values); }

using Cell = std::function<double(int64_t row, int64_t column)>;

Tensor matrix(int64_t rows, int64_t columns, const Cell& cell) {
  std::vector<float> values;
  for (int64_t i = 0; i < rows * columns; ++i) values.push_back(static_cast<float>(cell(i / columns, i % columns)));
  return Tensor::of<float>({rows, columns}, values);
}

Tensor mapped(const Tensor& tensor, const std::function<double(double value, int64_t row, int64_t column)>& change) {
  const int64_t columns = tensor.dims()[1];
  return matrix(tensor.dims()[0], columns, [&](int64_t row, int64_t column) {
    return change(tensor.number(row * columns + column), row, column);
  });
}

Tensor halved(const Tensor& tensor) { return tensor.cast(ElementType::Float16).value(); }
Tensor flat(const Tensor& tensor) { return tensor.reshaped({tensor.count()}); }
Tensor turned(const Tensor& tensor) { return transposed(tensor, {1, 0}).value(); }

// In either order, and along either axis.
bool areToldApart(const Tensor& a, const Tensor& b) {
  return !differenceBetween(a, b).agrees() && !differenceBetween(b, a).agrees() &&
         !differenceBetween(turned(a), turned(b)).agrees();
}

}  // namespace

class DifferenceTest : public QObject {
  Q_OBJECT

  std::mt19937 random_;

  double normal() { return std::normal_distribution<>()(random_); }
  double uniform() { return std::uniform_real_distribution<>()(random_); }
  Tensor noise(int64_t rows, int64_t columns) {
    return matrix(rows, columns, [&](int64_t, int64_t) { return normal(); });
  }

 private slots:
  void init() { random_.seed(1); }

  void allowsForRoundingAtAnyScale() {
    QCOMPARE(differenceBetween(floatList({1, -INFINITY}), floatList({1, -INFINITY})).text(), "identical");
    QVERIFY(differenceBetween(floatList({1000, -900, 0.001f}), floatList({1000.01f, -900, 0.002f})).agrees());
    QVERIFY(!differenceBetween(floatList({0.001f, 0.002f}), floatList({0.001f, 0.00201f})).agrees());
  }

  void aMaskDoesNotHideTheOtherElements() {
    const std::vector<Cell> masks{[](int64_t row, int64_t column) { return column > row; },
                                  [](int64_t, int64_t column) { return column > 2; },
                                  [](int64_t row, int64_t column) { return (row * 7 + column * 3) % 11 != 0; },
                                  [](int64_t row, int64_t column) { return row != 5 || column != 9; }};
    const Tensor scores = noise(40, 200);
    for (const Cell& mask : masks) {
      for (const double standIn : {-100.0, -1e3, -1e4, -65000.0, -1e9, 1e9, -3e38}) {
        const auto masked = [&](double factor) {
          return mapped(scores, [&](double x, int64_t row, int64_t column) {
            return mask(row, column) != 0 ? x + standIn : x * factor;
          });
        };
        QVERIFY(areToldApart(masked(1), masked(1.01)));
        QVERIFY(!differenceBetween(flat(masked(1)), flat(masked(1.01))).agrees());
        if (std::abs(standIn) < 65504) QVERIFY(areToldApart(masked(1), halved(masked(-1))));
      }
    }
  }

  void boxesDoNotHideScores() {
    for (const int64_t count : {3, 100}) {
      for (const int64_t classes : {1, 3, 12, 80}) {
        const Tensor right =
            matrix(count, 4 + classes, [&](int64_t, int64_t c) { return uniform() * (c < 4 ? 640 : 1); });
        const auto scaled = [&](double factor) {
          return mapped(right, [&](double x, int64_t, int64_t column) { return column == 4 ? x * factor : x; });
        };
        QVERIFY(areToldApart(right, scaled(1.01)));
        QVERIFY(!differenceBetween(flat(right), flat(scaled(1.01))).agrees());
        QVERIFY(areToldApart(right, halved(scaled(0))));
        QVERIFY(differenceBetween(right, halved(right)).agrees());
      }
    }
    QVERIFY(!differenceBetween(floatList({417, 276, 573, 271, 0.9f}), floatList({417.0001f, 276, 573, 271, 0.89f}))
                 .agrees());
  }

  void aBoxDoesNotHideItsScoreInASingleRowOfFloat16() {
    const auto agrees = [](const std::vector<float>& right, const std::vector<float>& other) {
      return differenceBetween(floatList(right), halved(floatList(other))).agrees();
    };
    const std::vector<float> detection{417.1F, 276.3F, 573.2F, 371.6F, 0.9F, 56};
    QVERIFY(agrees(detection, {417.5F, 276, 574, 371, 0.903F, 56}));
    QVERIFY(!agrees(detection, {417.5F, 276, 574, 371, 0.8F, 56}));
    QVERIFY(!agrees(detection, {417.1F, 276.3F, 573.2F, 371.6F, 0, 56}));
    // A corner at the edge of the picture is as far off as the others, and so is a logit near 0.
    QVERIFY(agrees({0.4F, 0.2F, 573.2F, 371.6F, 0.9F}, {0.6F, -0.1F, 573, 372, 0.9F}));
    QVERIFY(agrees({41.7F, -27.6F, 57.3F, 37.1F, 0.09F}, {41.75F, -27.65F, 57.25F, 37.15F, 0.05F}));
  }

  // Blocks that cannot change the result are passed over.
  void findsTheWorstElementWhereverItLies() {
    const Tensor right = noise(7, 1500);
    for (const int64_t place : {0, 255, 256, 1023, 1024, 1500, 7 * 1500 - 1}) {
      for (const double error : {2e-5, 1e-2}) {
        const Tensor other = mapped(right, [&](double x, int64_t row, int64_t column) {
          return x + (row * 1500 + column == place ? error : 1e-6 * uniform());
        });
        const Difference difference = differenceBetween(right, other);
        QCOMPARE(difference.worstIndex, (Dims{place / 1500, place % 1500}));
        QCOMPARE(difference.beyond, error > 1e-3 ? 1 : 0);
        QVERIFY(std::abs(difference.worstAbsolute - error) < 1e-6);
      }
    }
  }

  void judgesEachColumnAtItsOwnScale() {
    const Tensor right = matrix(50, 24, [&](int64_t, int64_t column) { return normal() * std::pow(3, 12 - column); });
    for (int64_t wrong = 0; wrong < 24; ++wrong)
      QVERIFY(
          areToldApart(right, mapped(right, [&](double x, int64_t, int64_t c) { return c == wrong ? x * 1.01 : x; })));
  }

  void tinyValuesCount() {
    for (const double scale : {1e-7, 1e-12, 1e-30}) {
      const Tensor right = mapped(noise(1, 8), [&](double x, int64_t, int64_t) { return x * scale; });
      for (const double factor : {-1.0, 0.0, 1.01})
        QVERIFY(areToldApart(right, mapped(right, [&](double x, int64_t, int64_t) { return x * factor; })));
    }
  }

  // Sums are all as far off, however near to 0 they come. Rows that are alike make whole columns small by chance.
  void cancellationIsNoDifference() {
    const std::vector<std::function<double(double)>> activations{
        [](double x) { return x; }, [](double x) { return std::max(x, 0.0); },
        [](double x) { return std::max(x - 2, 0.0); }, [](double x) { return x * (1 + std::erf(x)); },
        [](double x) { return std::exp(8 * x - 30); }};
    for (const auto& activation : activations) {
      for (const double variety : {0.0, 1e-2, 1.0}) {
        for (const auto& [rows, columns] : {std::pair(1, 8), {2, 5}, {1, 3000}, {2, 3000}, {20, 300}}) {
          const Tensor shared = noise(1, columns);
          const Tensor sums =
              matrix(rows, columns, [&](int64_t, int64_t c) { return shared.number(c) + variety * normal(); });
          const auto run = [&] {
            return mapped(sums, [&](double x, int64_t, int64_t) { return activation(x + 2e-6 * normal()); });
          };
          const Difference difference = differenceBetween(run(), run());
          QVERIFY2(difference.agrees(), difference.text().c_str());
        }
      }
    }
  }

  void aCornerNearZeroIsJudgedAmongBoxes() {
    const Tensor right = matrix(500, 84, [&](int64_t r, int64_t c) {
      return uniform() * (c > 3 ? 1e-4 : r == 0 && c < 2 ? 0.01 : 640);
    });
    QVERIFY(differenceBetween(
                right, mapped(right, [&](double x, int64_t, int64_t c) { return c < 4 ? x + 5e-5 * normal() : x; }))
                .agrees());
  }

  void aSigmoidIsAccurateOnlyToADistance() {
    const Tensor logits = matrix(4, 50, [&](int64_t, int64_t) { return normal() - 14; });
    const Tensor exact = mapped(logits, [](double x, int64_t, int64_t) { return 1 / (1 + std::exp(-x)); });
    const Tensor rough =
        mapped(logits, [](double x, int64_t, int64_t) { return 0.5f * std::tanh(static_cast<float>(x) / 2) + 0.5f; });
    QVERIFY(differenceBetween(exact, rough).agrees());
  }

  void saysWhenBothSidesAreNan() {
    QCOMPARE(differenceBetween(floatList({1, NAN, -INFINITY}), floatList({1, NAN, -INFINITY})).text(),
             "NaN on both sides in 1 of 3 elements, and otherwise identical");
    QVERIFY(differenceBetween(floatList({NAN, NAN}), floatList({NAN, -NAN})).isAllNan());
    const Datum sequence(Datum::Kind::Sequence, {floatList({NAN}), floatList({2})});
    QCOMPARE(differenceBetween(sequence, sequence).nanInBoth, 1);
  }

  void usesTheNarrowerTypesTolerance() {
    const Tensor exact = floatList({0.1234f, 7.654f});
    const Tensor half = exact.cast(ElementType::Float16).value();
    QVERIFY(differenceBetween(exact, half).agrees());
    QVERIFY(!differenceBetween(exact, half, 1e-6).agrees());
  }

  void namesTheWorstElement() {
    QCOMPARE(
        differenceBetween(Tensor::of<float>({2, 2}, {1, 1, 1, 1}), Tensor::of<float>({2, 2}, {1, 1.5, 3, 1})).text(),
        "2 of 4 elements differ, the most at [1, 0]: 3 instead of 1");
    QCOMPARE(differenceBetween(floatList({1, 2}), floatList({5, NAN})).worstIndex, Dims{1});
  }

  void comparesOtherTypesExactly() {
    constexpr int64_t large = int64_t{1} << 60;
    QVERIFY(!differenceBetween(Tensor::of<int64_t>({}, {large}), Tensor::of<int64_t>({}, {large + 1}), 0.5).agrees());
    QVERIFY(!differenceBetween(Tensor::ofStrings({1}, {"a"}), Tensor::ofStrings({1}, {"b"})).agrees());
    QCOMPARE(differenceBetween(floatList({1}), floatList({1, 1})).text(), "the shape is [2] instead of [1]");
    const Datum sequence(Datum::Kind::Sequence, {floatList({1}), floatList({2})});
    QVERIFY(!differenceBetween(sequence, Datum(Datum::Kind::Sequence, {floatList({1}), floatList({3})})).agrees());
  }
};

REGISTER_TEST(DifferenceTest)

}  // namespace onnxscope

#include "difference_test.moc"
