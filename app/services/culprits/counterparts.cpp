#include "app/services/culprits/counterparts.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/diff/matching.h"
#include "core/model/queries.h"
#include "core/model/weight_data.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/passes/precision/quantized/pairs.h"
#include "core/tensor/transpose.h"
#include "providers/eigen/evaluator.h"

namespace onnxscope::culprits {
namespace {

Tensor floatsOf(const Weight& weight) { return orThrow(orThrow(weight.read()).cast(ElementType::Float32)); }

// The name, and then less and less of it, since converters add endings: "fc.weight_scaled_quantized".
std::vector<std::string> stemsOf(std::string name) {
  constexpr size_t mostEndings = 3;
  std::vector<std::string> stems{name};
  for (size_t cut = name.find_last_of("_."); cut != name.npos && cut > 0 && stems.size() <= mostEndings;
       cut = name.find_last_of("_.")) {
    name.resize(cut);
    stems.push_back(name);
  }
  return stems;
}

// Whether its first reader takes it as [outputs, inputs].
bool isReadTransposed(const Model& model, ValueId weight) {
  if (model.uses(weight).empty()) return false;
  const Node& reader = model.node(model.uses(weight).front().node);
  return reader.is("Transpose") || (reader.is("Gemm") && reader.intAttribute("transB").value_or(0) != 0);
}

std::optional<Clamp> clampMadeBy(const Model& model, const Node& node) {
  if (node.is("Relu")) return Clamp{.low = 0};
  if (!node.is("Clip")) return std::nullopt;
  Clamp clamp;
  for (const auto& [bound, name, slot] : {std::tuple(&clamp.low, "min", 1), std::tuple(&clamp.high, "max", 2)}) {
    *bound = node.floatAttribute(name).value_or(*bound);
    if (!node.input(slot)) continue;
    const WeightPtr stored = quantized::constantBehind(model, node.input(slot));
    if (!stored || stored->count() != 1) return std::nullopt;
    *bound = static_cast<float>(orThrow(stored->read()).number(0));
  }
  return clamp;
}

const Node* soleReaderOf(const Model& model, ValueId id) { return id ? onlyReader(model, id) : nullptr; }

struct BiasedLayer {
  ValueId bias;  // "None" if it has none.
  ValueId output;
};

// The one layer that reads the weight, with the Add of a constant that follows a product.
std::optional<BiasedLayer> layerReading(const Model& model, ValueId weight) {
  const Node* reader = soleReaderOf(model, weight);
  if (reader && reader->is("Transpose")) reader = soleReaderOf(model, reader->output(0));
  if (!reader || !ops::isAnyOf(*reader, {"Conv", "ConvTranspose", "Gemm", "MatMul"}) || !reader->output(0) ||
      reader->floatAttribute("beta").value_or(1) != 1)
    return std::nullopt;
  const Node* sum = reader->is("MatMul") ? soleReaderOf(model, reader->output(0)) : nullptr;
  if (sum && sum->is("Add") && sum->output(0)) {
    const ValueId other = sum->input(sum->input(0) == reader->output(0) ? 1 : 0);
    if (quantized::constantBehind(model, other)) return BiasedLayer{other, sum->output(0)};
  }
  return BiasedLayer{reader->input(2), reader->output(0)};
}

class CounterpartFinder {
 public:
  CounterpartFinder(const Roundings& roundings, const Model& original)
      : roundings_(roundings), model_(*roundings.form.model), original_(original) {
    for (const ValueId id : original.allValues()) byName_.try_emplace(original.value(id).name, id);
    for (const RoundedTensor& rounding : roundings.all) {
      for (const auto* pairs : {&rounding.pairs, &rounding.followers}) {
        for (const QuantizedPair& pair : *pairs) wanted_.push_back({pair.key, pair.source, pair.result, &pair});
      }
      for (const ValueId half : rounding.halves)
        wanted_.push_back({.key = half, .source = rounding.isWeight ? ValueId{} : half, .result = half});
    }
  }

  Counterparts find(const Progress& progress) {
    std::erase_if(wanted_, [&](const Wanted& wanted) { return findByName(wanted); });
    // Converters make up a few tensors of their own, for which matching whole graphs does not pay.
    if (std::ranges::count_if(wanted_, std::bind_front(&CounterpartFinder::matters, this)) * 20 > std::ssize(found_))
      findByStructure(progress);
    for (const RoundedTensor& rounding : roundings_.all) {
      const auto known = found_.find(rounding.key);
      if (rounding.pairs.size() == 1 && known != found_.end() && known->second.weight)
        findShiftedBias(rounding.pairs.front(), known->second);
    }
    return std::move(found_);
  }

 private:
  struct Wanted {
    ValueId key;
    ValueId source;  // "None" for a stored weight.
    ValueId result;
    const QuantizedPair* pair = nullptr;
  };

  bool matters(const Wanted& wanted) const {
    return wanted.pair || (!wanted.source && roundedWeight(wanted)->count() > 1);
  }

  WeightPtr roundedWeight(const Wanted& wanted) const {
    return wanted.pair ? quantized::dequantizedWeight(eigen::evaluate, roundings_.form.model, *wanted.pair)
                       : model_.constant(wanted.result);
  }

  ValueId named(const std::string& name) const { return byName_.contains(name) ? byName_.at(name) : ValueId{}; }

  bool findByName(const Wanted& wanted) {
    const std::string& key = roundings_.converted->value(wanted.key).name;
    std::vector<std::string> names{model_.value(wanted.result).name};
    if (wanted.source) {
      names.insert(names.begin(), model_.value(wanted.source).name);
      if (key.ends_with("_quantized")) names.push_back(key.substr(0, key.rfind('_')));
    } else {
      std::ranges::move(stemsOf(key), std::back_inserter(names));
    }
    return std::ranges::any_of(names, [&](const std::string& name) { return accept(wanted, named(name), true); });
  }

  void findByStructure(const Progress& progress) {
    std::vector<const RoundedTensor*> quantized;
    for (const RoundedTensor& rounding : roundings_.all) {
      if (!rounding.isHalf()) quantized.push_back(&rounding);
    }
    // No activation is guessed, so that the matcher sees which of the original's are missing.
    Counterparts plain;
    for (const Wanted& wanted : wanted_) plain[wanted.key] = {};
    plain.insert(found_.begin(), found_.end());
    const ModelPtr floats = quantized::withoutPairsInForm(roundings_.form, quantized, plain, eigen::evaluate);
    const Lineage toFloats = lineageBetween(model_, *floats).value_or(Lineage());
    const Lineage fromOriginal = orThrow(matchLineage(original_, *floats, progress));
    for (const Wanted& wanted : wanted_) {
      if (progress.cancelled()) throw cancelled().value();
      const ValueId now = toFloats.values.successor(wanted.source ? wanted.source : wanted.result);
      if (!now || accept(wanted, fromOriginal.values.origin(now), false) || wanted.source) continue;
      for (const Use& use : floats->uses(now)) {
        const NodeId reader = fromOriginal.nodes.origin(use.node);
        if (!reader) continue;
        std::vector<ValueId> inputs = original_.node(reader).inputs;
        for (ValueId& input : inputs) {
          const NodeId producer = input ? original_.producer(input) : NodeId{};
          if (producer && original_.node(producer).is("Transpose")) input = original_.node(producer).input(0);
        }
        if (std::ranges::any_of(inputs, [&](ValueId input) { return accept(wanted, input, false); })) break;
      }
    }
  }

  bool accept(const Wanted& wanted, ValueId candidate, bool isSure) {
    if (!candidate) return false;
    if (wanted.source) {
      found_[wanted.key] = wanted.pair ? activationFor(*wanted.pair, candidate) : Counterpart{candidate};
      return true;
    }
    const WeightPtr rounded = roundedWeight(wanted);
    const WeightPtr weight = inShapeOf(*rounded, wanted.result, candidate);
    if (!weight || (!isSure && !resembles(floatsOf(*weight), floatsOf(*rounded)))) return false;
    found_[wanted.key] = {candidate, weight};
    return true;
  }

  void findShiftedBias(const QuantizedPair& pair, Counterpart& counterpart) const {
    const auto ours = layerReading(model_, pair.result);
    const auto theirs = layerReading(original_, counterpart.value);
    // A layer whose output has another name may have had a later node folded into its bias.
    if (!ours || !theirs || model_.value(ours->output).name != original_.value(theirs->output).name) return;
    if (!soleReaderOf(model_, ours->bias) || !roundings_.converted->contains(ours->bias)) return;
    const WeightPtr shifted = model_.constant(ours->bias);
    if (!shifted || shifted->type() != ElementType::Float32) return;
    const WeightPtr bias = theirs->bias ? quantized::constantBehind(original_, theirs->bias)
                                        : Weight::of(orThrow(Tensor::zeros(shifted->type(), shifted->dims())));
    if (!bias || bias->count() != shifted->count()) return;
    const Tensor values = floatsOf(*bias).reshaped(shifted->dims()).clone();
    if (signalAndNoise(values, floatsOf(*shifted)).noise == 0) return;
    counterpart.shiftedBias = ours->bias;
    counterpart.bias = Weight::of(values);
  }

  // A converter may have turned a Gemm into a MatMul, and transposed its weight.
  WeightPtr inShapeOf(const Weight& rounded, ValueId read, ValueId candidate) const {
    WeightPtr weight = quantized::constantBehind(original_, candidate);
    if (!weight || !isFloating(weight->type())) return nullptr;
    const Dims& dims = rounded.dims();
    const bool canTranspose = dims.size() == 2 && weight->dims() == Dims{dims[1], dims[0]};
    const bool isReadAlike = isReadTransposed(model_, read) == isReadTransposed(original_, candidate);
    if (weight->dims() == dims && (!canTranspose || isReadAlike || isHalfType(rounded.type()))) return weight;
    if (!canTranspose) return nullptr;
    return derivedWeight(weight->type(), dims, [weight] {
      return weight->read().and_then([](const Tensor& values) { return transposed(values, {1, 0}); });
    });
  }

  // A quantiser may give the tensor the name from before the activation that it left out, or that from after it.
  Counterpart activationFor(const QuantizedPair& pair, ValueId candidate) const {
    const auto clamps = [&](NodeId id) { return id && ops::isAnyOf(model_.node(id), {"Relu", "Clip"}); };
    const bool isReadByClamp = std::ranges::any_of(model_.uses(pair.result), [&](Use use) { return clamps(use.node); });
    if (const NodeId producer = original_.producer(candidate)) {
      const auto clamp = clampMadeBy(original_, original_.node(producer));
      if (clamp && !isAfterClamp(pair.source)) return {.value = candidate, .clamp = *clamp};
    }
    const auto readers = original_.uses(candidate);
    if (readers.size() == 1 && !original_.isGraphOutput(candidate) && !isReadByClamp &&
        model_.uses(pair.source).size() == 1) {
      const Node& reader = original_.node(readers.front().node);
      if (const auto clamp = clampMadeBy(original_, reader)) return {.value = reader.output(0), .clamp = *clamp};
    }
    return {candidate};
  }

  bool isAfterClamp(ValueId id) const {
    const NodeId producer = model_.producer(id);
    return producer &&
           (ops::isAnyOf(model_.node(producer), {"Relu", "Clip"}) || ops::isDequantize(model_.node(producer)));
  }

  const Roundings& roundings_;
  const Model& model_;
  const Model& original_;
  std::unordered_map<std::string_view, ValueId> byName_;
  std::vector<Wanted> wanted_;
  Counterparts found_;
};

// What the converter had in hand when it rounded the weight, as far as that can be told.
Tensor weightBeforeRounding(const Tensor& original, const Tensor& rounded, double step, Rescaling rescaling) {
  const ScaledWeight scaled = scaledLike(original, rounded);
  const double noise = signalAndNoise(scaled.weight, rounded).noise;
  const bool isRoundingOfScaled = noise <= static_cast<double>(rounded.count()) * step * step / 2;
  const bool seeksFaults = rescaling == Rescaling::ByChannel;
  if (!isRoundingOfScaled) return seeksFaults && original.rank() > 1 ? original : rounded;
  const bool needsFactors = signalAndNoise(original, rounded).noise > 2 * noise;
  return needsFactors && !(seeksFaults && scaled.isUniform) ? scaled.weight : original;
}

}  // namespace

Counterparts findCounterparts(const Roundings& roundings, const Model& original, const Progress& progress) {
  return CounterpartFinder(roundings, original).find(progress);
}

Counterparts rescaled(Counterparts counterparts, const Roundings& roundings, Rescaling rescaling) {
  if (rescaling == Rescaling::None) return counterparts;
  for (const RoundedTensor& rounding : roundings.all) {
    const auto known = counterparts.find(rounding.key);
    if (rounding.isHalf() || known == counterparts.end() || !known->second.weight) continue;
    const QuantizedPair& pair = rounding.pairs.front();
    const WeightPtr original = known->second.weight;
    const WeightPtr rounded = quantized::dequantizedWeight(eigen::evaluate, roundings.form.model, pair);
    const WeightPtr scale = quantized::constantBehind(*roundings.form.model, pair.scale);
    known->second.weight = derivedWeight(ElementType::Float32, original->dims(), [=, type = rounding.type] {
      return guarded([&] {
        const double step = narrowRangeOf(type, orThrow(scale->read()), {}).step;
        return weightBeforeRounding(floatsOf(*original), floatsOf(*rounded), step, rescaling);
      });
    });
    // The original's bias does not suit a weight with factors.
    Counterpart& counterpart = known->second;
    if (!counterpart.bias) continue;
    const WeightPtr shifted = roundings.form.model->constant(counterpart.shiftedBias);
    counterpart.bias = derivedWeight(ElementType::Float32, shifted->dims(), [original, shifted, own = counterpart] {
      return guarded([&] {
        const bool hasFactors = signalAndNoise(floatsOf(*original), floatsOf(*own.weight)).noise > 0;
        return floatsOf(hasFactors ? *shifted : *own.bias);
      });
    });
  }
  return counterparts;
}

}  // namespace onnxscope::culprits
