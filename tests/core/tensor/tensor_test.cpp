#include "core/tensor/tensor.h"

#include <QDir>

#include <cmath>

#include "core/model/tensor_proto.h"
#include "core/tensor/exact.h"
#include "core/tensor/overview.h"
#include "core/tensor/transpose.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

using namespace onnxscope;
using enum ElementType;

namespace {

Tensor floats(const std::vector<float>& values) { return Tensor::of<float>({std::ssize(values)}, values); }

Tensor counting(const Dims& dims) {
  Tensor tensor = *Tensor::allocate(Float32, dims);
  for (int64_t i = 0; i < tensor.count(); ++i) tensor.mutableAs<float>()[i] = static_cast<float>(i);
  return tensor;
}

QString texts(const Tensor& tensor) {
  QStringList all;
  for (int64_t i = 0; i < tensor.count(); ++i) all << tensor.text(i).c_str();
  return all.join(' ');
}

}  // namespace

class TensorTest : public QObject {
  Q_OBJECT

 private slots:
  void refusesImpossibleShapes() {
    VERIFY_FAILS(Tensor::allocate(Float32, {2, -1}), "negative");
    VERIFY_FAILS(Tensor::allocate(Float32, {1 << 30, 1 << 30, 1 << 30}), "limit");
    VERIFY_FAILS(Tensor::allocate(Float32, {0, int64_t{1} << 62, 4}), "limit");
    VERIFY_FAILS(Tensor::allocate(Float32, Dims(65, 1)), "65 axes");
    VERIFY_FAILS(Tensor::fromPacked(Float32, {1 << 30}, {}), "its data has 0");
  }

  void alignsItsElements() { QCOMPARE(reinterpret_cast<uintptr_t>(counting({3}).bytes().data()) % 64, 0U); }

  void packsTheNarrowTypes() {
    const Tensor nibbles = *floats({-8, 7, -1}).cast(Int4);
    QCOMPARE(nibbles.packed(), std::string("\x78\x0f"));
    const std::string packed = nibbles.packed();
    QVERIFY(*Tensor::fromPacked(Int4, {3}, std::as_bytes(std::span(packed))) == nibbles);
  }

  void castsAsTheStandardsNodeTestsDo() {
    int compared = 0;
    const QDir tests(nodeTestsPath().c_str());
    for (const QString& name : tests.entryList({"test_cast_*"})) {
      const std::string folder = tests.filePath(name + "/test_data_set_0/").toStdString();
      const Tensor input = readDatumProto(folder + "input_0.pb")->datum.tensor;
      const Tensor expected = readDatumProto(folder + "output_0.pb")->datum.tensor;
      const auto cast = input.cast(expected.type(), !name.contains("no_saturate"));
      VERIFY_OK(cast);
      QCOMPARE(name + ": " + texts(*cast), name + ": " + texts(expected));
      ++compared;
    }
    QVERIFY(compared > 40);
  }

  void everyCodeOfASmallFloatSurvivesFloat32AndText() {
    for (const ElementType type :
         {Float8E4M3FN, Float8E4M3FNUZ, Float8E5M2, Float8E5M2FNUZ, Float4E2M1, Float8E8M0, Float16, BFloat16}) {
      for (uint16_t code = 0, step = bitWidth(type) > 8 ? 37 : 1; code < (1 << bitWidth(type)) - step + 1;
           code += step) {
        const Tensor one = *Tensor::fromPacked(type, {}, std::as_bytes(std::span(&code, 1)).first(elementBytes(type)));
        if (std::isnan(one.number(0))) continue;
        QVERIFY(*one.cast(Float32)->cast(type, false) == one);
        QVERIFY2(*one.cast(String)->cast(type, false) == one, one.text(0).c_str());
      }
    }
  }

  void roundsTiesToEven() { QCOMPARE(texts(*floats({17, 19, 464, 465}).cast(Float8E4M3FN, false)), "16 20 448 nan"); }

  void keepsLargeIntegers() {
    const Tensor large = Tensor::of<int64_t>({2}, {INT64_MAX, INT64_MIN + 1});
    QVERIFY(*large.cast(String)->cast(Int64) == large);
    QVERIFY(*castExactly(*large.cast(String), Int64) == large);
  }

  void anExactCastNamesTheValueThatWouldChange() {
    VERIFY_OK(castExactly(Tensor::of<double>({2}, {0.1, NAN}), Float16));
    VERIFY_FAILS(castExactly(floats({1, 2.5}), Int64), "cannot hold 2.5 (element 1)");
    VERIFY_FAILS(castExactly(floats({70000}), Float16), "70000");
    VERIFY_FAILS(castExactly(Tensor::of<int64_t>({1}, {-1}), UInt64), "-1");
    VERIFY_FAILS(castExactly(Tensor::of<int64_t>({1}, {(int64_t{1} << 53) + 1}), Float64), "9007199254740993");
    VERIFY_FAILS(castExactly(Tensor::of<int32_t>({1}, {2}), Bool), "bool cannot hold 2");
  }

  void transposes() { QCOMPARE(texts(*transposed(counting({2, 1, 3}), {2, 0, 1})), "0 3 1 4 2 5"); }

  void measuresTheFiniteElements() {
    const Statistics found = statisticsOf(floats({0, 2, NAN, 4, INFINITY, -INFINITY, -INFINITY}));
    QVERIFY(found.finite == 3 && found.nans == 1 && found.positiveInfinities == 1 && found.negativeInfinities == 2);
    QVERIFY(found.min == 0 && found.max == 4 && found.zeros == 1);
    QCOMPARE(found.mean, 2.0);
    QCOMPARE(found.deviation, std::sqrt(8.0 / 3));
  }

  void theDeviationSurvivesALargeMean() {
    std::vector<double> values(10000);
    for (size_t i = 0; i < values.size(); ++i) values[i] = 1e9 + (i < 5000 ? 1 : -1);
    QVERIFY(std::abs(statisticsOf(Tensor::of({10000}, values)).deviation - 1) < 1e-5);
  }

  void findsOneNonFiniteElementAnywhere() {
    for (const ElementType type : {Float32, Float64, Float16, BFloat16, Float8E5M2, Complex64}) {
      std::vector<float> values(11, -40000);
      QVERIFY(allFinite(*floats(values).cast(type)));
      for (float& value : values) {
        value = NAN;
        QVERIFY(!allFinite(*floats(values).cast(type)));
        value = 1;
      }
    }
  }

  void slicesAlongAnyAxes() {
    const Slice slice{.tensor = counting({2, 3, 4}), .rowAxis = 2, .columnAxis = 0, .position = {0, 1, 0}};
    std::vector<double> read(5);
    slice.read(1, read);
    QCOMPARE(read, (std::vector<double>{16, 5, 17, 6, 18}));
  }

  void overviewsKeepOutliers() {
    Tensor tensor = *Tensor::zeros(Float32, {301, 103});
    tensor.mutableAs<float>()[500] = -9;
    tensor.mutableAs<float>()[tensor.count() - 2] = NAN;
    const Grid grid = gridOf(Slice::of(tensor), 7, 5);
    QCOMPARE(grid.cells[4].element, 500);
    QVERIFY(std::isnan(grid.cells.back().value));
    const std::vector<Sample> line = envelopeOf(Slice::of(tensor), 10);
    QCOMPARE(line[1].value, -9.0);
    QVERIFY(std::isnan(line.back().value));
    QCOMPARE(findElement(tensor, NAN), tensor.count() - 2);
  }

  void integersGetABinEach() {
    const Tensor tensor = Tensor::of<int64_t>({5}, {3, 3, 4, 6, 3});
    QCOMPARE(histogramOf(tensor, statisticsOf(tensor), 80).counts, (std::vector<int64_t>{3, 1, 0, 1}));
  }

  void histogramsCopeWithExtremeRanges() {
    for (const std::vector<double>& values : {std::vector{-1.7e308, 1.7e308}, {1e300, 1e300}, {0, 5e-324}}) {
      const Tensor tensor = Tensor::of({2}, values);
      const Histogram histogram = histogramOf(tensor, statisticsOf(tensor), 80);
      QCOMPARE(std::accumulate(histogram.counts.begin(), histogram.counts.end(), int64_t{0}), 2);
    }
  }
};

REGISTER_TEST(TensorTest)
#include "tensor_test.moc"
