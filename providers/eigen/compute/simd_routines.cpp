// Compiled once per instruction set: see module.cmake. Call nothing here but Eigen and the C library.
#define EIGEN_FAST_MATH 0
#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "providers/eigen/compute/simd.h"

#ifndef SIMD_COPY
#define SIMD_COPY baselineSimd
#endif

// GCC drops the alignment of a vector type that is a template argument, which Eigen allows for.
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace onnxscope::eigen {
namespace {

using namespace Eigen::internal;

template <class T>
using Packet = typename packet_traits<T>::type;
template <class T>
constexpr int64_t lanes = packet_traits<T>::size;

template <class T>
Packet<T> splat(T value) {
  return pset1<Packet<T>>(value);
}

template <class T>
Packet<T> load(const T* x) {
  return ploadu<Packet<T>>(x);
}

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> load(const T* x, int64_t step) {
  return step == 1 ? load(x) : step == 0 ? splat(*x) : pgather<T, Packet<T>>(x, step);
}

// The end of a row goes through the same code as the rest, so that a result does not depend on its position.
template <class T>
Packet<T> loadTail(const T* x, int64_t count, T filler) {
  T padded[lanes<T>];
  for (int64_t i = 0; i < lanes<T>; ++i) padded[i] = i < count ? x[i] : filler;
  return load(padded);
}

template <class T, class Function>
void transform(const T* x, T* out, int64_t count, Function function) {
  int64_t at = 0;
  for (; at + lanes<T> <= count; at += lanes<T>) pstoreu(out + at, function(load(x + at)));
  if (at == count) return;
  T padded[lanes<T>];
  pstoreu(padded, function(loadTail(x + at, count - at, T(0))));
  for (int64_t i = 0; at + i < count; ++i) out[at + i] = padded[i];
}

// Short blocks are added up in double, which keeps long sums accurate.
template <class T, class Term>
double addUp(const T* x, int64_t count, T neutral, Term term) {
  constexpr int64_t block = 512;
  double total = 0;
  for (int64_t at = 0; at < count;) {
    const int64_t end = count - at < block ? count : at + block;
    Packet<T> even = splat(T(0));
    Packet<T> odd = even;
    for (; at + 2 * lanes<T> <= end; at += 2 * lanes<T>) {
      even = padd(even, term(load(x + at)));
      odd = padd(odd, term(load(x + at + lanes<T>)));
    }
    for (; at < end; at += lanes<T>) even = padd(even, term(loadTail(x + at, end - at, neutral)));
    total += predux(padd(even, odd));
  }
  return total;
}

template <class P>
P keepingNan(P x, P result) {
  return pselect(pcmp_eq(x, x), result, x);
}

template <class P>
P larger(P x, P y) {
  return keepingNan(y, pselect(pcmp_lt(x, y), y, x));
}

// Eigen's exp stops at a subnormal number, which is slow to compute with and is not the 0 that a mask expects.
template <class T>
EIGEN_ALWAYS_INLINE Packet<T> exponential(Packet<T> x) {
  const Packet<T> vanishes = pcmp_lt(x, splat(T(sizeof(T) == sizeof(float) ? -87.3 : -708.3)));
  const Packet<T> kept = pandnot(x, vanishes);
  if constexpr (sizeof(T) == sizeof(float)) {
    // Not pexp, whose AVX-512 form overflows too early.
    return keepingNan(x, pandnot(pexp_float(kept), vanishes));
  } else {
    return keepingNan(x, pandnot(pexp(kept), vanishes));
  }
}

template <class T>
void multiply(const Product<T>& p) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Stride = Eigen::OuterStride<>;
  using Operand = Eigen::Map<const Matrix, 0, Stride>;
  const Operand a(p.a, p.rows, p.depth, Stride(p.aStride));
  Eigen::Map<Matrix, 0, Stride> c(p.c, p.rows, p.columns, Stride(p.cStride));
  if constexpr (sizeof(T) == sizeof(float)) {
    if (p.bTransposed) {
      c.noalias() += a * Operand(p.b, p.columns, p.depth, Stride(p.bStride)).transpose();
      return;
    }
  }
  c.noalias() += a * Operand(p.b, p.depth, p.columns, Stride(p.bStride));
}

// Adds the sum of each packet's lanes to an element of `to`.
template <int count, class T>
EIGEN_ALWAYS_INLINE void addTotals(const Packet<T>* packets, T* to) {
#if defined EIGEN_VECTORIZE_AVX && !defined EIGEN_VECTORIZE_AVX512
  // Four at once take half the time, which counts in short rows.
  if constexpr (sizeof(T) == sizeof(float) && count % 4 == 0) {
#pragma GCC unroll 2
    for (int i = 0; i < count; i += 4) {
      const Packet8f halves =
          _mm256_hadd_ps(_mm256_hadd_ps(packets[i], packets[i + 1]), _mm256_hadd_ps(packets[i + 2], packets[i + 3]));
      pstoreu(to + i, padd(ploadu<Packet4f>(to + i), predux_half_dowto4(halves)));
    }
    return;
  }
#endif
#pragma GCC unroll 8
  for (int i = 0; i < count; ++i) to[i] += predux(packets[i]);
}

// A tile of the result, whose sums stay in registers. `fresh` has the lanes of a row's last packet that the packet
// before it does not hold.
template <int rows, int columns, class T>
EIGEN_ALWAYS_INLINE void dotTile(const Product<T>& p, int64_t row, int64_t column, Packet<T> fresh) {
  const T* a = p.a + row * p.aStride;
  const T* b = p.b + column * p.bStride;
  Packet<T> sums[rows * columns]{};
  const auto add = [&](auto read) __attribute__((always_inline)) {
#pragma GCC unroll 16
    for (int i = 0; i < rows * columns; ++i) {
      sums[i] = pmadd(read(a + i / columns * p.aStride), read(b + i % columns * p.bStride), sums[i]);
    }
  };
  int64_t at = 0;
  for (; at + lanes<T> <= p.depth; at += lanes<T>) add([=](const T* x) { return load(x + at); });
  if (at < p.depth) add([=](const T* x) { return pand(load(x + p.depth - lanes<T>), fresh); });
#pragma GCC unroll 4
  for (int i = 0; i < rows; ++i) addTotals<columns>(sums + i * columns, p.c + (row + i) * p.cStride + column);
}

// For these rows, a multiple of `rows`. A tile's part of `b` stays in the cache for all of them.
template <int rows, int columns, class T>
void dotTiles(const Product<T>& given, int64_t begin, int64_t end) {
  if (begin == end) return;
  const Product<T> p = given;
  const Packet<T> fresh = pcmp_le(splat(T(lanes<T> - p.depth % lanes<T>)), plset<Packet<T>>(0));
  int64_t column = 0;
  for (; column + columns <= p.columns; column += columns) {
    for (int64_t row = begin; row < end; row += rows) dotTile<rows, columns>(p, row, column, fresh);
  }
  for (; column < p.columns; ++column) {
    for (int64_t row = begin; row < end; row += rows) dotTile<rows, 1>(p, row, column, fresh);
  }
}

template <class T>
void dotProducts(const Product<T>& p) {
  if (p.depth < lanes<T>) {
    for (int64_t row = 0; row < p.rows; ++row) {
      for (int64_t column = 0; column < p.columns; ++column) {
        T& sum = p.c[row * p.cStride + column];
        for (int64_t k = 0; k < p.depth; ++k) sum += p.a[row * p.aStride + k] * p.b[column * p.bStride + k];
      }
    }
    return;
  }
  if (p.rows == 1) return dotTiles<1, 8>(p, 0, 1);
  // Pairs take the last 2 or 4 rows, since a single row reads too much for what it computes.
  const int64_t pairs = (3 - p.rows % 3) % 3;
  dotTiles<3, 4>(p, 0, p.rows - 2 * pairs);
  dotTiles<2, 4>(p, p.rows - 2 * pairs, p.rows);
}

template <class T>
void sweep(const Sweep<T>& given) {
  static_assert(lanes<T> <= Sweep<T>::overrun);
  const auto apply = [s = given](auto add) {
    T* out = s.out;
    const T* const end = out + s.rows * s.columns;
    for (int64_t row = 0; row < s.rows; ++row, out += s.columns) {
      for (int64_t i = 0; i < s.columns; i += lanes<T>) {
        const T* x = s.image + s.rowStarts[row] + i;
        Packet<T> result = splat(s.start);
        for (int64_t tap = 0; tap < s.taps; ++tap) result = add(result, load(x + s.offsets[tap]), tap);
        // What spills into the next row is overwritten in its turn.
        if (end - (out + i) >= lanes<T>) {
          pstoreu(out + i, result);
        } else {
          memcpy(out + i, &result, (end - (out + i)) * sizeof(T));
        }
      }
    }
  };
  using P = Packet<T>;
  const T* weights = given.weights;
  if (weights) return apply([=](P sum, P x, int64_t tap) { return pmadd(x, splat(weights[tap]), sum); });
  apply([](P best, P x, int64_t) { return larger(best, x); });
}

template <class T>
void combine(BinaryOp op, const T* a, int64_t aStep, const T* b, int64_t bStep, T* out, int64_t count) {
  const auto apply = [=](auto function) {
    int64_t i = 0;
    for (; i + lanes<T> <= count; i += lanes<T>) {
      pstoreu(out + i, function(load(a + i * aStep, aStep), load(b + i * bStep, bStep)));
    }
    for (; i < count; ++i) out[i] = pfirst(function(splat(a[i * aStep]), splat(b[i * bStep])));
  };
  using P = Packet<T>;
  switch (op) {
    case BinaryOp::Add: return apply([](P x, P y) { return padd(x, y); });
    case BinaryOp::Sub: return apply([](P x, P y) { return psub(x, y); });
    case BinaryOp::Mul: return apply([](P x, P y) { return pmul(x, y); });
    case BinaryOp::Div: return apply([](P x, P y) { return pdiv(x, y); });
    case BinaryOp::Max: return apply([](P x, P y) { return larger(x, y); });
    case BinaryOp::Min: return apply([](P x, P y) { return keepingNan(y, pselect(pcmp_lt(y, x), y, x)); });
    case BinaryOp::Leak: return apply([](P x, P y) { return pselect(pcmp_lt(x, pzero(x)), pmul(x, y), x); });
  }
}

template <class T>
double sum(const T* x, int64_t count) {
  return addUp(x, count, T(0), [](Packet<T> p) { return p; });
}

template <class T>
double squaredDistance(const T* x, T centre, int64_t count) {
  return addUp(x, count, centre, [=](Packet<T> p) {
    const Packet<T> distance = psub(p, splat(centre));
    return pmul(distance, distance);
  });
}

template <class T>
T largest(const T* x, int64_t count) {
  const int64_t whole = count - count % lanes<T>;
  Packet<T> best = loadTail(x + whole, count - whole, *x);
  for (int64_t i = 0; i < whole; i += lanes<T>) best = pmax(best, load(x + i));
  return predux_max(best);
}

template <class T>
void exponentials(const T* x, T centre, T* out, int64_t count) {
  transform(x, out, count, [=](Packet<T> p) { return exponential<T>(psub(p, splat(centre))); });
}

template <class T>
void rescale(const T* x, T centre, T scale, T shift, T* out, int64_t count) {
  transform(x, out, count, [=](Packet<T> p) { return pmadd(psub(p, splat(centre)), splat(scale), splat(shift)); });
}

void map(UnaryOp op, const float* x, float* out, int64_t count) {
  using P = Packet<float>;
  const P one = splat(1.F);
  // A gate goes from -1, shut, to 1, open.
  const auto gated = [=](P p, P gate) { return pmul(pmul(p, splat(0.5F)), padd(one, gate)); };
  const auto apply = [=](auto function) { transform(x, out, count, function); };
  switch (op) {
    case UnaryOp::Exp: return exponentials(x, 0.F, out, count);
    case UnaryOp::Sigmoid: return apply([=](P p) { return pdiv(one, padd(one, exponential<float>(pnegate(p)))); });
    case UnaryOp::Tanh: return apply([](P p) { return keepingNan(p, generic_fast_tanh_float(p)); });
    case UnaryOp::Erf: return apply([](P p) { return keepingNan(p, generic_fast_erf_float(p)); });
    case UnaryOp::Sqrt: return apply([](P p) { return psqrt(p); });
    case UnaryOp::Gelu:
      return apply([=](P p) { return gated(p, generic_fast_erf_float(pmul(p, splat(float{M_SQRT1_2})))); });
    case UnaryOp::GeluByTanh:
      return apply([=](P p) {
        const P cubic = pmul(p, pmadd(pmul(p, p), splat(0.044715F), one));
        return gated(p, generic_fast_tanh_float(pmul(cubic, splat(float{M_2_SQRTPI * M_SQRT1_2}))));
      });
    case UnaryOp::HardSwish:
      return apply([=](P p) { return gated(p, pmax(pmin(pmul(p, splat(1.F / 3)), one), pnegate(one))); });
  }
}

void transpose(const float* from, int64_t fromStride, float* to, int64_t toStride, int64_t rows, int64_t columns) {
  constexpr int64_t side = lanes<float>;
  const int64_t wholeRows = rows - rows % side;
  const int64_t wholeColumns = columns - columns % side;
  for (int64_t row = 0; row < wholeRows; row += side) {
    for (int64_t column = 0; column < wholeColumns; column += side) {
      PacketBlock<Packet<float>, side> block;
      for (int i = 0; i < side; ++i) block.packet[i] = load(from + (row + i) * fromStride + column);
      ptranspose(block);
      for (int i = 0; i < side; ++i) pstoreu(to + (column + i) * toStride + row, block.packet[i]);
    }
  }
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = row < wholeRows ? wholeColumns : 0; column < columns; ++column) {
      memcpy(to + column * toStride + row, from + row * fromStride + column, sizeof(float));
    }
  }
}

template <class T>
constexpr Routines<T> routinesOf = {multiply<T>,        dotProducts<T>, sweep<T>,        combine<T>, sum<T>,
                                    squaredDistance<T>, largest<T>,     exponentials<T>, rescale<T>};

}  // namespace

#ifdef EIGEN_VECTORIZE_AVX512
constexpr const char* instructions = "AVX-512";
#elif defined EIGEN_VECTORIZE_AVX2
constexpr const char* instructions = "AVX2 and FMA";
#else
constexpr const char* instructions = "baseline instructions";
#endif

constexpr const char* version = EIGEN_MAKESTRING(EIGEN_WORLD_VERSION.EIGEN_MAJOR_VERSION.EIGEN_MINOR_VERSION);

extern constinit const Simd SIMD_COPY = {instructions, version, routinesOf<float>, routinesOf<double>, map, transpose};

}  // namespace onnxscope::eigen
