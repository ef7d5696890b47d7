#pragma once

#include "app/services/convert.h"
#include "app/services/convert/batch_run.h"
#include "core/passes/precision/rounding_probe.h"

namespace onnxscope::convert {

// Samples with the original's outputs for them.
struct Baseline {
  Samples samples;
  std::vector<NamedData> outputs;
  double seconds = 0;
};

// Runs models on the samples of one conversion. Each function throws an Error if it cannot, or when cancelled.
class Bench {
 public:
  enum class Mode { Whole, Timed, Stepped };

  Bench(Worker& worker, ModelPtr original, ProviderConfig config, const Progress& progress)
      : worker_(worker), original_(std::move(original)), config_(std::move(config)), progress_(progress) {}

  const Progress& progress() const { return progress_; }
  Progress quiet() const { return {.isCancelled = progress_.isCancelled}; }
  NamedData read(const Samples& samples, size_t index) const;

  // Leaves out the last samples if their outputs would take too much memory. Refuses an original that fails.
  Baseline baselineOf(const Samples& samples, bool isTimed) const;
  BatchOutcome measure(const ModelPtr& model, const Baseline& baseline, Mode mode, std::string stage) const;
  // The edit that gets a failing model past a fault of the runtime's optimiser, if that is why it fails.
  std::optional<Edit> optimizerWorkaround(const ModelPtr& model, NamedData feeds) const;
  // For a model that computes what the original does.
  void watch(const ModelPtr& model, const Samples& samples, std::vector<ValueId> values,
             std::function<void(ValueId, const Tensor&)> watcher) const;
  // The noise that each rounding alone gives the outputs, as a share of their signal. Where that would take too long,
  // harmless neighbours are measured together, and share their harm.
  std::vector<double> harmsOf(const RoundingProbe& probe, const Baseline& baseline, double multiplyAdds) const;

 private:
  BatchRun batchOn(const ModelPtr& model, const Samples& samples, std::string stage) const;
  void refuseIfFailed(const BatchRun& batch, const BatchOutcome& outcome, const Samples& samples) const;

  Worker& worker_;
  ModelPtr original_;
  ProviderConfig config_;
  const Progress& progress_;
};

// By node: about the multiply-adds that it takes on those feeds, counting some for each element that it writes.
std::vector<double> workOfNodes(const Model& model, const NamedData& feeds, const Progress& progress);

// How many times too large the noise is, with a margin for other samples. At most 1 if the quality is safely reached.
double excessNoise(const ModelAccuracy& accuracy, const Quality& quality);

// What converting to one type gives, before it is judged.
struct Candidate {
  ModelPtr model;  // Null if nothing could be converted.
  std::vector<ConvertedModel::Step> steps;
  std::vector<std::string> cautions;
  std::set<NodeId> nonFiniteInOriginal;
  bool hadCandidates = false;  // As in ConvertedModel.
};

struct Task {
  const Bench& bench;
  ModelPtr model;
  Samples calibration;
  Baseline tuning;  // A few of the calibration samples.
  Quality quality;
  bool isQualityGiven = false;
};

Candidate convertToFloat16(const Task& task);
Candidate convertToInt8(const Task& task);

}  // namespace onnxscope::convert
