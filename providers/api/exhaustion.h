#pragma once

#include "core/platform/exit_status.h"
#include "providers/api/run.h"

namespace onnxscope {

inline constexpr std::string_view killedPhrase = "was killed, perhaps by the system for lack of memory";
inline constexpr std::string_view lastWordsLead = " Its last words: ";

// For a runtime's process that has ended in mid-call.
std::string crashText(const ExitStatus& status, const std::string& lastWords);

// The process was ended from outside, so running the model again to find the fault would only repeat the ordeal.
inline bool wasKilled(const RunFailure& failure) {
  return failure.stage == RunFailure::Stage::Crash && failure.message.find(killedPhrase) != std::string::npos;
}

// By the words of the C++ library, of ONNX Runtime and OpenVINO, or our own.
inline bool ranOutOfMemory(const RunFailure& failure) {
  for (const char* phrase : {"std::bad_alloc", "Failed to allocate", "not enough memory"}) {
    if (failure.message.find(phrase) != std::string::npos) return true;
  }
  return false;
}

}  // namespace onnxscope
