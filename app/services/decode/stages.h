#pragma once

#include <algorithm>
#include <ranges>

#include "app/services/decode.h"

// The parts of decodeLoop(). They throw an Error when the job cannot be done.
namespace onnxscope::decoding {

// Runs the steps in stretches, each long enough that sending the caches costs little. `signal` is the whole stream.
// `took` gets each stretch with the number of its first step. Returns the last one.
LoopResult runStretches(Worker& worker, const ModelPtr& model, const ProviderConfig& config, LoopRun run,
                        const Progress& progress, const std::function<void(int64_t, const LoopResult&)>& took = {});

// The timeline's loop from a step's feeds on, held to the tokens that it chose.
LoopRun replayOf(const Timeline& timeline, int64_t firstStep, NamedData feeds, int64_t lastStep);
// The tokens of each step that succeeded.
std::vector<StepTokens> tokensByStep(const Timeline& timeline);

// Runs a model on these feeds as Run would, and adds its errors to the findings. Returns the result.
RunResult diagnoseRun(Worker& worker, Timeline& timeline, int64_t step, const ModelPtr& model, const NamedData& feeds,
                      const Progress& progress);
// Adds the step that a stretch stopped at, with what explains it if `explains`.
void addFailedStep(Worker& worker, Timeline& timeline, int64_t step, const LoopResult& result, bool explains,
                   const Progress& progress);

std::optional<Forecast> forecastOf(const Model& model, const Shapes& symbolic, const Loop& loop, const NamedData& first,
                                   int64_t steps, const Progress& progress);

// Holds the logits of the steps against one pass over the whole text.
void checkCache(Worker& worker, Timeline& timeline, const Shapes& symbolic, const Progress& progress);

struct FirstDifference {
  NodeId node;
  ValueId value;
  std::string text;
};

// Steps through a cached step and through one pass over the same text. Of the values whose difference reaches the
// logits, it finds the first that is past the tolerance.
std::optional<FirstDifference> firstCachedDifference(Worker& worker, const Timeline& timeline, const NamedData& cached,
                                                     const NamedData& whole, double tolerance,
                                                     const Progress& progress);

// Runs the request's other side along the same tokens.
void compareSides(Worker& worker, Timeline& timeline, const DecodeRequest& request, const Progress& progress);

// The first step after `passing`, and up to `failing`, at which `fails` holds, if it holds from there on.
template <class Fails>
int64_t firstFailingBetween(int64_t passing, int64_t failing, Fails fails) {
  const auto steps = std::views::iota(std::min(passing + 1, failing), failing);
  const auto first = std::ranges::partition_point(steps, std::not_fn(fails));
  return first == steps.end() ? failing : *first;
}

// The largest difference between two samples of logits, as a share of their range.
double gapBetween(std::span<const float> expected, std::span<const float> actual);

// Gives the timeline its texts, or a note on why it has none.
void spellOut(Timeline& timeline, const Progress& progress);

}  // namespace onnxscope::decoding
