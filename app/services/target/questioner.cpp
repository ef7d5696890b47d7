#include "app/services/target/questioner.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "app/services/common/essence.h"
#include "app/services/partitions.h"
#include "app/services/target/reasons.h"
#include "core/base/text.h"
#include "core/feeds/feed_plan.h"
#include "core/model/error_location.h"
#include "core/model/node_key.h"
#include "core/model/traversal.h"
#include "core/ops/boundary.h"
#include "core/shapes/infer.h"
#include "providers/api/exhaustion.h"
#include "providers/api/runtime_copy.h"

namespace onnxscope::target {
namespace {

using Nodes = std::vector<NodeId>;

// A piece of the model, with the model's node for each of its own.
struct MappedPiece {
  Piece piece;
  std::map<NodeId, NodeId> sources;
};

void mapNodes(const Model& piece, const Nodes& copies, const Model& model, const Nodes& sources,
              std::map<NodeId, NodeId>& map) {
  for (size_t i = 0; i < std::min(copies.size(), sources.size()); ++i) {
    map[copies[i]] = sources[i];
    const std::vector<GraphId> inner = piece.node(copies[i]).subgraphs();
    const std::vector<GraphId> innerSources = model.node(sources[i]).subgraphs();
    for (size_t k = 0; k < std::min(inner.size(), innerSources.size()); ++k)
      mapNodes(piece, piece.graph(inner[k]).nodes, model, model.graph(innerSources[k]).nodes, map);
  }
}

// Not as a part of a name such as "/layer.0/Add".
bool hasWord(std::string_view text, std::string_view word) {
  const auto isOfName = [&](size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) || text[at] == '/' || text[at] == '_');
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!isOfName(at - 1) && !isOfName(at + word.size())) return true;
  }
  return false;
}

bool haveSameOperator(const Node& a, const Node& b) { return a.opType == b.opType && a.domain == b.domain; }

std::string reasonOrEssence(std::string_view message) {
  const std::string reason = reasonIn(message);
  return reason.empty() ? essenceOfRefusal(message) + '.' : reason;
}

}  // namespace

// The questions about one model.
class Questioner::Session {
 public:
  Session(Questioner& owner, const Question& question)
      : owner_(owner),
        question_(question),
        model_(*question.model),
        varies_(ops::varyingValues(model_)),
        isSetAside_(model_.nodeSlots()),
        position_(model_.nodeSlots()) {
    for (const NodeId id : question.setAside) {
      if (const NodeId outer = outermost(model_, id)) isSetAside_[outer.index] = true;
    }
    int next = 0;
    for (const NodeId id : model_.sortedNodes(model_.mainGraph().id)) {
      position_[id.index] = ++next;
      if (!isSetAside_[id.index] && computesFromFeeds(id)) remaining_.push_back(id);
    }
  }

  MappedPiece uncut() const {
    MappedPiece whole{{question_.model, question_.feeds}};
    for (const NodeId id : model_.allNodes()) whole.sources[id] = id;
    return whole;
  }

  std::vector<Refused> ask(NodeId suspect) {
    const std::optional<MappedPiece> asked = question_.setAside.empty() ? uncut() : cut(remaining_);
    if (!asked) return remaining_.empty() ? std::vector<Refused>() : std::vector{Refused()};
    const RunResult result = owner_.put(asked->piece);
    if (result.failure) return read(*asked, *result.failure, suspect);
    return question_.setAside.empty() ? leftToCpu(result) : std::vector<Refused>();
  }

  std::vector<Refused> read(const MappedPiece& asked, const RunFailure& failure, NodeId suspect) {
    std::vector<Refused> found;
    std::vector<bool> isListed(model_.nodeSlots());
    const auto list = [&](NodeId node, const std::string& message, bool isNamed) {
      if (isListed[node.index]) return;
      const auto isSameKind = [&](const Refused& kind) {
        return haveSameOperator(model_.node(kind.nodes.front()), model_.node(node)) &&
               reasonOrEssence(kind.message) == reasonOrEssence(message);
      };
      auto kind = std::ranges::find_if(found, isSameKind);
      if (kind == found.end())
        kind = found.insert(kind, {refusedLike(node, message), message, isNamed});
      else
        kind->nodes.push_back(node);
      for (const NodeId id : kind->nodes) isListed[id.index] = true;
    };
    for (const auto& [node, message] : namedIn(asked, failure.message)) list(node, message, true);
    if (const NodeId node = found.empty() ? narrowDown(failure, suspect) : NodeId{}) list(node, failure.message, false);
    if (found.empty()) return {{.message = failure.message, .isNamed = false}};

    const auto placeOf = [&](NodeId id) { return std::pair(position_[outermost(model_, id).index], id); };
    for (Refused& kind : found) std::ranges::sort(kind.nodes, {}, placeOf);
    std::ranges::sort(found, {}, [&](const Refused& kind) { return placeOf(kind.nodes.front()); });
    return found;
  }

 private:
  bool computesFromFeeds(NodeId id) const {
    return std::ranges::any_of(model_.node(id).outputs,
                               [&](ValueId output) { return output && varies_[output.index]; });
  }

  // What computes the nodes' constants comes along, since a target may need those to be constant.
  std::optional<MappedPiece> cut(const Nodes& wanted) {
    if (wanted.empty()) return {};
    std::vector<bool> isKept(model_.nodeSlots());
    for (Nodes pending = wanted; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      isKept[id.index] = true;
      for (const ValueId read : valuesReadBy(model_, id)) {
        const NodeId source = read && !varies_[read.index] ? model_.producer(read) : NodeId{};
        if (source && !isKept[source.index] && !isSetAside_[source.index]) pending.push_back(source);
      }
    }
    Nodes nodes = model_.mainGraph().nodes;
    std::erase_if(nodes, [&](NodeId id) { return !isKept[id.index]; });
    if (!cutter_) cutter_.emplace(question_.model, question_.feeds, ProviderConfig{}, owner_.experiment_);
    std::optional<Piece> piece = cutter_->cut(nodes, Cutter::Ports::InferredShapes, false);
    if (!piece || !feedTheRest(*piece)) return {};
    MappedPiece mapped{std::move(*piece)};
    mapNodes(*mapped.piece.model, mapped.piece.model->mainGraph().nodes, model_, nodes, mapped.sources);
    return mapped;
  }

  // ONNX Runtime has no values for what comes after an operator that it lacks.
  static bool feedTheRest(Piece& piece) {
    if (piece.feeds.size() >= piece.model->feedInputs().size()) return true;
    const Result<Feeds> feeds = makeFeeds(*piece.model, *orThrow(inferShapes(*piece.model)), {.given = piece.feeds});
    if (feeds) piece.feeds = feeds->data;
    return feeds.has_value();
  }

  // Each line may be about another node. A name counts only beside its operator, since builders also name whole fused
  // regions after their first node.
  std::vector<std::pair<NodeId, std::string>> namedIn(const MappedPiece& asked, const std::string& message) const {
    constexpr size_t mostLines = 64;
    const ModelPtr named = withNodeNames(asked.piece.model);
    std::vector<std::pair<NodeId, std::string>> found;
    std::set<std::string> seen;
    std::istringstream lines(message);
    for (std::string line; std::getline(lines, line) && seen.size() < mostLines;) {
      // The other nodes that lack the same operator are found without reading.
      if (lacksOperator(line) && !seen.insert(essenceOfRefusal(line)).second) continue;
      if (!lacksOperator(line)) seen.insert(line);
      const ErrorLocation location = locateError(*named, line);
      if (!location.exact || !asked.sources.contains(location.node)) continue;
      const NodeId node = asked.sources.at(location.node);
      const bool readsNamedConstant =
          location.value && named->constant(location.value) && named->producer(location.value) != location.node;
      if (!outermost(model_, node) || !(readsNamedConstant || hasWord(line, model_.node(node).opType))) continue;
      const bool saysWhy = !reasonIn(line).empty() || reasonIn(message).empty();
      found.emplace_back(node, saysWhy ? line : message);
    }
    return found;
  }

  // The node, and the others of its operator that the target is known to refuse for the same reason.
  Nodes refusedLike(NodeId first, const std::string& message) {
    const std::string reason = reasonOrEssence(message);
    Nodes alike{first};
    for (const NodeId id : model_.allNodes()) {
      const NodeId outer = outermost(model_, id);
      if (id == first || !outer || isSetAside_[outer.index] || !haveSameOperator(model_.node(id), model_.node(first)))
        continue;
      if (lacksOperator(message) || (reasonAlone(first) == reason && reasonAlone(id) == reason)) alike.push_back(id);
    }
    return alike;
  }

  // Empty for a node that differs from all others.
  std::string keyOf(NodeId id) {
    constexpr int64_t mostElementsCompared = 64;
    if (!shapes_) shapes_ = orThrow(inferShapes(model_, {}, owner_.experiment_.quiet()));
    const Node& node = model_.node(id);
    NodeKey key(node, model_.opsetOf(node));
    for (const ValueId input : node.inputs) {
      key.addAll(input ? shapeText(shapes_->of(input)) : "");
      if (!input) continue;
      key.add(static_cast<int64_t>(shapes_->of(input).element));
      key.add(varies_[input.index] ? 1 : 0);
      const WeightPtr constant = model_.constant(input);
      if (constant && !isFloating(constant->type()) && elementCount(constant->dims()) <= mostElementsCompared)
        key.add(orThrow(constant->read()));
    }
    return key.take();
  }

  // Empty if the target takes the node alone, or if that cannot be asked.
  std::string reasonAlone(NodeId id) {
    if (outermost(model_, id) != id) return {};
    std::string key = keyOf(id);
    if (key.empty()) key = fmt::format("node {}", id.index);
    const auto [known, isNew] = owner_.reasonsAlone_.try_emplace(key);
    if (!isNew || owner_.hasAskedEnough()) return known->second;
    const std::optional<MappedPiece> alone = cut({id});
    const std::optional<RunFailure> failure = alone ? owner_.put(alone->piece).failure : std::nullopt;
    if (!failure) return {};
    const auto named = namedIn(*alone, failure->message);
    if (named.empty()) known->second = reasonOrEssence(failure->message);
    for (const auto& [node, message] : named) {
      if (node == id) known->second = reasonOrEssence(message);
    }
    return known->second;
  }

  enum class Answer { Accepts, Same, Other };

  Answer answerToFirst(size_t count, const RunFailure& wanted) {
    if (count == 0) return Answer::Accepts;
    owner_.experiment_.report(fmt::format("Narrowing down what {} refuses", owner_.traits_.name));
    const std::optional<MappedPiece> first =
        cut({remaining_.begin(), remaining_.begin() + static_cast<ptrdiff_t>(count)});
    if (!first) return Answer::Other;
    const std::optional<RunFailure> failure = owner_.put(first->piece).failure;
    if (!failure) return Answer::Accepts;
    return essenceOfRefusal(failure->message) == essenceOfRefusal(wanted.message) ? Answer::Same : Answer::Other;
  }

  // The last node of the shortest beginning of the model that is refused in the same words.
  NodeId narrowDown(const RunFailure& failure, NodeId suspect) {
    constexpr size_t mostDetours = 3;
    size_t good = 0;
    size_t bad = remaining_.size();
    bool isConfirmed = false;
    std::vector<size_t> guesses;
    if (const auto at = std::ranges::find(remaining_, outermost(model_, suspect)); at != remaining_.end()) {
      const auto before = static_cast<size_t>(at - remaining_.begin());
      guesses = {before, before + 1};
    }
    while (good + 1 < bad) {
      std::erase_if(guesses, [&](size_t guess) { return guess <= good || guess >= bad; });
      const size_t middle = guesses.empty() ? (good + bad) / 2 : guesses.back();
      size_t count = middle;
      Answer answer = answerToFirst(count, failure);
      // A cut may itself be refused, such as one between a QuantizeLinear and its DequantizeLinear.
      while (answer == Answer::Other && count + 1 < bad && count < middle + mostDetours)
        answer = answerToFirst(++count, failure);
      isConfirmed = isConfirmed || answer == Answer::Same;
      (answer == Answer::Same ? bad : good) = count;
    }
    if (bad == 0 || (!isConfirmed && answerToFirst(bad, failure) == Answer::Accepts)) return {};
    return remaining_[bad - 1];
  }

  std::vector<Refused> leftToCpu(const RunResult& result) const {
    if (result.placement.empty()) return {};
    const AnalysisPtr analysis =
        orThrow(analyse(question_.model, {.given = question_.feeds}, owner_.traits_, {}, owner_.experiment_.quiet()));
    std::vector<Refused> found;
    for (const NodeId id : partitionsOf(*analysis, owner_.config_, result).leftToCpu) {
      const auto isSameKind = [&](const Refused& kind) {
        return haveSameOperator(model_.node(kind.nodes.front()), model_.node(id));
      };
      auto kind = std::ranges::find_if(found, isSameKind);
      if (kind == found.end()) kind = found.insert(kind, {.isLeftToCpu = true});
      kind->nodes.push_back(id);
    }
    return found;
  }

  Questioner& owner_;
  const Question& question_;
  const Model& model_;
  std::vector<bool> varies_;
  std::vector<bool> isSetAside_;  // By node of the main graph, as is the position.
  std::vector<int> position_;
  Nodes remaining_;  // Those that compute from the feeds, in order.
  std::optional<Cutter> cutter_;
  ShapesPtr shapes_;
};

std::vector<Refused> Questioner::ask(const Question& question, NodeId suspect) {
  experiment_.report("Asking " + traits_.name);
  return Session(*this, question).ask(suspect);
}

std::vector<Refused> Questioner::read(const Question& question, const RunFailure& failure) {
  Session session(*this, question);
  return session.read(session.uncut(), failure, {});
}

RunResult Questioner::put(const Piece& piece) {
  ++asked_;
  if (!onlyBuilds_) onlyBuilds_ = orThrow(worker_.describe(config_, experiment_.quiet())).onlyBuilds;
  RunResult result =
      orThrow(worker_.run(piece.model, piece.feeds, config_, {.loadOnly = *onlyBuilds_}, experiment_.quiet()));
  if (result.failure && wasKilled(*result.failure)) refuse("{}", result.failure->message);
  return result;
}

}  // namespace onnxscope::target
