#pragma once

#include <map>
#include <set>

#include "core/passes/precision/int8/layers.h"
#include "core/tensor/precision/smoothing.h"

namespace onnxscope::int8 {

// From the fastest to the most accurate.
enum class Form { Integer, WeightsOnly, Float };

// What the samples showed of the float model's activations.
struct Calibration {
  // Those around convolutions, whose channels are axis 1.
  std::map<ValueId, ChannelStatistics> images;
  std::map<ValueId, LogHistogram> histograms;
  // The inputs of products, whose channels are the last axis.
  std::map<ValueId, ChannelStatistics> rows;

  std::vector<ValueId> watchedValues() const;
  void add(ValueId value, const Tensor& tensor);
};

// A float model, and all that is needed to write any choice of forms for its layers.
struct Plan {
  ModelPtr model;
  std::vector<Layer> layers;
  // Generated values say nothing of the ranges or the means that real inputs will have.
  bool hasRealSamples = false;
  Calibration calibration;
  std::map<ValueId, ByteScale> scales;
  std::map<ValueId, Channels> smoothing;  // What the inputs of products are divided by.
  // By layer: the noise that rounding its weights adds to its output, over the noise of rounding its input.
  std::vector<double> weightNoiseRatios;

  ValueId inputOf(const Layer& layer) const { return model->node(layer.reader.node).input(0); }
  // Empty where there is none.
  const Channels& smoothingOf(ValueId input) const;
  // Null where the samples never reached the layer.
  const ChannelStatistics* statisticsOf(const Layer& layer) const;
  // Whether its bias takes away the mean error of its rounded weights.
  bool correctsBiasOf(const Layer& layer) const {
    return hasRealSamples && layer.bias.node && !layer.isShared && statisticsOf(layer);
  }
};

// With a calibration that knows what to watch, and has seen nothing.
Plan startPlan(const ModelPtr& model, bool hasRealSamples);
// Chooses the scales and the smoothing from the calibration. Throws an Error if a weight cannot be read, or when
// cancelled.
void finishPlan(Plan& plan, const Progress& progress);
// By layer.
std::vector<Form> fastestForms(const Plan& plan);

WeightSummary summarise(const Layer& layer, const Progress& progress);

// The convolutions that compute in integers, and the sums, pools and concatenations between them.
struct IntegerRegion {
  std::set<NodeId> nodes;
  // The values that are held in 8 bits, each with the node of the region that gives it, if one does.
  std::map<ValueId, NodeId> values;
};
IntegerRegion integerRegionOf(const Plan& plan, const std::vector<Form>& forms);

// The node's output or, if only a Relu or a Clip reads that, theirs: runtimes fold those into the rounding.
ValueId outputAfterActivation(const Model& model, const Node& node);

}  // namespace onnxscope::int8
