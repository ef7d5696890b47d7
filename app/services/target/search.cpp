#include "app/services/target/search.h"

#include <algorithm>
#include <functional>

#include "app/services/common/essence.h"
#include "app/services/target/reasons.h"
#include "app/services/target/remedies.h"
#include "core/feeds/input_type.h"
#include "core/model/lineage.h"
#include "core/model/traversal.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope::target {
namespace {

// How often the result of a lowering is lowered in turn.
constexpr int mostDepth = 4;
constexpr int mostRefusalsAtCuts = 4;

// A model on its way to being accepted, with the target's answer to it.
struct Version {
  Question question;
  std::vector<Refused> refusals;
  std::vector<Rewrite> rewrites;
};

bool isAmong(const std::vector<NodeId>& nodes, NodeId id) { return std::ranges::find(nodes, id) != nodes.end(); }

int placeInGraph(const Model& model, NodeId id) {
  const auto order = model.sortedNodes(model.mainGraph().id);
  return static_cast<int>(std::ranges::find(order, outermost(model, id)) - order.begin());
}

// The target may dislike only the cut, such as an input of a type that it takes in no interface.
bool touchesCut(const Question& question, NodeId id) {
  const Model& model = *question.model;
  const auto feeds = [&](NodeId from, NodeId to) {
    const auto isFromThere = [&](ValueId read) { return read && model.producer(read) == outermost(model, from); };
    return std::ranges::any_of(valuesReadBy(model, outermost(model, to)), isFromThere);
  };
  return std::ranges::any_of(question.setAside, [&](NodeId aside) { return feeds(aside, id) || feeds(id, aside); });
}

class RepairSearch {
 public:
  RepairSearch(Questioner& questioner, const ModelPtr& model, const Feeds& feeds, bool mayGuess)
      : questioner_(questioner), original_(model), feeds_(feeds), mayGuess_(mayGuess) {}

  Findings run(std::vector<Refused> first) {
    Version version{{original_, feeds_.data}, std::move(first)};
    // The repair of one node may open the way for another that was given up before it.
    while (repairWhatCanBe(version) && !questioner_.hasAskedEnough()) {
      version.question.setAside.clear();
      version.refusals = questioner_.ask(version.question);
      for (Finding& finding : findings_.list) finding.isRepaired = true;
      findings_.isComplete = true;
    }
    findings_.repaired = version.question.model;
    findings_.rewrites = std::move(version.rewrites);
    return findings_;
  }

 private:
  // Returns whether a repair was made after some node had been set aside.
  bool repairWhatCanBe(Version& version) {
    bool isWorthAnotherRound = false;
    int refusalsAtCuts = 0;
    while (const std::optional<Refused> refused = nextToTry(version)) {
      if (questioner_.hasAskedEnough() || refusalsAtCuts == mostRefusalsAtCuts) {
        findings_.isComplete = false;
        for (const Refused& each : version.refusals) {
          if (!mayBeDueToCut(version.question, each)) record(version, each).isRepaired = false;
        }
        break;
      }
      for (const Refused& each : version.refusals) {
        if (!mayBeDueToCut(version.question, each)) record(version, each);
      }
      const bool isDoubtful = mayBeDueToCut(version.question, *refused);
      if (std::optional<Version> repaired = isDoubtful ? std::nullopt : repair(version, *refused, 0)) {
        version = std::move(*repaired);
        isWorthAnotherRound = !version.question.setAside.empty();
        continue;
      }
      if (isDoubtful) ++refusalsAtCuts;
      if (!isDoubtful) record(version, *refused).isRepaired = false;
      findings_.isComplete = findings_.isComplete && !isDoubtful && !refused->nodes.empty();
      if (refused->nodes.empty()) break;
      setAside(version, *refused);
    }
    return isWorthAnotherRound;
  }

  static bool mayBeDueToCut(const Question& question, const Refused& refused) {
    if (question.setAside.empty() || lacksOperator(refused.message)) return false;
    return std::ranges::all_of(refused.nodes, [&](NodeId id) { return touchesCut(question, id); });
  }

  std::optional<Refused> nextToTry(const Version& version) const {
    for (const Refused& refused : version.refusals) {
      if (!refused.isLeftToCpu || !isAmong(staysOnCpu_, refused.nodes.front())) return refused;
    }
    return {};
  }

  void setAside(Version& version, const Refused& refused) {
    std::vector<NodeId>& list = refused.isLeftToCpu ? staysOnCpu_ : version.question.setAside;
    list.insert(list.end(), refused.nodes.begin(), refused.nodes.end());
    if (!refused.isLeftToCpu) version.refusals = questioner_.ask(version.question);
  }

  // The finding about the original's nodes that these came from.
  Finding& record(const Version& version, Refused refused) {
    const Lineage lineage = lineageBetween(*original_, *version.question.model).value_or(Lineage());
    std::vector<NodeId> origins;
    for (const NodeId id : refused.nodes) {
      if (const NodeId origin = lineage.nodes.origin(id); origin && !isAmong(origins, origin))
        origins.push_back(origin);
    }
    const auto isSame = [&](const Finding& known) {
      if (origins.empty()) return known.refused.nodes.empty();
      return isAmong(known.refused.nodes, origins.front());
    };
    if (const auto known = std::ranges::find_if(findings_.list, isSame); known != findings_.list.end()) return *known;
    refused.nodes = std::move(origins);
    // Where only the whole model shows a refusal, like nodes turn up one after another.
    const auto isAlike = [&](const Finding& known) {
      return !known.refused.nodes.empty() && !refused.nodes.empty() &&
             known.refused.isLeftToCpu == refused.isLeftToCpu &&
             original_->node(known.refused.nodes.front()).opType == original_->node(refused.nodes.front()).opType &&
             essenceOfRefusal(known.refused.message) == essenceOfRefusal(refused.message);
    };
    const auto alike = std::ranges::find_if(findings_.list, isAlike);
    if (alike == findings_.list.end()) return findings_.list.emplace_back(Finding{std::move(refused)});
    alike->refused.nodes.insert(alike->refused.nodes.end(), refused.nodes.begin(), refused.nodes.end());
    return *alike;
  }

  // The first remedy after which the target no longer objects to these nodes, or to what became of them.
  std::optional<Version> repair(const Version& version, const Refused& refused, int depth) {
    for (const Remedy& remedy : remediesFor(version.question, refused, feeds_.generated)) {
      if (questioner_.hasAskedEnough()) break;
      if (!mayGuess_ && !remedy.assumption.empty()) break;
      if (!remedy.isLocal && (depth > 0 || wasUsedUp(version, remedy))) continue;
      const ModelPtr edited =
          Experiment::optional(remedy.edit.apply(version.question.model, questioner_.experiment().quiet()))
              .value_or(nullptr);
      if (!edited || edited == version.question.model) continue;
      const ModelPtr refreshed = orThrow(withRefreshedShapes(edited, version.question.model));
      if (std::optional<Version> repaired = settle(version, refused, remedy, refreshed, depth)) return repaired;
    }
    return {};
  }

  // Going back and forth between opsets would never end.
  static bool wasUsedUp(const Version& version, const Remedy& remedy) {
    constexpr ptrdiff_t mostTimes = 32;
    const ptrdiff_t times = std::ranges::count(version.rewrites, remedy.edit.title, &Rewrite::title);
    return times >= (remedy.mayBeRepeated ? mostTimes : 1);
  }

  std::optional<Version> settle(const Version& before, const Refused& refused, const Remedy& remedy,
                                const ModelPtr& edited, int depth) {
    const Model& model = *before.question.model;
    Lineage lineage = lineageBetween(model, *edited).value_or(Lineage());
    const NodeId first = refused.nodes.empty() ? NodeId{} : refused.nodes.front();
    const NodeId successor = lineage.nodes.successor(first);
    const bool isKept = successor && edited->node(successor).opType == model.node(first).opType;
    if (isKept && !remedy.isLocal && lacksOperator(refused.message)) return {};

    Version version = before;
    version.question.model = edited;
    version.question.setAside.clear();
    version.rewrites.push_back({remedy.edit.title, remedy.assumption});
    std::erase_if(version.question.feeds, [&](const auto& feed) { return !findInput(*edited, feed.first); });
    for (const NodeId id : before.question.setAside)
      std::ranges::copy(lineage.nodes.successors(id), std::back_inserter(version.question.setAside));
    version.refusals = questioner_.ask(version.question, successor);
    if (!remedy.isLocal && hidesTheRefusal(before, refused, version, lineage)) return {};
    if (refused.isLeftToCpu && !version.refusals.empty() && !version.refusals.front().isLeftToCpu) return {};

    const auto descends = [&](NodeId id) {
      return std::ranges::any_of(lineage.nodes.origins(id),
                                 [&](NodeId origin) { return isAmong(refused.nodes, origin); });
    };
    for (;;) {
      const auto left = std::ranges::find_if(version.refusals, [&](const Refused& each) {
        return each.nodes.empty() || std::ranges::any_of(each.nodes, descends);
      });
      if (left == version.refusals.end()) return version;
      if (depth == mostDepth || left->nodes.empty()) return {};
      // Other nodes that are refused in the same way get a turn, and a finding, of their own.
      Refused descendants = *left;
      std::erase_if(descendants.nodes, std::not_fn(descends));
      std::optional<Version> deeper = repair(version, descendants, depth + 1);
      if (!deeper) return {};
      version = std::move(*deeper);
      lineage = lineageBetween(model, *version.question.model).value_or(Lineage());
    }
  }

  // A change of the whole model may only make the target stop earlier, at a node that it used to take.
  static bool hidesTheRefusal(const Version& before, const Refused& refused, const Version& after,
                              const Lineage& lineage) {
    if (refused.nodes.empty() || refused.isLeftToCpu) return false;
    const Model& model = *before.question.model;
    return std::ranges::any_of(after.refusals, [&](const Refused& now) {
      const NodeId origin = now.nodes.empty() ? NodeId{} : lineage.nodes.origin(now.nodes.front());
      const auto knewOfIt = [&](const Refused& earlier) { return isAmong(earlier.nodes, origin); };
      return !origin || (placeInGraph(model, origin) < placeInGraph(model, refused.nodes.front()) &&
                         std::ranges::none_of(before.refusals, knewOfIt));
    });
  }

  Questioner& questioner_;
  const ModelPtr& original_;
  const Feeds& feeds_;
  bool mayGuess_;
  Findings findings_;
  std::vector<NodeId> staysOnCpu_;
};

}  // namespace

Findings findAndRepair(Questioner& questioner, const ModelPtr& model, const Feeds& feeds, std::vector<Refused> first,
                       bool mayGuess) {
  return RepairSearch(questioner, model, feeds, mayGuess).run(std::move(first));
}

}  // namespace onnxscope::target
