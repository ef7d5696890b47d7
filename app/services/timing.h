#pragma once

#include "core/diagnose/analysis.h"
#include "providers/worker/worker.h"

// How long whole runs take, with no profiler in the way.
namespace onnxscope {

struct Timing {
  int runs = 0;
  double median = 0;  // All in seconds.
  double percentile95 = 0;
  double fastest = 0;

  // "Median 12.3 ms and 95th percentile 14.1 ms in 100 runs."
  std::string summary() const;
};

// There must be at least one. The percentile is a time that was measured, so with fewer than 20 it is the slowest.
Timing timingOf(std::vector<double> seconds);

// After runs that warm up. With 0 for `runs`, as many as fit into a few seconds, from 3 to 100.
Result<Timing> timeRuns(Worker& worker, const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config,
                        int runs = 0, const Progress& progress = {});

struct SweepPoint {
  int64_t size = 0;
  Sizes sizes;          // Of all symbols, since some follow the one that is swept.
  Timing timing;        // It has no runs if the model fails at this size,
  std::string problem;  // and then this says why.
};

struct Sweep {
  std::string symbol;  // Its identifier.
  std::vector<SweepPoint> points;
};

// "1, 8, 64", in rising order and without repeats.
Result<std::vector<int64_t>> parseSweepSizes(std::string_view text);
// Sizes to start from: small batches, lengths up to 256, or multiples of the current size where that is large.
std::vector<int64_t> usualSweepSizes(const Analysis& analysis, const Symbol& symbol);

// Times the model at each size of an input symbol. The other symbols keep their sizes, except those that must follow,
// as a mask's length does. Inputs whose shape changes are generated.
Result<Sweep> sweep(Worker& worker, const Analysis& analysis, const ProviderConfig& config, const Symbol& symbol,
                    std::span<const int64_t> sizes, int runs = 0, const Progress& progress = {});

// "840 µs", "12.3 ms".
std::string durationText(double seconds);

}  // namespace onnxscope
