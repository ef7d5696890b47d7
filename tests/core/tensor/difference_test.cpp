#include "core/tensor/difference.h"

#include <cmath>

#include "tests/support/test.h"

namespace onnxscope {
namespace {

Tensor floatList(const std::vector<float>& values) { return Tensor::of<float>({std::ssize(values)}, values); }

}  // namespace

class DifferenceTest : public QObject {
  Q_OBJECT

 private slots:
  void allowsForRoundingAtAnyScale() {
    QCOMPARE(differenceBetween(floatList({1, NAN, -INFINITY}), floatList({1, NAN, -INFINITY})).text(), "identical");
    QVERIFY(differenceBetween(floatList({1000, -900, 0.001f}), floatList({1000.01f, -900, 0.002f})).agrees());
    QVERIFY(!differenceBetween(floatList({0.001f, 0.002f}), floatList({0.001f, 0.00201f})).agrees());
  }

  void aMaskDoesNotHideTheOtherElements() {
    QVERIFY(
        !differenceBetween(floatList({-3e38f, -3e38f, -3e38f, 1}), floatList({-3e38f, -3e38f, -3e38f, 2})).agrees());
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
