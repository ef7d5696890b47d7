#pragma once

#include "app/cli/options.h"
#include "app/services/reports/json.h"
#include "app/services/sample_runs.h"

namespace onnxscope {

// Runs all of --samples, so that a command which diagnoses one feed gets the one that matters. Throws an Error.
struct TriedSamples {
  TriedSamples(Options given, Worker& worker);

  bool hasProblem() const { return result.firstBad().has_value(); }
  // Without samples, these two do nothing.
  void print() const;
  Json addedTo(Json json) const;

  Options options;  // The chosen sample is among its feeds.
  Samples samples;
  SampleRuns result;
  size_t chosen = 0;  // The first that has a problem, or else the first.
};

}  // namespace onnxscope
