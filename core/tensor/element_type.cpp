#include "core/tensor/element_type.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace onnxscope {
namespace {

enum class Family { Other, Floating, Signed, Unsigned };

struct TypeInfo {
  std::string_view name;
  std::string_view shortName;
  std::string_view onnxName;
  int bits;
  Family family;
};

// In the order of ElementType.
constexpr auto types = std::to_array<TypeInfo>({
    {"unknown", "?", "undefined", 0, Family::Other},
    {"float32", "f32", "float", 32, Family::Floating},
    {"uint8", "u8", "uint8", 8, Family::Unsigned},
    {"int8", "i8", "int8", 8, Family::Signed},
    {"uint16", "u16", "uint16", 16, Family::Unsigned},
    {"int16", "i16", "int16", 16, Family::Signed},
    {"int32", "i32", "int32", 32, Family::Signed},
    {"int64", "i64", "int64", 64, Family::Signed},
    {"string", "str", "string", 0, Family::Other},
    {"bool", "bool", "bool", 8, Family::Other},
    {"float16", "f16", "float16", 16, Family::Floating},
    {"float64", "f64", "double", 64, Family::Floating},
    {"uint32", "u32", "uint32", 32, Family::Unsigned},
    {"uint64", "u64", "uint64", 64, Family::Unsigned},
    {"complex64", "c64", "complex64", 64, Family::Other},
    {"complex128", "c128", "complex128", 128, Family::Other},
    {"bfloat16", "bf16", "bfloat16", 16, Family::Floating},
    {"float8_e4m3fn", "f8e4m3", "float8e4m3fn", 8, Family::Floating},
    {"float8_e4m3fnuz", "f8e4m3uz", "float8e4m3fnuz", 8, Family::Floating},
    {"float8_e5m2", "f8e5m2", "float8e5m2", 8, Family::Floating},
    {"float8_e5m2fnuz", "f8e5m2uz", "float8e5m2fnuz", 8, Family::Floating},
    {"uint4", "u4", "uint4", 4, Family::Unsigned},
    {"int4", "i4", "int4", 4, Family::Signed},
    {"float4_e2m1fn", "f4e2m1", "float4e2m1", 4, Family::Floating},
    {"float8_e8m0fnu", "f8e8m0", "float8e8m0", 8, Family::Floating},
    {"uint2", "u2", "uint2", 2, Family::Unsigned},
    {"int2", "i2", "int2", 2, Family::Signed},
});
static_assert(types.size() == static_cast<size_t>(ElementType::Int2) + 1);

const TypeInfo& infoOf(ElementType type) {
  return types[static_cast<size_t>(elementTypeFromNumber(static_cast<int64_t>(type)))];
}

}  // namespace

ElementType elementTypeFromNumber(int64_t number) {
  return number > 0 && number < std::ssize(types) ? static_cast<ElementType>(number) : ElementType::Undefined;
}

std::string_view typeName(ElementType type) { return infoOf(type).name; }
std::string_view shortTypeName(ElementType type) { return infoOf(type).shortName; }

std::optional<ElementType> elementTypeFromName(std::string_view name) {
  const auto is = [name](std::string_view known) {
    return std::ranges::equal(name, known, [](unsigned char a, unsigned char b) { return std::tolower(a) == b; });
  };
  for (size_t i = 1; i < types.size(); ++i) {
    if (is(types[i].name) || is(types[i].shortName) || is(types[i].onnxName)) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

int bitWidth(ElementType type) { return infoOf(type).bits; }
int elementBytes(ElementType type) { return (bitWidth(type) + 7) / 8; }
bool isFloating(ElementType type) { return infoOf(type).family == Family::Floating; }

bool isInteger(ElementType type) {
  return infoOf(type).family == Family::Signed || infoOf(type).family == Family::Unsigned;
}

bool isWhole(ElementType type) { return isInteger(type) || type == ElementType::Bool; }
bool isComplex(ElementType type) { return type == ElementType::Complex64 || type == ElementType::Complex128; }

bool isSigned(ElementType type) {
  return infoOf(type).family == Family::Signed || (isFloating(type) && type != ElementType::Float8E8M0);
}

}  // namespace onnxscope
