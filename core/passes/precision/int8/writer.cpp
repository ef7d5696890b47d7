#include "core/passes/precision/int8/writer.h"

#include <algorithm>
#include <cmath>

#include "core/base/guarded.h"
#include "core/passes/precision/dynamic_quantize.h"

namespace onnxscope::int8 {
namespace {

// The shape in which one scale for each row multiplies the stored weight.
Dims scaleDimsOf(const Layer& layer) {
  if (layer.isStoredByColumn) return {1, layer.layout.rows};
  Dims dims = layer.weight->dims();
  int64_t length = 1;
  for (size_t axis = dims.size(); length < layer.layout.rowLength();) length *= std::exchange(dims[--axis], 1);
  return dims;
}

ValueId addQuantized(NodeBuilder& builder, ValueId input, ByteScale scale) {
  const ValueId step = builder.constant(Tensor::of<float>({}, {scale.scale}));
  const ValueId zero = builder.constant(Tensor::of<uint8_t>({}, {scale.zeroPoint}));
  return builder.add("QuantizeLinear", {input, step, zero});
}

// Undoes the QuantizeLinear that gives the codes.
ValueId addDequantized(const Rewriter& rewriter, NodeBuilder& builder, ValueId codes, ValueId output = {}) {
  const Node& quantizer = *rewriter.producer(codes);
  return builder.add("DequantizeLinear", {codes, quantizer.input(1), quantizer.input(2)}, {}, output);
}

DynamicInput addSmoothedInput(Rewriter& rewriter, NodeBuilder& builder, ValueId input, Channels smoothing) {
  for (float& factor : smoothing) factor = 1 / factor;
  if (!smoothing.empty())
    input = builder.add("Mul", {input, builder.constant(Tensor::of({std::ssize(smoothing)}, smoothing))});
  return addDynamicQuantize(rewriter, builder, input);
}

// Puts rounded weights into a model, one that is shared only once.
class WeightStore {
 public:
  struct Stored {
    ValueId codes;
    const Tensor& scales;
    const Channels& meanErrors;
  };

  WeightStore(const Plan& plan, RoundedWeights& rounded, Rewriter& rewriter)
      : plan_(plan), rounded_(rounded), rewriter_(rewriter) {}

  Stored store(const Layer& layer, Form form, Channels leastScales = {}) {
    const RoundedWeight& rounded = rounded_.of(layer, form, std::move(leastScales));
    ValueId& codes = added_[rounded.codes];
    if (!codes) {
      codes = addNamedAfter(layer.stored, "quantized", rounded.codes);
      rewriter_.editor().noteSuccessor(layer.stored, codes);
    }
    return {codes, rounded.scales, rounded.meanErrors};
  }

  ValueId addNamedAfter(ValueId value, std::string_view suffix, WeightPtr weight) {
    const Value& original = plan_.model->value(value);
    return rewriter_.addConstant(original.graph, fmt::format("{}_{}", original.name, suffix), std::move(weight));
  }

  ValueId addScales(const Layer& layer, const Stored& stored, Dims dims) {
    return addNamedAfter(layer.stored, "scale", Weight::of(stored.scales.reshaped(std::move(dims))));
  }

  // Runtimes compute this once, when they load the model. A DequantizeLinear would run every time.
  ValueId addFloatWeight(NodeBuilder& builder, const Layer& layer, const Stored& stored) {
    const ValueId weight = builder.add(
        "Mul", {builder.cast(stored.codes, ElementType::Float32), addScales(layer, stored, scaleDimsOf(layer))});
    return layer.isStoredByColumn == layer.isReadByColumn ? weight : builder.add("Transpose", {weight});
  }

  // From the codes of the rows that were looked up.
  ValueId addFloatRows(NodeBuilder& builder, const Layer& layer, const Stored& stored, ValueId codes,
                       ValueId output = {}) {
    const ValueId indices = rewriter_.node(layer.reader.node).input(1);
    const ValueId scales = builder.add("Gather", {addScales(layer, stored, scaleDimsOf(layer)), indices});
    return builder.add("Mul", {builder.cast(codes, ElementType::Float32), scales}, {}, output);
  }

 private:
  const Plan& plan_;
  RoundedWeights& rounded_;
  Rewriter& rewriter_;
  std::map<WeightPtr, ValueId> added_;
};

class Writer {
 public:
  Writer(const Plan& plan, const std::vector<Form>& forms, RoundedWeights& rounded, const Progress& progress)
      : plan_(plan),
        model_(*plan.model),
        forms_(forms),
        progress_(progress),
        region_(integerRegionOf(plan, forms)),
        rewriter_(plan.model),
        weights_(plan, rounded, rewriter_) {}

  ModelPtr write() {
    for (const auto& [value, source] : region_.values) roundActivation(value, source);
    for (size_t index = 0; index < forms_.size(); ++index) {
      progress_.report("Rounding the weights", static_cast<double>(index) / static_cast<double>(forms_.size()));
      const Layer& layer = plan_.layers[index];
      if (forms_[index] == Form::Float) continue;
      if (layer.kind == Layer::Kind::Table) {
        writeTable(layer);
      } else if (forms_[index] == Form::WeightsOnly) {
        writeWeightsOnly(layer);
      } else if (layer.kind == Layer::Kind::Convolution) {
        writeConvolution(layer);
      } else {
        writeProduct(layer);
      }
    }
    return rewriter_.finish();
  }

 private:
  void replaceInput(Use use, ValueId with) {
    const ValueId old = rewriter_.node(use.node).input(use.slot);
    rewriter_.setInput(use, with);
    rewriter_.prune(old);
  }

  // MaxPool only picks codes, so a runtime wants one scale on both of its sides.
  ByteScale scaleOf(ValueId value) const {
    const NodeId source = region_.values.at(value);
    if (source && model_.node(source).is("MaxPool")) return scaleOf(model_.node(source).input(0));
    const auto found = plan_.scales.find(value);
    return found == plan_.scales.end() ? ByteScale() : found->second;
  }

  // Between a DequantizeLinear and a QuantizeLinear, ONNX Runtime rounds a layer's float weights itself, with one
  // scale.
  bool wouldBeQuantizedByRuntime(const Node& reader) const {
    const bool hasWeights = reader.is("Conv") || reader.is("ConvTranspose");
    return hasWeights && !region_.nodes.contains(reader.id) &&
           region_.values.contains(outputAfterActivation(model_, reader));
  }

  void roundActivation(ValueId value, NodeId source) {
    const auto uses = model_.uses(value);
    const ByteScale scale = scaleOf(value);
    NodeBuilder builder(rewriter_, model_.node(source ? source : uses.front().node));
    const bool takesItsPlace = source && model_.isGraphOutput(value);
    const ValueId exact = takesItsPlace ? rewriter_.detach(value) : value;
    const ValueId codes = addQuantized(builder, exact, scale);
    const ValueId rounded = addDequantized(rewriter_, builder, codes, takesItsPlace ? value : ValueId{});
    for (const Use use : uses) {
      if (!source && !region_.nodes.contains(use.node)) continue;
      const bool needsArithmetic = wouldBeQuantizedByRuntime(model_.node(use.node));
      rewriter_.setInput(use, needsArithmetic ? dequantizeByArithmetic(builder, codes, scale) : rounded);
    }
    rewriter_.prune(rounded);
  }

  static ValueId dequantizeByArithmetic(NodeBuilder& builder, ValueId codes, ByteScale scale) {
    ValueId steps = builder.cast(codes, ElementType::Float32);
    if (scale.zeroPoint != 0)
      steps =
          builder.add("Sub", {steps, builder.constant(Tensor::of<float>({}, {static_cast<float>(scale.zeroPoint)}))});
    return builder.add("Mul", {steps, builder.constant(Tensor::of<float>({}, {scale.scale}))});
  }

  ValueId biasValueOf(const Layer& layer) const { return model_.node(layer.bias.node).input(layer.bias.slot); }

  Tensor biasOf(const Layer& layer, const Channels& meanErrors = {}) const {
    const ValueId value = biasValueOf(layer);
    Tensor bias = value ? orThrow(model_.constant(value)->read()).clone()
                        : orThrow(Tensor::zeros(ElementType::Float32, {layer.layout.rows}));
    for (size_t row = 0; row < meanErrors.size(); ++row) bias.mutableAs<float>()[row] -= meanErrors[row];
    return bias;
  }

  ValueId addBias(const Layer& layer, std::string_view suffix, Tensor bias) {
    const ValueId old = biasValueOf(layer);
    const ValueId added =
        weights_.addNamedAfter(old ? old : layer.stored, old ? suffix : "bias", Weight::of(std::move(bias)));
    if (old) rewriter_.editor().noteSuccessor(old, added);
    return added;
  }

  void correctBias(const Layer& layer, const Channels& meanErrors) {
    if (!meanErrors.empty()) replaceInput(layer.bias, addBias(layer, "corrected", biasOf(layer, meanErrors)));
  }

  void writeWeightsOnly(const Layer& layer) {
    NodeBuilder builder(rewriter_, model_.node(layer.reader.node));
    const WeightStore::Stored stored = weights_.store(layer, Form::WeightsOnly);
    replaceInput(layer.reader, weights_.addFloatWeight(builder, layer, stored));
    correctBias(layer, stored.meanErrors);
  }

  void writeTable(const Layer& layer) {
    const Node& node = model_.node(layer.reader.node);
    NodeBuilder builder(rewriter_, node);
    const WeightStore::Stored stored = weights_.store(layer, Form::WeightsOnly);
    replaceInput(layer.reader, stored.codes);
    weights_.addFloatRows(builder, layer, stored, rewriter_.detach(node.output(0)), node.output(0));
  }

  void writeConvolution(const Layer& layer) {
    constexpr float largestBiasCode = 1 << 30;
    const int64_t rows = layer.layout.rows;
    const float inputScale = scaleOf(plan_.inputOf(layer)).scale;
    // The bias is held in 32 bits, in steps of the input's scale times the weights'.
    const Tensor oldBias = biasOf(layer);
    Channels leastScales;
    for (const float bias : oldBias.as<float>()) leastScales.push_back(std::abs(bias) / inputScale / largestBiasCode);
    const WeightStore::Stored stored = weights_.store(layer, Form::Integer, std::move(leastScales));

    const Tensor bias = biasOf(layer, stored.meanErrors);
    Channels biasScales;
    std::vector<int32_t> biasCodes;
    for (int64_t row = 0; row < rows; ++row) {
      biasScales.push_back(std::max(inputScale * stored.scales.as<float>()[row], std::numeric_limits<float>::min()));
      const float steps =
          std::clamp(bias.as<float>()[row] / biasScales.back(), -1.9F * largestBiasCode, 1.9F * largestBiasCode);
      biasCodes.push_back(static_cast<int32_t>(std::lround(steps)));
    }
    NodeBuilder builder(rewriter_, model_.node(layer.reader.node));
    const std::vector perRow{Attribute::ofInt("axis", 0)};
    const ValueId zeros = weights_.addNamedAfter(layer.stored, "zero_point",
                                                 Weight::of(orThrow(Tensor::zeros(ElementType::Int8, {rows}))));
    replaceInput(layer.reader, builder.add("DequantizeLinear",
                                           {stored.codes, weights_.addScales(layer, stored, {rows}), zeros}, perRow));
    const ValueId codes = addBias(layer, "quantized", Tensor::of({rows}, biasCodes));
    replaceInput(layer.bias,
                 builder.add("DequantizeLinear", {codes, builder.constant(Tensor::of({rows}, biasScales))}, perRow));
  }

  void writeProduct(const Layer& layer) {
    const Node& node = model_.node(layer.reader.node);
    NodeBuilder builder(rewriter_, node);
    const WeightStore::Stored stored = weights_.store(layer, Form::Integer);
    correctBias(layer, stored.meanErrors);
    DynamicInput& input = dynamicInputs_[{node.input(0), node.graph}];
    if (!input.codes)
      input = addSmoothedInput(rewriter_, builder, rewriter_.node(node.id).input(0), plan_.smoothingOf(node.input(0)));
    const ValueId codes = layer.isStoredByColumn ? stored.codes : builder.add("Transpose", {stored.codes});
    const ValueId ownBias = rewriter_.node(node.id).input(2);

    rewriter_.setInputs(node.id, {input.codes, codes, input.zeroPoint});
    rewriter_.editor().node(node.id).opType = "MatMulInteger";
    rewriter_.editor().node(node.id).attributes.clear();
    rewriter_.prune(node.input(1));
    const ValueId output = node.output(0);
    const ValueId sums = builder.cast(rewriter_.detach(output), ElementType::Float32);
    const ValueId scales = builder.add("Mul", {input.scale, weights_.addScales(layer, stored, {layer.layout.rows})});
    const ValueId product = builder.add("Mul", {sums, scales}, {}, ownBias ? ValueId{} : output);
    if (ownBias) builder.add("Add", {product, ownBias}, {}, output);
  }

  const Plan& plan_;
  const Model& model_;
  const std::vector<Form>& forms_;
  const Progress& progress_;
  IntegerRegion region_;
  Rewriter rewriter_;
  WeightStore weights_;
  std::map<std::pair<ValueId, GraphId>, DynamicInput> dynamicInputs_;
};

Rounding roundingOfWeights(const Plan& plan, const Layer& layer, RoundedWeights& rounded) {
  const Node& node = plan.model->node(layer.reader.node);
  const bool isTable = layer.kind == Layer::Kind::Table;
  const auto round = [&plan, &layer, &rounded, &node, isTable](Rewriter& rewriter, NodeBuilder& builder, ValueId) {
    WeightStore weights(plan, rounded, rewriter);
    const WeightStore::Stored stored = weights.store(layer, Form::WeightsOnly);
    if (!isTable) return weights.addFloatWeight(builder, layer, stored);
    return weights.addFloatRows(builder, layer, stored, builder.add("Gather", {stored.codes, node.input(1)}));
  };
  if (isTable) return {.value = node.output(0), .round = round};
  return {.value = node.input(layer.reader.slot), .readers = {layer.reader}, .round = round};
}

Rounding dynamicRoundingOf(const Plan& plan, ValueId value) {
  return {.value = value,
          .round = [&smoothing = plan.smoothingOf(value)](Rewriter& rewriter, NodeBuilder& builder, ValueId exact) {
            const DynamicInput input = addSmoothedInput(rewriter, builder, exact, smoothing);
            const ValueId rounded = builder.add("DequantizeLinear", {input.codes, input.scale, input.zeroPoint});
            if (smoothing.empty()) return rounded;
            return builder.add("Mul", {rounded, builder.constant(Tensor::of({std::ssize(smoothing)}, smoothing))});
          }};
}

Rounding fixedRoundingOf(ValueId value, ByteScale scale) {
  return {.value = value, .round = [scale](Rewriter& rewriter, NodeBuilder& builder, ValueId exact) {
            return addDequantized(rewriter, builder, addQuantized(builder, exact, scale));
          }};
}

void addFixedSources(const Plan& plan, const std::vector<Form>& forms, std::vector<NoiseSource>& sources) {
  const Model& model = *plan.model;
  std::map<ValueId, std::vector<size_t>> layersOf;
  for (size_t index = 0; index < forms.size(); ++index) {
    if (forms[index] != Form::Integer || plan.layers[index].kind != Layer::Kind::Convolution) continue;
    const Node& node = model.node(plan.layers[index].reader.node);
    layersOf[node.input(0)].push_back(index);
    // A MaxPool after it passes the same rounding on.
    ValueId output = outputAfterActivation(model, node);
    const auto uses = model.uses(output);
    if (uses.size() == 1 && model.node(uses[0].node).is("MaxPool") &&
        plan.scales.contains(model.node(uses[0].node).output(0)))
      output = model.node(uses[0].node).output(0);
    layersOf[output].push_back(index);
  }
  for (const auto& [value, layers] : layersOf)
    if (plan.scales.contains(value)) sources.push_back({fixedRoundingOf(value, plan.scales.at(value)), layers});
}

}  // namespace

std::vector<Rounding> weightRoundingsOf(const Plan& plan, RoundedWeights& rounded) {
  std::vector<Rounding> roundings;
  for (const Layer& layer : plan.layers) roundings.push_back(roundingOfWeights(plan, layer, rounded));
  return roundings;
}

int64_t leastOpset(const Plan& plan) {
  constexpr int64_t withDynamicQuantization = 11;
  constexpr int64_t withScalesPerChannel = 13;
  return plan.calibration.images.empty() ? withDynamicQuantization : withScalesPerChannel;
}

ModelPtr writeModel(const Plan& plan, const std::vector<Form>& forms, RoundedWeights& rounded,
                    const Progress& progress) {
  return Writer(plan, forms, rounded, progress).write();
}

std::vector<NoiseSource> noiseSourcesOf(const Plan& plan, RoundedWeights& rounded) {
  const std::vector<Form> forms = fastestForms(plan);
  std::vector<NoiseSource> sources;
  std::map<ValueId, size_t> sourceOfInput;
  for (size_t index = 0; index < forms.size(); ++index) {
    const Layer& layer = plan.layers[index];
    // In a large model, loading its tables once more would take longer than all the rest.
    if (layer.kind == Layer::Kind::Table && rounded.areDerived()) continue;
    if (forms[index] == Form::WeightsOnly) {
      sources.push_back({.rounding = roundingOfWeights(plan, layer, rounded), .layers = {index}, .isOfWeights = true});
    } else if (layer.kind == Layer::Kind::Product) {
      const auto [entry, isNew] = sourceOfInput.try_emplace(plan.inputOf(layer), sources.size());
      if (isNew) sources.push_back({dynamicRoundingOf(plan, plan.inputOf(layer))});
      sources[entry->second].rounding.readers.push_back({layer.reader.node, 0});
      sources[entry->second].layers.push_back(index);
    }
  }
  addFixedSources(plan, forms, sources);
  return sources;
}

}  // namespace onnxscope::int8
