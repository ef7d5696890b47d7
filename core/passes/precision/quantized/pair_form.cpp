#include "core/passes/precision/quantized/pair_form.h"

#include <algorithm>
#include <map>

#include "core/base/guarded.h"
#include "core/model/queries.h"
#include "core/model/weight_data.h"
#include "core/ops/conversions.h"
#include "core/passes/precision/dynamic_quantize.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/rewrite/node_builder.h"
#include "core/tensor/rounding.h"
#include "core/tensor/transpose.h"

namespace onnxscope::quantized {
namespace {

constexpr int64_t firstOpsetWithScalesByAxis = 13;
constexpr int longestChainOfMoves = 64;

bool isMovedInput(const Node& node, size_t slot) {
  return slot == 0 || node.is("Concat") || (node.is("Pad") && slot == 2);
}

bool hasOneElement(const WeightPtr& weight) { return weight && weight->count() == 1; }

ElementType unsignedTypeOf(int64_t bits) {
  return bits == 2   ? ElementType::UInt2
         : bits == 4 ? ElementType::UInt4
         : bits == 8 ? ElementType::UInt8
                     : ElementType{};
}

// A matrix in blocks along its rows, as MatMulNBits packs it.
struct PackedMatrix {
  WeightPtr integers;
  WeightPtr scales;
  WeightPtr zeroPoints;  // Null for the middle of the type's range.
  ElementType type = ElementType::Undefined;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t blockSize = 0;

  int64_t blocks() const { return (columns + blockSize - 1) / blockSize; }
  bool isReadable() const {
    const bool hasPackedZeros = !zeroPoints || zeroPoints->type() == ElementType::UInt8;
    return integers && scales && hasPackedZeros && type != ElementType::Undefined && rows > 0 && columns > 0 &&
           blockSize > 0 && blockSize <= INT32_MAX && columns <= integers->count() * 4 &&
           scales->count() / rows == blocks() && scales->count() % rows == 0;
  }
};

class PairWriter {
 public:
  PairWriter(const ModelPtr& model, const std::unordered_set<NodeId>* only)
      : model_(*model), only_(only), rewriter_(model) {}

  PairForm write() {
    for (const GraphId graph : model_.allGraphs()) {
      if (isInFunction(model_, graph)) continue;
      for (const NodeId id : model_.sortedNodes(graph)) {
        if (isWanted(id) && rewriter_.contains(id)) rewrite(Node(rewriter_.node(id)));
      }
    }
    if (replaced_.empty()) return {rewriter_.snapshot()};
    for (const ValueId id : replaced_) rewriter_.prune(id);
    return {rewriter_.finish(), std::move(keys_)};
  }

 private:
  bool isWanted(NodeId id) const { return only_ == nullptr || only_->contains(id); }

  void rewrite(const Node& node) {
    if (node.domain == "com.microsoft" && node.opType == "DynamicQuantizeLSTM") return rewriteLstm(node);
    if (!node.input(0) || !node.output(0)) return;
    if (const auto integer = asIntegerOperator(model_, node)) return rewriteOperator(node, *integer);
    if (ops::isDequantize(node)) return dequantizeBeforeMoves(node);
    if (node.is("Cast")) return scaleBeforeGather(node);
    if (node.domain != "com.microsoft") return;
    if (node.opType == "MatMulNBits") rewriteMatMulNBits(node);
    if (node.opType == "GatherBlockQuantized") rewriteBlockGather(node);
  }

  // Frees the value for a new producer. The old one goes at the end, unless something else needs it.
  ValueId redefined(ValueId id) {
    replaced_.push_back(rewriter_.detach(id));
    return id;
  }

  // As NodeBuilder::add, for an operator of any domain.
  ValueId addLike(const Node& node, const std::string& domain, const std::string& type, std::vector<ValueId> inputs,
                  std::vector<Attribute> attributes, ValueId output) {
    while (!inputs.back()) inputs.pop_back();
    output = NodeBuilder(rewriter_, node).add(type, std::move(inputs), std::move(attributes), output);
    rewriter_.editor().node(rewriter_.producer(output)->id).domain = domain;
    return output;
  }

  void rewriteOperator(const Node& node, const IntegerOperator& integer) {
    std::vector<ValueId> inputs;
    for (const Operand& operand : integer.operands) inputs.push_back(floatOf(node, integer, operand));
    std::vector<Attribute> attributes = node.attributes;
    std::erase_if(attributes,
                  [](const Attribute& each) { return each.name == "channels_last" || each.name == "opset"; });

    ValueId bias;
    if (integer.floatType == "MatMul" && inputs.size() > 2) bias = std::exchange(inputs[2], {});
    NodeBuilder builder(rewriter_, node);
    const ValueId output = redefined(integer.output);
    const ValueId result = integer.outputScale ? rewriter_.addValue(node.graph, floatNameOf(output)) : output;
    const ValueId product =
        addLike(node, integer.floatDomain, integer.floatType, inputs, std::move(attributes), bias ? ValueId{} : result);
    if (bias) builder.add("Add", {product, bias}, {}, result);
    if (integer.outputScale)
      addLike(node, {}, "QuantizeLinear", {result, integer.outputScale, zeroPointOfOutput(node, integer)}, {}, output);
  }

  // With none, QuantizeLinear would give uint8, whatever the operator gave.
  ValueId zeroPointOfOutput(const Node& node, const IntegerOperator& integer) {
    const WeightPtr ofInput = constantBehind(model_, integer.operands.back().zeroPoint);
    if (integer.outputZeroPoint || !ofInput) return integer.outputZeroPoint;
    return NodeBuilder(rewriter_, node).constant(orThrow(Tensor::zeros(ofInput->type(), {})));
  }

  std::string floatNameOf(ValueId integers) const {
    constexpr std::string_view suffix = "_quantized";
    const std::string& name = model_.value(integers).name;
    return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name + "_float";
  }

  ValueId floatOf(const Node& node, const IntegerOperator& integer, Operand operand) {
    if (operand.form == Operand::Form::Plain || !operand.value) return operand.value;
    if (operand.form == Operand::Form::Bias) operand.scale = scaleOfBias(node, integer);
    if (operand.form == Operand::Form::Dynamic) {
      NodeBuilder builder(rewriter_, node);
      const auto [codes, scale, zeroPoint] = addDynamicQuantize(rewriter_, builder, operand.value);
      operand = {Operand::Form::Dynamic, codes, scale, zeroPoint, operand.axis};
      keys_[operand.value] = node.output(0);
    }
    return dequantized(node, operand);
  }

  ValueId scaleOfBias(const Node& node, const IntegerOperator& integer) {
    const Tensor ofInput = orThrow(constantBehind(model_, integer.operands[0].scale)->read());
    const Tensor ofWeight = orThrow(constantBehind(model_, integer.operands[1].scale)->read());
    if (ofInput.count() != 1) refuse("{} has no single scale for its input", model_.displayName(node.id));
    std::vector<float> products(ofWeight.count());
    const double factor = ofInput.number(0) * node.floatAttribute("alpha").value_or(1);
    for (size_t i = 0; i < products.size(); ++i)
      products[i] = static_cast<float>(factor * ofWeight.number(static_cast<int64_t>(i)));
    return NodeBuilder(rewriter_, node).constant(Tensor::of(ofWeight.dims(), products));
  }

  const Node* wantedMoverOf(ValueId integers) const {
    const Node* producer = producerNode(model_, integers);
    return producer && isWanted(producer->id) && movesValues(*producer) ? producer : nullptr;
  }

  // Whether the same scales hold for the input of the node that moved these integers.
  bool canDequantizeEarlier(const Operand& operand) const {
    const Node* mover = wantedMoverOf(operand.value);
    if (mover == nullptr || !model_.contains(operand.scale)) return false;
    const Node* ofScale = producerNode(model_, operand.scale);
    const bool isDynamic = ofScale && ofScale->is("DynamicQuantizeLinear");
    if (isDynamic || hasOneElement(constantBehind(model_, operand.scale))) return true;
    return mover->is("Gather") && mover->intAttribute("axis").value_or(0) == 0 && operand.axis == -1;
  }

  // Computes the floats that the integers stand for, from where the integers were made or stored.
  ValueId dequantized(const Node& reader, const Operand& operand, int depth = 0) {
    const auto key = [&](ValueId integers) {
      return std::tuple(reader.graph, integers, operand.scale, operand.zeroPoint);
    };
    if (const auto known = floats_.find(key(operand.value)); known != floats_.end()) return known->second;
    if (depth == longestChainOfMoves || !canDequantizeEarlier(operand)) {
      const ValueId floats = addDequantize(reader, operand);
      floats_[key(operand.value)] = floats;
      return floats;
    }

    const Node& mover = *wantedMoverOf(operand.value);
    Node copy = mover;
    for (size_t slot = 0; slot < copy.inputs.size(); ++slot) {
      if (!copy.inputs[slot] || !isMovedInput(mover, slot)) continue;
      Operand earlier = operand;
      earlier.value = copy.inputs[slot];
      copy.inputs[slot] = dequantized(reader, earlier, depth + 1);
    }
    for (ValueId& output : copy.outputs) {
      if (!output) continue;
      const ValueId moved = rewriter_.addValue(reader.graph, floatNameOf(output));
      floats_[key(output)] = moved;
      output = moved;
    }
    copy.name = rewriter_.editor().freshNodeName(mover.name.empty() ? mover.opType : mover.name);
    rewriter_.editor().noteSuccessor(mover.id, rewriter_.addNode(reader.graph, std::move(copy), reader.id));
    return floats_.at(key(operand.value));
  }

  ValueId addDequantize(const Node& reader, const Operand& operand) {
    NodeBuilder builder(rewriter_, reader);
    const WeightPtr scale = rewriter_.constant(operand.scale);
    if (!scale || (scale->count() == 1 && scale->dims().size() <= 1))
      return addLike(reader, {}, "DequantizeLinear", {operand.value, operand.scale, operand.zeroPoint}, {}, {});

    // DequantizeLinear wants a list of scales, and as many zero points. A Mul wants them on the right axis.
    const WeightPtr stored = rewriter_.constant(operand.value);
    const bool canUseAxis = builder.opset() >= firstOpsetWithScalesByAxis;
    Dims dims{scale->count()};
    if (!canUseAxis && operand.axis < 0) dims.resize(-operand.axis, 1);
    if (!canUseAxis && operand.axis >= 0 && stored)
      dims.resize(std::max<int64_t>(std::ssize(stored->dims()) - operand.axis, 1), 1);
    const ValueId scales = builder.constant(orThrow(scale->read()).reshaped(dims));
    ValueId zeroPoints;
    if (const WeightPtr zero = operand.zeroPoint ? rewriter_.constant(operand.zeroPoint) : nullptr) {
      const Tensor given = orThrow(zero->read());
      if (given.count() == 0) refuse("{} has an empty zero point", model_.displayName(reader.id));
      std::vector<float> each(scale->count());
      for (int64_t i = 0; i < std::ssize(each); ++i) each[i] = static_cast<float>(given.number(i % given.count()));
      if (std::ranges::any_of(each, [](float value) { return value != 0; }))
        zeroPoints = builder.constant(orThrow(Tensor::of(dims, each).cast(canUseAxis ? zero->type() : scale->type())));
    } else if (operand.zeroPoint) {
      refuse("{} has constant scales, but computes its zero points", model_.displayName(reader.id));
    }
    if (canUseAxis) {
      return addLike(reader, {}, "DequantizeLinear", {operand.value, scales, zeroPoints},
                     {Attribute::ofInt("axis", operand.axis)}, {});
    }
    const ValueId cast = builder.cast(operand.value, scale->type());
    return builder.add("Mul", {zeroPoints ? builder.add("Sub", {cast, zeroPoints}) : cast, scales});
  }

  void replaceOutput(const Node& node, ValueId with) {
    rewriter_.replace(node.output(0), with);
    replaced_.push_back(node.output(0));
  }

  void dequantizeBeforeMoves(const Node& node) {
    const Operand operand{Operand::Form::Quantized, node.input(0), node.input(1), node.input(2),
                          static_cast<int>(node.intAttribute("axis").value_or(1))};
    if (!node.attribute("block_size") && canDequantizeEarlier(operand)) replaceOutput(node, dequantized(node, operand));
  }

  // Cast(Gather(table, rows)) * scales, where the scales are constant or are gathered by the same rows.
  void scaleBeforeGather(const Node& cast) {
    const Node* gather = wantedMoverOf(cast.input(0));
    if (!gather || !gather->is("Gather") || gather->intAttribute("axis").value_or(0) != 0) return;
    const WeightPtr table = constantBehind(model_, gather->input(0));
    if (!table || table->dims().size() != 2 || bitWidth(table->type()) > 8 || model_.uses(cast.output(0)).size() != 1)
      return;
    const Node& product = model_.node(model_.uses(cast.output(0)).front().node);
    if (!product.is("Mul") || product.inputs.size() != 2 || !product.output(0)) return;

    ValueId scales = product.input(product.input(0) == cast.output(0) ? 1 : 0);
    const Node* ofScales = producerNode(model_, scales);
    const bool areGathered = ofScales && ofScales->is("Gather") && ofScales->input(1) == gather->input(1) &&
                             ofScales->intAttribute("axis").value_or(0) == 0;
    if (areGathered) scales = ofScales->input(0);
    const WeightPtr stored = constantBehind(model_, scales);
    if (!stored || (areGathered ? stored->dims() != Dims{table->dims()[0], 1} : stored->dims().size() > 1)) return;
    NodeBuilder builder(rewriter_, *gather);
    const ValueId floats = builder.add("Mul", {builder.cast(gather->input(0), stored->type()), scales});
    replaceOutput(product, builder.add("Gather", {floats, gather->input(1)}));
  }

  // The floats of the matrix, or of its transpose.
  ValueId addUnpacked(const Node& node, ValueId key, const PackedMatrix& packed, bool transpose) {
    const auto stored = [&](ElementType type, int64_t columns, std::function<Result<Tensor>()> read) {
      const Dims dims = transpose ? Dims{columns, packed.rows} : Dims{packed.rows, columns};
      const auto oriented = [=](const Tensor& rows) { return transpose ? transposed(rows, {1, 0}) : rows; };
      return rewriter_.addConstant(node.graph, model_.value(key).name,
                                   derivedWeight(type, dims, [=] { return read().and_then(oriented); }));
    };
    const auto unpacked = [packed](const WeightPtr& bytes, int64_t columns) {
      return bytes->read().and_then(
          [&](const Tensor& all) { return unpackedRows(all, packed.type, packed.rows, columns); });
    };
    const Dims ofBlocks{packed.rows, packed.blocks()};
    const ValueId integers =
        stored(packed.type, packed.columns, [=] { return unpacked(packed.integers, packed.columns); });
    const ValueId scales = stored(packed.scales->type(), packed.blocks(), [=] {
      return packed.scales->read().map([&](const Tensor& all) { return all.reshaped(ofBlocks); });
    });
    const ValueId zeroPoints = stored(packed.type, packed.blocks(), [=] {
      if (packed.zeroPoints) return unpacked(packed.zeroPoints, packed.blocks());
      Result<Tensor> middle = Tensor::allocate(packed.type, ofBlocks);
      if (middle) std::ranges::fill(middle->mutableAs<uint8_t>(), 1 << (bitWidth(packed.type) - 1));
      return middle;
    });
    keys_[integers] = key;
    return addLike(node, {}, "DequantizeLinear", {integers, scales, zeroPoints},
                   {Attribute::ofInt("axis", transpose ? 0 : 1), Attribute::ofInt("block_size", packed.blockSize)}, {});
  }

  void rewriteMatMulNBits(const Node& node) {
    const PackedMatrix packed{.integers = constantBehind(model_, node.input(1)),
                              .scales = constantBehind(model_, node.input(2)),
                              .zeroPoints = constantBehind(model_, node.input(3)),
                              .type = unsignedTypeOf(node.intAttribute("bits").value_or(4)),
                              .rows = node.intAttribute("N").value_or(0),
                              .columns = node.intAttribute("K").value_or(0),
                              .blockSize = node.intAttribute("block_size").value_or(0)};
    const bool isReordered = static_cast<bool>(node.input(4));
    if (!packed.isReadable() || isReordered || (node.input(3) && !packed.zeroPoints)) return;
    NodeBuilder builder(rewriter_, node);
    const ValueId weight = addUnpacked(node, node.input(1), packed, true);
    const ValueId output = redefined(node.output(0));
    const ValueId bias = node.input(5);
    const ValueId product = builder.add("MatMul", {node.input(0), weight}, {}, bias ? ValueId{} : output);
    if (bias) builder.add("Add", {product, bias}, {}, output);
  }

  void rewriteBlockGather(const Node& node) {
    const WeightPtr table = constantBehind(model_, node.input(0));
    if (!table || !node.input(1) || !node.input(2)) return;
    const int64_t blockSize = node.intAttribute("block_size").value_or(128);
    ValueId floats;
    if (table->type() == ElementType::UInt8) {
      const int64_t bits = node.intAttribute("bits").value_or(4);
      if (table->dims().size() != 2 || unsignedTypeOf(bits) == ElementType::Undefined) return;
      const PackedMatrix packed{.integers = table,
                                .scales = constantBehind(model_, node.input(2)),
                                .zeroPoints = constantBehind(model_, node.input(3)),
                                .type = unsignedTypeOf(bits),
                                .rows = table->dims()[0],
                                .columns = table->dims()[1] * 8 / bits,
                                .blockSize = blockSize};
      if (!packed.isReadable() || (node.input(3) && !packed.zeroPoints)) return;
      floats = addUnpacked(node, node.input(0), packed, false);
    } else {
      floats = addLike(node, {}, "DequantizeLinear", {node.input(0), node.input(2), node.input(3)},
                       {Attribute::ofInt("axis", node.intAttribute("quantize_axis").value_or(1)),
                        Attribute::ofInt("block_size", blockSize)},
                       {});
    }
    const Attribute axis = Attribute::ofInt("axis", node.intAttribute("gather_axis").value_or(0));
    NodeBuilder(rewriter_, node).add("Gather", {floats, node.input(1)}, {axis}, redefined(node.output(0)));
  }

  // Its weights are [directions, inputs, gates], with scales for each direction or for each gate too.
  ValueId addLstmWeight(const Node& node, size_t slot, size_t scaleSlot) {
    const WeightPtr stored = constantBehind(model_, node.input(slot));
    const Dims& dims = stored->dims();
    const ValueId integers = rewriter_.addConstant(
        node.graph, model_.value(node.input(slot)).name,
        derivedWeight(stored->type(), {dims[0], dims[2], dims[1]}, [stored] {
          return stored->read().and_then([](const Tensor& values) { return transposed(values, {0, 2, 1}); });
        }));
    keys_[integers] = node.input(slot);
    NodeBuilder builder(rewriter_, node);
    const auto setting = [&](size_t at) {
      const Tensor values = orThrow(orThrow(constantBehind(model_, node.input(at))->read()).cast(ElementType::Float32));
      const int64_t directions = values.count() % dims[0] == 0 ? dims[0] : 1;
      return builder.constant(values.reshaped({directions, values.count() / directions, 1}));
    };
    const ValueId centred = builder.add("Sub", {builder.cast(integers, ElementType::Float32), setting(scaleSlot + 1)});
    return builder.add("Mul", {centred, setting(scaleSlot)});
  }

  // The rounding of its inputs and its state goes too, since no pair can stand inside an LSTM.
  void rewriteLstm(const Node& node) {
    constexpr size_t firstScale = 8;
    for (const size_t slot : {1, 2, 8, 9, 10, 11}) {
      const WeightPtr stored = constantBehind(model_, node.input(slot));
      if (!stored || stored->count() == 0 || (slot < firstScale && stored->dims().size() != 3)) return;
    }
    Node lstm = node;
    lstm.name = rewriter_.editor().freshNodeName(node.name.empty() ? "LSTM" : node.name);
    lstm.domain.clear();
    lstm.opType = "LSTM";
    lstm.inputs.resize(firstScale);
    lstm.inputs[1] = addLstmWeight(node, 1, firstScale);
    lstm.inputs[2] = addLstmWeight(node, 2, firstScale + 2);
    for (const ValueId output : node.outputs) {
      if (output) redefined(output);
    }
    rewriter_.editor().noteSuccessor(node.id, rewriter_.addNode(node.graph, std::move(lstm), node.id));
  }

  const Model& model_;
  const std::unordered_set<NodeId>* only_;
  Rewriter rewriter_;
  std::vector<ValueId> replaced_;
  std::unordered_map<ValueId, ValueId> keys_;
  // By graph, integers, scale and zero point.
  std::map<std::tuple<GraphId, ValueId, ValueId, ValueId>, ValueId> floats_;
};

}  // namespace

PairForm pairFormOf(const ModelPtr& model, const std::unordered_set<NodeId>* only) {
  return PairWriter(model, only).write();
}

std::vector<NodeId> nodesOnIntegers(const Model& model, ValueId integers) {
  std::vector<NodeId> nodes;
  if (const NodeId producer = model.producer(integers)) {
    nodes.push_back(producer);
    // Its output only stands for the integers that it makes inside.
    if (model.node(producer).opType == "DynamicQuantizeMatMul") return nodes;
  }
  std::unordered_set<NodeId> seen;
  for (std::vector pending{integers}; !pending.empty();) {
    const ValueId value = pending.back();
    pending.pop_back();
    for (const Use& use : model.uses(value)) {
      if (!seen.insert(use.node).second) continue;
      const Node& reader = model.node(use.node);
      nodes.push_back(use.node);
      if (movesValues(reader)) pending.insert(pending.end(), reader.outputs.begin(), reader.outputs.end());
    }
  }
  return nodes;
}

}  // namespace onnxscope::quantized
