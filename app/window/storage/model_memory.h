#pragma once

#include "core/feeds/feed_plan.h"

namespace onnxscope {

// What the window keeps of a model between visits.
struct ModelMemory {
  FeedPlan plan;
  std::vector<std::string> breakpoints;  // Nodes, by display name.

  bool operator==(const ModelMemory&) const = default;
};

// Feeds past this size, and those that are not tensors, are not copied: only their origin is kept.
inline constexpr int64_t mostRememberedBytes = int64_t{64} << 20;

Result<> writeModelMemory(const std::string& path, const ModelMemory& memory);
// Empty if there is no such file.
Result<ModelMemory> readModelMemory(const std::string& path);

}  // namespace onnxscope
