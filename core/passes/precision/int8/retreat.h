#pragma once

#include "core/passes/precision/int8/writer.h"

namespace onnxscope::int8 {

// Gives up speed and size for accuracy, one step at a time, where each buys the most.
class Retreat {
 public:
  // What the steps so far have cost, as shares of the float model's.
  struct Spending {
    double work = 0;
    double bytes = 0;
  };

  // `harms` has the noise that each source alone gives the outputs, and `work` each layer's multiply-adds.
  Retreat(const Plan& plan, const std::vector<NoiseSource>& sources, const std::vector<double>& harms,
          const std::vector<double>& work);

  // By layer: the measured harm of only storing its weights in int8, in place of the estimate. Before the first step.
  void setWeightHarms(const Plan& plan, const std::vector<double>& harms);

  const std::vector<Form>& forms() const { return forms_; }
  // The sum of the harms that are left.
  double expectedNoise() const { return noise_; }

  // Takes the best step that stays within the limits, and that removes at least `leastYield` times as large a share of
  // the noise as it costs of the work. False if there is none.
  bool step(const Spending& limits, double leastYield);

 private:
  struct Step {
    std::vector<size_t> layers;
    Form form = Form::WeightsOnly;
  };
  struct LayerCosts {
    double work = 0;
    double bytes = 0;
    double weightNoise = 0;  // In its fastest form.
    bool wasInteger = false;
    std::optional<double> storedNoise;  // With weights only, if that was measured.
    std::vector<size_t> sources;        // Of the activations that it needs rounded.
  };

  double weightNoiseOf(size_t layer, Form form) const;
  double gainOf(const Step& step) const;
  Spending costOf(const Step& step) const;

  std::vector<Form> forms_;
  std::vector<LayerCosts> layers_;
  std::vector<std::pair<double, std::vector<size_t>>> sources_;  // The harm, and the layers that need it.
  std::vector<Step> steps_;
  Spending spent_;
  double noise_ = 0;
};

}  // namespace onnxscope::int8
