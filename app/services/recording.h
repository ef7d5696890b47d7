#pragma once

#include "app/services/decode.h"

// The calls of one session, as the Python package records them.
namespace onnxscope {

struct Recording {
  std::string model;
  std::vector<std::string> providers;    // As ONNX Runtime names them.
  int64_t calls = 0;                     // In all. Not every one was kept.
  std::map<int64_t, std::string> feeds;  // Files, by the number of the call.
};

// Whether the path is a recording.json, or a folder, which no model is.
bool isRecording(const std::string& path);
// Also takes the folder above, if that holds only one session.
Result<Recording> openRecording(const std::string& path);

// Runs each kept call again. Where the calls are the steps of a loop, it checks that each was fed what the one before
// gave.
Result<Timeline> replayRecording(Worker& worker, const Recording& recording, const ModelPtr& model,
                                 const decoding::Loop& loop, const ProviderConfig& config,
                                 const Progress& progress = {}, const TimelineListener& listener = {});

}  // namespace onnxscope
