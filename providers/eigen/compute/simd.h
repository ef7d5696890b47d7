#pragma once

#include <cstdint>
#include <vector>

// The inner loops, on Eigen. They check nothing and use one thread. An output may be one of the inputs.
namespace onnxscope::eigen {

enum class UnaryOp { Exp, Sigmoid, Tanh, Erf, Sqrt, Gelu, GeluByTanh, HardSwish };
// NaN wins in Max and Min, as in numpy. Leak multiplies only a negative number.
enum class BinaryOp { Add, Sub, Mul, Div, Max, Min, Leak };

// c += a * b, on row-major matrices. A stride is the distance between two rows.
template <class T>
struct Product {
  int64_t rows, columns, depth;
  const T* a;
  int64_t aStride;
  const T* b;
  int64_t bStride;
  T* c;
  int64_t cStride;
  bool bTransposed = false;  // `multiply` takes it only for float.
};

// Element i of row r of `out` is made of image[rowStarts[r] + offset + i] for each tap's offset: their weighted sum
// plus `start`, or with no weights the largest of them and `start`. Up to `overrun` elements past those are read too.
template <class T>
struct Sweep {
  static constexpr int64_t overrun = 16;
  int64_t rows, columns, taps;
  const int64_t* rowStarts;
  const int64_t* offsets;
  const T* image;
  const T* weights;
  T start;
  T* out;
};

template <class T>
struct Routines {
  void (*multiply)(const Product<T>& product);
  // The same with `b` transposed, for a few rows: it reads `b` where it lies, which `multiply` would copy first.
  void (*dotProducts)(const Product<T>& product);
  void (*sweep)(const Sweep<T>& sweep);
  // A step is the distance between two elements; 0 repeats one.
  void (*combine)(BinaryOp op, const T* a, int64_t aStep, const T* b, int64_t bStep, T* out, int64_t count);
  double (*sum)(const T* x, int64_t count);
  double (*squaredDistance)(const T* x, T centre, int64_t count);
  T (*largest)(const T* x, int64_t count);
  // out = exp(x - centre).
  void (*exponentials)(const T* x, T centre, T* out, int64_t count);
  // out = (x - centre) * scale + shift.
  void (*rescale)(const T* x, T centre, T scale, T shift, T* out, int64_t count);
};

struct Simd {
  const char* name;
  const char* version;  // Eigen's.
  Routines<float> floats;
  Routines<double> doubles;
  void (*map)(UnaryOp op, const float* x, float* out, int64_t count);
  // Keeps the bits, so it serves any type of four bytes. `rows` and `columns` are those of `from`.
  void (*transpose)(const float* from, int64_t fromStride, float* to, int64_t toStride, int64_t rows, int64_t columns);
};

// The copies that this processor can run, slowest first, and the fastest of them.
std::vector<const Simd*> supportedSimd();
const Simd& simd();

template <class T>
const Routines<T>& routines() {
  if constexpr (sizeof(T) == sizeof(float)) {
    return simd().floats;
  } else {
    return simd().doubles;
  }
}

}  // namespace onnxscope::eigen
