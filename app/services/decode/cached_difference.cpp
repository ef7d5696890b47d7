// firstCachedDifference() of stages.h. A cached step computes for one token what the whole pass computes for its last,
// so each value of the step is held against that part of the pass's value.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "app/services/common/experiment.h"
#include "app/services/decode/stages.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "providers/api/tensor_parts.h"

namespace onnxscope::decoding {
namespace {

// What `whole` may hold for the last token, in the shape `dims`. On an axis that holds the tokens of the pass together
// with rows or heads, that depends on their order, so there can be several answers.
std::vector<Tensor> lastTokenParts(const Tensor& whole, const Dims& dims, int64_t tokens) {
  constexpr size_t mostAnswers = 24;
  std::vector<Tensor> parts{whole};
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t wanted = dims[axis];
    const int64_t length = whole.dims()[axis];
    if (wanted > length) return {};
    if (wanted == length) continue;
    for (const Tensor& part : std::exchange(parts, {})) {
      Dims cut = part.dims();
      cut[axis] = wanted;
      parts.push_back(orThrow(partOf(part, axis, length - wanted, wanted)));
      for (int64_t inner = 1; length == wanted * tokens && inner < wanted && parts.size() < mostAnswers; ++inner) {
        if (wanted % inner != 0) continue;
        Dims split = part.dims();
        split[axis] = wanted / inner;
        split.insert(split.begin() + static_cast<int64_t>(axis) + 1, {tokens, inner});
        parts.push_back(orThrow(partOf(part.reshaped(split), axis + 1, tokens - 1, 1)).reshaped(cut));
      }
    }
  }
  return parts;
}

class CachedTracer {
 public:
  CachedTracer(Worker& worker, const Timeline& timeline, const NamedData& cached, const NamedData& whole,
               double tolerance, const Progress& progress)
      : model_(*timeline.model),
        experiment_(worker, progress),
        cached_(experiment_.step(timeline.model, cached, timeline.config)),
        whole_(experiment_.step(timeline.model, whole, timeline.config)),
        tokens_(tokenCount(timeline.loop, whole)),
        tolerance_(tolerance) {
    for (const auto& [id, seen] : whole_->state().observed) wholeByName_.emplace(model_.value(id).name, id);
  }

  // Goes back from the logits, but not past a value that agrees: what differs before it, such as positions before
  // their offset is added, does no harm.
  std::optional<FirstDifference> firstBefore(ValueId logits) {
    const double negligible = tolerance_ / 2000;
    std::unordered_map<NodeId, FirstDifference> differing;
    std::unordered_set<ValueId> seen{logits};
    for (std::vector pending{logits}; !pending.empty();) {
      const ValueId id = pending.back();
      pending.pop_back();
      const NodeId producer = model_.producer(id);
      if (!producer || model_.constant(id) || ops::has(model_.node(producer), ops::ReadsOnlyShape)) continue;
      const std::optional<Difference> difference = differenceAt(id);
      if (difference && difference->agrees() && difference->worstRelative <= negligible) continue;
      if (difference && !difference->agrees())
        differing.try_emplace(producer, FirstDifference{producer, id, difference->text()});
      for (const ValueId source : sourcesOf(id)) {
        if (source && seen.insert(source).second) pending.push_back(source);
      }
    }
    for (const NodeId node : cached_->state().done) {
      if (differing.contains(node)) return differing.at(node);
    }
    return {};
  }

 private:
  std::vector<ValueId> sourcesOf(ValueId id) const {
    const Node& node = model_.node(model_.producer(id));
    if (!node.is("If")) return valuesReadBy(model_, node.id);
    const size_t slot = std::ranges::find(node.outputs, id) - node.outputs.begin();
    std::vector<ValueId> sources;
    for (const GraphId branch : node.subgraphs()) {
      const std::vector<ValueId>& outputs = model_.graph(branch).outputs;
      if (slot < outputs.size() && cached_->state().observed.contains(outputs[slot])) sources.push_back(outputs[slot]);
    }
    return sources;
  }

  // Nothing where the two cannot be held against each other.
  std::optional<Difference> differenceAt(ValueId id) const {
    const auto& inWhole = whole_->state().observed;
    const auto ours = cached_->state().observed.find(id);
    // A merged decoder computes the pass in another branch, under the same names.
    const auto named = wholeByName_.find(model_.value(id).name);
    const auto theirs =
        inWhole.contains(id) || named == wholeByName_.end() ? inWhole.find(id) : inWhole.find(named->second);
    if (ours == cached_->state().observed.end() || theirs == inWhole.end()) return {};
    const Observation& step = ours->second;
    const Observation& pass = theirs->second;
    if (step.kind != Datum::Kind::Tensor || step.type != pass.type || step.dims.size() != pass.dims.size()) return {};
    // Sizes differ between the two runs, and rightly so.
    const bool mayBeSize =
        step.dims == pass.dims && step.dims.size() < 2 && (!isFloating(step.type) || elementCount(step.dims) == 1);
    if (mayBeSize || elementCount(step.dims) == 0) return {};

    const auto actual = Experiment::optional(cached_->value(id, experiment_.quiet()));
    const auto whole = Experiment::optional(whole_->value(theirs->first, experiment_.quiet()));
    if (!actual || !whole) return {};
    std::optional<Difference> least;
    for (const Tensor& expected : lastTokenParts(whole->tensor, step.dims, tokens_)) {
      Difference difference = differenceBetween(expected, *actual, isFloating(step.type) ? tolerance_ : 0);
      if (!least ||
          std::pair(difference.beyond, difference.worstRelative) < std::pair(least->beyond, least->worstRelative))
        least = std::move(difference);
    }
    return least;
  }

  const Model& model_;
  Experiment experiment_;
  std::unique_ptr<Stepper> cached_;
  std::unique_ptr<Stepper> whole_;
  int64_t tokens_;
  double tolerance_;
  std::unordered_map<std::string, ValueId> wholeByName_;
};

}  // namespace

std::optional<FirstDifference> firstCachedDifference(Worker& worker, const Timeline& timeline, const NamedData& cached,
                                                     const NamedData& whole, double tolerance,
                                                     const Progress& progress) {
  return CachedTracer(worker, timeline, cached, whole, tolerance, progress)
      .firstBefore(timeline.model->findValue(timeline.loop.logits));
}

}  // namespace onnxscope::decoding
