// The members of Tensor that convert elements: to other types, and to and from text.

#include <array>
#include <cmath>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/small_floats.h"

namespace onnxscope {
namespace {

template <class T>
bool storeParsed(std::string_view text, ElementType to, void* out, bool saturate) {
  const auto value = numberFrom<T>(text.substr(text.starts_with('+') ? 1 : 0));
  if (value) convertElements(elementTypeOf<T>, &*value, to, out, 1, saturate);
  return value.has_value();
}

// Integers are read as such, since a double does not hold all of them.
bool storeText(std::string_view text, ElementType to, void* out, bool saturate) {
  return (isInteger(to) &&
          (storeParsed<int64_t>(text, to, out, saturate) || storeParsed<uint64_t>(text, to, out, saturate))) ||
         storeParsed<double>(text, to, out, saturate);
}

template <class T>
T elementAs(const Tensor& tensor, int64_t index) {
  if (tensor.type() == elementTypeOf<T>) return tensor.as<T>()[index];
  T value{};
  if (tensor.type() == ElementType::String) {
    storeText(tensor.as<std::string>()[index], elementTypeOf<T>, &value, true);
  } else {
    convertElements(tensor.type(), tensor.bytes().data() + index * elementBytes(tensor.type()), elementTypeOf<T>,
                    &value, 1);
  }
  return value;
}

std::string smallFloatText(ElementType type, float value) {
  // Whole numbers and the 8-bit types are short as they are, and "450" for 448 would only mislead.
  if (elementBytes(type) == 1 || !std::isfinite(value) || (std::abs(value) < 1e5F && value == std::trunc(value))) {
    return fmt::format("{}", value);
  }
  for (int digits = 1;; ++digits) {
    std::string text = fmt::format("{:.{}g}", value, digits);
    uint16_t code = 0;
    float back = 0;
    storeText(text, type, &code, false);
    decodeSmallFloats(type, &code, 1, &back);
    if (back == value || digits == 9) return text;
  }
}

template <class Part>
std::string complexText(const Tensor& tensor, int64_t index) {
  const auto [real, imaginary] = tensor.as<std::array<Part, 2>>()[index];
  return fmt::format("{}{:+}j", real, imaginary);
}

std::string castText(const Tensor& tensor, int64_t index) {
  if (tensor.type() == ElementType::Bool) return tensor.integer(index) ? "1" : "0";
  const double value = tensor.number(index);
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
  return tensor.text(index);
}

ElementType partOf(ElementType complex) {
  return complex == ElementType::Complex64 ? ElementType::Float32 : ElementType::Float64;
}

}  // namespace

double Tensor::number(int64_t index) const { return elementAs<double>(*this, index); }
int64_t Tensor::integer(int64_t index) const { return elementAs<int64_t>(*this, index); }

std::string Tensor::text(int64_t index) const {
  switch (type_) {
    case ElementType::String: return as<std::string>()[index];
    case ElementType::Bool: return integer(index) ? "true" : "false";
    case ElementType::UInt64: return std::to_string(as<uint64_t>()[index]);
    case ElementType::Complex64: return complexText<float>(*this, index);
    case ElementType::Complex128: return complexText<double>(*this, index);
    default: break;
  }
  if (isInteger(type_)) return std::to_string(integer(index));
  if (std::isnan(number(index))) return "nan";
  if (type_ == ElementType::Float64) return fmt::format("{}", number(index));
  const auto value = elementAs<float>(*this, index);
  return type_ == ElementType::Float32 ? fmt::format("{}", value) : smallFloatText(type_, value);
}

Result<Tensor> Tensor::cast(ElementType to, bool saturate) const {
  if (to == type_) return *this;
  if (type_ == ElementType::Undefined) return fail("There is no tensor to cast");
  auto result = allocate(to, dims_);
  if (!result) return result;
  std::byte* out = result->mutableBytes().data();
  if (to == ElementType::String) {
    for (int64_t i = 0; i < count_; ++i) result->mutableAs<std::string>()[i] = castText(*this, i);
  } else if (type_ == ElementType::String) {
    for (int64_t i = 0; i < count_; ++i) {
      if (!storeText(as<std::string>()[i], to, out + i * elementBytes(to), saturate)) {
        return fail("{} (element {}) is not a number", pythonQuoted(as<std::string>()[i]), i);
      }
    }
  } else if (isComplex(type_) && isComplex(to)) {
    convertElements(partOf(type_), data_.get(), partOf(to), out, 2 * count_);
  } else {
    convertElements(type_, data_.get(), to, out, count_, saturate);
  }
  return result;
}

}  // namespace onnxscope
