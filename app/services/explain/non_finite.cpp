// The search goes backwards from the output, through non-finite values only. A -Inf in a mask that a Softmax turns into
// a harmless 0 is therefore never reached.

#include <algorithm>
#include <cmath>

#include "app/services/common/nan.h"
#include "app/services/explain/half_overflow.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/runtime_gist.h"
#include "core/diagnose/wording.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "core/tensor/statistics.h"
#include "core/tensor/transpose.h"

namespace onnxscope::explain {
namespace {

Statistics statisticsOfFloats(const Datum& value) {
  return value.isTensor() && isFloating(value.tensor.type()) ? statisticsOf(value.tensor) : Statistics{};
}

// The first NaN, or else the first Inf.
std::optional<int64_t> firstBadIndex(const Datum& value) {
  if (!value.isTensor() || !isFloating(value.tensor.type())) return {};
  std::optional<int64_t> infinite;
  for (int64_t i = 0; i < value.tensor.count(); ++i) {
    const double number = value.tensor.number(i);
    if (std::isnan(number)) return i;
    if (std::isinf(number) && !infinite) infinite = i;
  }
  return infinite;
}

double broadcastElement(const Tensor& tensor, const Dims& position) {
  int64_t index = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t size = tensor.dims()[axis];
    index = index * size + position[position.size() - tensor.rank() + axis] % size;
  }
  return tensor.number(index);
}

class NonFiniteSearch {
 public:
  NonFiniteSearch(Investigation& investigation, const std::string& output)
      : investigation_(investigation),
        model_(investigation.model()),
        outputName_(output),
        outputHasNan_(holdsNan(investigation.run.result.outputs.at(output))),
        output_(model_.findValue(output)) {}

  std::optional<Diagnostic> explain() {
    investigation_.stepThrough();
    found_ = {.code = codes::nonFinite, .value = output_};
    if (!isBad(output_)) return notSeenInSteps();
    const ValueId origin = findOrigin();
    const NodeId maker = model_.storedData(origin) ? NodeId{} : model_.producer(origin);
    const bool isMask = !statisticsAt(origin).nans && !statisticsAt(origin).positiveInfinities;
    if (!outputHasNan_ && isMask && (!maker || !overflows(maker))) return {};
    if (maker) {
      blameNode(insideOf(maker));
    } else {
      blameSource(origin);
    }
    found_.details.push_back(fmt::format("the output {} holds {}", outputName_,
                                         contentText(investigation_.run.result.outputs.at(outputName_))));
    for (ValueId id = origin; id; id = next_[id]) {
      if (model_.producer(id)) found_.path.push_back(model_.producer(id));
    }
    setSeverity(maker && overflows(found_.node));
    return found_;
  }

 private:
  Datum valueAt(ValueId id) {
    if (const auto kept = keptInputs_.find(id); kept != keptInputs_.end()) return kept->second;
    return investigation_.valueOf(id);
  }

  Statistics statisticsAt(ValueId id) {
    const auto [known, isNew] = statistics_.try_emplace(id);
    if (!isNew) return known->second;
    return known->second = statisticsOfFloats(valueAt(id));
  }

  // How many NaN and Inf it holds. Steps observe results, but not feeds and weights.
  std::pair<int64_t, int64_t> countsAt(ValueId id) {
    const auto& observed = investigation_.stepper->state().observed;
    if (const auto seen = observed.find(id); seen != observed.end())
      return {seen->second.nans, seen->second.infinities};
    if (!id || !isFloating(investigation_.analysis().symbolic->of(id).element)) return {};
    const Statistics statistics = statisticsAt(id);
    return {statistics.nans, statistics.positiveInfinities + statistics.negativeInfinities};
  }

  bool isBad(ValueId id) { return countsAt(id) != std::pair<int64_t, int64_t>{}; }

  // NaN comes from NaN if there is any, and otherwise from Inf.
  std::vector<ValueId> badInputsOf(NodeId id) {
    std::vector<ValueId> inputs = valuesReadBy(model_, id);
    std::erase_if(inputs, [&](ValueId input) { return !isBad(input); });
    if (std::ranges::any_of(inputs, [&](ValueId input) { return countsAt(input).first > 0; })) {
      std::erase_if(inputs, [&](ValueId input) { return countsAt(input).first == 0; });
    }
    return inputs;
  }

  // Of several beginnings, a mask's -Inf is the least likely to be the fault, and the earliest the likeliest.
  ValueId findOrigin() {
    std::vector<ValueId> origins;
    next_[output_] = {};
    for (std::vector<ValueId> pending{output_}; !pending.empty();) {
      const ValueId id = pending.back();
      pending.pop_back();
      const NodeId producer = model_.producer(id);
      const std::vector<ValueId> inputs = producer ? badInputsOf(producer) : std::vector<ValueId>{};
      if (inputs.empty()) origins.push_back(id);
      for (const ValueId input : inputs) {
        if (next_.emplace(input, id).second) pending.push_back(input);
      }
    }
    std::ranges::sort(origins, {}, [&](ValueId id) { return model_.producer(id); });
    origins.resize(std::min<size_t>(origins.size(), 64));
    return *std::ranges::min_element(origins, {}, [&](ValueId id) {
      const Statistics statistics = statisticsAt(id);
      return statistics.nans > 0 || statistics.positiveInfinities > 0 ? 0 : model_.storedData(id) ? 2 : 1;
    });
  }

  // In a loop or a function, values are overwritten: step again, and stop at the first that goes bad there.
  NodeId insideOf(NodeId owner) {
    if (model_.node(owner).subgraphs().empty() && !model_.functionOf(model_.node(owner))) return owner;
    nanMaker_ = findNanMaker(model_.node(owner).output(0));
    investigation_.stepper = investigation_.newStepper(investigation_.analysis().model);
    statistics_.clear();
    Stepper& stepper = *investigation_.stepper;
    for (int stops = 0; stops < 1000; ++stops) {
      orThrow(stepper.advance({.breakOnNonFinite = true}, investigation_.progress));
      if (stepper.state().reason != StepState::Reason::NonFinite) break;
      const NodeId last = stepper.state().last;
      if (model_.node(last).graph == model_.mainGraph().id || !runsFor(stepper.state(), owner)) continue;
      keepInputsOf(last);
      return last;
    }
    return owner;
  }

  // After a body's last node the next turn has begun, so go back to just before the node to see what it read.
  void keepInputsOf(NodeId last) {
    Stepper& stepper = *investigation_.stepper;
    const auto advance = [&](const StepCommand& command) {
      orThrow(stepper.advance(command, investigation_.progress));
      return stepper.state().reason;
    };
    advance({.kind = StepCommand::Kind::Back});
    while (advance({.breakpoints = {last}, .breakOnNonFinite = true}) == StepState::Reason::Breakpoint) {
    }
    advance({.kind = StepCommand::Kind::Back});
    frames_ = stepper.state().frames;
    for (const ValueId input : model_.node(last).inputs) keptInputs_.emplace(input, valueAt(input));
    advance({.kind = StepCommand::Kind::Into});
  }

  static bool runsFor(const StepState& state, NodeId owner) {
    return state.frames.empty() ? std::ranges::count(state.done, owner) > 0 : state.frames.front().node == owner;
  }

  // The first node on the way to the output whose result holds NaN.
  NodeId findNanMaker(ValueId from) {
    for (ValueId id = from; id; id = next_[id]) {
      if (countsAt(id).first > 0) return model_.producer(id);
    }
    return {};
  }

  ValueId badOutputOf(NodeId id) {
    const auto& outputs = model_.node(id).outputs;
    const auto bad = std::ranges::find_if(outputs, [&](ValueId output) { return isBad(output); });
    return bad == outputs.end() ? model_.node(id).output(0) : *bad;
  }

  bool overflows(NodeId id) {
    const Node& node = model_.node(id);
    return isHalf(investigation_, badOutputOf(id)) && countsAt(badOutputOf(id)).second > 0 && !node.is("Log") &&
           !node.is("Where");
  }

  static std::string contentText(const Datum& value) {
    const Statistics statistics = statisticsOfFloats(value);
    if (statistics.nans > 0)
      return fmt::format("NaN in {} of {}", statistics.nans, counted(value.tensor.count(), "element"));
    return holdsNan(value) ? "NaN" : "Inf";
  }

  // "the first is at [1, 0], in iteration 2: Div(0, 0)".
  void describeFirstElement(NodeId id) {
    const Datum result = valueAt(badOutputOf(id));
    const auto index = firstBadIndex(result);
    if (!index) return;
    const Node& node = model_.node(id);
    const Dims position = positionOf(*index, result.tensor.dims());
    std::string text = "the first is at " + dimsText(position);
    for (const StepFrame& frame : frames_) {
      if (ops::has(model_.node(frame.node), ops::Iterates))
        text += fmt::format(", in iteration {} of {}", frame.iteration, model_.displayName(frame.node));
    }
    std::vector<std::string> operands;
    for (const ValueId input : ops::isElementwise(node) ? node.inputs : std::vector<ValueId>{}) {
      const Datum value = valueAt(input);
      if (value.isTensor() && value.tensor.type() != ElementType::String && value.tensor.count() > 0 &&
          value.tensor.rank() <= result.tensor.rank())
        operands.push_back(fmt::format("{:.4g}", broadcastElement(value.tensor, position)));
    }
    if (operands.size() == node.inputs.size()) text += fmt::format(": {}({})", node.opType, joined(operands));
    found_.details.push_back(std::move(text));
  }

  void blameNode(NodeId id) {
    const Node& node = model_.node(id);
    const ValueId result = badOutputOf(id);
    found_.node = id;
    found_.message = overflows(id)
                         ? fmt::format("it overflows float16, whose largest value is {}", largestHalf)
                         : fmt::format("it makes {} out of finite values", countsAt(result).first > 0 ? "NaN" : "Inf");
    describeFirstElement(id);
    // A divisor is more telling than what it divides.
    std::vector<ValueId> inputs = node.inputs;
    if (node.is("Div")) std::ranges::reverse(inputs);
    for (const ValueId input : inputs) {
      if (!input || found_.causes.size() == 2 || !isFloating(investigation_.analysis().symbolic->of(input).element))
        continue;
      if (!found_.causes.empty() && found_.causes.back().values.front() == input) continue;
      found_.causes.push_back(rangeCause(model_, input, statisticsAt(input)));
    }
    for (const ValueId feed :
         feedsBehind(model_, found_.causes.empty() ? result : found_.causes.front().values.front())) {
      if (found_.causes.size() == 3 || std::ranges::count(inputs, feed) > 0) continue;
      found_.causes.push_back(valueCause(model_, feed, "that is computed from " + model_.value(feed).name));
    }
    const NodeId nanMaker = nanMaker_ ? nanMaker_ : findNanMaker(result);
    if (nanMaker && nanMaker != id && countsAt(result).first == 0) {
      found_.details.push_back(nodeText(model_, nanMaker) + " turns that Inf into NaN");
    }
    if (isHalf(investigation_, result)) offerFloat32(investigation_, found_);
    if (found_.fixes.empty())
      found_.advice.emplace_back(
          "keep its input in range in the model's code, with a clamp or an epsilon, or check how the feeds are scaled");
  }

  // A feed or a weight is non-finite from the start.
  void blameSource(ValueId source) {
    const std::string& name = model_.value(source).name;
    const bool isNan = countsAt(source).first > 0;
    const NodeId nanMaker = isNan ? NodeId{} : findNanMaker(source);
    found_.node = nanMaker || !next_[source] ? nanMaker : model_.producer(next_[source]);
    found_.message =
        nanMaker ? "it turns Inf into NaN" : fmt::format("it reads {} from {}", isNan ? "NaN" : "Inf", name);
    const char* held = isNan ? "NaN" : statisticsAt(source).positiveInfinities > 0 ? "Inf" : "-Inf";
    found_.causes.push_back(valueCause(model_, source, fmt::format("{} holds {}", name, held)));
    if (!nanMaker) return;
    describeFirstElement(nanMaker);
    for (const ValueId feed : next_[source] ? feedsBehind(model_, next_[source]) : std::vector<ValueId>{}) {
      if (feed == source || found_.causes.size() == 3) continue;
      if (found_.causes.size() == 2 && isFloating(model_.value(feed).declared.element)) continue;
      found_.causes.push_back(valueCause(model_, feed, model_.value(feed).name + " decides where it is used"));
    }
    found_.advice.emplace_back(
        "if it is a mask: leave one position of each row open, or use a large finite number for -Inf");
  }

  std::optional<Diagnostic> notSeenInSteps() {
    if (!outputHasNan_) return {};
    found_.message = fmt::format("the output {} holds NaN", outputName_);
    const StepState& steps = investigation_.stepper->state();
    if (steps.failure && !steps.observed.contains(output_)) {
      found_.details.push_back("where it begins is unknown, since stepping fails: " +
                               runtimeGist(steps.failure->message));
    } else {
      found_.message += ", but not when the nodes run one by one";
      found_.advice.emplace_back(
          "the runtime's optimiser changes the result: find the pass with onnxscope compare --blame");
    }
    setSeverity(false);
    return found_;
  }

  // The model is at fault only if the user's own finite feeds do this to it.
  void setSeverity(bool overflowed) {
    const Feeds& feeds = investigation_.run.feeds;
    const bool areFinite =
        !firstWithNan(feeds.data) && (found_.causes.empty() || found_.causes.front().kind != Cause::Kind::Input ||
                                      !isBad(found_.causes.front().values.front()));
    if (!feeds.generated.empty()) found_.details.emplace_back(generatedFeedsCaveat);
    found_.severity =
        feeds.generated.empty() && areFinite && (outputHasNan_ || overflowed) ? Severity::Error : Severity::Warning;
  }

  Investigation& investigation_;
  const Model& model_;
  std::string outputName_;
  bool outputHasNan_;
  ValueId output_;
  NodeId nanMaker_;
  std::vector<StepFrame> frames_;  // Around the node at fault.
  std::map<ValueId, Datum> keptInputs_;
  std::map<ValueId, Statistics> statistics_;
  std::map<ValueId, ValueId> next_;  // Towards the output.
  Diagnostic found_;
};

}  // namespace

std::optional<Diagnostic> explainNonFinite(Investigation& investigation) {
  const NamedData& outputs = investigation.run.result.outputs;
  auto output = std::ranges::find_if(outputs, [](const auto& named) { return holdsNan(named.second); });
  if (output == outputs.end())
    output = std::ranges::find_if(outputs, [](const auto& named) { return !isFinite(named.second); });
  return output == outputs.end() ? std::nullopt : NonFiniteSearch(investigation, output->first).explain();
}

}  // namespace onnxscope::explain
