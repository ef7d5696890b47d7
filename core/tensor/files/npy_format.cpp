#include "core/tensor/files/npy_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/files/recode.h"
#include "core/tensor/npy.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr int64_t longestHeader = 1 << 16;

constexpr auto codes = std::to_array<std::pair<std::string_view, ElementType>>({
    {"b1", ElementType::Bool},
    {"i1", ElementType::Int8},
    {"i2", ElementType::Int16},
    {"i4", ElementType::Int32},
    {"i8", ElementType::Int64},
    {"u1", ElementType::UInt8},
    {"u2", ElementType::UInt16},
    {"u4", ElementType::UInt32},
    {"u8", ElementType::UInt64},
    {"f2", ElementType::Float16},
    {"f4", ElementType::Float32},
    {"f8", ElementType::Float64},
    {"c8", ElementType::Complex64},
    {"c16", ElementType::Complex128},
    // As ml_dtypes saves them.
    {"V2", ElementType::BFloat16},
    {"f1", ElementType::Float8E5M2},
});

struct Header {
  ElementType type = ElementType::Undefined;
  int64_t itemBytes = 0;
  bool bigEndian = false;
  bool unicode = false;
  bool fortranOrder = false;
  Dims dims;
};

// What follows the key in the header, which is a Python dictionary.
std::string_view entry(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) return {};
  return dictionary.substr(std::min(dictionary.find_first_not_of(' ', colon + 1), dictionary.size()));
}

std::optional<Dims> parseShape(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  Dims dims;
  for (text.remove_prefix(1); !text.empty() && text[0] != ')';) {
    const char* end = text.data() + 1;
    if (text[0] != ' ' && text[0] != ',' && text[0] != 'L') {
      const auto parsed = std::from_chars(text.data(), text.data() + text.size(), dims.emplace_back());
      if (parsed.ec != std::errc()) return std::nullopt;
      end = parsed.ptr;
    }
    text.remove_prefix(end - text.data());
  }
  return text.empty() ? std::nullopt : std::optional(dims);
}

Result<> parseType(std::string_view code, ElementType untyped, Header& header) {
  header.bigEndian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.starts_with('O')) {
    return fail(
        "it holds pickled Python objects, which are never loaded; save plain arrays, such as np.asarray(x, "
        "dtype=np.float32) or np.asarray(x, dtype=str)");
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    int32_t length = 0;
    std::from_chars(code.data() + 1, code.data() + code.size(), length);
    if (length <= 0) return fail("its strings have no valid length");
    header.type = ElementType::String;
    header.unicode = code[0] == 'U';
    header.itemBytes = int64_t{length} * (header.unicode ? 4 : 1);
    return {};
  }
  if (code == "V1") {
    if (elementBytes(untyped) != 1) return fail("it holds bytes of no stated type; save it as float32 or int8");
    header.type = untyped;
  } else {
    const auto known = std::ranges::find(codes, code, &decltype(codes)::value_type::first);
    if (known == codes.end()) return fail("ONNX has no type for numpy's {}", pythonQuoted(code));
    header.type = known->second;
  }
  header.itemBytes = elementBytes(header.type);
  return {};
}

Result<Header> parseHeader(std::string_view dictionary, ElementType untyped) {
  const std::string_view description = entry(dictionary, "descr");
  const std::string_view order = entry(dictionary, "fortran_order");
  const auto dims = parseShape(entry(dictionary, "shape"));
  if (description.starts_with('[')) return fail("it is a structured array; save each field as an array of its own");
  if (description.empty() || !dims || !(order.starts_with("True") || order.starts_with("False"))) {
    return fail("its header is damaged");
  }
  Header header{.fortranOrder = order.starts_with("True"), .dims = *dims};
  const auto typed = parseType(description.substr(1, description.find(description[0], 1) - 1), untyped, header);
  if (!typed) return fail(typed.error());
  return header;
}

// Takes what it reads off `size`.
Result<std::string> readDictionary(const ReadBytes& read, int64_t& size) {
  std::string text;
  const auto next = [&](int64_t length) -> Result<> {
    if (length > size) return fail("it is cut short, inside its header");
    size -= length;
    text.assign(length, '\0');
    return read(std::as_writable_bytes(std::span(text)));
  };
  if (const auto start = next(std::min<int64_t>(size, 8)); !start) return fail(start.error());
  if (!text.starts_with(magic) || text.size() < 8) return fail("it is not in numpy's npy format");
  if (const auto field = next(text[6] == 1 ? 2 : 4); !field) return fail(field.error());
  uint32_t length = 0;
  std::memcpy(&length, text.data(), text.size());
  if (length > longestHeader) return fail("its header is damaged");
  if (const auto rest = next(length); !rest) return fail(rest.error());
  return text;
}

// Memory is taken as the strings arrive, since an archive may claim more of them than it has.
Result<Tensor> readStrings(const ReadBytes& read, const Header& header, int64_t count) {
  if (count > limits::tensorBytes / int64_t{sizeof(std::string)})
    return fail("its strings are past the limit of {} for one tensor", byteSizeText(limits::tensorBytes));
  auto item = Tensor::allocate(ElementType::UInt8, {count > 0 ? header.itemBytes : 0});
  if (!item) return item;
  const size_t unit = header.unicode ? 4 : 1;
  std::vector<std::string> strings;
  while (std::ssize(strings) < count) {
    if (const auto done = read(item->mutableBytes()); !done) return fail(done.error());
    const std::string_view padded(item->as<char>().data(), header.itemBytes);
    const std::string_view raw = padded.substr(0, (padded.find_last_not_of('\0') + unit) / unit * unit);
    auto text = header.unicode ? recoded(raw, header.bigEndian ? "UCS-4BE" : "UCS-4LE", "UTF-8") : std::string(raw);
    if (!text) return fail("one of its strings is not valid Unicode");
    strings.push_back(std::move(*text));
  }
  return Tensor::ofStrings(header.dims, std::move(strings));
}

Result<Tensor> readNumeric(const ReadBytes& read, const Header& header) {
  auto tensor = Tensor::allocate(header.type, header.dims);
  if (!tensor) return tensor;
  const std::span<std::byte> bytes = tensor->mutableBytes();
  if (const auto done = read(bytes); !done) return fail(done.error());
  const int64_t word = header.itemBytes / (isComplex(header.type) ? 2 : 1);
  if (header.bigEndian) {
    for (auto at = bytes.begin(); at != bytes.end(); at += word) std::reverse(at, at + word);
  }
  // These have bits to spare, which a file may fill with anything.
  if (header.type == ElementType::Bool || (isInteger(header.type) && bitWidth(header.type) < 8)) {
    convertElements(ElementType::UInt8, bytes.data(), header.type, bytes.data(), bytes.size());
  }
  return tensor;
}

// As numpy's fixed-width strings: Unicode, or bytes if any is not UTF-8. Sets `code` to their type.
Result<Tensor> encodeStrings(const Tensor& tensor, std::string& code) {
  std::vector<std::string> wide;
  for (const std::string& text : tensor.as<std::string>()) {
    auto characters = recoded(text, "UTF-8", "UCS-4LE");
    if (!characters) break;
    wide.push_back(std::move(*characters));
  }
  const bool unicode = std::ssize(wide) == tensor.count();
  const std::span<const std::string> items = unicode ? wide : tensor.as<std::string>();
  int64_t width = 4;
  for (const std::string& item : items) width = std::max<int64_t>(width, std::ssize(item));
  code = unicode ? fmt::format("<U{}", width / 4) : fmt::format("|S{}", width);
  auto body = Tensor::zeros(ElementType::UInt8, {tensor.count(), width});
  for (size_t i = 0; body && i < items.size(); ++i) items[i].copy(&body->mutableAs<char>()[i * width], width);
  return body;
}

}  // namespace

ElementType numpyTypeFor(ElementType type) {
  if (isFloating(type) && bitWidth(type) <= 16 && type != ElementType::Float16) return ElementType::Float32;
  if (isInteger(type) && bitWidth(type) < 8) return isSigned(type) ? ElementType::Int8 : ElementType::UInt8;
  return type;
}

Result<Tensor> decodeNpy(const ReadBytes& read, int64_t size, ElementType untyped) {
  const auto dictionary = readDictionary(read, size);
  if (!dictionary) return fail(dictionary.error());
  auto header = parseHeader(*dictionary, untyped);
  if (!header) return fail(header.error());
  if (std::ssize(header->dims) > limits::rank) {
    return fail("it has {} axes; the limit is {}", header->dims.size(), limits::rank);
  }
  const auto count = elementCount(header->dims);
  if (!count) return fail("its shape, {}, is impossible", dimsText(header->dims));
  if (*count > size / header->itemBytes) {
    return fail("it is cut short: {} {} has {}, and there is data for {}", typeName(header->type),
                dimsText(header->dims), counted(*count, "element"), size / header->itemBytes);
  }

  if (header->fortranOrder) std::ranges::reverse(header->dims);
  auto tensor = header->type == ElementType::String ? readStrings(read, *header, *count) : readNumeric(read, *header);
  if (!tensor || !header->fortranOrder) return tensor;
  std::vector<int> reversed(tensor->rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return transposed(*tensor, reversed);
}

Result<EncodedNpy> encodeNpy(const Tensor& tensor) {
  std::string code;
  const auto body =
      tensor.type() == ElementType::String ? encodeStrings(tensor, code) : tensor.cast(numpyTypeFor(tensor.type()));
  if (!body) return fail(body.error());
  if (code.empty()) {
    const auto known = std::ranges::find(codes, body->type(), &decltype(codes)::value_type::second);
    if (known == codes.end()) return fail("the tensor has no known element type");
    code = fmt::format("{}{}", elementBytes(body->type()) == 1 ? '|' : '<', known->first);
  }
  std::string shape;
  for (const int64_t size : tensor.dims()) shape += fmt::format("{}, ", size);
  std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", code, shape);
  // The data starts at a multiple of 64 bytes.
  dictionary.append(63 - (10 + dictionary.size()) % 64, ' ').push_back('\n');
  const std::string versionAndLength{1, 0, static_cast<char>(dictionary.size()),
                                     static_cast<char>(dictionary.size() >> 8)};
  return EncodedNpy{std::string(magic) + versionAndLength + dictionary, *body};
}

}  // namespace onnxscope
