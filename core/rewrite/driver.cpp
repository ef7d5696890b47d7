#include "core/rewrite/driver.h"

#include <algorithm>
#include <deque>

namespace onnxscope::rewrite {
namespace {

// Far more than any real model needs. It ends rules that undo each other.
constexpr int64_t mostRewritesPerNode = 16;

void collectNodes(Rewriter& rewriter, GraphId graph, std::vector<NodeId>& nodes) {
  for (const NodeId id : rewriter.nodesOf(graph)) {
    nodes.push_back(id);
    if (!rewriter.node(id).domain.empty()) continue;
    for (const GraphId subgraph : rewriter.node(id).subgraphs()) collectNodes(rewriter, subgraph, nodes);
  }
}

class Driver {
 public:
  Driver(Rewriter& rewriter, std::span<const Rule> rules, Tally& tally)
      : rewriter_(rewriter), rules_(rules), tally_(tally), isRewritable_(rewriter.base().graphSlots()) {
    for (const Rule& rule : rules) roots_.push_back(rule.pattern.rootOperators());
    for (const NodeId id : rewritableNodes(rewriter)) {
      isRewritable_[rewriter.node(id).graph.index] = true;
      if (markQueued(id)) queue_.push_back(id);
    }
  }

  Result<> run(const Progress& progress) {
    int64_t rewritesLeft = mostRewritesPerNode * std::ssize(queue_);
    while (!queue_.empty() && rewritesLeft > 0) {
      if (progress.cancelled()) return cancelled();
      const NodeId id = queue_.front();
      queue_.pop_front();
      isQueued_[id.index] = false;
      if (!rewriter_.contains(id)) continue;
      for (const Rule* rule : rulesFor(rewriter_.node(id).opType)) {
        if (!apply(*rule, rewriter_.node(id))) continue;
        --rewritesLeft;
        break;
      }
    }
    return {};
  }

 private:
  // False if it was already.
  bool markQueued(NodeId id) {
    isQueued_.resize(rewriter_.nodeSlots());
    if (isQueued_[id.index] || !isRewritable_[rewriter_.node(id).graph.index]) return false;
    isQueued_[id.index] = true;
    return true;
  }

  const std::vector<const Rule*>& rulesFor(const std::string& opType) {
    const auto [entry, isNew] = rulesByOperator_.try_emplace(opType);
    for (size_t i = 0; isNew && i < rules_.size(); ++i)
      if (roots_[i].empty() || std::ranges::count(roots_[i], opType) > 0) entry->second.push_back(&rules_[i]);
    return entry->second;
  }

  bool apply(const Rule& rule, const Node& root) {
    std::optional<Match> found = match(rule.pattern, rewriter_, root);
    if (!found || !(rule.allowsOtherReaders || isSelfContained(*found, rewriter_))) return false;
    if (rewriter_.base().opsetOf(root) < rule.leastOpset && root.domain.empty()) {
      ++tally_.needNewerOpset[{rule.title, rule.leastOpset}];
      return false;
    }
    const int firstAdded = rewriter_.nodeSlots();
    rewriter_.takeRewiredNodes();
    Site site(rewriter_, root, std::move(*found));
    const Replacement replacement = rule.rewrite(site);
    if (!replacement) return false;
    if (*replacement != rewired) {
      const ValueId old = root.output(0);
      if (!rewriter_.replace(old, *replacement)) return false;
      rewriter_.prune(old);
    }
    ++tally_.applied[rule.title];
    // New nodes go first, so that the nodes after them see what becomes of them.
    for (NodeId id{rewriter_.nodeSlots() - 1}; id.index >= firstAdded; --id.index)
      if (markQueued(id)) queue_.push_front(id);
    for (const NodeId id : rewriter_.takeRewiredNodes())
      if (markQueued(id)) queue_.push_back(id);
    return true;
  }

  Rewriter& rewriter_;
  std::span<const Rule> rules_;
  Tally& tally_;
  std::vector<std::vector<std::string>> roots_;  // By rule.
  std::unordered_map<std::string, std::vector<const Rule*>> rulesByOperator_;
  std::vector<bool> isRewritable_;  // By graph.
  std::deque<NodeId> queue_;
  std::vector<bool> isQueued_;
};

}  // namespace

std::vector<NodeId> rewritableNodes(Rewriter& rewriter) {
  std::vector<NodeId> nodes;
  collectNodes(rewriter, rewriter.base().mainGraph().id, nodes);
  return nodes;
}

Result<> applyRules(Rewriter& rewriter, std::span<const Rule> rules, Tally& tally, const Progress& progress) {
  return Driver(rewriter, rules, tally).run(progress);
}

}  // namespace onnxscope::rewrite
