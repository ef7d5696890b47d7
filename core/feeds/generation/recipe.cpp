#include "core/feeds/generation/recipe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "core/feeds/generation/input_use.h"
#include "core/feeds/input_type.h"
#include "core/tensor/convert.h"

namespace onnxscope {
namespace {

// One past the largest index that the type holds exactly.
double indexCeiling(ElementType type) {
  if (type == ElementType::Bool) return 2;
  if (!isInteger(type)) return bitWidth(type) > 16 ? 1 << 24 : 1 << 8;
  return std::ldexp(1, std::min(bitWidth(type) - (isSigned(type) ? 1 : 0), 53));
}

// Index 0 is often padding, which a row should not be made of.
Recipe indicesWithin(const InputUse& use, ElementType type) {
  const double high = std::min(*use.indexEnd, indexCeiling(type));
  const double low = use.indexStart == 0 && high > 2 ? 1 : use.indexStart;
  return {.low = low, .high = std::max(high, low + 1), .whole = true};
}

// The longest dynamic axis, other than the batch, of the other inputs.
std::optional<int64_t> sequenceLength(const Model& model, const FeedShapes& shapes) {
  std::optional<int64_t> longest;
  for (const auto& [input, dims] : shapes.inputs) {
    const Pattern pattern = patternOf(fedType(model, input)).value_or(Pattern());
    for (size_t axis = 1; axis < std::min(dims.size(), pattern.size()); ++axis) {
      if (pattern[axis] == anySize) longest = std::max(longest.value_or(0), dims[axis]);
    }
  }
  return longest;
}

// Positions follow what is cached, which shows as a mask that is longer than they are.
int64_t firstPosition(const Model& model, const FeedShapes& shapes, const Dims& own) {
  for (const auto& [input, dims] : shapes.inputs) {
    if (!own.empty() && dims.size() == 2 && dims[1] > own.back() && hasWord(model.value(input).name, {"mask"})) {
      return dims[1] - own.back();
    }
  }
  return 0;
}

// For what the graph does not tell, such as a length that only arithmetic reads.
std::optional<Recipe> recipeByName(const Model& model, const FeedShapes& shapes, const std::string& name,
                                   ElementType type, const Dims& dims) {
  if (hasWord(name, {"mask", "masks"})) return Recipe::constant(hasWord(name, {"padding", "pad"}) ? 0 : 1);
  if (dims.size() > 1) return std::nullopt;
  if (hasWord(name, {"sr"}) || (hasWord(name, {"sample", "sampling"}) && hasWord(name, {"rate"})))
    return Recipe::constant(16000);
  if (isInteger(type) && hasWord(name, {"length", "lengths", "len", "lens"})) {
    return Recipe::constant(static_cast<double>(sequenceLength(model, shapes).value_or(4)));
  }
  return std::nullopt;
}

// Floats are positive, so that logarithms and roots are finite. 1 is a valid count, divisor, mask and index.
Recipe recipeByType(ElementType type, const Dims& dims) {
  const bool single = elementCount(dims) == 1 && dims.size() < 2;
  if (type == ElementType::Bool) return Recipe::constant(single ? 0 : 1);
  if (isInteger(type) && bitWidth(type) <= 8 && !single) return {.high = indexCeiling(type), .whole = true};
  if (isInteger(type) || (single && type != ElementType::String)) return Recipe::constant(1);
  return {.low = 1.0 / 256, .high = 1};
}

double elementOf(const Recipe& recipe, int64_t index, int64_t rowLength, std::mt19937_64& random) {
  switch (recipe.kind) {
    case Recipe::Kind::Listed: return recipe.values[index % std::ssize(recipe.values)];
    case Recipe::Kind::Positions: return std::fmod(recipe.low + static_cast<double>(index % rowLength), recipe.high);
    case Recipe::Kind::Random: break;
  }
  // The standard fixes the generator's output, but not that of its distributions.
  const double fraction = static_cast<double>(random() >> 40) * 0x1p-24;
  const double value = std::fma(fraction, recipe.high - recipe.low, recipe.low);
  return recipe.whole ? std::floor(value) : value;
}

Result<Tensor> generateStrings(const Recipe& recipe, const Dims& dims, std::mt19937_64& random) {
  static const std::vector<std::string> pangram{"the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog"};
  const std::vector<std::string>& words = recipe.words.empty() ? pangram : recipe.words;
  auto tensor = Tensor::allocate(ElementType::String, dims);
  for (int64_t i = 0; tensor && i < tensor->count(); ++i) {
    tensor->mutableAs<std::string>()[i] = recipe.kind == Recipe::Kind::Random
                                              ? words[random() % words.size()]
                                              : fmt::format("{}", elementOf(recipe, i, tensor->count(), random));
  }
  return tensor;
}

}  // namespace

Recipe recipeFor(const Model& model, const Shapes& symbolic, const FeedShapes& shapes, ValueId input, ElementType type,
                 const Dims& dims) {
  const std::string& name = model.value(input).name;
  const InputUse use = useOf(model, symbolic, shapes.sizes, input);
  if (isInteger(type) && hasWord(name, {"position", "positions", "pos"}) && !hasWord(name, {"mask"}) &&
      use.values.empty()) {
    return {.kind = Recipe::Kind::Positions,
            .low = std::max(use.indexStart, static_cast<double>(firstPosition(model, shapes, dims))),
            .high = std::max(1.0, use.indexEnd.value_or(indexCeiling(type)))};
  }
  if (type == ElementType::String && !use.words.empty()) return {.words = use.words};
  if (use.indexEnd && !hasWord(name, {"mask"})) return indicesWithin(use, type);
  if (!use.values.empty()) return {.kind = Recipe::Kind::Listed, .values = use.values};
  return recipeByName(model, shapes, name, type, dims).value_or(recipeByType(type, dims));
}

Recipe randomRecipeFor(const Model& model, const Shapes& symbolic, const FeedShapes& shapes, ValueId input,
                       ElementType type) {
  const InputUse use = useOf(model, symbolic, shapes.sizes, input);
  if (use.indexEnd) return indicesWithin(use, type);
  if (isWhole(type)) return {.high = bitWidth(type) > 8 ? 10 : indexCeiling(type), .whole = true};
  return {.low = -1, .high = 1};
}

Result<Tensor> generate(const Recipe& recipe, ElementType type, const Dims& dims, uint64_t seed) {
  std::mt19937_64 random(seed);
  if (type == ElementType::String) return generateStrings(recipe, dims, random);
  auto tensor = Tensor::allocate(type, dims);
  if (!tensor) return tensor;
  std::array<double, 1024> block;
  for (int64_t first = 0; first < tensor->count(); first += std::ssize(block)) {
    const int64_t count = std::min(std::ssize(block), tensor->count() - first);
    for (int64_t i = 0; i < count; ++i) block[i] = elementOf(recipe, first + i, dims.empty() ? 1 : dims.back(), random);
    convertElements(ElementType::Float64, block.data(), type, &tensor->mutableBytes()[first * elementBytes(type)],
                    count);
  }
  return tensor;
}

}  // namespace onnxscope
