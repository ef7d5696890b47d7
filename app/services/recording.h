#pragma once

#include "app/services/decode.h"
#include "core/feeds/recording.h"

namespace onnxscope {

// Runs each kept call again. Where the calls are the steps of a loop, it checks that each was fed what the one before
// gave.
Result<Timeline> replayRecording(Worker& worker, const Recording& recording, const ModelPtr& model,
                                 const decoding::Loop& loop, const ProviderConfig& config,
                                 const Progress& progress = {}, const TimelineListener& listener = {});

}  // namespace onnxscope
