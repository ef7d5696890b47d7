#include "core/passes/precision/quantized/integer_operators.h"

#include "core/model/queries.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"

namespace onnxscope::quantized {
namespace {

using Form = Operand::Form;

const Node* onlyReaderOf(const Model& model, ValueId id, std::string_view opType) {
  const Node* reader = onlyReader(model, id);
  return reader && reader->is(opType) ? reader : nullptr;
}

ValueId otherInputOf(const Node& node, ValueId input) { return node.input(node.input(0) == input ? 1 : 0); }

// Which of two factors is the scale of these integers: the one that they were made with, or are dequantised with.
// Stored integers, such as the rows of a table, may have neither. Quantisers then write their single scale first.
ValueId scaleAmong(const Model& model, ValueId integers, std::span<const ValueId> factors) {
  const auto ifFactor = [&](ValueId scale) { return scale == factors[0] || scale == factors[1] ? scale : ValueId{}; };
  constexpr int longestChain = 64;
  for (int step = 0; step < longestChain && integers; ++step) {
    for (const Use& use : model.uses(integers)) {
      if (use.slot == 0 && ops::isDequantize(model.node(use.node))) return ifFactor(model.node(use.node).input(1));
    }
    if (!model.producer(integers)) break;
    const Node& producer = model.node(model.producer(integers));
    if (makesIntegers(producer))
      return ifFactor(producer.is("DynamicQuantizeLinear") ? producer.output(1) : producer.input(1));
    if (!movesValues(producer)) break;
    integers = producer.input(0);
  }
  for (const ValueId factor : factors) {
    const WeightPtr stored = constantBehind(model, factor);
    if (stored && stored->count() == 1) return factor;
  }
  return {};
}

// The sums are cast, and then multiplied by the product of both scales, or by each in turn.
std::optional<IntegerOperator> withScalesAfterSums(const Model& model, const Node& node) {
  const Node* cast = onlyReaderOf(model, node.output(0), "Cast");
  const Node* last = cast ? onlyReaderOf(model, cast->output(0), "Mul") : nullptr;
  if (!last || !node.input(0) || !node.input(1)) return std::nullopt;
  std::vector<ValueId> factors{otherInputOf(*last, cast->output(0))};
  const NodeId product = model.producer(factors[0]);
  if (product && model.node(product).is("Mul")) {
    factors = model.node(product).inputs;
  } else if (const Node* second = onlyReaderOf(model, last->output(0), "Mul")) {
    factors.push_back(otherInputOf(*second, last->output(0)));
    last = second;
  }
  const ValueId inputScale = factors.size() == 2 ? scaleAmong(model, node.input(0), factors) : ValueId{};
  if (!inputScale) return std::nullopt;
  const bool isConvolution = node.is("ConvInteger");
  const Operand input{Form::Quantized, node.input(0), inputScale, node.input(2)};
  const Operand weight{Form::Quantized, node.input(1), factors[factors[0] == inputScale ? 1 : 0], node.input(3),
                       isConvolution ? 0 : -1};
  return IntegerOperator{
      .floatType = isConvolution ? "Conv" : "MatMul", .operands = {input, weight}, .output = last->output(0)};
}

std::optional<IntegerOperator> withScalesAsInputs(const Node& node) {
  const auto plain = [&](size_t slot) { return Operand{Form::Plain, node.input(slot)}; };
  const auto bias = [&](size_t slot) { return Operand{Form::Bias, node.input(slot)}; };
  const auto scattered = [&](size_t slot, size_t scale, size_t zeroPoint, int axis = -1) {
    return Operand{Form::Quantized, node.input(slot), node.input(scale), node.input(zeroPoint), axis};
  };
  const auto triple = [&](size_t slot, int axis = -1) { return scattered(slot, slot + 1, slot + 2, axis); };
  const auto described = [&](std::string type, std::vector<Operand> operands, std::optional<size_t> scale = {}) {
    return IntegerOperator{.floatType = std::move(type),
                           .operands = std::move(operands),
                           .output = node.output(0),
                           .outputScale = scale ? node.input(*scale) : ValueId{},
                           .outputZeroPoint = scale ? node.input(*scale + 1) : ValueId{}};
  };
  const std::string& type = node.opType;
  if (type == "QLinearConv") return described("Conv", {triple(0), triple(3, 0), bias(8)}, 6);
  if (type == "QLinearMatMul") return described("MatMul", {triple(0, -2), triple(3)}, 6);
  if (node.domain.empty()) return std::nullopt;

  if (type == "QGemm") {
    const int columns = node.intAttribute("transB").value_or(0) == 0 ? 1 : 0;
    return described("Gemm", {triple(0), triple(3, columns), bias(6)}, 7);
  }
  if (type == "MatMulIntegerToFloat") return described("MatMul", {scattered(0, 2, 4), scattered(1, 3, 5), plain(6)});
  if (type == "DynamicQuantizeMatMul")
    return described("MatMul", {{Form::Dynamic, node.input(0)}, triple(1), plain(4)});
  if (type == "QAttention") {
    IntegerOperator attention =
        described("Attention", {scattered(0, 3, 6), scattered(1, 4, 7), plain(2), plain(5), plain(8)});
    attention.floatDomain = node.domain;
    return node.output(1) ? std::nullopt : std::optional(attention);
  }
  constexpr std::string_view prefix = "QLinear";
  if (!type.starts_with(prefix)) return std::nullopt;
  const std::string floatType = type.substr(prefix.size());
  if (floatType == "Add" || floatType == "Mul") return described(floatType, {triple(0), triple(3)}, 6);
  if (floatType == "Where") return described(floatType, {plain(0), triple(1), triple(4)}, 7);
  if (floatType == "Concat") {
    std::vector<Operand> parts;
    for (size_t slot = 2; slot < node.inputs.size(); slot += 3) parts.push_back(triple(slot));
    return described(floatType, std::move(parts), 0);
  }
  for (const char* unary : {"Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool"}) {
    if (floatType == unary) return described(floatType, {triple(0)}, 3);
  }
  return std::nullopt;
}

}  // namespace

std::optional<IntegerOperator> asIntegerOperator(const Model& model, const Node& node) {
  if (!ops::isOfStandardOrRuntime(node) || !node.output(0) || node.intAttribute("channels_last").value_or(0) != 0)
    return std::nullopt;
  auto found = ops::isAnyOf(node, {"MatMulInteger", "ConvInteger"}) ? withScalesAfterSums(model, node)
                                                                    : withScalesAsInputs(node);
  if (!found || found->operands.empty() || !found->output) return std::nullopt;
  for (const Operand& operand : found->operands) {
    const bool isComplete = operand.value && (operand.scale || operand.form == Form::Dynamic);
    if (!isComplete && (operand.form == Form::Quantized || operand.form == Form::Dynamic)) return std::nullopt;
    if (operand.form != Form::Bias || !operand.value) continue;
    if (!constantBehind(model, found->operands[0].scale) || !constantBehind(model, found->operands[1].scale))
      return std::nullopt;
  }
  return found;
}

bool makesIntegers(const Node& node) { return ops::isQuantize(node) || node.is("DynamicQuantizeLinear"); }

bool movesValues(const Node& node) {
  if (node.is("Pad")) return node.input(2) || node.stringAttribute("mode").value_or("constant") != "constant";
  if (node.is("Resize")) return node.stringAttribute("mode").value_or("nearest") == "nearest";
  return ops::has(node, ops::Copies) || ops::isAnyOf(node, {"Concat", "DepthToSpace", "SpaceToDepth"}) ||
         (node.is("MaxPool") && !node.output(1));
}

WeightPtr constantBehind(const Model& model, ValueId id) {
  constexpr int longestChain = 8;
  for (int step = 0; step < longestChain && id; ++step) {
    const Node* producer = producerNode(model, id);
    if (!producer || !producer->is("Identity")) return model.constant(id);
    id = producer->input(0);
  }
  return nullptr;
}

}  // namespace onnxscope::quantized
