#include "app/services/recording.h"

#include <algorithm>

#include "app/services/decode/stages.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/decoding/rows_first.h"
#include "core/feeds/input_type.h"
#include "core/tensor/difference.h"

namespace onnxscope {
namespace decoding {
namespace {

// Whether a call goes on from the one before: it has one new token in each row, and caches as long as that gave.
bool continuesLoop(const Loop& loop, const NamedData& expected, const NamedData& fed) {
  if (!loop.choosesTokens() || expected.empty()) return false;
  return std::ranges::all_of(loop.inputs, [&](const auto& input) {
    const auto& [name, binding] = input;
    if (binding.role != Role::Cache && binding.role != Role::Tokens) return true;
    return expected.contains(name) && fed.contains(name) &&
           expected.at(name).tensor.dims() == fed.at(name).tensor.dims();
  });
}

class Replayer {
 public:
  Replayer(Worker& worker, Timeline& timeline, const Progress& progress)
      : worker_(worker), timeline_(timeline), loop_(timeline.loop), progress_(progress) {}

  void replay(int64_t call) {
    NamedData feeds = orThrow(feedsAtStep(worker_, timeline_, call));
    if (call == 1 || timeline_.steps.empty()) recordPrompts(feeds);
    const bool follows = !timeline_.steps.empty() && timeline_.steps.back().number == call - 1;
    if (follows && continuesLoop(loop_, expected_, feeds)) {
      takeFedTokens(feeds);
      checkFeeds(call, feeds);
    } else if (!timeline_.steps.empty()) {
      // The calls are no single text.
      timeline_.prompts.clear();
    }
    const Dims dims = feeds.contains(timeline_.input) ? feeds.at(timeline_.input).tensor.dims() : Dims();
    LoopResult result =
        orThrow(runLoop(worker_, timeline_.model, timeline_.config, {.loop = loop_, .feeds = std::move(feeds)},
                        {.isCancelled = progress_.isCancelled}));
    expected_.clear();
    if (result.steps.empty()) {
      const bool isFirstFailure = timeline_.ending != Timeline::Ending::Failure;
      return addFailedStep(worker_, timeline_, call, result, isFirstFailure, progress_);
    }
    timeline_.steps.push_back({.number = call, .ran = std::move(result.steps.front())});
    timeline_.steps.back().ran.inputDims = dims;
    expected_ = std::move(result.feeds);
  }

 private:
  std::vector<std::vector<int64_t>> tokenRows(const NamedData& feeds) const {
    std::vector<std::vector<int64_t>> rows;
    const auto fed = feeds.find(timeline_.input);
    if (!loop_.choosesTokens() || fed == feeds.end() || !isInteger(fed->second.tensor.type())) return rows;
    const std::vector<int64_t> tokens = rowsFirst(fed->second.tensor, loop_.inputs.at(fed->first)).integers();
    const int64_t length = tokenCount(loop_, feeds);
    for (auto row = tokens.begin(); row != tokens.end(); row += length) rows.emplace_back(row, row + length);
    return rows;
  }

  void recordPrompts(const NamedData& feeds) { timeline_.prompts = tokenRows(feeds); }

  // The program may have sampled another token than the likeliest.
  void takeFedTokens(const NamedData& feeds) {
    const auto fed = tokenRows(feeds);
    std::vector<LoopRow>& rows = timeline_.steps.back().ran.rows;
    for (size_t row = 0; row < std::min(fed.size(), rows.size()); ++row) rows[row].token = fed[row].back();
  }

  void checkFeeds(int64_t call, const NamedData& feeds) {
    // A beam search reorders the rows, and another provider rounds otherwise.
    constexpr double tolerance = 0.1;
    const bool hasOneRow = rowCount(loop_, feeds) == 1;
    for (const auto& [name, binding] : loop_.inputs) {
      const Role role = binding.role;
      const bool isChecked = role == Role::Positions || role == Role::PastLength || role == Role::UseCache ||
                             (binding.isCache() && hasOneRow);
      if (!isChecked || hasWarned_ || !feeds.contains(name) || !expected_.contains(name)) continue;
      const Difference difference =
          differenceBetween(expected_.at(name), feeds.at(name), binding.isCache() ? tolerance : 0);
      if (difference.agrees() ||
          (binding.isCache() && difference.mismatch.empty() && difference.beyond * 10 < difference.count))
        continue;
      const ValueId input = findInput(*timeline_.model, name);
      Cause cause =
          valueCause(*timeline_.model, input, fmt::format("{} should be {}", name, bindingSentence(loop_, binding)));
      cause.details = {difference.text()};
      timeline_.findings.push_back(
          {call,
           timeline_.model,
           {.code = codes::loopFeed,
            .severity = Severity::Warning,
            .message = fmt::format("what the program fed as {} does not follow from the call before", name),
            .value = input,
            .causes = {std::move(cause)}}});
      hasWarned_ = true;
    }
  }

  Worker& worker_;
  Timeline& timeline_;
  const Loop& loop_;
  const Progress& progress_;
  NamedData expected_;  // What our own loop would feed next.
  bool hasWarned_ = false;
};

}  // namespace
}  // namespace decoding

Result<Timeline> replayRecording(Worker& worker, const Recording& recording, const ModelPtr& model,
                                 const decoding::Loop& loop, const ProviderConfig& config, const Progress& progress,
                                 const TimelineListener& listener) {
  return guarded([&] {
    Timeline timeline{
        .model = model,
        .config = config,
        .loop = loop.canStep() ? loop : decoding::Loop(),
        .input = loop.inputWith(loop.has(decoding::Role::Tokens) ? decoding::Role::Tokens : decoding::Role::Stream),
        .plannedSteps = std::ssize(recording.feeds),
        .recordedFeeds = recording.feeds};
    if (timeline.input.empty() && !model->feedInputs().empty())
      timeline.input = model->value(model->feedInputs()[0]).name;
    timeline.notes.push_back(
        fmt::format("The recording keeps {} of {}{}. They were run again on {}.", recording.feeds.size(),
                    counted(std::max(recording.calls, recording.feeds.rbegin()->first), "call"),
                    recording.providers.empty() ? "" : " to " + recording.providers.front(), config.spec()));
    decoding::Replayer replayer(worker, timeline, progress);
    for (const auto& [call, file] : recording.feeds) {
      progress.report(fmt::format("Running call {}", call),
                      static_cast<double>(timeline.steps.size()) / static_cast<double>(timeline.plannedSteps));
      replayer.replay(call);
      if (listener) listener(timeline);
    }
    if (timeline.ending == Timeline::Ending::NotYet) timeline.ending = Timeline::Ending::AllSteps;
    std::ranges::stable_sort(timeline.findings, {}, [](const StepFinding& found) { return found.diagnostic.severity; });
    decoding::spellOut(timeline, progress);
    return timeline;
  });
}

}  // namespace onnxscope
