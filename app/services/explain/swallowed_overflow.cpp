// 1 / sqrt(Inf) is 0, so a norm whose squares overflow gives zeros and no NaN. Many an Inf is harmless, as that of a
// mask before a Softmax is, so one is reported only if it changes an output.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "app/services/common/nan.h"
#include "app/services/explain/half_overflow.h"
#include "app/services/explain/silent_values.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/repairs.h"
#include "core/tensor/statistics.h"

namespace onnxscope::explain {
namespace {

// An Inf from the node that makes it to a node that hides it, or else to an output.
struct Overflow {
  NodeId origin;
  NodeId swallower;
  std::vector<NodeId> path;
};

class OverflowSearch {
 public:
  explicit OverflowSearch(Investigation& investigation)
      : investigation_(investigation), model_(investigation.model()), steps_(investigation.stepThrough()) {}

  std::optional<Diagnostic> run() {
    if (steps_.failure) return {};
    for (const NodeId id : steps_.done) {
      if (overflows(model_.node(id))) follow(id);
    }
    if (overflows_.empty()) return {};
    stepped_ = orThrow(investigation_.stepper->outputs(investigation_.progress));
    const ValueId output = harmedOutput();
    if (!output) return {};
    const std::vector<bool> isNeeded = nodesNeededFor(model_, {&output, 1});
    std::ranges::stable_partition(overflows_,
                                  [&](const Overflow& overflow) { return isNeeded[overflow.origin.index]; });
    return describe(overflows_.front(), output);
  }

 private:
  bool isNonFinite(ValueId id) const {
    const auto seen = steps_.observed.find(id);
    return seen != steps_.observed.end() && seen->second.infinities + seen->second.nans > 0;
  }

  // The node's result in float32. Nothing if that is not finite either, as after a division by 0.
  std::optional<Statistics> wideResultOf(const Node& node) const {
    std::vector<Datum> inputs;
    for (const ValueId id : node.inputs) {
      Datum& input = inputs.emplace_back(investigation_.valueOf(id));
      if (input.isTensor() && input.tensor.type() == ElementType::Float16)
        input = orThrow(input.tensor.cast(ElementType::Float32));
    }
    const auto results =
        ops::has(node, ops::Casts)
            ? std::optional(inputs)
            : Experiment::optional(investigation_.stepper->tryNode(node.id, inputs, investigation_.progress));
    if (!results || results->empty() || !results->front().isTensor() || !isFinite(results->front())) return {};
    return statisticsOf(results->front().tensor);
  }

  bool overflows(const Node& node) const {
    const ValueId result = node.output(0);
    if (!isNonFinite(result) || steps_.observed.at(result).type != ElementType::Float16) return false;
    if (node.inputs.empty() || !node.subgraphs().empty() || model_.functionOf(node)) return false;
    return std::ranges::none_of(node.inputs, [&](ValueId id) { return isNonFinite(id); }) && wideResultOf(node);
  }

  // It gives for Inf what it would give for any very large number.
  bool saturates(const Node& node) const {
    const auto result = steps_.observed.find(node.output(0));
    return (result != steps_.observed.end() && result->second.type == ElementType::Bool) ||
           ops::describe(node).category == ops::Category::Activation ||
           ops::has(node, ops::ReadsOnlyShape | ops::Copies) ||
           ops::isAnyOf(node, {"Exp", "Max", "Min", "ReduceMax", "ReduceMin", "Where", "Sign"});
  }

  void follow(NodeId origin) {
    std::vector<NodeId> reached{origin};
    std::optional<Overflow> found;
    const auto arrive = [&](NodeId last, NodeId swallower) {
      if (found) return;
      found = {origin, swallower};
      for (NodeId id = last; id; id = previous_[id]) found->path.push_back(id);
      std::ranges::reverse(found->path);
    };
    for (size_t i = 0; i < reached.size(); ++i) {
      const Node& node = model_.node(reached[i]);
      if (std::ranges::none_of(node.outputs, [&](ValueId id) { return isNonFinite(id); })) {
        if (!saturates(node)) arrive(node.id, node.id);
        continue;
      }
      for (const ValueId output : node.outputs) {
        if (!isNonFinite(output)) continue;
        if (model_.isGraphOutput(output) && steps_.observed.at(output).nans > 0) arrive(node.id, {});
        for (const Use use : model_.uses(output)) {
          if (use.node != origin && previous_.emplace(use.node, node.id).second) reached.push_back(use.node);
        }
      }
    }
    if (!found) return;
    overflows_.push_back(std::move(*found));
    affected_.insert(affected_.end(), reached.begin(), reached.end());
  }

  const Datum& steppedValue(ValueId output) const { return stepped_.at(model_.value(output).name); }

  bool differsFromSteps(const NamedData& outputs, ValueId id) const {
    constexpr double wellBeyondRounding = 0.05;
    const auto other = outputs.find(model_.value(id).name);
    return other != outputs.end() && !differenceBetween(other->second, steppedValue(id), wellBeyondRounding).agrees();
  }

  // One that is a single number throughout, or else one that changes when the affected nodes compute in float32.
  ValueId harmedOutput() const {
    const std::vector<ValueId>& outputs = model_.mainGraph().outputs;
    const auto uniform = std::ranges::find_if(outputs, [&](ValueId id) {
      return isUniform(steppedValue(id)) && isFloating(steppedValue(id).tensor.type()) &&
             nodesNeededFor(model_, {&id, 1})[overflows_.front().origin.index];
    });
    if (uniform != outputs.end()) return *uniform;
    const auto wide =
        computeIn({}, affected_, ElementType::Float16, ElementType::Float32).apply(investigation_.analysis().model);
    if (!wide) return {};
    const std::unique_ptr<Stepper> stepper = investigation_.finishedStepper(*wide);
    if (stepper->state().failure) return {};
    const NamedData right = orThrow(stepper->outputs(investigation_.progress));
    const auto changed = std::ranges::find_if(outputs, [&](ValueId id) { return differsFromSteps(right, id); });
    return changed == outputs.end() ? ValueId{} : *changed;
  }

  std::string harmText(ValueId output) const {
    const Datum& value = steppedValue(output);
    if (holdsNan(value)) return "holds NaN";
    return isUniform(value) ? fmt::format("is {} throughout", value.tensor.text(0)) : "is wrong";
  }

  Diagnostic describe(const Overflow& overflow, ValueId output) {
    const Node& node = model_.node(overflow.origin);
    const Statistics wide = wideResultOf(node).value_or(Statistics());
    Diagnostic found{.code = codes::swallowedOverflow,
                     .severity = Severity::Warning,
                     .message = fmt::format("it overflows float16, and the output {} {}", model_.value(output).name,
                                            harmText(output)),
                     .details = {fmt::format("its result reaches {:.4g}, and float16 ends at {}",
                                             -wide.min > wide.max ? wide.min : wide.max, largestHalf)},
                     .node = node.id,
                     .value = output,
                     .path = overflow.path};
    if (const Datum input = investigation_.valueOf(node.input(0)); input.isTensor())
      found.causes.push_back(rangeCause(model_, node.input(0), statisticsOf(input.tensor)));
    if (overflow.swallower) {
      found.causes.push_back(
          nodeCause(model_, overflow.swallower,
                    nodeText(model_, overflow.swallower) + " turns the Inf into finite numbers, so no NaN shows"));
    }
    if (overflows_.size() > 1)
      found.details.push_back(counted(std::ssize(overflows_) - 1, "more node overflows", "more nodes overflow"));
    if (differsFromSteps(investigation_.run.result.outputs, output)) {
      found.details.push_back(fmt::format(
          "that is so when every result is float16, as in Step or on a GPU; this run of {} kept some in float32",
          investigation_.analysis().runtime.name));
    }
    if (!investigation_.run.feeds.generated.empty()) found.details.emplace_back(generatedFeedsCaveat);
    offerFloat32(investigation_, found);
    return found;
  }

  Investigation& investigation_;
  const Model& model_;
  const StepState& steps_;
  NamedData stepped_;
  std::vector<Overflow> overflows_;  // In the order of the steps.
  std::vector<NodeId> affected_;     // The nodes that make or read their Inf.
  std::unordered_map<NodeId, NodeId> previous_;
};

}  // namespace

std::optional<Diagnostic> findSwallowedOverflow(Investigation& investigation) {
  const Model& model = investigation.model();
  const bool computesInHalf =
      std::ranges::any_of(model.allNodes(), [&](NodeId id) { return isHalf(investigation, model.node(id).output(0)); });
  return computesInHalf ? OverflowSearch(investigation).run() : std::nullopt;
}

}  // namespace onnxscope::explain
