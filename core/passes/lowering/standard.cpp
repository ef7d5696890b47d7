#include <cmath>

#include "core/base/guarded.h"
#include "core/passes/lowering/families.h"
#include "core/rewrite/queries.h"

// Short formulas for standard operators that importers often lack.
namespace onnxscope::lowering {
namespace {

Vars exclusiveOr(Builder& b) { return {both(either(b.input(0), b.input(1)), negated(both(b.input(0), b.input(1))))}; }

Vars notANumber(Builder& b) {
  const Var x = widened(b.input(0));
  return {negated(equal(x, x))};
}

Vars infinite(Builder& b) {
  const Var x = widened(b.input(0));
  const bool positive = b.integer("detect_positive", 1) != 0;
  const bool negative = b.integer("detect_negative", 1) != 0;
  require(positive || negative, "it detects nothing");
  return {equal(positive && negative ? unary("Abs", x) : x, positive ? HUGE_VAL : -HUGE_VAL)};
}

Vars softplus(Builder& b) {
  const Var x = b.input(0);
  return {unary("Relu", x) + unary("Log", unary("Exp", unary("Neg", unary("Abs", x))) + 1)};
}

Vars reduceLogSumExp(Builder& b) {
  require(isFloating(b.input(0).type) && b.integer("noop_with_empty_axes", 0) == 0, "it may reduce nothing");
  b.ignore({"axes"});
  b.optionalInput(1);
  std::optional<Dims> axes = rewrite::listOf(b.rewriter, b.node, "axes", 1, Dims());
  require(axes.has_value(), "its axes are not constant");
  if (axes->empty()) axes = countingFrom(0, knownRank(b.input(0)));
  const Var x = widened(b.input(0));
  const Var greatest = reduce("ReduceMax", x, *axes);
  const Var shift = where(less(unary("Abs", greatest), HUGE_VAL), greatest, 0.0);
  const Var result = unary("Log", reduce("ReduceSum", unary("Exp", x - shift), *axes)) + shift;
  const bool keepsAxes = b.integer("keepdims", 1) != 0 || axes->empty();
  return {cast(keepsAxes ? result : b.addWithList("Squeeze", result, *axes), b.input(0).type)};
}

Vars sumOrMean(Builder& b) {
  const Vars terms = b.inputs();
  Var sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = sum + terms[i];
  return {b.node.is("Mean") ? sum / static_cast<double>(terms.size()) : sum};
}

Vars triangle(Builder& b) {
  const Var x = b.input(0);
  const Var diagonal = unsqueeze(range(sizeOf(x, knownAxis(x, -2))), {1}) + b.optionalInput(1);
  const Var columns = range(sizeOf(x, knownAxis(x, -1)));
  return {where(b.integer("upper", 1) != 0 ? less(columns, diagonal) : greater(columns, diagonal), 0.0, x)};
}

Vars oneHot(Builder& b) {
  const Var indices = cast(b.input(0), ElementType::Int64);
  const Var givenDepth = cast(b.input(1), ElementType::Int64);
  const Var depth = knownRank(b.input(1)) == 0 ? givenDepth : gather(givenDepth, b.scalar(0));
  const int64_t given = b.integer("axis", -1);
  const int64_t axis = given < 0 ? given : given - knownRank(b.input(0)) - 1;
  require(axis < 0 && (axis == -1 || -axis <= knownRank(b.input(0)) + 1), "its axis is out of range");
  const Var wanted = unsqueeze(where(less(indices, 0.0), indices + depth, indices), {axis});
  const Var isHot = equal(wanted, unsqueeze(range(depth), countingFrom(1, -axis)));
  require(b.input(2).type != ElementType::String, "it gives strings");
  return {where(isHot, gather(b.input(2), b.scalar(1)), gather(b.input(2), b.scalar(0)))};
}

Vars reverseSequence(Builder& b) {
  const Var x = b.input(0);
  const int64_t time = b.integer("time_axis", 0);
  const int64_t batch = b.integer("batch_axis", 1);
  require((time == 0 || time == 1) && batch == 1 - time, "its axes are invalid");
  const Var steps = unsqueeze(range(sizeOf(x, time)), {batch});
  const Var lengths = unsqueeze(b.input(1), {time});
  const Var sources = where(less(steps, lengths), lengths - 1 - steps, steps);
  const Dims inner = countingFrom(2, knownRank(x));
  // ONNX Runtime gives zeros for a sequence of no length.
  return {where(unsqueeze(greater(lengths, 0), inner), gatherAlong(x, unsqueeze(sources, inner), time), 0)};
}

// Each element of a block is a channel, whose kernel has a 1 at its place.
Vars columnsToImage(Builder& b) {
  const Var x = b.input(0);
  const Dims image = knownValues(b.input(1)).integers();
  const Dims block = knownValues(b.input(2)).integers();
  const size_t rank = image.size();
  const Dims dilations = b.integers("dilations", Dims(rank, 1));
  const Dims strides = b.integers("strides", Dims(rank, 1));
  const Dims pads = b.integers("pads", Dims(2 * rank, 0));
  const int64_t places = elementCount(block).value_or(0);
  const int64_t channels = knownSize(x, 1);
  constexpr int64_t mostWeights = 1 << 24;
  require(isFloating(x.type) && block.size() == rank && dilations.size() == rank && strides.size() == rank &&
              pads.size() == 2 * rank && places > 0 && channels % places == 0 && channels <= mostWeights / places,
          "its blocks are invalid or too large");
  Dims grid{0, channels};
  Dims leftOver;
  for (size_t i = 0; i < rank; ++i) {
    const int64_t room = image[i] + pads[i] + pads[i + rank] - dilations[i] * (block[i] - 1) - 1;
    require(strides[i] > 0 && room >= 0, "its blocks do not fit the image");
    grid.push_back(room / strides[i] + 1);
    leftOver.push_back(room % strides[i]);
  }
  std::vector<float> ones(channels * places);
  for (int64_t channel = 0; channel < channels; ++channel) ones[channel * places + channel % places] = 1;
  Dims kernel{channels, 1};
  kernel.insert(kernel.end(), block.begin(), block.end());
  return {b.add("ConvTranspose", {reshape(x, grid), cast(b.constant(Tensor::of(kernel, ones)), x.type)},
                {Attribute::ofInt("group", channels / places), Attribute::ofInts("kernel_shape", block),
                 Attribute::ofInts("dilations", dilations), Attribute::ofInts("strides", strides),
                 Attribute::ofInts("pads", pads), Attribute::ofInts("output_padding", leftOver)})};
}

}  // namespace

Family standardLowerings() {
  return {
      byFormula("Write Xor with And, Or and Not", {"Xor"}, exclusiveOr),
      byFormula("Write IsNaN with Equal", {"IsNaN"}, notANumber),
      byFormula("Write IsInf with Equal", {"IsInf"}, infinite),
      byFormula("Write Softplus with Exp and Log", {"Softplus"}, softplus),
      byFormula("Write ReduceLogSumExp with Exp and Log", {"ReduceLogSumExp"}, reduceLogSumExp),
      byFormula("Write Sum and Mean with Add", {"Sum", "Mean"}, sumOrMean),
      byFormula("Write Trilu with Where", {"Trilu"}, triangle),
      byFormula("Write OneHot with Where", {"OneHot"}, oneHot),
      byFormula("Write ReverseSequence with GatherElements", {"ReverseSequence"}, reverseSequence),
      byFormula("Write Col2Im as ConvTranspose", {"Col2Im"}, columnsToImage),
  };
}

}  // namespace onnxscope::lowering
