#include "app/services/timing.h"

#include <algorithm>

#include "app/services/plan_edits.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/shapes/requirement_text.h"
#include "core/shapes/usual_sizes.h"
#include "providers/api/stopwatch.h"

namespace onnxscope {
namespace {

constexpr int fewestTimedRuns = 3;
constexpr int mostTimedRuns = 100;
constexpr double secondsForTiming = 3;
constexpr double secondsForSweepPoint = 1;
constexpr size_t mostSweepSizes = 64;
constexpr int64_t largestSweepSize = int64_t{1} << 31;

Result<Timing> timeWithin(double budget, Worker& worker, const ModelPtr& model, const NamedData& feeds,
                          const ProviderConfig& config, int runs, const Progress& progress) {
  const auto lastOf = [&](int repeats) -> Result<double> {
    const auto run = worker.run(model, feeds, config, {.repeats = repeats}, {.isCancelled = progress.isCancelled});
    if (!run) return fail(run.error());
    if (run->failure) return fail("{}", run->failure->message);
    return run->runSeconds;
  };
  progress.report("Warming up");
  // The first run allocates, and the second settles on a plan for its buffers.
  const Result<double> warm = lastOf(2);
  if (!warm) return fail(warm.error());
  // The processor's caches and threads go cold between two requests, which would show in a very short run.
  const int repeats = *warm < 5e-3 ? 2 : 1;
  std::vector<double> seconds;
  const Stopwatch clock;
  const auto shareDone = [&] {
    const auto done = static_cast<double>(seconds.size());
    if (runs > 0) return done / runs;
    return std::min(done / fewestTimedRuns, std::max(done / mostTimedRuns, clock.seconds() / budget));
  };
  while (shareDone() < 1) {
    progress.report("Timing", shareDone());
    const Result<double> time = lastOf(repeats);
    if (!time) return fail(time.error());
    seconds.push_back(*time);
  }
  return timingOf(std::move(seconds));
}

// The current sizes, without those that follow the symbol. Sizes that are free to choose are small, so one that moves
// far when the symbol does must be following it.
Sizes sizesThatStay(const Analysis& analysis, const Symbol& swept, const Progress& progress) {
  constexpr int64_t far = 1024;
  const Sizes& current = analysis.feedShapes.sizes;
  Sizes staying = current;
  for (const auto& [other, size] : current) {
    if (other == swept.identifier || !current.contains(swept.identifier) || progress.cancelled()) continue;
    Sizes tried = current;
    tried.erase(other);
    tried[swept.identifier] += far;
    const std::optional<Sizes> found = usualSizes(*analysis.model, *analysis.symbolic, tried);
    if (found && found->contains(other) && found->at(other) >= size + far / 64) staying.erase(other);
  }
  return staying;
}

std::string brokenRequirement(const Analysis& analysis, const Sizes& sizes) {
  for (const Requirement& requirement : analysis.symbolic->requirements()) {
    if (requirement.condition.evaluate(sizes) == Truth::No)
      return requirementSentence(*analysis.model, *analysis.symbolic, requirement.condition);
  }
  return {};
}

}  // namespace

std::string Timing::summary() const {
  return fmt::format("Median {} and 95th percentile {} in {}.", durationText(median), durationText(percentile95),
                     counted(runs, "run"));
}

Timing timingOf(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const size_t count = seconds.size();
  return {.runs = static_cast<int>(count),
          .median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
          .percentile95 = seconds[(count * 95 + 99) / 100 - 1],
          .fastest = seconds.front()};
}

Result<Timing> timeRuns(Worker& worker, const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config,
                        int runs, const Progress& progress) {
  return timeWithin(secondsForTiming, worker, model, feeds, config, runs, progress);
}

Result<std::vector<int64_t>> parseSweepSizes(std::string_view text) {
  std::set<int64_t> sizes;
  for (size_t at = text.find_first_not_of(", "); at != text.npos; at = text.find_first_not_of(", ", at)) {
    const std::string_view word = text.substr(at, text.find_first_of(", ", at) - at);
    const int64_t size = numberFrom<int64_t>(word).value_or(-1);
    if (size < 0 || size > largestSweepSize)
      return fail("a size is a whole number from 0 to {}, not \"{}\"", largestSweepSize, word);
    sizes.insert(size);
    at += word.size();
  }
  if (sizes.empty() || sizes.size() > mostSweepSizes)
    return fail("a sweep takes from 1 to {} sizes, such as 1, 8, 64", mostSweepSizes);
  return std::vector(sizes.begin(), sizes.end());
}

std::vector<int64_t> usualSweepSizes(const Analysis& analysis, const Symbol& symbol) {
  const auto size = analysis.feedShapes.sizes.find(symbol.identifier);
  const int64_t current = size == analysis.feedShapes.sizes.end() ? 1 : std::min(size->second, largestSweepSize / 4);
  if (current >= 128) return {current, 2 * current, 3 * current, 4 * current};
  const bool isBatch = !symbol.axes.empty() && symbol.axes.front().index == 0;
  return isBatch ? std::vector<int64_t>{1, 2, 4, 8, 16} : std::vector<int64_t>{1, 16, 32, 64, 128, 256};
}

Result<Sweep> sweep(Worker& worker, const Analysis& analysis, const ProviderConfig& config, const Symbol& symbol,
                    std::span<const int64_t> sizes, int runs, const Progress& progress) {
  const Model& model = *analysis.model;
  const Shapes& symbolic = *analysis.symbolic;
  Sizes fixed = sizesThatStay(analysis, symbol, progress);
  Sweep result{symbol.identifier};
  for (const int64_t size : sizes) {
    progress.report(fmt::format("Timing {} = {}", symbol.identifier, size),
                    static_cast<double>(result.points.size()) / static_cast<double>(sizes.size()));
    fixed[symbol.identifier] = size;
    SweepPoint& point =
        result.points.emplace_back(SweepPoint{size, usualSizes(model, symbolic, fixed).value_or(fixed)});
    point.problem = brokenRequirement(analysis, point.sizes);
    if (!point.problem.empty()) continue;
    const FeedPlan plan = withSizes(analysis.plan, model, symbolic, point.sizes);
    const Result<Timing> timing = makeFeeds(model, symbolic, plan).and_then([&](const Feeds& feeds) {
      return timeWithin(secondsForSweepPoint, worker, analysis.model, feeds.data, config, runs,
                        {.isCancelled = progress.isCancelled});
    });
    if (progress.cancelled()) return cancelled();
    if (timing) {
      point.timing = *timing;
    } else {
      point.problem = timing.error().message;
    }
  }
  return result;
}

std::string durationText(double seconds) {
  if (seconds >= 0.9995) return fmt::format("{:.2f} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.0f} µs", seconds * 1e6);
}

}  // namespace onnxscope
