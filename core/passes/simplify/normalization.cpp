#include "core/passes/simplify/normalization.h"

#include <algorithm>

namespace onnxscope::rewrite {

std::optional<Dims> averagedLastAxes(const Rewriter& rewriter, const Node& mean) {
  const std::optional<std::vector<Expr>> shape = axesOf(rewriter, mean.input(0));
  const int rank = shape ? static_cast<int>(shape->size()) : 0;
  std::optional<Dims> axes = axisListOf(rewriter, mean, 1, rank);
  if (!axes || axes->empty() || mean.intAttribute("keepdims") == 0) return std::nullopt;
  std::ranges::sort(*axes);
  Dims sizes;
  for (const int64_t axis : *axes) {
    const std::optional<int64_t> size = (*shape)[axis].constant();
    if (axis != rank - std::ssize(*axes) + std::ssize(sizes) || !size) return std::nullopt;
    sizes.push_back(*size);
  }
  // The fused operators refuse a single element, and need a scale of this many.
  const int64_t count = elementCount(sizes).value_or(0);
  if (count < 2 || count > 1 << 16) return std::nullopt;
  return sizes;
}

ValueId addNormalization(Site& site, std::string opType, ValueId input, const Dims& sizes, double epsilon) {
  const ValueId ones = site.constant(Tensor::of(sizes, std::vector<float>(*elementCount(sizes), 1)));
  return site.add(
      std::move(opType), {input, ones},
      {Attribute::ofInt("axis", -std::ssize(sizes)), Attribute::ofFloat("epsilon", static_cast<float>(epsilon))});
}

}  // namespace onnxscope::rewrite
