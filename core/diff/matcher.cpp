#include "core/diff/matcher.h"

#include <algorithm>
#include <map>

#include "core/base/cancelling.h"
#include "core/base/lists.h"

// Vertices that are unmistakable in both models are paired first. Pairs then spread to their neighbours, by the surest
// rule that has anything left to do.
namespace onnxscope::diff {
namespace {

using enum Key;

// Vertices of the model before and of the model after, among which pairs are sought.
struct Candidates {
  std::vector<int> before;
  std::vector<int> after;

  bool canPair() const { return !before.empty() && !after.empty(); }
};

// From the surest to the least sure.
enum class Rule {
  SameContext,   // Neighbours in the same slot, which also agree further out.
  SameOperator,  // Neighbours in the same slot.
  AcrossGap,     // Nodes behind a few that only one model has, such as casts.
  Twins,         // Neighbours that nothing tells apart.
  Replaced,      // Different operators between the same neighbours.
};
constexpr size_t ruleCount = static_cast<size_t>(Rule::Replaced) + 1;

class Matcher {
 public:
  Matcher(const Skeleton& before, const Skeleton& after, const Progress& progress)
      : before_(before),
        after_(after),
        progress_(progress),
        pairs_{std::vector(before.size(), -1), std::vector(after.size(), -1)} {}

  VertexPairs match(std::span<const std::pair<int, int>> known) {
    for (const auto& [before, after] : known) pair(before, after);
    const auto any = [](const Vertex&) { return true; };
    const auto isTelling = [](const Vertex& vertex) { return !vertex.isSmallConstant; };
    const auto isWeight = [](const Vertex& vertex) {
      return vertex.kind == Vertex::Kind::Constant && !vertex.isSmallConstant;
    };
    // The main graphs, whose key nothing else has.
    pairAnywhere({Operator},
                 [](const Vertex& vertex) { return vertex.kind == Vertex::Kind::Graph && vertex.graph.index == 0; });
    pairAnywhere({ExactBoth, OperatorBoth}, any);
    pairAnywhere({Exact}, isWeight);
    pairFromBothEnds(ExactUp, ExactDown, isTelling);
    spread(Rule::SameContext);
    pairFromBothEnds(OperatorUp, OperatorDown,
                     [](const Vertex& vertex) { return vertex.kind != Vertex::Kind::Constant; });
    spread(Rule::SameOperator);
    if (namesAgree()) pairAnywhere({Name}, [](const Vertex& vertex) { return vertex[Name] != 0; });
    spread(Rule::Replaced);
    return std::move(pairs_);
  }

 private:
  void pair(int before, int after) {
    if (pairs_.ofBefore[before] >= 0 || pairs_.ofAfter[after] >= 0) return;
    pairs_.ofBefore[before] = after;
    pairs_.ofAfter[after] = before;
    paired_.push_back(before);
  }

  void dropPaired(Candidates& candidates) const {
    std::erase_if(candidates.before, [&](int vertex) { return pairs_.ofBefore[vertex] >= 0; });
    std::erase_if(candidates.after, [&](int vertex) { return pairs_.ofAfter[vertex] >= 0; });
  }

  // Calls `visit` with the candidates of each side that share a value of the key, in the order of the models.
  template <class Visit>
  void forEachGroup(Candidates& candidates, Key key, Visit visit) {
    dropPaired(candidates);
    if (!candidates.canPair()) return;
    const auto sorted = [key](const Skeleton& skeleton, const std::vector<int>& vertices) {
      std::vector<Edge> keyed;
      keyed.reserve(vertices.size());
      for (const int vertex : vertices) keyed.push_back({.label = skeleton[vertex][key], .to = vertex});
      sortUnique(keyed);
      return keyed;
    };
    forEachLabel(sorted(before_, candidates.before), sorted(after_, candidates.after), visit);
  }

  template <class Visit>
  static void forEachLabel(std::span<const Edge> before, std::span<const Edge> after, Visit visit) {
    const auto take = [](std::span<const Edge>& edges, Hash label) {
      const auto end = std::ranges::find_if(edges, [label](const Edge& edge) { return edge.label != label; });
      const std::span<const Edge> taken(edges.begin(), end);
      edges = {end, edges.end()};
      return taken;
    };
    while (!before.empty() && !after.empty()) {
      const Hash label = std::min(before.front().label, after.front().label);
      const auto ofBefore = take(before, label);
      const auto ofAfter = take(after, label);
      if (!ofBefore.empty() && !ofAfter.empty()) visit(ofBefore, ofAfter);
    }
  }

  void pairUnique(Candidates& candidates, std::initializer_list<Key> keys) {
    for (const Key key : keys) {
      forEachGroup(candidates, key, [&](std::span<const Edge> before, std::span<const Edge> after) {
        if (before.size() == 1 && after.size() == 1) pair(before[0].to, after[0].to);
      });
    }
  }

  template <class Filter>
  void pairAnywhere(std::initializer_list<Key> keys, Filter isWanted) {
    throwIfCancelled(progress_);
    Candidates candidates;
    for (int vertex = 0; vertex < before_.size(); ++vertex)
      if (isWanted(before_[vertex])) candidates.before.push_back(vertex);
    for (int vertex = 0; vertex < after_.size(); ++vertex)
      if (isWanted(after_[vertex])) candidates.after.push_back(vertex);
    pairUnique(candidates, keys);
  }

  // Where layers repeat, the two ends disagree on which is which. So whatever leads to a pair that was found from the
  // inputs is settled, twins included, before the outputs have their say.
  template <class Filter>
  void pairFromBothEnds(Key up, Key down, Filter isWanted) {
    size_t next = paired_.size();
    pairAnywhere({up}, isWanted);
    for (; next < paired_.size(); ++next)
      forEachSlot(paired_[next], Direction::Up, [&](Candidates& slot) { pairUnique(slot, {up}); });
    pairAnywhere({down}, isWanted);
  }

  // Calls `visit` with the unpaired neighbours that a vertex and its partner have in the same slot.
  template <class Visit>
  void forEachSlot(int before, Direction direction, Visit visit) {
    const auto visitUnpaired = [&](std::span<const Edge> ofBefore, std::span<const Edge> ofAfter) {
      Candidates slot;
      for (const Edge& edge : ofBefore)
        if (pairs_.ofBefore[edge.to] < 0) slot.before.push_back(edge.to);
      for (const Edge& edge : ofAfter)
        if (pairs_.ofAfter[edge.to] < 0) slot.after.push_back(edge.to);
      if (slot.canPair()) visit(slot);
    };
    forEachLabel(before_.edges(before, direction), after_.edges(pairs_.ofBefore[before], direction), visitUnpaired);
  }

  // Renumbered names would mislead, so names count only where the structure has borne them out.
  bool namesAgree() const {
    const auto disagreeing = std::ranges::count_if(
        paired_, [&](int vertex) { return before_[vertex][Name] != after_[pairs_.ofBefore[vertex]][Name]; });
    return disagreeing * 20 < std::ssize(paired_);
  }

  // Applies each rule up to `last` to every pair, once.
  void spread(Rule last) {
    const size_t most = std::min(before_.size(), after_.size());
    for (size_t rule = 0; rule <= static_cast<size_t>(last) && paired_.size() < most;) {
      if (done_[rule] == paired_.size()) {
        ++rule;
        continue;
      }
      const int before = paired_[done_[rule]++];
      for (const Direction direction : {Direction::Up, Direction::Down})
        apply(static_cast<Rule>(rule), before, pairs_.ofBefore[before], direction);
      rule = 0;
    }
  }

  void apply(Rule rule, int before, int after, Direction direction) {
    if (rule == Rule::AcrossGap) return pairAcrossGap(before, after, direction);
    forEachSlot(before, direction, [&](Candidates& slot) {
      if (rule == Rule::SameContext)
        pairUnique(slot, {ExactBoth, OperatorBoth, ExactUp, ExactDown, ExactNear, OperatorNear});
      if (rule == Rule::SameOperator) pairUnique(slot, {Exact, Sized, Operator, Surroundings});
      if (rule == Rule::Twins) pairTwins(slot);
      if (rule == Rule::Replaced && direction == Direction::Up) pairReplaced(slot);
    });
  }

  // Each choice is followed through before the next is made, since it may settle others.
  void pairTwins(Candidates& candidates) {
    for (const Key key : {ExactBoth, OperatorBoth, ExactUp, ExactDown, ExactNear, Exact, Sized, Operator}) {
      forEachGroup(candidates, key, [&](std::span<const Edge> before, std::span<const Edge> after) {
        auto other = after.begin();
        for (const Edge& edge : before) {
          other = std::find_if(other, after.end(), [&](const Edge& next) { return pairs_.ofAfter[next.to] < 0; });
          if (other == after.end()) return;
          pair(edge.to, other->to);
          spread(Rule::SameOperator);
        }
      });
    }
  }

  // Both feed the same slot. One stands in for the other if they also read the same.
  void pairReplaced(const Candidates& slot) {
    const int before = slot.before.front();
    const int after = slot.after.front();
    if (slot.before.size() > 1 || slot.after.size() > 1) return;
    if (before_[before].kind != Vertex::Kind::Node || after_[after].kind != Vertex::Kind::Node) return;
    const auto computedInputs = [](const Skeleton& skeleton, int vertex) {
      std::set<int> inputs;
      for (const Edge& edge : skeleton.edges(vertex, Direction::Up))
        if (skeleton[edge.to].kind != Vertex::Kind::Constant) inputs.insert(edge.to);
      return inputs;
    };
    std::set<int> expected;
    for (const int input : computedInputs(before_, before)) expected.insert(pairs_.ofBefore[input]);
    if (expected == computedInputs(after_, after)) pair(before, after);
  }

  struct Nearest {
    int distance = 0;
    std::vector<int> vertices;
  };

  // By operator, the nearest unpaired nodes and constants that are reached through unpaired nodes.
  static std::map<Hash, Nearest> nearestUnpaired(const Skeleton& skeleton, const std::vector<int>& partners, int start,
                                                 Direction direction) {
    constexpr int furthest = 3;
    int edgesLeft = 128;
    std::map<Hash, Nearest> nearest;
    std::vector<int> front{start};
    for (int distance = 1; distance <= furthest && !front.empty(); ++distance) {
      std::vector<int> next;
      for (const int vertex : front) {
        for (const Edge& edge : skeleton.edges(vertex, direction)) {
          if (--edgesLeft < 0) return nearest;
          const Vertex& reached = skeleton[edge.to];
          const bool isConstant = reached.kind == Vertex::Kind::Constant;
          if (partners[edge.to] >= 0 || (reached.kind != Vertex::Kind::Node && !isConstant)) continue;
          next.push_back(edge.to);
          Nearest& found = nearest.try_emplace(reached[isConstant ? Sized : Operator], Nearest{distance}).first->second;
          if (found.distance == distance) found.vertices.push_back(edge.to);
        }
      }
      front = std::move(next);
    }
    return nearest;
  }

  void pairAcrossGap(int before, int after, Direction direction) {
    if (before_[before].isSmallConstant || before_[before].kind == Vertex::Kind::Graph) return;
    const auto ofBefore = nearestUnpaired(before_, pairs_.ofBefore, before, direction);
    if (ofBefore.empty()) return;
    std::map<int, Candidates> byDistance;
    for (const auto& [kind, found] : nearestUnpaired(after_, pairs_.ofAfter, after, direction)) {
      const auto same = ofBefore.find(kind);
      if (same == ofBefore.end()) continue;
      Candidates& candidates = byDistance[same->second.distance + found.distance];
      candidates.before.insert(candidates.before.end(), same->second.vertices.begin(), same->second.vertices.end());
      candidates.after.insert(candidates.after.end(), found.vertices.begin(), found.vertices.end());
    }
    for (auto& [distance, candidates] : byDistance) {
      pairUnique(candidates, {ExactNear, Exact, Sized, Operator});
      spread(Rule::SameOperator);
    }
  }

  const Skeleton& before_;
  const Skeleton& after_;
  const Progress& progress_;
  VertexPairs pairs_;
  std::vector<int> paired_;               // Vertices before, in the order in which they found a partner.
  std::array<size_t, ruleCount> done_{};  // For each rule, how many of those it has been applied to.
};

}  // namespace

VertexPairs matchVertices(const Skeleton& before, const Skeleton& after, std::span<const std::pair<int, int>> known,
                          const Progress& progress) {
  return Matcher(before, after, progress).match(known);
}

}  // namespace onnxscope::diff
