#pragma once

#include "app/services/target/questioner.h"
#include "core/passes/edit.h"

namespace onnxscope::target {

// A change that may make a target take some nodes.
struct Remedy {
  Edit edit;                   // It gives null, or fails, where it does not fit.
  std::string assumption;      // As in Fix.
  bool isLocal = false;        // It replaces only those nodes.
  bool mayBeRepeated = false;  // For other nodes. A local one always may.
};

// In the order in which to try them: the smallest change first, and guesses last. `chosenInputs` were generated, so
// their values are nothing to keep.
std::vector<Remedy> remediesFor(const Question& question, const Refused& refused,
                                const std::set<std::string, std::less<>>& chosenInputs);

}  // namespace onnxscope::target
