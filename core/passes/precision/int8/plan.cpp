#include "core/passes/precision/int8/plan.h"

#include <algorithm>
#include <ranges>

#include "core/model/queries.h"
#include "core/ops/ops.h"

namespace onnxscope::int8 {
namespace {

bool canHaveFixedScales(const Plan& plan, const Layer& layer) {
  const Node& node = plan.model->node(layer.reader.node);
  return layer.kind == Layer::Kind::Convolution && plan.hasRealSamples && node.graph == plan.model->mainGraph().id &&
         !plan.model->constant(node.input(0));
}

bool hasIntegerKernel(const Node& node) {
  return ops::isAnyOf(node, {"Add", "Concat", "MaxPool", "AveragePool"}) && node.outputs.size() == 1;
}

// The readers of one value in one graph share its smoothing and its rounding.
void chooseSmoothing(Plan& plan, ValueId input, const std::vector<size_t>& readers, const Progress& progress) {
  const ChannelStatistics* statistics = plan.statisticsOf(plan.layers[readers.front()]);
  SmoothingGroup group{.activations = {statistics}};
  bool maySmooth = true;
  for (const size_t index : readers) {
    const Layer& layer = plan.layers[index];
    group.readers.push_back({statistics, summarise(layer, progress)});
    maySmooth &= layer.kind == Layer::Kind::Product && !layer.isShared;
  }
  Channels factors = maySmooth ? smoothingFactors(group, false) : Channels();
  const RoundingNoise noise = estimateNoise(group, factors);
  for (size_t i = 0; i < readers.size() && noise.ofActivations > 0; ++i)
    plan.weightNoiseRatios[readers[i]] = noise.ofWeights[i] / noise.ofActivations;
  if (!factors.empty()) plan.smoothing[input] = std::move(factors);
}

}  // namespace

std::vector<ValueId> Calibration::watchedValues() const {
  std::vector<ValueId> values;
  for (const auto* all : {&images, &rows}) std::ranges::copy(*all | std::views::keys, std::back_inserter(values));
  return values;
}

void Calibration::add(ValueId value, const Tensor& tensor) {
  if (const auto image = images.find(value); image != images.end()) {
    image->second.add(tensor, 1);
    histograms[value].add(tensor);
  }
  if (const auto row = rows.find(value); row != rows.end()) row->second.add(tensor, -1);
}

const Channels& Plan::smoothingOf(ValueId input) const {
  static const Channels none;
  const auto found = smoothing.find(input);
  return found == smoothing.end() ? none : found->second;
}

const ChannelStatistics* Plan::statisticsOf(const Layer& layer) const {
  if (layer.kind != Layer::Kind::Convolution && layer.kind != Layer::Kind::Product) return nullptr;
  const auto& all = layer.kind == Layer::Kind::Convolution ? calibration.images : calibration.rows;
  const auto found = all.find(inputOf(layer));
  const bool fits = found != all.end() && std::cmp_equal(found->second.channels(), layer.layout.allInputs());
  return fits ? &found->second : nullptr;
}

WeightSummary summarise(const Layer& layer, const Progress& progress) {
  WeightSummary summary(layer.layout);
  forEachRow(layer, [&](int64_t row, std::span<const float> weights) { summary.addRow(row, weights); }, progress);
  return summary;
}

Plan startPlan(const ModelPtr& model, bool hasRealSamples) {
  Plan plan{.model = model, .layers = findLayers(model), .hasRealSamples = hasRealSamples};
  std::vector<Form> forms;
  for (const Layer& layer : plan.layers) {
    forms.push_back(canHaveFixedScales(plan, layer) ? Form::Integer : Form::Float);
    if (layer.kind == Layer::Kind::Product && !model->constant(plan.inputOf(layer)))
      plan.calibration.rows[plan.inputOf(layer)];
  }
  for (const auto& [value, source] : integerRegionOf(plan, forms).values) plan.calibration.images[value];
  return plan;
}

void finishPlan(Plan& plan, const Progress& progress) {
  for (const auto& [value, histogram] : plan.calibration.histograms) plan.scales[value] = histogram.bestScale();
  plan.weightNoiseRatios.assign(plan.layers.size(), 1);
  std::map<std::pair<ValueId, Layer::Kind>, std::vector<size_t>> readers;
  for (size_t index = 0; index < plan.layers.size(); ++index) {
    const Layer& layer = plan.layers[index];
    if (plan.statisticsOf(layer)) readers[{plan.inputOf(layer), layer.kind}].push_back(index);
  }
  double done = 0;
  for (const auto& [input, indices] : readers) {
    progress.report("Smoothing the outliers", done / static_cast<double>(readers.size()));
    chooseSmoothing(plan, input.first, indices, progress);
    ++done;
  }
}

std::vector<Form> fastestForms(const Plan& plan) {
  std::vector<Form> forms;
  for (const Layer& layer : plan.layers) {
    const bool isCalibrated = canHaveFixedScales(plan, layer) && plan.statisticsOf(layer);
    forms.push_back(isCalibrated || layer.kind == Layer::Kind::Product ? Form::Integer : Form::WeightsOnly);
  }
  return forms;
}

ValueId outputAfterActivation(const Model& model, const Node& node) {
  const ValueId output = node.output(0);
  const Node* reader = onlyReader(model, output);
  if (!reader || reader->input(0) != output || !ops::isAnyOf(node, {"Conv", "Add"})) return output;
  const auto isFixed = [&](ValueId bound) { return !bound || model.constant(bound); };
  const bool isFolded =
      reader->is("Relu") || (reader->is("Clip") && isFixed(reader->input(1)) && isFixed(reader->input(2)));
  return isFolded && reader->graph == node.graph ? reader->output(0) : output;
}

IntegerRegion integerRegionOf(const Plan& plan, const std::vector<Form>& forms) {
  const Model& model = *plan.model;
  IntegerRegion region;
  std::set<ValueId> available;
  std::set<ValueId> needed;
  for (size_t index = 0; index < forms.size(); ++index) {
    const Layer& layer = plan.layers[index];
    if (forms[index] != Form::Integer || layer.kind != Layer::Kind::Convolution) continue;
    const Node& node = model.node(layer.reader.node);
    const ValueId output = outputAfterActivation(model, node);
    region.nodes.insert(node.id);
    region.values.try_emplace(node.input(0));
    region.values[output] = node.id;
    available.insert({node.input(0), output});
    needed.insert(node.input(0));
  }
  // Another node joins if what it reads is in 8 bits anyway, and what it gives must be.
  std::vector<const Node*> candidates;
  for (const NodeId id : model.sortedNodes(model.mainGraph().id)) {
    const Node& node = model.node(id);
    const auto isAvailable = [&](ValueId input) { return available.contains(input); };
    if (!hasIntegerKernel(node) || !std::ranges::all_of(node.inputs, isAvailable)) continue;
    candidates.push_back(&node);
    available.insert(outputAfterActivation(model, node));
  }
  for (const Node* node : candidates | std::views::reverse) {
    const ValueId output = outputAfterActivation(model, *node);
    if (!needed.contains(output)) continue;
    region.nodes.insert(node->id);
    region.values[output] = node->id;
    needed.insert(node->inputs.begin(), node->inputs.end());
  }
  return region;
}

}  // namespace onnxscope::int8
