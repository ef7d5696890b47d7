#pragma once

#include <optional>

#include "providers/onnxruntime/session.h"

// What the runtime's log says about where nodes run, and why.
namespace onnxscope::ort {

// An execution provider leaves a node to the CPU.
struct FallbackLine {
  std::string node;
  std::string reason;  // The line without the node's name.
};

std::optional<FallbackLine> fallbackIn(std::string_view line);

// Whether a line, which was logged at that place in the runtime's source, belongs to its list of nodes.
bool listsPlacement(std::string_view location);

struct LoggedPlacement {
  std::vector<Assignment> nodes;  // Those of the optimised graph, without the copies between devices.
  std::string soleProvider;       // If one has them all, they are not listed.
};

LoggedPlacement placementIn(const std::vector<LogLine>& log);

}  // namespace onnxscope::ort
