#include "core/passes/precision/int8/retreat.h"

#include <algorithm>
#include <numeric>

#include "core/model/weight_data.h"

namespace onnxscope::int8 {

Retreat::Retreat(const Plan& plan, const std::vector<NoiseSource>& sources, const std::vector<double>& harms,
                 const std::vector<double>& work)
    : forms_(fastestForms(plan)) {
  const double allWork = std::max(std::accumulate(work.begin(), work.end(), 0.0), 1.0);
  const auto allBytes = static_cast<double>(weightBytes(*plan.model));
  // Layers that share a weight go back to float together, or it would be stored in both types.
  std::map<ValueId, size_t> stepOfWeight;
  for (size_t index = 0; index < forms_.size(); ++index) {
    const Layer& layer = plan.layers[index];
    const auto [step, isFirstReader] = stepOfWeight.try_emplace(layer.stored, steps_.size());
    if (isFirstReader) steps_.push_back({{}, Form::Float});
    steps_[step->second].layers.push_back(index);
    layers_.push_back({.work = work[index] / allWork,
                       .bytes = isFirstReader ? 0.75 * static_cast<double>(layer.weight->byteSize()) / allBytes : 0,
                       .wasInteger = forms_[index] == Form::Integer});
  }
  // The errors of a layer's weights reach the outputs by the same way as those of its input. But an input that harms
  // far more than the others has a few huge rows, which drown the rest, and weights err in proportion to each row.
  std::vector<double> sorted = harms;
  std::ranges::sort(sorted);
  const double mostOrdinaryHarm = sorted.empty() ? 0 : 4 * sorted[(sorted.size() - 1) / 2];
  for (size_t index = 0; index < sources.size(); ++index) {
    const NoiseSource& source = sources[index];
    if (source.isOfWeights) {
      layers_[source.layers.front()].weightNoise = harms[index];
      continue;
    }
    for (const size_t layer : source.layers) {
      layers_[layer].sources.push_back(sources_.size());
      if (plan.inputOf(plan.layers[layer]) == source.rounding.value)
        layers_[layer].weightNoise = std::min(harms[index], mostOrdinaryHarm) * plan.weightNoiseRatios[layer];
    }
    sources_.emplace_back(harms[index], source.layers);
    steps_.push_back({source.layers, Form::WeightsOnly});
    noise_ += harms[index];
  }
  for (const LayerCosts& layer : layers_) noise_ += layer.weightNoise;
}

void Retreat::setWeightHarms(const Plan& plan, const std::vector<double>& harms) {
  for (size_t index = 0; index < layers_.size(); ++index) {
    LayerCosts& layer = layers_[index];
    layer.storedNoise = harms[index];
    // Smoothed weights are other numbers than those that were measured.
    if (layer.wasInteger && plan.smoothing.contains(plan.inputOf(plan.layers[index]))) continue;
    const double noise = layer.wasInteger ? 2 * harms[index] : harms[index];
    noise_ += noise - layer.weightNoise;
    layer.weightNoise = noise;
  }
}

double Retreat::weightNoiseOf(size_t layer, Form form) const {
  if (form == Form::WeightsOnly && layers_[layer].storedNoise) return *layers_[layer].storedNoise;
  // Weights that are only stored need no smoothing, and cannot saturate.
  const double share = form == Form::WeightsOnly && layers_[layer].wasInteger ? 0.5 : 1;
  return form == Form::Float ? 0 : share * layers_[layer].weightNoise;
}

double Retreat::gainOf(const Step& step) const {
  const auto stillNeeds = [&](size_t layer) {
    return forms_[layer] == Form::Integer && std::ranges::count(step.layers, layer) == 0;
  };
  double gain = 0;
  std::set<size_t> freed;
  for (const size_t layer : step.layers) {
    if (forms_[layer] >= step.form) continue;
    gain += weightNoiseOf(layer, forms_[layer]) - weightNoiseOf(layer, step.form);
    if (forms_[layer] != Form::Integer) continue;
    for (const size_t source : layers_[layer].sources)
      if (std::ranges::none_of(sources_[source].second, stillNeeds)) freed.insert(source);
  }
  for (const size_t source : freed) gain += sources_[source].first;
  return gain;
}

Retreat::Spending Retreat::costOf(const Step& step) const {
  Spending cost;
  for (const size_t layer : step.layers) {
    if (forms_[layer] == Form::Integer) cost.work += layers_[layer].work;
    if (forms_[layer] != Form::Float && step.form == Form::Float) cost.bytes += layers_[layer].bytes;
  }
  return cost;
}

bool Retreat::step(const Spending& limits, double leastYield) {
  // Size is what every user of int8 wants, and a few percent of it are most of what int8 leaves.
  constexpr double worthOfBytes = 6;
  const Step* best = nullptr;
  double bestYield = leastYield * noise_;
  for (const Step& step : steps_) {
    const Spending cost = costOf(step);
    if (spent_.work + cost.work > limits.work || spent_.bytes + cost.bytes > limits.bytes) continue;
    const double yield = gainOf(step) / (cost.work + worthOfBytes * cost.bytes + 1e-9);
    if (yield <= bestYield) continue;
    best = &step;
    bestYield = yield;
  }
  if (!best) return false;
  const Spending cost = costOf(*best);
  spent_ = {.work = spent_.work + cost.work, .bytes = spent_.bytes + cost.bytes};
  noise_ = std::max(noise_ - gainOf(*best), 0.0);
  for (const size_t layer : best->layers) forms_[layer] = std::max(forms_[layer], best->form);
  return true;
}

}  // namespace onnxscope::int8
