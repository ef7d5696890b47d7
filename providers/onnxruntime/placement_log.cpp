#include "providers/onnxruntime/placement_log.h"

namespace onnxscope::ort {

// "CUDA kernel not found in registries for Op type: Det node name: N"
// "… Force fallback to CPU execution for node: N because the CPU execution path is deemed faster …"
std::optional<FallbackLine> fallbackIn(std::string_view line) {
  constexpr auto none = std::string_view::npos;
  constexpr std::string_view named = " node name: ";
  if (const size_t start = line.find(named); start != none && line.find("Op type: ") < start)
    return FallbackLine{std::string(line.substr(start + named.size())), std::string(line.substr(0, start))};

  constexpr std::string_view forced = "Force fallback to CPU execution for node";
  constexpr std::string_view because = " because ";
  const size_t start = line.find(forced);
  const size_t end = line.rfind(because);
  if (start == none || end == none || end < start) return {};
  std::string_view name = line.substr(0, end).substr(start + forced.size());
  name.remove_prefix(std::min(name.size(), name.find(' ') + 1));
  return FallbackLine{std::string(name), std::string(line.substr(end + because.size()))};
}

bool listsPlacement(std::string_view location) { return location.ends_with("VerifyEachNodeIsAssignedToAnEp"); }

// " Node(s) placed on [CUDAExecutionProvider]. Number of nodes: 11", and then "  Relu (N)" for each.
LoggedPlacement placementIn(const std::vector<LogLine>& log) {
  constexpr std::string_view heading = " placed on [";
  LoggedPlacement placement;
  std::string provider;
  for (const auto& [severity, text] : log) {
    if (severity != ORT_LOGGING_LEVEL_VERBOSE) continue;
    const size_t bracket = text.find(" (", 2);
    if (text.starts_with("  ") && bracket != std::string::npos && text.ends_with(')')) {
      const std::string opType = text.substr(2, bracket - 2);
      const std::string name = text.substr(bracket + 2, text.size() - bracket - 3);
      if (!opType.starts_with("Memcpy")) placement.nodes.push_back({name, opType, provider});
    } else if (const size_t start = text.find(heading); start != std::string::npos) {
      const std::string rest = text.substr(start + heading.size());
      provider = shortProviderName(rest.substr(0, rest.find(']')));
      if (text.find("All nodes") < start) placement.soleProvider = provider;
    }
  }
  return placement;
}

}  // namespace onnxscope::ort
