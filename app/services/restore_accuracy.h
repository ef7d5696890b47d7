#pragma once

#include "app/services/culprits.h"
#include "core/feeds/samples.h"
#include "providers/worker/worker.h"

namespace onnxscope {

inline constexpr Quality defaultRestoredQuality{.cosine = 0.99};
// How many samples to generate where the user gives none.
inline constexpr size_t generatedSamples = 8;

struct RestoreRequest {
  ModelPtr converted;
  ModelPtr original;
  Samples samples;  // At least one.
  ProviderConfig config;
  Quality quality = defaultRestoredQuality;
};

struct Restoration {
  ModelPtr model;  // The converted one if that is good enough; otherwise the best that was tried.
  bool isReached = false;
  // A model in float16 is measured in true float16, where that is worse than on the provider.
  ModelAccuracy before;
  ModelAccuracy after;
  bool isInTrueHalf = false;
  size_t roundings = 0;
  // Those that were taken back, the most harmful first. One that was not measured alone has no samples.
  std::vector<Culprit> taken;
  std::vector<std::string> notes;

  // "Kept 12 of 321 rounded tensors in float."
  std::string summary() const;
};

// Takes back the most harmful roundings, as few as reach the quality. Each candidate is run on all samples, and must
// pass with a margin where it can, so that the quality holds on other samples too.
Result<Restoration> restoreAccuracy(Worker& worker, const RestoreRequest& request, const Progress& progress = {});

}  // namespace onnxscope
