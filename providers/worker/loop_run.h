#pragma once

#include "core/feeds/decoding/loop.h"
#include "core/tensor/ranking.h"
#include "providers/worker/worker.h"

// Many steps of a loop in one call. They run in the worker, so the caches cross between the processes once for all of
// them, and the worker keeps nothing that a crash could lose.
namespace onnxscope {

struct LoopRun {
  decoding::Loop loop;
  NamedData feeds;  // Of the first step.
  int64_t firstStep = 1;
  int64_t lastStep = 1;
  double mostSeconds = 1;  // It returns after the step that passes this.

  std::map<int64_t, decoding::StepTokens> forced;  // By step: these are taken in place of the likeliest.
  std::vector<int64_t> endTokens;                  // It returns once each row has chosen one of these.
  std::vector<bool> endedRows;
  Tensor signal;  // For a stream: the chunks from the first step on, each as long as that step's.
};

// What a step gave for one row of the batch. A loop that chooses no tokens has one row, with only a sample.
struct LoopRow {
  int64_t token = 0;
  std::vector<Ranked> likeliest;
  std::vector<float> sample;  // Of the logits, or of a stream's first output: see sampleOf().
};

struct LoopStep {
  std::vector<LoopRow> rows;
  Dims inputDims;  // Of the tokens or the chunk.
  Dims cacheDims;  // Of the first cache that it was fed.
  double seconds = 0;
};

struct LoopResult {
  std::vector<LoopStep> steps;  // Those that succeeded.
  NamedData feeds;              // Of the step after them.
  std::vector<bool> endedRows;
  // Either of these concerns the step after them too. A crash loses the call's steps, so it may have come later.
  std::optional<RunFailure> failure;
  bool isNotFinite = false;  // NaN or Inf left no token to choose, or is in a stream's output.
};

Result<LoopResult> runLoop(Worker& worker, const ModelPtr& model, const ProviderConfig& config, const LoopRun& run,
                           const Progress& progress = {});

// Up to 128 evenly spaced values. They stand for all of a step's logits, which are too many to keep.
std::vector<float> sampleOf(std::span<const float> values);

}  // namespace onnxscope
