#include "core/feeds/input_type.h"

#include <algorithm>
#include <cctype>

#include "core/base/text.h"

namespace onnxscope {
namespace {

// Gives the axes from `first` to `last` sizes that multiply to `count`. The batch axis is 1 if another is dynamic.
bool spread(int64_t count, Pattern& dims, size_t first, size_t last) {
  std::vector<size_t> dynamic;
  for (size_t axis = first; axis < last; ++axis) {
    if (dims[axis] == anySize) {
      dynamic.push_back(axis);
      dims[axis] = 1;
    }
    if (dims[axis] == 0 || count % dims[axis] != 0) return false;
    count /= dims[axis];
  }
  if (count == 1) return true;
  if (dynamic.empty() || dynamic.size() > (dynamic[0] == 0 ? 2 : 1)) return false;
  dims[dynamic.back()] = count;
  return true;
}

}  // namespace

const DeclaredType& fedType(const Model& model, ValueId input) {
  const DeclaredType& type = model.value(input).declared;
  return type.kind == ValueKind::Optional && !type.contained.empty() ? type.contained[0] : type;
}

std::optional<Pattern> patternOf(const DeclaredType& type) {
  if (!type.shape) return std::nullopt;
  Pattern pattern;
  for (const DeclaredDim& dim : *type.shape) pattern.push_back(std::max(dim.size.value_or(anySize), anySize));
  return pattern;
}

bool fits(const Dims& dims, const std::optional<Pattern>& pattern) {
  return !pattern || std::ranges::equal(dims, *pattern, [](int64_t size, int64_t wanted) {
    return wanted == anySize || size == wanted;
  });
}

ElementType elementTypeFor(const DeclaredType& type) {
  return type.element == ElementType::Undefined ? ElementType::Float32 : type.element;
}

Tensor shapedLike(const Tensor& table, const DeclaredType& type) {
  const auto pattern = patternOf(type);
  if (!pattern) return table;
  const size_t rank = pattern->size();
  for (size_t split = rank; split-- > 1;) {
    Pattern dims = *pattern;
    if (spread(table.dims()[0], dims, 0, split) && spread(table.dims()[1], dims, split, rank))
      return table.reshaped(dims);
  }
  // A single row or column is a flat list. It is never cut into several samples: it may just be too long.
  Pattern dims = *pattern;
  const bool isList = table.dims()[0] == 1 || table.dims()[1] == 1;
  if (!isList || !spread(table.count(), dims, 0, rank)) return table;
  const bool isCut = rank > 0 && (*pattern)[0] == anySize && dims[0] != 1 && dims[0] != table.count();
  return isCut ? table : table.reshaped(dims);
}

ValueId findInput(const Model& model, std::string_view name) {
  const ValueId found = model.findValue(name);
  return found && model.value(found).graph == model.mainGraph().id && model.isGraphInput(found) ? found : ValueId{};
}

std::string inputNames(const Model& model) {
  std::vector<std::string> names;
  for (const ValueId input : model.feedInputs()) names.push_back(model.value(input).name);
  return names.empty() ? "no inputs" : listed(names);
}

std::vector<std::string> wordsOf(std::string_view name) {
  std::vector<std::string> words;
  unsigned char previous = 0;
  for (const unsigned char c : name) {
    const bool continues = std::isdigit(c)   ? std::isdigit(previous)
                           : std::isupper(c) ? std::isupper(previous)
                                             : std::isalpha(previous) || previous >= 0x80;
    previous = c;
    if (!std::isalnum(c) && c < 0x80) continue;
    if (!continues) words.emplace_back();
    words.back() += static_cast<char>(std::tolower(c));
  }
  return words;
}

bool hasWord(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::vector<std::string> own = wordsOf(name);
  return std::ranges::find_first_of(own, words) != own.end();
}

}  // namespace onnxscope
