#pragma once

#include <map>
#include <vector>

#include "core/base/result.h"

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

}  // namespace onnxscope
