#pragma once

#include "app/services/proof.h"
#include "core/feeds/samples.h"

namespace onnxscope {

struct SampleRun {
  enum class Outcome { Ran, DoesNotFit, Fails, GivesNan };

  Outcome outcome = Outcome::Ran;
  std::string problem;  // One line that names the sample.
  double seconds = 0;
};

struct SampleRuns {
  std::vector<SampleRun> runs;  // One for each sample, unless the model cannot be loaded.
  bool wereOnlyBuilt = false;   // The provider runs no models.

  std::optional<size_t> firstBad() const;
  // "Ran 32 samples, in a median of 14.0 ms", "3 of 32 samples have a problem".
  std::string summary() const;
};

// One sample's problem does not stop the others.
Result<SampleRuns> runSamples(Worker& worker, const ModelPtr& model, const Samples& samples,
                              const ProviderConfig& config, const Progress& progress = {});

// The steps of a proof that use the request's samples. None without samples.
Result<std::vector<ProofStep>> proveOnSamples(Worker& worker, const ProofRequest& request,
                                              const Progress& progress = {});

}  // namespace onnxscope
