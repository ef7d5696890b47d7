#include "core/feeds/feed_plan.h"

#include <cmath>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/feeds/generation/recipe.h"
#include "core/feeds/input_type.h"
#include "core/feeds/small_feeds.h"
#include "core/feeds/usual_inputs.h"

namespace onnxscope {
namespace {

constexpr int64_t containerLength = 3;

// By name, so that an input keeps its values when others are added, fed or reordered.
uint64_t seedFor(uint64_t seed, std::string_view name) {
  for (const unsigned char c : name) seed = (seed ^ c) * 0x100000001b3 + 1;
  return seed;
}

class Generator {
 public:
  Generator(const Model& model, const Shapes& symbolic, const FeedPlan& plan)
      : model_(model), symbolic_(symbolic), plan_(plan), shapes_(planShapes(model, symbolic, plan)) {}

  // A few bytes of a model can declare any number of huge inputs.
  Result<> checkTotalSize(const std::vector<ValueId>& inputs) const {
    double bytes = 0;
    for (const ValueId input : inputs) {
      const DeclaredType* type = &fedType(model_, input);
      const double copies = type->contained.empty() ? 1 : containerLength;
      while (!type->contained.empty()) type = &type->contained[0];
      const Dims dims = dimsOf(input, *type);
      const double width =
          type->element == ElementType::String ? sizeof(std::string) : elementBytes(elementTypeFor(*type));
      bytes += static_cast<double>(elementCount(dims).value_or(INT64_MAX)) * width * copies;
      if (bytes > limits::tensorBytes) {
        return fail("Cannot generate {} as {}: generated inputs may take {} in all", model_.value(input).name,
                    dimsText(dims), byteSizeText(limits::tensorBytes));
      }
    }
    return {};
  }

  Result<Datum> datum(ValueId input, const DeclaredType& type, uint64_t seed) const {
    if (type.contained.empty()) return tensor(input, elementTypeFor(type), dimsOf(input, type), seed);
    if (type.kind == ValueKind::Map) return map(input, type, seed);
    Datum sequence(Datum::Kind::Sequence, {});
    const bool isNested = !type.contained[0].contained.empty();
    for (int64_t i = 0; i < (isNested ? 1 : containerLength); ++i) {
      auto item = datum(input, type.contained[0], seed + i);
      if (!item) return item;
      sequence.items.push_back(std::move(*item));
    }
    return sequence;
  }

 private:
  Dims dimsOf(ValueId input, const DeclaredType& type) const {
    if (const auto planned = shapes_.inputs.find(input); planned != shapes_.inputs.end()) return planned->second;
    Dims dims = patternOf(type).value_or(Pattern{anySize});
    const auto& inferred = symbolic_.of(input).shape;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const bool isInferred = inferred && axis < inferred->size();
      if (dims[axis] == anySize)
        dims[axis] = isInferred ? (*inferred)[axis].expr.evaluate(shapes_.sizes).value_or(2) : 2;
    }
    return dims;
  }

  Result<Tensor> tensor(ValueId input, ElementType type, const Dims& dims, uint64_t seed) const {
    const auto fill = plan_.fills.find(model_.value(input).name);
    switch (fill == plan_.fills.end() ? Fill::Automatic : fill->second) {
      case Fill::Automatic:
        if (isUsuallyZeros(model_.value(input).name, !plan_.given.empty())) return Tensor::zeros(type, dims);
        break;
      case Fill::Random: return generate(randomRecipeFor(model_, symbolic_, shapes_, input, type), type, dims, seed);
      case Fill::Zeros: return Tensor::zeros(type, dims);
      case Fill::Ones: return generate(Recipe::constant(1), type, dims, seed);
      case Fill::Range:
        return range(type, elementCount(dims).value_or(0)).map([&](const Tensor& flat) { return flat.reshaped(dims); });
    }
    return generate(recipeFor(model_, symbolic_, shapes_, input, type, dims), type, dims, seed);
  }

  static Result<Tensor> range(ElementType type, int64_t count) {
    return generate({.kind = Recipe::Kind::Positions, .high = INFINITY}, type, {count}, 0);
  }

  // The keys are those that the model looks up, if it lists them.
  Result<Datum> map(ValueId input, const DeclaredType& type, uint64_t seed) const {
    auto keys = range(type.element, containerLength);
    for (const Use& use : model_.uses(input)) {
      const Node& node = model_.node(use.node);
      const Attribute* words = node.attribute("string_vocabulary");
      if (words && !words->strings.empty()) keys = Tensor::ofStrings({std::ssize(words->strings)}, words->strings);
      if (const auto numbers = node.intsAttribute("int64_vocabulary"))
        keys = Tensor::of({std::ssize(*numbers)}, *numbers);
    }
    if (!keys) return fail(keys.error());
    const auto values = tensor(input, elementTypeFor(type.contained[0]), keys->dims(), seed);
    if (!values) return fail(values.error());
    return Datum(Datum::Kind::Map, {*keys, *values});
  }

  const Model& model_;
  const Shapes& symbolic_;
  const FeedPlan& plan_;
  FeedShapes shapes_;
};

}  // namespace

Result<Feeds> makeFeeds(const Model& model, const Shapes& symbolic, const FeedPlan& plan) {
  Feeds feeds;
  for (const auto& [name, datum] : plan.given) {
    if (findInput(model, name)) feeds.data[name] = datum;
  }
  std::vector<ValueId> missing;
  for (const ValueId input : model.feedInputs()) {
    if (!feeds.data.contains(model.value(input).name)) missing.push_back(input);
  }
  if (missing.empty() || !plan.generateMissing) return feeds;

  const Generator generator(model, symbolic, plan);
  if (const auto checked = generator.checkTotalSize(missing); !checked) return fail(checked.error());
  for (const ValueId input : missing) {
    const std::string& name = model.value(input).name;
    auto datum = generator.datum(input, fedType(model, input), seedFor(plan.seed, name));
    if (!datum) return fail("Cannot generate {}: {}", name, datum.error().message);
    feeds.data[name] = std::move(*datum);
    feeds.generated.insert(name);
  }
  return feeds;
}

NamedData makeSmallFeeds(const Model& model, const Shapes& symbolic, const FeedPlan& plan,
                         std::span<const ValueId> inputs) {
  const Generator generator(model, symbolic, plan);
  NamedData data;
  for (const ValueId input : inputs) {
    const std::string& name = model.value(input).name;
    if (const auto given = plan.given.find(name); given != plan.given.end()) {
      data[name] = given->second;
    } else if (plan.generateMissing && generator.checkTotalSize({input})) {
      auto datum = generator.datum(input, fedType(model, input), seedFor(plan.seed, name));
      if (datum) data[name] = std::move(*datum);
    }
  }
  return data;
}

}  // namespace onnxscope
