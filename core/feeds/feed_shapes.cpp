// planShapes of feed_plan.h: the shape of every input, from what was fed, what was set and what the graph needs.

#include <algorithm>

#include "core/base/limits.h"
#include "core/feeds/cache_axes.h"
#include "core/feeds/feed_plan.h"
#include "core/feeds/generation/image_sizes.h"
#include "core/feeds/generation/operand_needs.h"
#include "core/feeds/input_type.h"
#include "core/ops/ops.h"
#include "core/shapes/equations.h"
#include "core/shapes/infer.h"
#include "core/shapes/usual_sizes.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

// Solves for the one symbol that has no size yet, as in "seq" or "past + seq".
void solve(const Expr& expr, int64_t size, Sizes& sizes) {
  std::vector<std::string> open = expr.symbols();
  std::erase_if(open, [&](const std::string& symbol) { return sizes.contains(symbol); });
  if (open.size() != 1) return;
  const auto at = [&](int64_t value) {
    sizes[open[0]] = value;
    return expr.evaluate(sizes).value_or(-1);
  };
  const int64_t base = at(0);
  const int64_t slope = base < 0 ? 0 : std::max<int64_t>(at(1), 0) - base;
  if (slope <= 0 || size < base || at((size - base) / slope) != size) sizes.erase(open[0]);
}

// Keeps the sizes that are there already.
void bindSymbols(const Model& model, const Shapes& symbolic, const std::map<ValueId, Dims>& inputs, Sizes& sizes) {
  for (const bool bareSymbols : {true, false}) {
    for (const ValueId input : model.mainGraph().inputs) {
      const auto known = inputs.find(input);
      const auto& shape = symbolic.of(input).shape;
      if (known == inputs.end() || !shape || shape->size() != known->second.size()) continue;
      for (size_t axis = 0; axis < shape->size(); ++axis) {
        const Expr& expr = (*shape)[axis].expr;
        if (expr.asSymbol().has_value() == bareSymbols) solve(expr, known->second[axis], sizes);
      }
    }
  }
}

// A key cache and its value cache hold the same tokens, even if the file names their axes apart.
std::vector<Condition> equalCacheAxes(const Model& model, const Shapes& symbolic) {
  std::vector<Condition> conditions;
  for (const auto& [key, value] : cacheAxisPairs(model))
    conditions.push_back(isEqual(sizeAt(symbolic, key), sizeAt(symbolic, value)));
  return conditions;
}

// Where no sizes meet the requirements, the run should still take place, to show where it fails.
Sizes completed(const Model& model, const Shapes& symbolic, Sizes sizes, std::set<std::string>& chosen) {
  for (const Symbol& symbol : symbolic.symbols()) {
    if (!symbol.axes.empty() && !sizes.contains(symbol.identifier)) chosen.insert(symbol.identifier);
  }
  if (chosen.empty()) return sizes;
  sizes = withImageSizes(model, symbolic, std::move(sizes));
  const std::vector<Condition> wishes = equalCacheAxes(model, symbolic);
  auto found = usualSizes(model, symbolic, sizes, wishes);
  if (!found && !sizes.empty()) found = usualSizes(model, symbolic, {}, wishes);
  if (found) sizes.merge(*found);
  int64_t next = 0;
  for (const std::string& identifier : chosen) sizes.emplace(identifier, 2 + next++ % 6);
  return sizes;
}

// What the node tells of the shape of its first input.
std::optional<Dims> dimsWantedBy(const Shapes& symbolic, const Model& model, const Node& node) {
  static constexpr int64_t side = 32;
  const auto weight = node.input(1) ? symbolic.of(node.input(1)).dims() : std::nullopt;
  const auto image = [](int64_t channels, size_t rank) {
    Dims dims{1, channels};
    dims.resize(rank, side);
    return dims;
  };
  if (weight && weight->size() >= 3 && (node.is("Conv") || node.is("ConvTranspose"))) {
    const auto channels = elementCount({(*weight)[1], node.intAttribute("group").value_or(1)});
    return image(node.is("Conv") ? channels.value_or(1) : (*weight)[0], weight->size());
  }
  if (weight && weight->size() == 1 && (node.is("InstanceNormalization") || node.is("BatchNormalization")))
    return image((*weight)[0], 4);
  if (weight && weight->size() == 2 && (node.is("MatMul") || node.is("Gemm"))) {
    return Dims{2, (*weight)[node.intAttribute("transB").value_or(0) != 0 ? 1 : 0]};
  }
  if (weight && weight->size() == 3 && ops::describe(node).axes == ops::AxisRule::Recurrent)
    return Dims{3, 2, (*weight)[2]};
  if (const auto order = node.intsAttribute("perm")) return Dims(order->size(), 3);
  if (weight && node.is("Reshape") && elementCount(*weight) <= limits::rank && model.storedData(node.input(1))) {
    Dims dims = model.storedData(node.input(1))->read().value_or(Tensor()).integers();
    for (int64_t& size : dims) size = std::max<int64_t>(size, 1);
    return dims;
  }
  return std::nullopt;
}

// For an input that declares no rank: the shape that the first telling operator after it wants.
std::optional<Dims> guessDims(const Model& model, const Shapes& symbolic, ValueId input, const Sizes& sizes) {
  constexpr size_t farthest = 32;
  std::optional<Dims> operand;
  std::vector<ValueId> reached{input};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const Use& use : model.uses(reached[i])) {
      const Node& node = model.node(use.node);
      if (const auto dims = use.slot == 0 ? dimsWantedBy(symbolic, model, node) : std::nullopt) return *dims;
      // A scale or a zero point is one number, or has the shape of the scale.
      if (use.slot > 0 && ops::has(node, ops::Quantizes))
        return dimsAt(symbolic, node.input(1), sizes).value_or(Dims());
      const bool joins = ops::isElementwise(node) || node.is("Concat");
      const ValueId other = joins && !operand ? node.input(use.slot == 0 ? 1 : 0) : ValueId{};
      if (const auto dims = dimsAt(symbolic, other, sizes); dims && !dims->empty()) operand = dims;
      if (node.output(0) && !node.is("Shape") && reached.size() < farthest) reached.push_back(node.output(0));
    }
  }
  return operand;
}

std::optional<Dims> generatedDims(const Model& model, const Shapes& symbolic, ValueId input, const Sizes& sizes) {
  const auto& shape = symbolic.of(input).shape;
  if (!shape) return guessDims(model, symbolic, input, sizes);
  Dims dims;
  for (const Dim& dim : *shape) dims.push_back(std::max<int64_t>(dim.expr.evaluate(sizes).value_or(1), 0));
  return dims;
}

// For inputs of which nothing tells the shape: the first of a few on which the model works.
void chooseFreeShapes(const Model& model, const std::vector<ValueId>& free, std::map<ValueId, Dims>& inputs) {
  constexpr size_t mostNodesTried = 20'000;
  static const std::vector<Dims> candidates{{2, 3}, {3, 3}, {1, 3, 8, 8}, {3, 3, 3}, {3}, {}};
  const auto use = [&](const Dims& dims) {
    for (const ValueId input : free) inputs[input] = dims;
  };
  for (const Dims& dims : candidates) {
    use(dims);
    if (free.empty() || model.allNodes().size() > mostNodesTried) return;
    InferenceOptions options;
    for (const auto& [input, own] : inputs) options.inputs[input] = {own};
    if (inferShapes(model, options).value()->conflicts().empty()) return;
  }
  use(candidates.front());
}

}  // namespace

FeedShapes planShapes(const Model& model, const Shapes& symbolic, const FeedPlan& plan) {
  FeedShapes result;
  std::map<ValueId, Dims> stated;
  std::map<ValueId, Dims> defaults;
  std::vector<ValueId> open;
  for (const ValueId input : model.mainGraph().inputs) {
    const Value& value = model.value(input);
    if (const auto given = plan.given.find(value.name); given != plan.given.end()) {
      if (given->second.isTensor()) result.inputs[input] = given->second.tensor.dims();
    } else if (value.weight) {
      defaults[input] = value.weight->dims();
    } else if (fedType(model, input).contained.empty()) {
      if (const auto shape = plan.shapes.find(value.name); shape != plan.shapes.end()) {
        stated[input] = shape->second;
      } else {
        open.push_back(input);
      }
    }
  }

  Sizes sizes;
  bindSymbols(model, symbolic, result.inputs, sizes);
  for (const auto& [name, size] : plan.sizes) {
    if (const Symbol* symbol = symbolic.findSymbol(name)) sizes.emplace(symbol->identifier, size);
  }
  bindSymbols(model, symbolic, stated, sizes);
  bindSymbols(model, symbolic, defaults, sizes);
  sizes = completed(model, symbolic, std::move(sizes), result.chosen);

  result.inputs.merge(stated);
  std::vector<ValueId> free;
  for (const ValueId input : open) {
    const std::optional<Dims> dims = generatedDims(model, symbolic, input, sizes);
    if (dims) result.inputs[input] = *dims;
    if (!dims) free.push_back(input);
  }
  chooseFreeShapes(model, free, result.inputs);
  bindSymbols(model, symbolic, result.inputs, result.sizes);
  result.sizes.merge(sizes);
  return result;
}

}  // namespace onnxscope
