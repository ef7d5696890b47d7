#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnxscope {

// Numbered as in ONNX's TensorProto.DataType.
enum class ElementType : int32_t {
  Undefined,
  Float32,
  UInt8,
  Int8,
  UInt16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Float64,
  UInt32,
  UInt64,
  Complex64,
  Complex128,
  BFloat16,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  UInt4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  UInt2,
  Int2,
};

// Undefined for a number that ONNX does not define.
ElementType elementTypeFromNumber(int64_t number);
// As numpy writes it: "float32", "int64", "bool"; "unknown" for Undefined.
std::string_view typeName(ElementType type);
// For edge labels: "f32", "i64", "bool".
std::string_view shortTypeName(ElementType type);
// Takes both of the above and ONNX's own names ("float", "double").
std::optional<ElementType> elementTypeFromName(std::string_view name);

// Bits per element in a file or a runtime's buffer; 0 for String and Undefined.
int bitWidth(ElementType type);
// Bytes per element in a Tensor, where the 2- and 4-bit types take a whole byte.
int elementBytes(ElementType type);
bool isFloating(ElementType type);
bool isInteger(ElementType type);  // Bool is not one.
bool isWhole(ElementType type);    // An integer or Bool.
bool isComplex(ElementType type);
bool isSigned(ElementType type);

template <class T>
inline constexpr ElementType elementTypeOf = ElementType::Undefined;
template <>
inline constexpr ElementType elementTypeOf<float> = ElementType::Float32;
template <>
inline constexpr ElementType elementTypeOf<double> = ElementType::Float64;
template <>
inline constexpr ElementType elementTypeOf<bool> = ElementType::Bool;
template <>
inline constexpr ElementType elementTypeOf<int8_t> = ElementType::Int8;
template <>
inline constexpr ElementType elementTypeOf<int16_t> = ElementType::Int16;
template <>
inline constexpr ElementType elementTypeOf<int32_t> = ElementType::Int32;
template <>
inline constexpr ElementType elementTypeOf<int64_t> = ElementType::Int64;
template <>
inline constexpr ElementType elementTypeOf<uint8_t> = ElementType::UInt8;
template <>
inline constexpr ElementType elementTypeOf<uint16_t> = ElementType::UInt16;
template <>
inline constexpr ElementType elementTypeOf<uint32_t> = ElementType::UInt32;
template <>
inline constexpr ElementType elementTypeOf<uint64_t> = ElementType::UInt64;

}  // namespace onnxscope
