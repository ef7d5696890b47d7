#include "core/tensor/exact.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/files/recode.h"

namespace onnxscope {
namespace {

// Holds every int64 and uint64 exactly, which a double does not.
using Wide = long double;

Wide wideElement(ElementType type, const std::byte* element) {
  const auto as = [&]<class T>(T value) {
    convertElements(type, element, elementTypeOf<T>, &value, 1);
    return static_cast<Wide>(value);
  };
  return type == ElementType::Int64 ? as(int64_t{}) : type == ElementType::UInt64 ? as(uint64_t{}) : as(double{});
}

bool survives(Wide before, Wide after, bool mayRound) {
  if (before == after) return true;
  return mayRound && (std::isnan(before) ? std::isnan(after) : std::isfinite(before) && std::isfinite(after));
}

std::optional<Wide> parseWide(std::string_view text) {
  const auto is = [text](std::string_view word) {
    return text.size() == word.size() && strncasecmp(text.data(), word.data(), word.size()) == 0;
  };
  if (is("true") || is("false")) return is("true") ? 1 : 0;
  constexpr std::string_view typographicMinus = "−";
  const bool negative = text.starts_with('-') || text.starts_with(typographicMinus);
  if (negative || text.starts_with('+'))
    text.remove_prefix(text[0] == '-' || text[0] == '+' ? 1 : typographicMinus.size());
  if (text.starts_with('-')) return std::nullopt;
  std::optional<Wide> size = numberFrom<uint64_t>(text);
  if (!size) size = numberFrom<double>(text);
  // A double would round 9007199254740993.0 to another whole number.
  if (size >= 0x1p53L && size <= 0x1p64L) size = numberFrom<Wide>(text);
  return size && negative ? -*size : size;
}

std::string quotedCell(std::string_view text) {
  constexpr size_t longest = 40;
  const auto valid = recoded(text.substr(0, longest), "UTF-8", "UTF-8");
  return valid ? pythonQuoted(text.size() > longest ? *valid + "…" : *valid) : "the text";
}

}  // namespace

Result<Tensor> castExactly(const Tensor& tensor, ElementType to) {
  if (tensor.type() == to || to == ElementType::String) return tensor.cast(to);
  if (tensor.type() == ElementType::String) {
    auto result = Tensor::allocate(to, tensor.dims());
    for (int64_t i = 0; result && i < tensor.count(); ++i) {
      if (const auto set = setElement(*result, i, tensor.as<std::string>()[i]); !set) return fail(set.error());
    }
    return result;
  }
  auto result = tensor.cast(to, false);
  const bool mayRound = !isWhole(tensor.type()) && !isWhole(to);
  const size_t inWidth = elementBytes(tensor.type());
  const size_t outWidth = elementBytes(to);
  for (int64_t i = 0; result && i < tensor.count(); ++i) {
    if (!survives(wideElement(tensor.type(), &tensor.bytes()[i * inWidth]),
                  wideElement(to, &result->bytes()[i * outWidth]), mayRound)) {
      return fail("{} cannot hold {} (element {})", typeName(to), tensor.text(i), i);
    }
  }
  return result;
}

std::optional<double> parseNumber(std::string_view text) { return parseWide(text); }

Result<> setElement(Tensor& tensor, int64_t index, std::string_view text) {
  const ElementType type = tensor.type();
  if (type == ElementType::String) {
    if (!recoded(text, "UTF-8", "UTF-8")) return fail("the text is not UTF-8; save it again with that encoding");
    tensor.mutableAs<std::string>()[index] = text;
    return {};
  }
  if (text.empty()) return fail("the value is missing{}", isWhole(type) ? "" : "; write nan if that is what is meant");
  const auto value = parseWide(text);
  if (!value) return fail("{} is not a plain number, such as -1234.5", quotedCell(text));

  alignas(double) std::array<std::byte, 16> element{};
  const auto store = [&]<class T>(T source) {
    convertElements(elementTypeOf<T>, &source, type, element.data(), 1, false);
  };
  if (isWhole(type) && *value >= 0 && *value < 0x1p64L) {
    store(static_cast<uint64_t>(*value));
  } else if (isWhole(type) && *value < 0 && *value >= -0x1p63L) {
    store(static_cast<int64_t>(*value));
  } else {
    store(static_cast<double>(*value));
  }
  if (!survives(*value, wideElement(type, element.data()), !isWhole(type))) {
    return fail("{} cannot hold {}", typeName(type), quotedCell(text));
  }
  std::copy_n(element.begin(), elementBytes(type), tensor.mutableBytes().begin() + index * elementBytes(type));
  return {};
}

Result<Dims> parseDims(std::string_view text) {
  constexpr std::string_view separators = " ,xX×[]()";
  Dims dims;
  if (text == "scalar") return dims;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    const auto size = numberFrom<int64_t>(text.substr(start, end - start));
    if (!size || *size < 0) return fail("a shape is written as 1x32x64, with whole numbers from 0 up");
    dims.push_back(*size);
    start = text.find_first_not_of(separators, end);
  }
  if (std::ssize(dims) > limits::rank) return fail("it has {} axes; the limit is {}", dims.size(), limits::rank);
  if (!elementCount(dims)) return fail("no tensor can be that large");
  return dims;
}

}  // namespace onnxscope
