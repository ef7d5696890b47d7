#include "app/services/decode/stages.h"

#include <algorithm>
#include <cmath>

#include "app/services/diagnosed_run.h"
#include "app/services/media/text.h"
#include "core/base/guarded.h"
#include "core/diagnose/codes.h"
#include "providers/api/stopwatch.h"
#include "providers/api/tensor_parts.h"

namespace onnxscope::decoding {
namespace {

// The feeds go to the worker and back for each stretch. At this rate that takes about a fiftieth of its time.
double secondsForStretch(const NamedData& feeds) {
  constexpr double bytesPerSecond = 10e6;
  double bytes = 0;
  for (const auto& [name, datum] : feeds) bytes += static_cast<double>(byteSize(datum));
  return std::clamp(bytes / bytesPerSecond, 0.4, 20.0);
}

// The chunks of those steps, and of the one after them.
Tensor signalOfStretch(const LoopRun& whole, int64_t firstStep, int64_t lastStep) {
  if (whole.signal.count() == 0) return {};
  const std::string input = whole.loop.inputWith(Role::Stream);
  const int axis = whole.loop.inputs.at(input).axis;
  const int64_t chunk = whole.feeds.at(input).tensor.dims().at(axis);
  const int64_t begin = (firstStep - 1) * chunk;
  return orThrow(
      partOf(whole.signal, axis, begin, std::min((lastStep + 1) * chunk, whole.signal.dims()[axis]) - begin));
}

}  // namespace

LoopResult runStretches(Worker& worker, const ModelPtr& model, const ProviderConfig& config, LoopRun run,
                        const Progress& progress, const std::function<void(int64_t, const LoopResult&)>& took) {
  int64_t longest = 2048;
  LoopResult result{.feeds = run.feeds};
  while (run.firstStep <= run.lastStep) {
    if (progress.cancelled()) throw cancelled().value();
    progress.report(fmt::format("Running step {} of {}", run.firstStep, run.lastStep),
                    static_cast<double>(run.firstStep - 1) / static_cast<double>(run.lastStep));
    const int64_t last = std::min(run.lastStep, run.firstStep + longest - 1);
    const LoopRun stretch{.loop = run.loop,
                          .feeds = run.feeds,
                          .firstStep = run.firstStep,
                          .lastStep = last,
                          .mostSeconds = secondsForStretch(run.feeds),
                          .forced = {run.forced.lower_bound(run.firstStep), run.forced.upper_bound(last)},
                          .endTokens = run.endTokens,
                          .endedRows = run.endedRows,
                          .signal = signalOfStretch(run, run.firstStep, last)};
    // Cancelling kills the process with all that it has loaded, so a short stretch is left to finish.
    const Stopwatch stopwatch;
    const Progress patient{.isCancelled = [&] { return progress.cancelled() && stopwatch.seconds() > 1; }};
    result = orThrow(runLoop(worker, model, config, stretch, patient));
    if (result.failure && result.failure->stage == RunFailure::Stage::Crash && last > run.firstStep) {
      longest = 1;  // To learn which step crashes.
      continue;
    }
    if (took) took(run.firstStep, result);
    const bool hasEnded = !result.endedRows.empty() && std::ranges::count(result.endedRows, false) == 0;
    if (result.failure || result.isNotFinite || hasEnded) break;
    run.firstStep += std::ssize(result.steps);
    run.feeds = result.feeds;
    run.endedRows = result.endedRows;
  }
  return result;
}

std::vector<StepTokens> tokensByStep(const Timeline& timeline) {
  std::vector<StepTokens> tokens;
  for (const TimelineStep& step : timeline.steps) {
    if (step.hasFailed) break;
    tokens.emplace_back();
    for (const LoopRow& row : step.ran.rows) tokens.back().push_back(row.token);
  }
  return tokens;
}

LoopRun replayOf(const Timeline& timeline, int64_t firstStep, NamedData feeds, int64_t lastStep) {
  LoopRun run{.loop = timeline.loop,
              .feeds = std::move(feeds),
              .firstStep = firstStep,
              .lastStep = lastStep,
              .signal = timeline.signal};
  const std::vector<StepTokens> tokens =
      timeline.loop.choosesTokens() ? tokensByStep(timeline) : std::vector<StepTokens>();
  for (int64_t step = firstStep; step <= std::min(lastStep, std::ssize(tokens)); ++step)
    run.forced[step] = tokens[step - 1];
  return run;
}

RunResult diagnoseRun(Worker& worker, Timeline& timeline, int64_t step, const ModelPtr& model, const NamedData& feeds,
                      const Progress& progress) {
  const ProviderInfo provider = orThrow(worker.describe(timeline.config, progress));
  const FeedPlan plan{.given = feeds, .generateMissing = false};
  const AnalysisPtr analysis = orThrow(analyse(model, plan, provider.traits, {}, progress));
  const DiagnosedRunPtr run = orThrow(runAndDiagnose(worker, analysis, timeline.config, {}, progress));
  for (const Diagnostic& found : run->diagnostics) {
    if (found.severity == Severity::Error || found.code == codes::nonFinite)
      timeline.findings.push_back({step, model, found});
  }
  return run->result;
}

void addFailedStep(Worker& worker, Timeline& timeline, int64_t step, const LoopResult& result, bool explains,
                   const Progress& progress) {
  const auto dimsOf = [&](const std::string& name) {
    return result.feeds.contains(name) ? result.feeds.at(name).tensor.dims() : Dims();
  };
  timeline.steps.push_back(
      {.number = step,
       .ran = {.inputDims = dimsOf(timeline.input), .cacheDims = dimsOf(timeline.loop.inputWith(Role::Cache))},
       .hasFailed = true});
  timeline.ending = Timeline::Ending::Failure;
  const size_t known = timeline.findings.size();
  if (explains) diagnoseRun(worker, timeline, step, timeline.model, result.feeds, progress);
  if (timeline.findings.size() == known) {
    Diagnostic found{.code = codes::nonFinite, .message = "the step gives NaN or Inf"};
    if (result.failure) {
      found = {
          .code = codes::runtimeFailure,
          .message = explains ? "the step failed in the loop, but not when it was run again alone" : "the step fails",
          .node = result.failure->node,
          .runtimeName = "The runtime",
          .runtimeMessage = result.failure->message};
    }
    timeline.findings.push_back({step, timeline.model, std::move(found)});
  }
  // No token can be chosen from such logits.
  if (timeline.loop.choosesTokens()) timeline.findings[known].diagnostic.severity = Severity::Error;
}

double gapBetween(std::span<const float> expected, std::span<const float> actual) {
  if (expected.size() != actual.size()) return INFINITY;
  constexpr float suppressed = -1e4;  // Models rule tokens out with such scores.
  double lowest = INFINITY;
  double highest = -INFINITY;
  double gap = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] < suppressed && actual[i] < suppressed) continue;
    if (!std::isfinite(expected[i]) || !std::isfinite(actual[i])) return INFINITY;
    lowest = std::min<double>(lowest, expected[i]);
    highest = std::max<double>(highest, expected[i]);
    gap = std::max<double>(gap, std::abs(expected[i] - actual[i]));
  }
  // Rounding grows with the size of the values, however close together they lie.
  const double range = std::max({highest - lowest, std::abs(highest), std::abs(lowest)});
  return gap == 0 ? 0 : gap / range;
}

void spellOut(Timeline& timeline, const Progress& progress) {
  if (!timeline.loop.choosesTokens() || !hasTokenizer(*timeline.model)) return;
  std::set<int64_t> tokens;
  for (const TimelineStep& step : timeline.steps) {
    tokens.insert(step.otherTokens.begin(), step.otherTokens.end());
    for (const LoopRow& row : step.ran.rows) {
      tokens.insert(row.token);
      for (const Ranked& other : row.likeliest) tokens.insert(other.index);
    }
  }
  // A token's text can depend on the one before, so the new text is what the whole has beyond the prompt.
  std::vector<std::vector<int64_t>> texts;
  const auto newTokens = timeline.newTokens();
  for (size_t row = 0; row < timeline.prompts.size(); ++row) {
    texts.insert(texts.end(), {timeline.prompts[row], newTokens[row], timeline.prompts[row]});
    texts.back().insert(texts.back().end(), newTokens[row].begin(), newTokens[row].end());
  }
  Result<Spelling> spelling = spell(*timeline.model, texts, tokens, progress);
  if (!spelling && spelling.error().cancelled) throw spelling.error();
  if (!spelling) return timeline.notes.push_back(fmt::format("Tokens are shown as ids. {}.", spelling.error().message));
  timeline.pieces = std::move(spelling->pieces);
  for (size_t first = 0; first < texts.size(); first += 3) {
    const std::string& prompt = spelling->texts.at(first);
    const std::string& whole = spelling->texts.at(first + 2);
    timeline.promptTexts.push_back(prompt);
    timeline.newTexts.push_back(whole.starts_with(prompt) ? whole.substr(prompt.size()) : spelling->texts[first + 1]);
  }
}

}  // namespace onnxscope::decoding
