#include <algorithm>
#include <cmath>

#include "core/base/guarded.h"
#include "core/model/weight_data.h"
#include "core/ops/conversions.h"
#include "core/passes/lowering/families.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/passes/precision/quantized/pair_form.h"
#include "core/tensor/rounding.h"

// Integer operators become float ones between Q/DQ pairs, and pairs become signed ones or plain arithmetic.
namespace onnxscope::lowering {
namespace {

constexpr int64_t firstOpsetWithAxes = 13;
constexpr int64_t firstOpsetWithBlocks = 21;
// 258 products of two bytes stay below 2^24, up to which float32 holds every integer.
constexpr int64_t mostExactProducts = 258;

// The nodes that move the integers about go too, so that each QuantizeLinear comes right before its DequantizeLinear.
ModelPtr inPairForm(const ModelPtr& model, std::unordered_set<NodeId> nodes) {
  for (const NodeId id : model->allNodes())
    if (quantized::movesValues(model->node(id))) nodes.insert(id);
  return quantized::pairFormOf(model, &nodes).model;
}

Lowering byPairForm(Lowering picking) {
  picking.pass = inPairForm;
  return picking;
}

Vars pickIntegerOperator(Builder& b) {
  const auto integer = quantized::asIntegerOperator(b.rewriter.base(), b.node);
  require(integer.has_value(), "its scales cannot be found");
  for (const quantized::Operand& operand : integer->operands) {
    if (operand.form != quantized::Operand::Form::Quantized) continue;
    const Var scale = b.var(operand.scale);
    require(scale.type == ElementType::Float32 && knownRank(scale) <= 1, "its scales are no list of float32");
    if (hasOneElement(scale)) {
      require(!operand.zeroPoint || hasOneElement(b.var(operand.zeroPoint)), "it has more zero points than scales");
      continue;
    }
    const bool knowsAxis =
        operand.axis < 0 || b.site.opset() >= firstOpsetWithAxes || b.rewriter.constant(operand.value);
    const bool areStored =
        b.rewriter.constant(operand.scale) && (!operand.zeroPoint || b.rewriter.constant(operand.zeroPoint));
    require(knowsAxis && areStored, "its scales by channel are not constants");
  }
  require(!integer->outputScale || integer->outputZeroPoint || b.var(integer->output).type == ElementType::UInt8,
          "its output has no zero point to give its type");
  if (integer->floatType == "Softmax") {
    const bool meansTheSame = (b.integer("opset", 1) < firstOpsetWithAxes) == (b.site.opset() < firstOpsetWithAxes);
    require(b.node.attribute("axis") && (meansTheSame || b.integer("axis", -1) == -1), "it is of another opset");
  }
  return {};
}

Vars pickMovedIntegers(Builder& b) {
  const Node* mover = b.rewriter.producer(b.input(0).id);
  require(mover && quantized::movesValues(*mover) && hasOneElement(b.input(1)), "nothing moves its integers");
  require(!b.node.attribute("output_dtype"), "it chooses its type");
  return {};
}

Vars pickAny(Builder&) { return {}; }

Vars pickBlockGather(Builder& b) {
  require(b.integer("bits", 4) != 2, "opset 21 has no type of 2 bits");
  return {};
}

// With accuracy_level 4 the kernel rounds the activations to 8 bits as well, which no lowering does.
void requireAccuracy(Builder& b, bool mayRoundActivations) {
  require((b.integer("accuracy_level", 0) == 4) == mayRoundActivations, "another lowering is for its accuracy_level");
}

// Each byte of [rows, …] holds several numbers, the first in its lowest bits. Gives [rows, count] of float32.
Var unpackedNumbers(Var bytes, int64_t bits, int64_t rows, int64_t count) {
  Var rest = reshape(cast(bytes, ElementType::Float32), {rows, -1, 1});
  const double base = std::ldexp(1.0, static_cast<int>(bits));
  Vars digits;
  for (int64_t bit = bits; bit < 8; bit += bits) {
    const Var higher = unary("Floor", rest * (1 / base));
    digits.push_back(rest - higher * base);
    rest = higher;
  }
  digits.push_back(rest);
  return slice(reshape(concat(digits, 2), {rows, -1}), 1, 0, count);
}

Vars matMulOfUnpackedWeights(Builder& b) {
  const int64_t bits = b.integer("bits", 4);
  const int64_t rows = b.integer("N", 0);
  const int64_t columns = b.integer("K", 0);
  const int64_t blockSize = b.integer("block_size", 0);
  require((bits == 2 || bits == 4 || bits == 8) && rows > 0 && columns > 0 && blockSize > 0, "its sizes are invalid");
  const int64_t blocks = (columns - 1) / blockSize + 1;
  const Var givenBlocks = b.optionalInput(4);
  const Var blockOfColumn = givenBlocks ? givenBlocks : range(b.scalar(columns)) / b.scalar(blockSize);
  const auto byColumn = [&](Var byBlock) {
    return gather(reshape(widened(byBlock), {rows, blocks}), blockOfColumn, 1);
  };

  Var zeroPoints = b.optionalInput(3);
  if (zeroPoints.type == ElementType::UInt8) zeroPoints = unpackedNumbers(zeroPoints, bits, rows, blocks);
  const Var zero = zeroPoints ? byColumn(zeroPoints) : b.number(1 << (bits - 1), ElementType::Float32);
  const Var weights = (unpackedNumbers(b.input(1), bits, rows, columns) - zero) * byColumn(b.input(2));
  return {matMul(b.input(0), cast(transpose(weights, {1, 0}), b.input(0).type)) + b.optionalInput(5)};
}

// With `rank` axes, of which `axis` is the list's. A single number stays as it is.
Var alongAxis(Var list, int64_t axis, int64_t rank) {
  if (!list || axis == rank - 1) return list;
  Dims dims(rank - axis, 1);
  dims[0] = -1;
  return reshape(list, dims);
}

Vars integerProduct(Builder& b) {
  const bool isConvolution = b.node.is("ConvInteger");
  const auto centred = [&](size_t slot, std::optional<int64_t> axis) {
    const Var x = b.input(slot);
    const Var given = b.optionalInput(slot + 2);
    Var zero = cast(given, ElementType::Float32);
    if (axis && given && !hasOneElement(given) && knownRank(given) == 1)
      zero = alongAxis(zero, knownAxis(x, *axis), knownRank(x));
    return cast(x, ElementType::Float32) - zero;
  };
  const Var sums = isConvolution
                       ? b.add("Conv", {centred(0, {}), centred(1, 0)},
                               b.attributes({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}))
                       : matMul(centred(0, -2), centred(1, {}));
  return {cast(sums, ElementType::Int32)};
}

Vars exactIntegerProduct(Builder& b) {
  const auto castsToFloat = [&](const Use& use) { return isFloating(ops::castTarget(b.rewriter.node(use.node))); };
  const ValueId sums = b.node.output(0);
  if (b.rewriter.isOutput(sums) || !std::ranges::all_of(b.rewriter.uses(sums), castsToFloat)) {
    int64_t products = b.node.is("ConvInteger") ? 1 : knownSize(b.input(0), -1);
    for (int64_t axis = 1; b.node.is("ConvInteger") && axis < knownRank(b.input(1)); ++axis)
      products *= knownSize(b.input(1), axis);
    require(products <= mostExactProducts, "float32 may not hold its sums");
  }
  return integerProduct(b);
}

// The scale or the zero point of a QuantizeLinear or DequantizeLinear, as float32 that broadcasts to its input.
Var spreadParameter(Builder& b, size_t slot) {
  const int64_t blockSize = b.integer("block_size", 0);
  const int64_t axis = b.integer("axis", 1);
  const Var x = b.input(0);
  const Var given = b.optionalInput(slot);
  if (!given) return given;
  const Var values = cast(given, ElementType::Float32);
  if (blockSize > 0) return gather(values, range(sizeOf(x, axis)) / b.scalar(blockSize), axis);
  if (!hasOneElement(b.input(1))) return alongAxis(values, knownAxis(x, axis), knownRank(x));
  const auto& shape = b.rewriter.shape(given.id).shape;
  return shape && shape->size() == 1 ? gather(values, b.scalar(0)) : values;
}

Var quantizedValues(Var x, Var scale, Var zeroPoint, ElementType type) {
  const auto [low, high] = limitsOf(type);
  return cast(clip(unary("Round", x / scale) + zeroPoint, low, high), type);
}

Vars quantizeByArithmetic(Builder& b) {
  b.ignore({"saturate", "output_dtype"});
  require(b.integer("precision", 0) <= 1, "it divides in another precision");
  const ElementType type = b.var(b.node.output(0)).type;
  require(isInteger(type) && bitWidth(type) <= 16, "it gives no narrow integers");
  return {quantizedValues(cast(b.input(0), ElementType::Float32), spreadParameter(b, 1), spreadParameter(b, 2), type)};
}

Vars dequantizeByArithmetic(Builder& b) {
  b.ignore({"output_dtype"});
  require(isInteger(b.input(0).type), "it takes no integers");
  const Var floats = (cast(b.input(0), ElementType::Float32) - spreadParameter(b, 2)) * spreadParameter(b, 1);
  return {cast(floats, b.var(b.node.output(0)).type)};
}

Vars dynamicQuantizeByArithmetic(Builder& b) {
  const Var x = b.input(0);
  const auto extreme = [&](const char* reduction) { return unary(reduction, x, {Attribute::ofInt("keepdims", 0)}); };
  const Var zero = b.number(0, x.type);
  const Var low = b.add("Min", {extreme("ReduceMin"), zero});
  const Var high = b.add("Max", {extreme("ReduceMax"), zero});
  const Var scale = where(equal(high, low), 1, (high - low) / 255);
  const Var zeroPoint = clip(unary("Round", 0 - low / scale), 0, 255);
  return {quantizedValues(x, scale, zeroPoint, ElementType::UInt8), scale, cast(zeroPoint, ElementType::UInt8)};
}

Vars standardPairNode(Builder& b) {
  const ValueId integers = ops::isQuantize(b.node) ? b.node.output(0) : b.node.input(0);
  require(bitWidth(b.var(integers).type) == 8 && b.input(1).type == ElementType::Float32, "its types are newer");
  return {b.add(b.node.opType, {b.input(0), b.input(1), b.optionalInput(2)}, b.attributes({"axis"}))};
}

// The same numbers less half of their type's range, in the signed type of that width.
Var shiftedToSigned(Builder& b, ValueId id) {
  const WeightPtr stored = b.rewriter.constant(id);
  require(stored != nullptr, "its integers or zero points are not constants");
  const ElementType type = stored->type() == ElementType::UInt8 ? ElementType::Int8 : ElementType::Int4;
  return b.constant(derivedWeight(type, stored->dims(), [stored, type] {
    return guarded([&] {
      const Tensor values = orThrow(stored->read());
      Tensor shifted = orThrow(Tensor::allocate(type, values.dims()));
      const int half = 1 << (bitWidth(type) - 1);
      std::ranges::transform(values.as<uint8_t>(), shifted.mutableAs<int8_t>().begin(),
                             [half](uint8_t value) { return static_cast<int8_t>(value - half); });
      return shifted;
    });
  }));
}

// A stored weight with its DequantizeLinear, or a QuantizeLinear with all of its own.
Vars signedPair(Builder& b) {
  Rewriter& rewriter = b.rewriter;
  const Var integers = b.var(b.node.is("QuantizeLinear") ? b.node.output(0) : b.node.input(0));
  require(integers.type == ElementType::UInt8 || integers.type == ElementType::UInt4, "it is not unsigned");
  const auto shifted = [&](const Node& node, ValueId input) {
    require(!node.is("QuantizeLinear") || !node.attribute("output_dtype"), "it chooses its type");
    return b.add(node.opType, {{&b, input}, {&b, node.input(1)}, shiftedToSigned(b, node.input(2))}, node.attributes)
        .id;
  };
  std::vector<std::pair<ValueId, ValueId>> replacements;
  if (const Node* quantize = rewriter.producer(integers.id); quantize && quantize->is("QuantizeLinear")) {
    require(!rewriter.isOutput(integers.id), "its integers are an output");
    const ValueId signedIntegers = shifted(*quantize, quantize->input(0));
    rewriter.editor().noteSuccessor(quantize->id, rewriter.producer(signedIntegers)->id);
    for (const Use& use : std::vector(rewriter.uses(integers.id).begin(), rewriter.uses(integers.id).end())) {
      const Node& reader = rewriter.node(use.node);
      require(reader.is("DequantizeLinear") && use.slot == 0 && reader.graph == b.node.graph &&
                  quantize->graph == b.node.graph,
              "other nodes read its integers");
      replacements.emplace_back(reader.output(0), shifted(reader, signedIntegers));
      rewriter.editor().noteSuccessor(reader.id, rewriter.producer(replacements.back().second)->id);
    }
  } else {
    replacements.emplace_back(b.node.output(0), shifted(b.node, shiftedToSigned(b, integers.id).id));
  }
  require(!replacements.empty(), "nothing reads its integers");
  for (const auto& [old, with] : replacements) {
    rewriter.replace(old, with);
    rewriter.prune(old);
  }
  return {};
}

void addBlockLowerings(Family& family, std::string_view assumption) {
  const bool mayRound = !assumption.empty();
  const auto pick = [mayRound](Builder& b) {
    requireAccuracy(b, mayRound);
    return pickBlockGather(b);
  };
  const auto unpack = [mayRound](Builder& b) {
    requireAccuracy(b, mayRound);
    return matMulOfUnpackedWeights(b);
  };
  const std::vector<std::string> operators{"com.microsoft.MatMulNBits"};
  family.push_back(byPairForm(byFormula("Write MatMulNBits as DequantizeLinear and MatMul", operators, pick, assumption,
                                        firstOpsetWithBlocks)));
  family.push_back(byFormula("Unpack the weights of MatMulNBits by arithmetic", operators, unpack, assumption));
}

}  // namespace

Family quantizedLowerings() {
  std::vector<std::string> integerOperators{"QLinearConv", "QLinearMatMul"};
  for (const char* name : {"QGemm", "MatMulIntegerToFloat", "DynamicQuantizeMatMul", "QLinearAdd", "QLinearMul",
                           "QLinearWhere", "QLinearConcat", "QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax",
                           "QLinearAveragePool", "QLinearGlobalAveragePool"})
    integerOperators.push_back(fmt::format("com.microsoft.{}", name));
  constexpr std::string_view byArithmetic = "Write quantisation as arithmetic";
  constexpr std::string_view inFloats = "Compute integer products in float32";
  Family family{
      byPairForm(byFormula("Write quantised operators as float ones between Q/DQ pairs", integerOperators,
                           pickIntegerOperator)),
      byPairForm(byFormula("Dequantise before the integers are moved", {"DequantizeLinear"}, pickMovedIntegers, {}, 0)),
      byPairForm(byFormula("Write GatherBlockQuantized as DequantizeLinear and Gather",
                           {"com.microsoft.GatherBlockQuantized"}, pickBlockGather, {}, firstOpsetWithBlocks)),
      byPairForm(byFormula("Write DynamicQuantizeLSTM as LSTM", {"com.microsoft.DynamicQuantizeLSTM"}, pickAny,
                           "the LSTM's inputs and states need not be rounded to 8 bits")),
      byFormula(inFloats, {"MatMulInteger", "ConvInteger"}, exactIntegerProduct),
      byFormula(inFloats, {"MatMulInteger", "ConvInteger"}, integerProduct, "the sums stay below 16,777,216"),
      byFormula("Use the standard's QuantizeLinear and DequantizeLinear",
                {"com.microsoft.QuantizeLinear", "com.microsoft.DequantizeLinear"}, standardPairNode, {},
                firstOpsetWithAxes),
      byFormula("Make unsigned Q/DQ pairs signed", {"QuantizeLinear", "DequantizeLinear"}, signedPair, {}, 0),
      byFormula(byArithmetic, {"QuantizeLinear", "com.microsoft.QuantizeLinear"}, quantizeByArithmetic),
      byFormula(byArithmetic, {"DequantizeLinear", "com.microsoft.DequantizeLinear"}, dequantizeByArithmetic),
      byFormula(byArithmetic, {"DynamicQuantizeLinear"}, dynamicQuantizeByArithmetic),
  };
  addBlockLowerings(family, {});
  addBlockLowerings(family, "the activations need not be rounded to 8 bits, as accuracy_level 4 lets a runtime do");
  return family;
}

}  // namespace onnxscope::lowering
