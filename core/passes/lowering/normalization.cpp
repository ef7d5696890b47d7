#include "core/passes/lowering/families.h"

namespace onnxscope::lowering {
namespace {

constexpr int64_t firstOpsetWithLayerNormalization = 17;

// All are in float32 at least.
struct Normalized {
  Var values;
  Var mean;
  Var inverseDeviation;
};

Normalized normalized(Var input, const Dims& axes, float epsilon, bool subtractsMean) {
  const Var x = widened(input);
  const Var mean = subtractsMean ? reduce("ReduceMean", x, axes) : Var{x.builder};
  const Var centred = x - mean;
  const Var deviation = unary("Sqrt", reduce("ReduceMean", centred * centred, axes) + epsilon);
  return {centred / deviation, mean, 1 / deviation};
}

Var scaledAndShifted(Var values, Var scale, Var shift, ElementType type) {
  return cast(values * cast(scale, values.type) + cast(shift, values.type), type);
}

// Over the last axis. Targets have fast kernels for the standard's operator, which is lowered in turn if they do not.
Var layerNormalized(Var x, Var scale, Var shift, float epsilon) {
  if (x.builder->site.opset() < firstOpsetWithLayerNormalization)
    return scaledAndShifted(normalized(x, {-1}, epsilon, true).values, scale, shift, x.type);
  return x.builder->add("LayerNormalization", {x, scale, shift},
                        {Attribute::ofInt("axis", -1), Attribute::ofFloat("epsilon", epsilon)});
}

Vars layerNormalization(Builder& b) {
  const Var x = b.input(0);
  const Var scale = b.input(1);
  const int64_t axis = b.integer("axis", -1);
  const Dims axes = countingFrom(axis == -1 ? -1 : knownAxis(x, axis) - knownRank(x), 0);
  const bool subtractsMean = b.node.is("LayerNormalization");
  const Normalized parts = normalized(x, axes, b.real("epsilon", 1e-5F), subtractsMean);
  const Var y = scaledAndShifted(parts.values, scale, b.optionalInput(2), scale.type);
  const ElementType stash = elementTypeFromNumber(b.integer("stash_type", 1));
  require(isFloating(stash), "its stash_type is no floating type");
  if (!subtractsMean) return {y, cast(parts.inverseDeviation, stash)};
  return {y, cast(parts.mean, stash), cast(parts.inverseDeviation, stash)};
}

Vars skipLayerNormalization(Builder& b) {
  const bool subtractsMean = b.node.opType == "SkipLayerNormalization";
  const Var sum = b.input(0) + b.input(1) + b.optionalInput(subtractsMean ? 4 : 3);
  const Var shift = subtractsMean ? b.optionalInput(3) : Var{&b};
  const float epsilon = b.real("epsilon", 1e-12F);
  const Var y = subtractsMean
                    ? layerNormalized(sum, b.input(2), shift, epsilon)
                    : scaledAndShifted(normalized(sum, {-1}, epsilon, false).values, b.input(2), shift, sum.type);
  // The CPU kernel leaves the mean and the deviation unwritten.
  return {y, {}, {}, sum};
}

Vars embedLayerNormalization(Builder& b) {
  const Var tokens = b.input(0);
  const Var givenPositions = b.optionalInput(8);
  const Var positions = givenPositions ? givenPositions : range(sizeOf(tokens, 1));
  Var sum = gather(b.input(2), tokens) + gather(b.input(3), positions);
  if (const Var segments = b.optionalInput(1)) sum = sum + gather(b.input(4), segments);
  const Var y = layerNormalized(sum, b.input(5), b.input(6), b.real("epsilon", 1e-12F));

  b.ignore({"mask_index_type"});
  const Var mask = b.optionalInput(7);
  const Var counted = mask ? cast(equal(mask, 1), ElementType::Int32) : tokens * 0.0;
  return {y, reduce("ReduceSum", counted, {1}, false), sum};
}

Vars meanVarianceNormalization(Builder& b) {
  const Var x = widened(b.input(0));
  const Dims axes = b.integers("axes", {0, 2, 3});
  require(!axes.empty(), "it has no axes");
  const Var centred = x - reduce("ReduceMean", x, axes);
  return {cast(centred / (unary("Sqrt", reduce("ReduceMean", centred * centred, axes)) + 1e-9), b.input(0).type)};
}

Vars instanceNormalization(Builder& b) {
  const Var x = b.input(0);
  const int64_t rank = knownRank(x);
  require(rank > 2, "it has no axes to normalise");
  const auto byChannel = [&](Var list) { return unsqueeze(list, countingFrom(1, rank - 1)); };
  const Var values = normalized(x, countingFrom(2, rank), b.real("epsilon", 1e-5F), true).values;
  return {scaledAndShifted(values, byChannel(b.input(1)), byChannel(b.input(2)), x.type)};
}

Var lpNorm(Var x, const Dims& axes, int64_t p) {
  require(p > 0, "its p is not positive");
  if (p == 1) return reduce("ReduceSum", unary("Abs", x), axes);
  if (p == 2) return unary("Sqrt", reduce("ReduceSum", x * x, axes));
  const auto power = [&](Var base, double to) { return x.builder->add("Pow", {base, x.builder->number(to, x.type)}); };
  return power(reduce("ReduceSum", power(unary("Abs", x), static_cast<double>(p)), axes), 1 / static_cast<double>(p));
}

Vars lpNormalization(Builder& b) {
  const Var x = widened(b.input(0));
  const Var norm = lpNorm(x, {b.integer("axis", -1)}, b.integer("p", 2));
  return {cast(x / where(equal(norm, 0.0), 1, norm), b.input(0).type)};
}

Vars globalLpPool(Builder& b) {
  const Var x = b.input(0);
  return {cast(lpNorm(widened(x), countingFrom(2, knownRank(x)), b.integer("p", 2)), x.type)};
}

}  // namespace

Family normalizationLowerings() {
  constexpr std::string_view withMeans = "Write normalisations with ReduceMean";
  constexpr std::string_view withSums = "Write norms with ReduceSum";
  return {
      byFormula("Take SkipLayerNormalization apart",
                {"com.microsoft.SkipLayerNormalization", "com.microsoft.SkipSimplifiedLayerNormalization"},
                skipLayerNormalization),
      byFormula("Take EmbedLayerNormalization apart", {"com.microsoft.EmbedLayerNormalization"},
                embedLayerNormalization),
      byFormula(withMeans, {"LayerNormalization", "SimplifiedLayerNormalization", "RMSNormalization"},
                layerNormalization),
      byFormula(withMeans, {"MeanVarianceNormalization"}, meanVarianceNormalization),
      byFormula(withMeans, {"InstanceNormalization"}, instanceNormalization),
      byFormula(withSums, {"LpNormalization"}, lpNormalization),
      byFormula(withSums, {"GlobalLpPool"}, globalLpPool),
  };
}

}  // namespace onnxscope::lowering
