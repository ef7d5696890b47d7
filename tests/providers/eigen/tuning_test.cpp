// The node tests are too small to be cut into tiles or shared between threads, and use one instruction set.
#include <QRandomGenerator>

#include <cmath>

#include "core/tensor/difference.h"
#include "providers/eigen/compute/simd.h"
#include "tests/providers/eigen/running.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

// Small whole numbers, whose sums are exact in any order.
Tensor noise(const Dims& dims) {
  static QRandomGenerator random(1);
  Tensor tensor = Tensor::allocate(ElementType::Float32, dims).value();
  for (float& value : tensor.mutableAs<float>()) value = static_cast<float>(random.bounded(-4, 5));
  return tensor;
}

Tensor outputOf(const std::string& nodes, const Tensor& a, const Tensor& b, int threads) {
  const ModelPtr model = modelFromText("g (a, b) => (y) { " + nodes + " }");
  RunResult result = makeEigenProvider({.threads = threads})->run(model, {{"a", a}, {"b", b}}, {}).value();
  if (result.failure) throw std::runtime_error(result.failure->message);
  return result.outputs.at("y").tensor;
}

double dot(const Tensor& a, const Tensor& b) {
  double sum = 0;
  for (int64_t i = 0; i < a.count(); ++i) sum += a.as<float>()[i] * b.as<float>()[i];
  return sum;
}

}  // namespace

class TuningTest : public QObject {
  Q_OBJECT

 private slots:
  // DeformConv with no offsets is a convolution that shares neither tiles nor runs with Conv, and ConvTranspose is
  // Conv's adjoint: <Conv(x), z> = <x, ConvTranspose(z)>.
  void convolvesAcrossTiles() {
    const Tensor x = noise({2, 6, 61, 47});
    const Tensor w = noise({10, 3, 3, 3});
    for (const std::string geometry : {"<group = 2, pads = [1, 2, 0, 1]>",
                                       "<group = 2, strides = [2, 3], dilations = [2, 1], pads = [2, 0, 2, 1]>"}) {
      for (const int threads : {1, 7}) {
        const Tensor y = outputOf("y = Conv" + geometry + "(a, b)", x, w, threads);
        const std::string offsets = fmt::format("s = Constant<value_ints = [2, 18, {}, {}]>() o = ConstantOfShape(s)",
                                                y.dims()[2], y.dims()[3]);
        QVERIFY(differenceBetween(outputOf(offsets + "y = DeformConv" + geometry + "(a, b, o)", x, w, 1), y, 1e-9)
                    .agrees());
        const Tensor z = noise(y.dims());
        const Tensor back = outputOf("y = ConvTranspose" + geometry + "(a, b)", z, w, threads);
        QCOMPARE(back.dims(), x.dims());
        QCOMPARE(dot(x, back), dot(y, z));
      }
    }
  }

  // A depthwise Conv and the pools take a path of their own, which DeformConv and MaxPool's indices do not.
  void sweepsSingleChannels() {
    const Tensor x = noise({2, 3, 19, 37});
    const Tensor w = noise({3, 1, 3, 2});
    for (const std::string geometry :
         {"pads = [2, 1, 0, 1]", "strides = [2, 3], dilations = [2, 2], pads = [1, 1, 2, 1]", "strides = [7, 50]"}) {
      const Tensor y = outputOf(fmt::format("y = Conv<group = 3, {}>(a, b)", geometry), x, w, 2);
      const std::string deformed = fmt::format(
          "s = Constant<value_ints = [2, 12, {}, {}]>() o = ConstantOfShape(s) y = DeformConv<group = 3, {}>(a, b, o)",
          y.dims()[2], y.dims()[3], geometry);
      QVERIFY2(differenceBetween(outputOf(deformed, x, w, 1), y, 1e-9).agrees(), geometry.c_str());

      const std::string pool = fmt::format("MaxPool<kernel_shape = [3, 2], {}>(a)", geometry);
      const std::string lookUp = " s = Constant<value_ints = [-1]>() f = Reshape(a, s) y = Gather(f, i)";
      QVERIFY2(outputOf("y = " + pool, x, w, 2) == outputOf("m, i = " + pool + lookUp, x, w, 1), geometry.c_str());
    }
  }

  void threadsChangeNoResult() {
    const Tensor a = noise({3, 130, 101});
    const Tensor b = noise({101, 413});
    for (const char* nodes : {"y = MatMul(a, b)", "t = Transpose<perm = [0, 2, 1]>(a) y = MatMul(a, t)",
                              "f = Flatten<axis = 2>(a) t = Transpose(b) y = Gemm<transB = 1>(f, t)",
                              "m = MatMul(a, b) r = GlobalMaxPool(m) y = Sub(m, r)",
                              "m = MatMul(a, b) p = MaxPool<kernel_shape = [3]>(m) y = Softmax<axis = 1>(p)"}) {
      QVERIFY2(differenceBetween(outputOf(nodes, a, b, 1), outputOf(nodes, a, b, 7)).agrees(), nodes);
    }
  }

  // A batch is cut into blocks for the threads, and into tiles, and its steps into stretches. A row that runs alone is
  // not.
  void aRowOfARecurrentBatchIsAsItIsAlone() {
    const Tensor x = noise({40, 15, 37});
    for (const auto& [layer, gates] :
         {std::pair("LSTM<", 4), {"GRU<", 3}, {"GRU<linear_before_reset = 1, ", 3}, {"RNN<", 1}}) {
      const Tensor weights = noise({2, gates * 37, 37});
      const auto states = [&](const char* before, const char* after, int threads) {
        const std::string nodes = fmt::format(
            "scale = Constant<value_float = 0.02>() w = Mul(b, scale) row = Constant<value_ints = [13]>() "
            "all = Constant<value = int32[15] {{40, 1, 0, 9, 4, 9, 2, 9, 9, 3, 9, 8, 7, 38, 40}}>() {} "
            R"(h = {}hidden_size = 37, direction = "bidirectional">(x, w, w, "", lengths) {})",
            before, layer, after);
        return outputOf(nodes, x, weights, threads);
      };
      const Tensor alone = states("x = Gather<axis = 1>(a, row) lengths = Gather(all, row)", "y = Identity(h)", 1);
      QVERIFY(dot(alone, alone) > 1);
      for (const int threads : {1, 7}) {
        const Tensor inBatch =
            states("x = Identity(a) lengths = Identity(all)", "y = Gather<axis = 2>(h, row)", threads);
        QVERIFY2(differenceBetween(alone, inBatch).agrees(), layer);
      }
    }
  }

  void dotProductsEqualTheMatrixProduct() {
    const Tensor a = noise({37, 37});
    const float* x = a.as<float>().data();
    for (const eigen::Simd* simd : eigen::supportedSimd()) {
      for (const int64_t depth : {3, 16, 37}) {
        Tensor expected = a.clone();
        Tensor actual = a.clone();
        simd->floats.multiply({16, 29, depth, x, 37, x + 37, 37, expected.mutableAs<float>().data(), 37, true});
        simd->floats.dotProducts({16, 29, depth, x, 37, x + 37, 37, actual.mutableAs<float>().data(), 37});
        QVERIFY2(actual == expected, simd->name);
      }
    }
  }

  void instructionSetsAgree() {
    const Tensor a = noise({37, 37});
    const auto results = [&](const eigen::Simd& simd) {
      Tensor all = Tensor::zeros(ElementType::Float32, {18, 37, 37}).value();
      const float* x = a.as<float>().data();
      auto next = [out = all.mutableAs<float>().data(), &a]() mutable { return std::exchange(out, out + a.count()); };
      simd.floats.multiply({37, 37, 37, x, 37, x, 37, next(), 37});
      simd.floats.multiply({37, 37, 37, x, 37, x, 37, next(), 37, true});
      simd.transpose(x, 37, next(), 37, 37, 37);
      for (int op = 0; op <= static_cast<int>(eigen::UnaryOp::HardSwish); ++op)
        simd.map(eigen::UnaryOp{op}, x, next(), a.count());
      for (int op = 0; op <= static_cast<int>(eigen::BinaryOp::Leak); ++op)
        simd.floats.combine(eigen::BinaryOp{op}, x, 1, x, 2, next(), 601);
      return all;
    };
    for (const eigen::Simd* simd : eigen::supportedSimd()) {
      const Difference difference = differenceBetween(results(*eigen::supportedSimd()[0]), results(*simd), 1e-6);
      QVERIFY2(difference.agrees(), (simd->name + (": " + difference.text())).c_str());
    }
  }

  void everyInstructionSetOverflowsWhereTheTypeDoes() {
    for (const eigen::Simd* simd : eigen::supportedSimd()) {
      for (const double x : {-HUGE_VAL, -1e30, -80.0, 0.0, 88.5, 89.0, 709.0, 711.0, 1e30, HUGE_VAL, std::nan("")}) {
        auto narrow = static_cast<float>(x);
        simd->floats.exponentials(&narrow, 0, &narrow, 1);
        QCOMPARE(narrow, std::exp(static_cast<float>(x)));
        double wide = 0;
        simd->doubles.exponentials(&x, 0, &wide, 1);
        QCOMPARE(wide, std::exp(x));
      }
    }
  }
};

REGISTER_TEST(TuningTest)
#include "tuning_test.moc"
