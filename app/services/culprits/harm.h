#pragma once

#include "app/services/culprits/replay.h"
#include "core/feeds/model_accuracy.h"

namespace onnxscope::culprits {

// Roundings that are switched on together, and the outputs' accuracy with no others.
struct Trial {
  std::vector<size_t> roundings;
  ModelAccuracy accuracy;

  double harm() const { return accuracy.noiseShare(); }
  double harmOfEach() const { return harm() / static_cast<double>(roundings.size()); }
};

// Runs trials on the replay's current sample, several at a time. Functions throw an Error.
class HarmMeter {
 public:
  // 0 threads are one for each core.
  HarmMeter(const Replay& replay, const Experiment& experiment, int threads);

  // Adds the sample to each trial's accuracy.
  void measure(std::span<Trial> trials, const NamedData& feeds, std::string_view stage) const;

  // Trials that cover the roundings: one for each, if `runs` allow. Otherwise `suspects` are tried alone, the others in
  // groups, and the most harmful groups are halved until the runs are used up.
  std::vector<Trial> screen(const std::vector<size_t>& roundings, const std::vector<size_t>& suspects, size_t runs,
                            const NamedData& feeds) const;

 private:
  const Replay& replay_;
  const Experiment& experiment_;
  size_t threads_;
};

}  // namespace onnxscope::culprits
