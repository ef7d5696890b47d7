#pragma once

#include "core/model/model.h"

// What an input declares, as feeds need to know it.
namespace onnxscope {

// A declared shape, with `anySize` on its dynamic axes.
using Pattern = Dims;
inline constexpr int64_t anySize = -1;

// An optional is fed as what it holds.
const DeclaredType& fedType(const Model& model, ValueId input);
// Nothing when the rank is unknown.
std::optional<Pattern> patternOf(const DeclaredType& type);
bool fits(const Dims& dims, const std::optional<Pattern>& pattern);
// The type that text and generated values take: float32 if it declares none.
ElementType elementTypeFor(const DeclaredType& type);

// A table of [rows, columns] in the declared shape, where its rows and columns divide that shape in one way.
// Otherwise it stays as it is, to be reported as a feed that does not fit.
Tensor shapedLike(const Tensor& table, const DeclaredType& type);

// The main graph's input of that name. It may be a weight, since old exports list those as inputs.
ValueId findInput(const Model& model, std::string_view name);
// "x, mask and ids", of those that must be fed.
std::string inputNames(const Model& model);

// In lower case: "pastKey_0" has "past", "key" and "0".
std::vector<std::string> wordsOf(std::string_view name);
bool hasWord(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace onnxscope
