#pragma once

#include "app/services/decode/timeline.h"
#include "core/feeds/feed_plan.h"

// Runs a decoder, or a streaming model, step by step, and explains the step that goes wrong.
namespace onnxscope {

struct DecodeRequest {
  static constexpr int64_t usualSteps = 64;
  static constexpr int64_t mostSteps = 1'000'000;  // Counted once for each row of the batch.

  ModelPtr model;
  ShapesPtr symbolic;
  ProviderConfig config;
  decoding::Loop loop;
  FeedPlan plan;

  ModelPtr encoder;  // Null if there is none.
  FeedPlan encoderPlan;

  std::string text;             // For the encoder if that takes text, and otherwise to be continued.
  std::vector<int64_t> prompt;  // Tokens to be continued. With neither, the plan's or the model's first token.

  std::optional<int64_t> steps;  // By default the whole of a stream, and otherwise usualSteps.
  std::optional<int64_t> chunk;  // Along the axis of a stream.
  int64_t overlap = 0;           // How much of the signal before a chunk is fed with it.
  bool stopsAtEnd = true;
  bool checksCache = true;

  // Either makes a second run along the same tokens.
  ModelPtr otherModel;
  std::optional<ProviderConfig> otherConfig;
  std::optional<double> tolerance;
};

// Is shown the timeline before the first step, when it has its forecast, and whenever it has grown.
using TimelineListener = std::function<void(const Timeline&)>;

Result<Timeline> decodeLoop(Worker& worker, const DecodeRequest& request, const Progress& progress = {},
                            const TimelineListener& listener = {});
// The timeline as it is before anything has run, with its forecast.
Result<Timeline> planLoop(const DecodeRequest& request, const Progress& progress = {});

// What the model was fed at that step. It runs the loop again from the nearest step whose feeds were kept.
Result<NamedData> feedsAtStep(Worker& worker, const Timeline& timeline, int64_t step, const Progress& progress = {});

}  // namespace onnxscope
