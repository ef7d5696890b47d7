// compareSides() of stages.h.

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "app/services/common/tolerances.h"
#include "app/services/compare.h"
#include "app/services/decode/stages.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/runtime_gist.h"
#include "core/diagnose/wording.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/decoding/first_feeds.h"
#include "core/feeds/decoding/rows_first.h"
#include "core/feeds/feed_files.h"
#include "core/shapes/infer.h"

namespace onnxscope::decoding {
namespace {

struct OtherSide {
  ModelPtr model;
  ShapesPtr symbolic;
  ProviderConfig config;
};

std::string nameOfOtherSide(const DecodeRequest& request, const OtherSide& other) {
  if (request.otherModel) return std::filesystem::path(other.model->path()).filename();
  std::string name = other.config.spec();
  if (other.config.optimization != request.config.optimization)
    name += fmt::format(" at the optimisation level {}", optimizationName(other.config.optimization));
  if (other.config.runtimeLibrary != request.config.runtimeLibrary) name += " from the other library";
  return name;
}

// Another model may name its inputs otherwise, and keep its caches in another type.
LoopRun runOfOtherSide(const Timeline& timeline, const OtherSide& other, int64_t steps) {
  LoopRun run = replayOf(timeline, 1, timeline.keptFeeds.at(1), steps);
  if (other.model == timeline.model) return run;
  const auto namesInput = [&](ValueId input) { return timeline.loop.inputs.contains(other.model->value(input).name); };
  const bool hasSameNames = std::ranges::all_of(other.model->feedInputs(), namesInput) &&
                            other.model->feedInputs().size() == timeline.loop.inputs.size() &&
                            (timeline.loop.logits.empty() || other.model->findValue(timeline.loop.logits));
  if (!hasSameNames) {
    run.loop = orThrow(findLoop(*other.model, *other.symbolic));
    orThrow(checkCanStep(run.loop));
    if (!run.loop.choosesTokens() || !timeline.loop.choosesTokens()) refuse("The two models have different inputs");
    const std::string input = run.loop.inputWith(Role::Tokens);
    const Tensor tokens = rowsFirst(run.feeds.at(timeline.input).tensor, timeline.loop.inputs.at(timeline.input));
    run.feeds[input] = rowsFirst(tokens, run.loop.inputs.at(input));
    std::erase_if(run.feeds, [&](const auto& feed) { return !run.loop.inputs.contains(feed.first); });
    for (const auto& [name, binding] : run.loop.inputs) {
      if (binding.isUnknown && !run.feeds.contains(name)) refuse("No role was found for {} of the other model", name);
    }
  }
  const FeedPlan plan{.given = orThrow(castFeeds(*other.model, run.feeds))};
  run.feeds = orThrow(firstFeeds(*other.model, *other.symbolic, run.loop, plan)).data;
  if (const auto chunk = run.feeds.find(timeline.input); run.signal.count() > 0)
    run.signal = orThrow(run.signal.cast(chunk->second.tensor.type()));
  return run;
}

void recordOtherStep(TimelineStep& step, const LoopStep& other, bool choosesTokens) {
  step.otherGap = step.ran.rows.size() == other.rows.size() ? 0 : INFINITY;
  for (size_t row = 0; row < std::min(step.ran.rows.size(), other.rows.size()); ++row) {
    std::vector<float> expected = step.ran.rows[row].sample;
    std::vector<float> actual = other.rows[row].sample;
    if (choosesTokens) {
      expected.push_back(step.ran.rows[row].likeliest.front().score);
      actual.push_back(other.rows[row].likeliest.front().score);
      step.otherTokens.push_back(other.rows[row].likeliest.front().index);
    } else {
      // A lone probability near 0 has no range of its own to be measured by.
      expected.push_back(expected.size() == 1 ? 1 : 0);
      actual.push_back(expected.back());
    }
    step.otherGap = std::max(*step.otherGap, gapBetween(expected, actual));
  }
}

bool choosesOtherwise(const TimelineStep& step) {
  const auto likeliest = [](const LoopRow& row) { return row.likeliest.front().index; };
  return !step.otherTokens.empty() && !std::ranges::equal(step.ran.rows, step.otherTokens, {}, likeliest);
}

// Two models are held against each other by their values' names, and each may compute a value in its own way. So the
// value is known to differ, but no node is known to be at fault.
void describeDifferentValue(const Timeline& timeline, const Model& other, const NodeDifference& first,
                            Diagnostic& found) {
  const std::string& name = timeline.model->value(first.value).name;
  found.details.push_back(fmt::format("{} is the first value that was found to differ: {}", name, first.total.text()));
  const ValueId theirs = other.findValue(name);
  if (theirs && other.producer(theirs)) {
    found.details.push_back(fmt::format("here {} makes it, and in {} {} does", nodeText(*timeline.model, first.node),
                                        timeline.otherName, nodeText(other, other.producer(theirs))));
  }
  found.details.emplace_back("which of the two models is right was not checked");
}

// Both sides get this side's feeds of the step, so the node is one that makes an error and not one that inherits it.
void addFirstNode(Worker& worker, const Timeline& timeline, const OtherSide& other, int64_t step,
                  std::optional<double> tolerance, const Progress& progress, Diagnostic& found) {
  const CompareRequest request{.model = timeline.model,
                               .config = timeline.config,
                               .feeds = {.given = orThrow(feedsAtStep(worker, timeline, step, progress))},
                               .referenceConfig = other.config,
                               .referenceModel = other.model == timeline.model ? nullptr : other.model,
                               .tolerance = tolerance};
  const Result<Comparison> comparison = compareRuns(worker, request, progress);
  if (!comparison && comparison.error().cancelled) throw comparison.error();
  if (!comparison) return found.details.push_back("the nodes were not compared: " + comparison.error().message);
  if (!comparison->runsDiffer()) {
    found.causes.push_back(
        {.message = "small differences have added up in the cache: on the same feeds, the step agrees"});
    return;
  }
  found.node = comparison->first;
  const NodeDifference* first = comparison->first ? comparison->find(comparison->first) : nullptr;
  if (first != nullptr && other.model != timeline.model && !comparison->culprits)
    return describeDifferentValue(timeline, *other.model, *first, found);
  found.details.push_back(comparison->headline());
  for (const std::string& sentence : comparison->explanation()) found.details.push_back(sentence);
}

}  // namespace

void compareSides(Worker& worker, Timeline& timeline, const DecodeRequest& request, const Progress& progress) {
  const int64_t steps = std::ssize(tokensByStep(timeline));
  if (steps == 0) return;
  const OtherSide other{request.otherModel ? request.otherModel : request.model,
                        request.otherModel ? orThrow(inferShapes(*request.otherModel, {}, progress)) : request.symbolic,
                        request.otherConfig.value_or(request.config)};
  const ProviderInfo provider = orThrow(worker.describe(other.config, progress));
  if (!provider.unavailable.empty()) refuse("{} is not available: {}", other.config.spec(), provider.unavailable);
  timeline.otherName = nameOfOtherSide(request, other);
  int64_t compared = 0;
  const auto took = [&](int64_t, const LoopResult& stretch) {
    for (const LoopStep& step : stretch.steps)
      recordOtherStep(timeline.steps.at(compared++), step, timeline.loop.choosesTokens());
  };
  const LoopResult last =
      runStretches(worker, other.model, other.config, runOfOtherSide(timeline, other, steps), progress, took);

  const double tolerance =
      request.tolerance.value_or(std::max(Tolerances(*request.model, *request.symbolic, request.config).loosest(),
                                          Tolerances(*other.model, *other.symbolic, other.config).loosest()));
  const auto all = std::span(timeline.steps).first(compared);
  const auto differing = std::ranges::find_if(all, [&](const TimelineStep& step) { return step.otherGap > tolerance; });
  const auto parting = std::ranges::find_if(all, choosesOtherwise);
  if (parting != all.end()) {
    timeline.notes.push_back(fmt::format("{} would choose another token at {} of {}, first at step {}.",
                                         timeline.otherName, std::ranges::count_if(all, choosesOtherwise),
                                         counted(compared, "step"), parting->number));
  } else if (compared > 0 && timeline.loop.choosesTokens()) {
    timeline.notes.push_back(
        fmt::format("{} would choose the same tokens in {}.", timeline.otherName, counted(compared, "step")));
  }
  if (differing == all.end() && compared == steps) {
    timeline.notes.push_back(fmt::format("The results of {} agree at every step, within {:.1g} of their range.",
                                         timeline.otherName, tolerance));
    return;
  }
  const int64_t step = differing != all.end() ? differing->number : compared + 1;
  Diagnostic found{.code = codes::loopsDiffer};
  if (differing != all.end()) {
    found.message = fmt::format("the results differ from those of {} by {:.2g} of their range", timeline.otherName,
                                *differing->otherGap);
  } else {
    found.message = fmt::format("{} {} at this step", timeline.otherName, last.failure ? "fails" : "gives NaN or Inf");
    if (last.failure) found.details.push_back(runtimeGist(last.failure->message));
  }
  addFirstNode(worker, timeline, other, step, request.tolerance, progress, found);
  timeline.findings.push_back({step, timeline.model, std::move(found)});
}

}  // namespace onnxscope::decoding
