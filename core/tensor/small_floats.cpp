#include "core/tensor/small_floats.h"

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>

namespace onnxscope {
namespace {

// A sign bit above a magnitude, whose codes count up through the values.
struct Format {
  int signBit;
  int mantissaBits;
  int bias;
  int largest;       // The code of the largest finite magnitude.
  int nan;           // 0 if there is none. Where it is the sign bit alone, there is no negative zero.
  int infinity = 0;  // 0 if there is none.
};

Format formatOf(ElementType type) {
  switch (type) {
    case ElementType::Float8E4M3FN: return {0x80, 3, 7, 0x7e, 0x7f};
    case ElementType::Float8E4M3FNUZ: return {0x80, 3, 8, 0x7f, 0x80};
    case ElementType::Float8E5M2: return {0x80, 2, 15, 0x7b, 0x7e, 0x7c};
    case ElementType::Float8E5M2FNUZ: return {0x80, 2, 16, 0x7f, 0x80};
    default: return {0x08, 1, 1, 0x07, 0};
  }
}

float decode(const Format& format, int code) {
  const int magnitude = code & (format.signBit - 1);
  const float sign = code & format.signBit ? -1.0F : 1.0F;
  if (code == format.signBit && format.nan == format.signBit) return NAN;
  if (magnitude > format.largest) return magnitude == format.infinity ? sign * INFINITY : NAN;
  const int exponent = std::max(magnitude >> format.mantissaBits, 1);
  const int steps = magnitude - ((exponent - 1) << format.mantissaBits);
  return sign * std::ldexp(static_cast<float>(steps), exponent - format.bias - format.mantissaBits);
}

int encode(const Format& format, float value, bool saturate) {
  const int sign = std::signbit(value) ? format.signBit : 0;
  // Float4E2M1 has no NaN, and ONNX's reference gives the zero of the other sign.
  if (std::isnan(value)) return format.nan ? format.nan | sign : sign ^ format.signBit;
  int magnitude = format.largest + 1;
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), 1 - format.bias);
    const float steps = std::nearbyint(std::ldexp(std::abs(value), format.mantissaBits - exponent));
    magnitude = ((exponent + format.bias - 1) << format.mantissaBits) + static_cast<int>(steps);
  }
  if (magnitude > format.largest) {
    return sign | (saturate || !format.nan ? format.largest : format.infinity ? format.infinity : format.nan);
  }
  return magnitude == 0 && format.nan == format.signBit ? 0 : sign | magnitude;
}

constexpr int powerBias = 127;
constexpr int powerNan = 0xff;

float decodePower(int code) { return code == powerNan ? NAN : std::ldexp(1.0F, code - powerBias); }

int encodePower(float value, bool saturate) {
  if (std::isnan(value)) return powerNan;
  const float size = std::abs(value);
  if (size < decodePower(0)) return saturate ? 0 : powerNan;
  if (size > decodePower(powerNan - 1)) return saturate ? powerNan - 1 : powerNan;
  const int below = std::ilogb(size) + powerBias;
  return size > decodePower(below) ? below + 1 : below;
}

template <class From, class To>
void convert(const void* in, size_t count, void* out) {
  std::transform(static_cast<const From*>(in), static_cast<const From*>(in) + count, static_cast<To*>(out),
                 [](From value) { return static_cast<To>(value); });
}

using Table = std::array<float, 256>;

const Table& valuesOf(ElementType type) {
  static const auto tables = [] {
    std::array<Table, static_cast<size_t>(ElementType::Int2) + 1> all{};
    for (size_t number = 0; number < all.size(); ++number) {
      const auto each = static_cast<ElementType>(number);
      if (!isSmallFloat(each) || elementBytes(each) != 1) continue;
      for (int code = 0; code < 256; ++code) {
        all[number][code] = each == ElementType::Float8E8M0 ? decodePower(code) : decode(formatOf(each), code);
      }
    }
    return all;
  }();
  return tables[static_cast<size_t>(type)];
}

}  // namespace

bool isSmallFloat(ElementType type) { return isFloating(type) && bitWidth(type) <= 16; }

void decodeSmallFloats(ElementType type, const void* codes, size_t count, float* values) {
  if (type == ElementType::Float16) return convert<Eigen::half, float>(codes, count, values);
  if (type == ElementType::BFloat16) return convert<Eigen::bfloat16, float>(codes, count, values);
  const Table& table = valuesOf(type);
  for (size_t i = 0; i < count; ++i) values[i] = table[static_cast<const uint8_t*>(codes)[i]];
}

void encodeSmallFloats(ElementType type, const float* values, size_t count, void* codes, bool saturate) {
  if (type == ElementType::Float16) return convert<float, Eigen::half>(values, count, codes);
  if (type == ElementType::BFloat16) return convert<float, Eigen::bfloat16>(values, count, codes);
  const Format format = formatOf(type);
  for (size_t i = 0; i < count; ++i) {
    static_cast<uint8_t*>(codes)[i] = static_cast<uint8_t>(
        type == ElementType::Float8E8M0 ? encodePower(values[i], saturate) : encode(format, values[i], saturate));
  }
}

}  // namespace onnxscope
