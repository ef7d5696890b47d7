#pragma once

#include "app/services/common/experiment.h"
#include "app/services/common/measurement.h"
#include "app/services/compare/ports.h"
#include "core/feeds/samples.h"

namespace onnxscope {

struct ConfiguredModel {
  ModelPtr model;
  ProviderConfig config;
};

// Holds a model, and any that is edited from it, against a reference over a set of samples. The reference's outputs
// are kept while they are small. Functions throw an Error, such as for a sample that does not fit.
class AccuracyMeter {
 public:
  // Outputs go by the names that the model has for them.
  using Visit = std::function<void(size_t sample, const NamedData& expected, const NamedData& actual)>;

  // `ownFeeds` are for the inputs that only the reference has.
  AccuracyMeter(const Experiment& experiment, Samples samples, ModelPtr model, ConfiguredModel reference, Ports ports,
                NamedData ownFeeds = {});

  const Samples& samples() const { return samples_; }
  NamedData feeds(size_t sample) const;
  NamedData referenceFeeds(size_t sample) const;
  RunResult referenceRun(size_t sample);

  // An empty stage reports no progress.
  Measurement measure(const ConfiguredModel& measured, std::string_view stage = {}, const Visit& visit = {});

 private:
  NamedData feedsOf(const Model& side, ValueId PortPair::* port, NamedData feeds, size_t sample) const;

  const Experiment& experiment_;
  Samples samples_;
  ModelPtr model_;
  ConfiguredModel reference_;
  Ports ports_;
  NamedData ownFeeds_;
  std::map<size_t, RunResult> kept_;
  int64_t keptBytes_ = 0;
};

}  // namespace onnxscope
