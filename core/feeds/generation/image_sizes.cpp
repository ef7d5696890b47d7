#include "core/feeds/generation/image_sizes.h"

#include <algorithm>
#include <array>

#include "core/ops/ops.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

using ImageSides = std::array<int64_t, 2>;

// Multiples of 32, as most networks need. The first are not square, so that swapped axes show.
constexpr std::array<ImageSides, 6> usualImageSides{
    {{224, 320}, {256, 320}, {224, 224}, {256, 256}, {384, 384}, {512, 512}}};

// The first convolution that reads the input, or what a few nodes make of it.
const Node* firstConvolutionOf(const Model& model, ValueId input) {
  constexpr size_t farthest = 32;
  std::vector<ValueId> reached{input};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Use& use : model.uses(reached[next])) {
      const Node& node = model.node(use.node);
      if (ops::describe(node).cost == ops::Cost::Convolution && use.slot == 0) return &node;
      const bool keepsPixels = ops::describe(node).category != ops::Category::Layer && !node.is("Shape");
      if (keepsPixels && node.output(0) && reached.size() < farthest) reached.push_back(node.output(0));
    }
  }
  return nullptr;
}

bool readsPixels(const Shapes& symbolic, const Node& convolution) {
  const ValueId weight = convolution.input(ops::describe(convolution).slotOf(ops::Role::Weight).value_or(1));
  const std::optional<Dims> dims = weight ? symbolic.of(weight).dims() : std::nullopt;
  const int64_t groups = convolution.intAttribute("group").value_or(1);
  return dims && dims->size() == 4 && elementCount({(*dims)[1], groups}).value_or(INT64_MAX) <= 4;
}

// For each symbol that is an image's height or width: which of the two, as an index into ImageSides.
std::map<std::string, size_t> imageSymbols(const Model& model, const Shapes& symbolic) {
  std::map<std::string, size_t> symbols;
  for (const ValueId input : model.feedInputs()) {
    const auto& shape = symbolic.of(input).shape;
    const Node* convolution = shape && shape->size() >= 3 ? firstConvolutionOf(model, input) : nullptr;
    if (convolution == nullptr || !readsPixels(symbolic, *convolution)) continue;
    const int64_t last = shape->back().expr.constant().value_or(INT64_MAX);
    const size_t height = shape->size() - (last <= 4 ? 3 : 2);
    const auto& read = symbolic.of(convolution->input(0)).shape;
    for (const size_t side : {0, 1}) {
      const auto symbol = (*shape)[height + side].expr.asSymbol();
      const bool isBatch = read && !read->empty() && read->front().expr.asSymbol() == symbol;
      if (symbol && !isBatch) symbols.emplace(*symbol, side);
    }
  }
  return symbols;
}

}  // namespace

Sizes withImageSizes(const Model& model, const Shapes& symbolic, Sizes sizes) {
  std::map<std::string, size_t> symbols = imageSymbols(model, symbolic);
  std::erase_if(symbols, [&](const auto& entry) { return sizes.contains(entry.first); });
  if (symbols.empty()) return sizes;
  for (const ImageSides& sides : usualImageSides) {
    Sizes tried = sizes;
    for (const auto& [symbol, side] : symbols) tried.emplace(symbol, sides[side]);
    if (chooseSizes(symbolic, tried)) return tried;
  }
  return sizes;
}

}  // namespace onnxscope
