#pragma once

#include <map>

#include "core/base/progress.h"
#include "core/rewrite/rule.h"

namespace onnxscope::rewrite {

// What rules did, by their titles.
struct Tally {
  std::map<std::string_view, int64_t> applied;
  // The rules that would have applied at a newer opset: that opset, and how often.
  std::map<std::pair<std::string_view, int64_t>, int64_t> needNewerOpset;
};

// The main graph, and the subgraphs of the standard's operators in it. The bodies of functions serve many callers,
// and only a custom operator knows what it does with its subgraphs.
std::vector<NodeId> rewritableNodes(Rewriter& rewriter);

// Tries the rules in their order on each rewritable node, and again on what a change touches, until none applies. What
// a replacement leaves unread is removed. Fails only when cancelled.
Result<> applyRules(Rewriter& rewriter, std::span<const Rule> rules, Tally& tally, const Progress& progress = {});

}  // namespace onnxscope::rewrite
