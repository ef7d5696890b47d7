// Every element widens without loss to one of four lanes (float, double, int64, uint64) and narrows from there,
// a block at a time. So there is one loop per type and lane, not one per pair of types.

#include "core/tensor/convert.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/tensor/small_floats.h"

namespace onnxscope {
namespace {

constexpr size_t blockSize = 1024;

// C++ leaves a float outside an integer's range undefined. This gives what x86, and so the runtimes, give.
template <class To, class From>
To converted(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if constexpr (std::is_same_v<To, uint64_t>) {
      if (value >= 0 && value < From{0x1p64}) return static_cast<To>(value);
    }
    using Register = std::conditional_t < std::numeric_limits<To>::digits<32, int32_t, int64_t>;
    constexpr Register lowest = std::numeric_limits<Register>::min();
    return static_cast<To>(std::abs(value) < -static_cast<From>(lowest) ? static_cast<Register>(value) : lowest);
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void copyAs(const From* __restrict in, void* target, size_t count) {
  To* __restrict out = static_cast<To*>(target);
  size_t i = 0;
  // At -O2 the compiler vectorises only loops of a known length.
  for (; i + 16 <= count; i += 16) {
    for (size_t j = 0; j < 16; ++j) out[i + j] = converted<To>(in[i + j]);
  }
  for (; i < count; ++i) out[i] = converted<To>(in[i]);
}

template <class Part, class Lane>
void storeComplex(const Lane* in, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<Part*>(out)[2 * i] = static_cast<Part>(in[i]);
    static_cast<Part*>(out)[2 * i + 1] = 0;
  }
}

void keepLowBits(ElementType type, uint8_t* values, size_t count) {
  const int spare = 8 - bitWidth(type);
  const bool extendSign = isSigned(type);
  for (size_t i = 0; i < count; ++i) {
    const auto top = static_cast<uint8_t>(values[i] << spare);
    values[i] = static_cast<uint8_t>((extendSign ? static_cast<int8_t>(top) : top) >> spare);
  }
}

template <class Lane>
void narrow(const Lane* in, ElementType to, void* out, size_t count, bool saturate) {
  using enum ElementType;
  switch (to) {
    case Float32: return copyAs<float>(in, out, count);
    case Float64: return copyAs<double>(in, out, count);
    case Bool: return copyAs<bool>(in, out, count);
    case Int8:
    case UInt8: return copyAs<uint8_t>(in, out, count);
    case Int16:
    case UInt16: return copyAs<uint16_t>(in, out, count);
    case Int32: return copyAs<int32_t>(in, out, count);
    case UInt32: return copyAs<uint32_t>(in, out, count);
    case Int64: return copyAs<int64_t>(in, out, count);
    case UInt64: return copyAs<uint64_t>(in, out, count);
    case Complex64: return storeComplex<float>(in, out, count);
    case Complex128: return storeComplex<double>(in, out, count);
    default: break;
  }
  if (isSmallFloat(to)) {
    std::array<float, blockSize> floats;
    copyAs<float>(in, floats.data(), count);
    encodeSmallFloats(to, floats.data(), count, out, saturate);
  } else if (isInteger(to)) {
    copyAs<uint8_t>(in, out, count);
    keepLowBits(to, static_cast<uint8_t*>(out), count);
  }
}

template <class Stored, class Lane>
void throughLane(const void* in, ElementType to, void* out, size_t count, bool saturate) {
  if constexpr (std::is_same_v<Stored, Lane>) {
    narrow(static_cast<const Lane*>(in), to, out, count, saturate);
  } else {
    std::array<Lane, blockSize> lane;
    copyAs<Lane>(static_cast<const Stored*>(in), lane.data(), count);
    narrow(lane.data(), to, out, count, saturate);
  }
}

template <class Part>
void fromComplex(const void* in, ElementType to, void* out, size_t count, bool saturate) {
  std::array<Part, blockSize> lane;
  for (size_t i = 0; i < count; ++i) lane[i] = static_cast<const Part*>(in)[2 * i];
  narrow(lane.data(), to, out, count, saturate);
}

void convertBlock(ElementType from, const void* in, ElementType to, void* out, size_t count, bool saturate) {
  using enum ElementType;
  switch (from) {
    case Float32: return throughLane<float, float>(in, to, out, count, saturate);
    case Float64: return throughLane<double, double>(in, to, out, count, saturate);
    case Bool:
    case UInt2:
    case UInt4:
    case UInt8: return throughLane<uint8_t, int64_t>(in, to, out, count, saturate);
    case Int2:
    case Int4:
    case Int8: return throughLane<int8_t, int64_t>(in, to, out, count, saturate);
    case UInt16: return throughLane<uint16_t, int64_t>(in, to, out, count, saturate);
    case Int16: return throughLane<int16_t, int64_t>(in, to, out, count, saturate);
    case UInt32: return throughLane<uint32_t, int64_t>(in, to, out, count, saturate);
    case Int32: return throughLane<int32_t, int64_t>(in, to, out, count, saturate);
    case Int64: return throughLane<int64_t, int64_t>(in, to, out, count, saturate);
    case UInt64: return throughLane<uint64_t, uint64_t>(in, to, out, count, saturate);
    case Complex64: return fromComplex<float>(in, to, out, count, saturate);
    case Complex128: return fromComplex<double>(in, to, out, count, saturate);
    default: break;
  }
  std::array<float, blockSize> lane;
  decodeSmallFloats(from, in, count, lane.data());
  narrow(lane.data(), to, out, count, saturate);
}

}  // namespace

void convertElements(ElementType from, const void* in, ElementType to, void* out, size_t count, bool saturate) {
  const size_t inWidth = elementBytes(from);
  const size_t outWidth = elementBytes(to);
  for (size_t done = 0; done < count; done += blockSize) {
    convertBlock(from, static_cast<const std::byte*>(in) + done * inWidth, to,
                 static_cast<std::byte*>(out) + done * outWidth, std::min(blockSize, count - done), saturate);
  }
}

void readNumbers(const Tensor& tensor, int64_t first, std::span<double> out) {
  convertElements(tensor.type(), tensor.bytes().data() + first * elementBytes(tensor.type()), ElementType::Float64,
                  out.data(), out.size());
}

}  // namespace onnxscope
