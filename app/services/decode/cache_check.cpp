// checkCache() of stages.h.

#include <algorithm>

#include "app/services/common/experiment.h"
#include "app/services/decode/stages.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/feeds/decoding/cache_pairs.h"
#include "core/feeds/decoding/first_feeds.h"
#include "core/feeds/input_type.h"
#include "providers/api/runtime_copy.h"

namespace onnxscope::decoding {
namespace {

bool hasOperator(const Model& model, std::initializer_list<std::string_view> types) {
  return std::ranges::any_of(model.allNodes(),
                             [&](NodeId id) { return std::ranges::count(types, model.node(id).opType) > 0; });
}

// Empty if a pass over the whole text should give the logits of the steps.
std::string whyNotComparable(const Model& model, const Loop& loop) {
  if (takesSingleTokens(model, loop)) return "the model takes one token at a time";
  if (hasRandomNodes(model)) return "the model draws random numbers";
  if (hasOperator(model, {"DynamicQuantizeLinear", "DynamicQuantizeMatMul", "QAttention"}))
    return "the model quantises by the range of all the tokens that it is fed";
  return {};
}

class CacheChecker {
 public:
  CacheChecker(Worker& worker, Timeline& timeline, const Shapes& symbolic, const Progress& progress)
      : worker_(worker),
        timeline_(timeline),
        model_(*timeline.model),
        symbolic_(symbolic),
        progress_(progress),
        experiment_(worker, progress),
        tokens_(tokensByStep(timeline)),
        tolerance_(Tolerances(model_, symbolic, timeline.config).loosest()) {
    // A tiny difference can round a quantised value to the next integer, so such models need more room.
    if (hasOperator(model_, {"QuantizeLinear", "MatMulNBits"})) tolerance_ = std::max(tolerance_, 0.03);
    // In float32, a wrong position can move the logits by less than the usual tolerance, so smaller gaps are traced
    // too.
    suspicious_ = tolerance_ < 1e-3 ? tolerance_ / 8 : tolerance_;
  }

  void check() {
    const int64_t last = lastAffordable();
    experiment_.report("Checking the cache against one pass");
    const std::optional<int64_t> step = firstDiffering(last);
    if (!failure_.empty()) return skip("one pass over the whole text fails: " + failure_);
    if (step && report(*step)) return;
    timeline_.checkedSteps = last;
    const std::string scope =
        last < std::ssize(tokens_) ? fmt::format("the first {}", last) : fmt::format("all {}", last);
    timeline_.notes.push_back(
        fmt::format("The logits of {} steps agree with one pass over the whole text, within {:.1g} of their range.",
                    scope, std::max(worstGap_, 1e-7)));
  }

  void skip(const std::string& reason) {
    timeline_.notes.push_back("The cache was not checked, because " + reason + '.');
  }

 private:
  // The last step that one pass can cover. Its memory grows with the logits of all tokens and with their attention.
  int64_t lastAffordable() const {
    constexpr int64_t mostTokens = 2048;
    constexpr int64_t mostLogits = 128 << 20;
    constexpr int64_t fewestSteps = 16;
    const NamedData& first = timeline_.keptFeeds.at(1);
    const auto& shape = symbolic_.of(model_.findValue(timeline_.loop.logits)).shape;
    const int64_t vocabulary = shape && !shape->empty() ? shape->back().expr.constant().value_or(1 << 17) : 1 << 17;
    const int64_t length =
        std::min(mostTokens, mostLogits / std::max<int64_t>(vocabulary * rowCount(timeline_.loop, first), 1));
    return std::min(std::ssize(tokens_), std::max(length - tokenCount(timeline_.loop, first) + 1, fewestSteps));
  }

  NamedData wholeFeeds(int64_t step) const {
    return orThrow(withTokensAppended(timeline_.loop, timeline_.keptFeeds.at(1), std::span(tokens_).first(step - 1)));
  }

  // The pass over the text up to that step. Nothing if it fails.
  std::optional<NamedData> wholeOutputs(int64_t step) {
    RunResult result = experiment_.run(timeline_.model, wholeFeeds(step), timeline_.config);
    if (!result.failure) return std::move(result.outputs);
    failure_ = result.failure->node ? "at " + nodeText(model_, result.failure->node) : "the runtime refuses it";
    return {};
  }

  // How far a step's logits are from those of a pass that went on for `later` more tokens. Nothing if the pass gives
  // no logits for that step.
  std::optional<double> gapAt(int64_t step, const NamedData& outputs, int64_t later) const {
    const std::vector<LoopRow>& rows = timeline_.steps.at(step - 1).ran.rows;
    double gap = 0;
    for (int64_t row = 0; row < std::ssize(rows); ++row) {
      const auto logits = logitsOf(timeline_.loop, outputs, std::ssize(rows), row, later);
      if (!logits) return {};
      std::vector<float> expected = sampleOf(*logits);
      std::vector<float> actual = rows[row].sample;
      for (const Ranked& likely : rows[row].likeliest) {
        expected.push_back(logits->at(likely.index));
        actual.push_back(likely.score);
      }
      gap = std::max(gap, gapBetween(expected, actual));
    }
    return gap;
  }

  std::optional<int64_t> firstDiffering(int64_t last) {
    const std::optional<NamedData> outputs = wholeOutputs(last);
    if (!outputs) return {};
    const std::optional<double> firstGap = gapAt(1, *outputs, last - 1);
    // The first step reads no cache, so only the tokens after it can make a difference.
    looksAhead_ = firstGap > 50 * tolerance_;
    if (firstGap && !looksAhead_) {
      std::optional<int64_t> first;
      for (int64_t step = 2; step <= last; ++step) {
        gaps_[step] = gapAt(step, *outputs, last - step).value_or(0);
        worstGap_ = std::max(worstGap_, gaps_[step]);
        if (!first && gaps_[step] > suspicious_) first = step;
      }
      return first;
    }
    // Each step then needs a pass of its own, so only some are tried.
    for (int64_t step = 2; step < 2 * last; step = step < 4 ? step + 1 : step * 2) {
      const int64_t tried = std::min(step, last);
      if (!differsAlone(tried)) continue;
      return firstFailingBetween(std::max<int64_t>(step / 2, 1), tried,
                                 [&](int64_t each) { return differsAlone(each); });
    }
    return looksAhead_ ? std::optional<int64_t>(1) : std::nullopt;
  }

  bool differsAlone(int64_t step) {
    if (!gaps_.contains(step)) {
      const std::optional<NamedData> outputs = wholeOutputs(step);
      gaps_[step] = outputs ? gapAt(step, *outputs, 0).value_or(0) : 0;
      worstGap_ = std::max(worstGap_, gaps_[step]);
    }
    return gaps_[step] > suspicious_;
  }

  std::optional<FirstDifference> trace(int64_t step) const {
    if (step == 1) return {};
    const NamedData cached = orThrow(feedsAtStep(worker_, timeline_, step, experiment_.quiet()));
    experiment_.report(fmt::format("Finding where step {} departs from one pass", step));
    return firstCachedDifference(worker_, timeline_, cached, wholeFeeds(step), 10 * tolerance_, progress_);
  }

  // False if the difference is only rounding.
  bool report(int64_t step) {
    std::optional<FirstDifference> first = trace(step);
    // Rounding can hide a small fault, or be taken for one, at an early step.
    if (!first && worstGap_ > 50 * tolerance_) {
      step = std::ranges::find_if(gaps_, [this](const auto& gap) { return gap.second > 50 * tolerance_; })->first;
      first = trace(step);
    } else if (!first && !looksAhead_) {
      return false;
    }
    Diagnostic found{.code = codes::cacheMismatch,
                     .message = "with the cache, the logits differ from those of one pass over the same text",
                     .value = model_.findValue(timeline_.loop.logits)};
    if (step == 1) found.message = "the logits of a token change when more tokens follow it";
    if (step > 1)
      found.details.push_back(fmt::format("{} is off by {:.2g} of its range", timeline_.loop.logits, gaps_.at(step)));
    if (first) explain(*first, found);
    if (looksAhead_) {
      found.causes.push_back(
          {.message = "a token's logits depend on the tokens after it, as they do without a causal mask"});
      found.advice.emplace_back("export with a prompt of several tokens, so that the causal mask is traced");
    }
    if (!first && step > 1)
      found.advice.emplace_back(
          "node by node no difference was found; decode with --optimize none to rule out the optimiser");
    timeline_.checkedSteps = step - 1;
    timeline_.findings.push_back({step, timeline_.model, std::move(found)});
    return true;
  }

  void explain(const FirstDifference& first, Diagnostic& found) const {
    found.node = first.node;
    found.value = {};
    const std::string& name = model_.value(first.value).name;
    for (const ValueId read : feedsReadBy(first.node)) {
      const auto binding = timeline_.loop.inputs.find(model_.value(read).name);
      if (binding != timeline_.loop.inputs.end() && binding->second.isCache() && !looksAhead_)
        explainCache(read, binding->second, found);
    }
    const bool isOfCache = !found.causes.empty();
    found.causes.push_back(nodeCause(model_, first.node, fmt::format("{} is the first value that differs", name)));
    found.causes.back().details = {first.text};
    if (!isOfCache && isInteger(symbolic_.of(first.value).element))
      found.advice.emplace_back("if these are positions, they must count on from the length of the cache");
  }

  // Directly, or through a Cast or the like.
  std::vector<ValueId> feedsReadBy(NodeId node) const {
    std::vector<ValueId> feeds;
    for (ValueId value : model_.node(node).inputs) {
      const auto passesOn = [this](NodeId id) {
        return id && (model_.node(id).is("Cast") || model_.node(id).is("Identity"));
      };
      while (value && passesOn(model_.producer(value))) value = model_.node(model_.producer(value)).input(0);
      if (value && findInput(model_, model_.value(value).name) == value) feeds.push_back(value);
    }
    return feeds;
  }

  // The input that this output extends; "none" if the graph does not show one.
  ValueId inputExtendedBy(const std::string& output) const {
    const std::optional<Extension> extension = extensionIn(model_, model_.findValue(output));
    return extension ? extension->input : ValueId();
  }

  void explainCache(ValueId input, const Binding& binding, Diagnostic& found) const {
    const std::string& name = model_.value(input).name;
    const ValueId other = inputExtendedBy(binding.source);
    if (!other || other == input) {
      found.causes.push_back(
          valueCause(model_, input, fmt::format("it reads {}, which is fed {}", name, binding.source)));
      return;
    }
    const auto misfed = [](const std::string& taker, const std::string& output, const std::string& owner) {
      return fmt::format("{} is fed {}, which is the cache of {}", taker, output, owner);
    };
    const auto advise = [&found](const std::string& feeds) {
      found.advice.push_back(fmt::format("feed {}, or put the export's output_names in order", feeds));
    };
    const std::string& otherName = model_.value(other).name;
    const auto ofOther = timeline_.loop.inputs.find(otherName);
    if (ofOther != timeline_.loop.inputs.end() && ofOther->second.isCache() &&
        inputExtendedBy(ofOther->second.source) == input) {
      const std::string& otherSource = ofOther->second.source;
      found.causes.push_back(
          valueCause(model_, input, fmt::format("{} and {} are swapped", binding.source, otherSource)));
      found.causes.back().details = {misfed(name, binding.source, otherName), misfed(otherName, otherSource, name)};
      advise(fmt::format("{} from {} and {} from {}", name, otherSource, otherName, binding.source));
      return;
    }
    found.causes.push_back(valueCause(model_, input, misfed(name, binding.source, otherName)));
    for (const ValueId output : model_.mainGraph().outputs) {
      const std::string& outputName = model_.value(output).name;
      if (inputExtendedBy(outputName) == input) advise(fmt::format("{} from {}", name, outputName));
    }
  }

  Worker& worker_;
  Timeline& timeline_;
  const Model& model_;
  const Shapes& symbolic_;
  const Progress& progress_;
  Experiment experiment_;
  std::vector<StepTokens> tokens_;
  double tolerance_;
  double suspicious_ = 0;
  std::map<int64_t, double> gaps_;  // By step.
  double worstGap_ = 0;
  bool looksAhead_ = false;
  std::string failure_;
};

}  // namespace

void checkCache(Worker& worker, Timeline& timeline, const Shapes& symbolic, const Progress& progress) {
  const Loop& loop = timeline.loop;
  if (!loop.choosesTokens()) return;
  if (!loop.has(Role::Cache)) {
    return timeline.notes.push_back(
        "Nothing was cross-checked: the model has no cache, so each step is itself one pass over the whole text.");
  }
  if (timeline.steps.size() < 2 || timeline.steps[1].hasFailed) return;
  CacheChecker checker(worker, timeline, symbolic, progress);
  const std::string obstacle = whyNotComparable(*timeline.model, loop);
  if (obstacle.empty()) {
    checker.check();
  } else {
    checker.skip(obstacle);
  }
}

}  // namespace onnxscope::decoding
