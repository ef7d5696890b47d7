#include "core/tensor/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/tensor/convert.h"

namespace onnxscope {
namespace {

constexpr int64_t blockSize = 4096;

// Counts what is not finite, and moves the rest to the front.
std::span<double> finitePart(std::span<double> block, Statistics& statistics) {
  size_t kept = 0;
  for (const double value : block) {
    if (std::isfinite(value)) {
      block[kept++] = value;
    } else {
      ++(std::isnan(value) ? statistics.nans
         : value > 0       ? statistics.positiveInfinities
                           : statistics.negativeInfinities);
    }
  }
  return block.first(kept);
}

// Merges each block's own mean and variance, which stays accurate where a sum of squares would cancel.
void add(std::span<const double> block, Statistics& statistics, double& variance) {
  const auto count = static_cast<double>(block.size());
  const double share = 1 / count;
  double mean = 0;
  double low = statistics.finite ? statistics.min : block[0];
  double high = statistics.finite ? statistics.max : block[0];
  int64_t zeros = 0;
  for (const double value : block) {
    mean += value * share - block[0] * share;
    low = std::min(low, value);
    high = std::max(high, value);
    zeros += value == 0;
  }
  mean += block[0];
  double squares = 0;
  for (const double value : block) squares += (value - mean) * (value - mean);

  statistics.finite += std::ssize(block);
  const double weight = count / static_cast<double>(statistics.finite);
  const double shift = mean - statistics.mean;
  variance = (1 - weight) * (variance + weight * shift * shift) + weight * squares * share;
  statistics.mean += weight * shift;
  statistics.min = low;
  statistics.max = high;
  statistics.zeros += zeros;
}

// Adding one to an exponent of all ones carries into the sign bit.
template <class Bits>
bool noExponentIsFull(const Tensor& tensor, Bits exponent) {
  const Bits one = exponent & -exponent;
  const std::span<const std::byte> bytes = tensor.bytes();
  uint64_t exponents = 0;
  uint64_t ones = 0;
  for (size_t shift = 0; shift < 64; shift += 8 * sizeof(Bits)) {
    exponents |= uint64_t{exponent} << shift;
    ones |= uint64_t{one} << shift;
  }
  const auto carriesAt = [&](size_t at, size_t size) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, size);
    return (word & exponents) + ones;
  };
  const size_t inWords = bytes.size() / 8 * 8;
  uint64_t carried = inWords < bytes.size() ? carriesAt(inWords, bytes.size() - inWords) : 0;
#pragma omp simd reduction(| : carried)
  for (size_t at = 0; at < inWords; at += 8) carried |= carriesAt(at, 8);
  return (carried & (exponents + ones)) == 0;
}

}  // namespace

Statistics statisticsOf(const Tensor& tensor) {
  Statistics statistics;
  if (tensor.type() == ElementType::String) return statistics;
  double variance = 0;
  std::array<double, blockSize> buffer;
  for (int64_t first = 0; first < tensor.count(); first += blockSize) {
    const auto block = std::span(buffer).first(std::min(blockSize, tensor.count() - first));
    readNumbers(tensor, first, block);
    if (const auto finite = finitePart(block, statistics); !finite.empty()) add(finite, statistics, variance);
  }
  statistics.deviation = std::sqrt(variance);
  return statistics;
}

bool allFinite(const Tensor& tensor) {
  switch (tensor.type()) {
    case ElementType::Float16: return noExponentIsFull<uint16_t>(tensor, 0x7c00);
    case ElementType::BFloat16: return noExponentIsFull<uint16_t>(tensor, 0x7f80);
    case ElementType::Float32:
    case ElementType::Complex64: return noExponentIsFull<uint32_t>(tensor, 0x7f800000);
    case ElementType::Float64:
    case ElementType::Complex128: return noExponentIsFull<uint64_t>(tensor, 0x7ff0000000000000);
    default: return !isFloating(tensor.type()) || statisticsOf(tensor).finite == tensor.count();
  }
}

}  // namespace onnxscope
