#include "app/cli/reports/profile.h"

#include "app/cli/reports/bars.h"
#include "app/cli/terminal.h"
#include "core/base/guarded.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

constexpr size_t mostRows = 10;

void printRows(const Profile& profile, std::string_view title, const std::vector<ProfileRow>& rows) {
  using namespace terminal;
  if (rows.empty()) return;
  print(styled(title, Style::Bold));
  for (const ProfileRow& row : std::span(rows).first(std::min(rows.size(), mostRows))) {
    print(fmt::format("  {:>9} {:5.1f}% {} {}  {}", durationText(row.seconds), 100 * profile.shareOf(row.seconds),
                      styled(barText(row.seconds / rows.front().seconds, 10), Style::Accent), styled(row.name),
                      styled(row.detail, Style::Muted)));
  }
  if (rows.size() > mostRows) print(styled(fmt::format("  and {} more", rows.size() - mostRows), Style::Muted));
}

void printSweep(const Sweep& sweep) {
  using namespace terminal;
  double slowest = 0;
  for (const SweepPoint& point : sweep.points) slowest = std::max(slowest, point.timing.median);
  print(styled("By " + sweep.symbol, Style::Bold));
  print(styled(fmt::format("  {:>9} {:>9} {:>9} {:>5}", "size", "median", "95th", "runs"), Style::Muted));
  for (const auto& [size, sizes, timing, problem] : sweep.points) {
    if (timing.runs == 0) {
      print(fmt::format("  {:>9}  {}", size, styled("not timed: " + problem, Style::Warning)));
    } else {
      print(fmt::format("  {:>9} {:>9} {:>9} {:>5} {}", size, durationText(timing.median),
                        durationText(timing.percentile95), timing.runs,
                        styled(barText(timing.median / slowest, 30), Style::Accent)));
    }
  }
}

struct SweepOption {
  const Symbol* symbol;
  std::vector<int64_t> sizes;
};

// NAME or NAME=SIZES, where the name may hold "=".
SweepOption parseSweepOption(const Analysis& analysis, std::string_view text) {
  const Shapes& shapes = *analysis.symbolic;
  const size_t equals = shapes.findSymbol(text) != nullptr ? text.npos : text.rfind('=');
  const Symbol* symbol = shapes.findSymbol(text.substr(0, equals));
  if (symbol == nullptr || symbol->axes.empty()) {
    std::vector<std::string> names;
    for (const Symbol& each : shapes.symbols()) {
      if (!each.axes.empty()) names.push_back(each.identifier);
    }
    refuse("--sweep {}: the inputs have no such symbol; they have {}", text, names.empty() ? "none" : listed(names));
  }
  if (equals == text.npos) return {symbol, usualSweepSizes(analysis, *symbol)};
  const auto sizes = parseSweepSizes(text.substr(equals + 1));
  if (!sizes) refuse("--sweep {}: {}", text, sizes.error().message);
  return {symbol, *sizes};
}

}  // namespace

std::optional<Profile> requestedProfile(const Options& options, Worker& worker, const DiagnosedRun& run) {
  if (!options.profile) return {};
  const Analysis& analysis = *run.analysis;
  const SweepOption swept = options.sweep.empty() ? SweepOption{} : parseSweepOption(analysis, options.sweep);
  if (run.result.failure) return {};
  Profile profile = summariseProfile(analysis.model, analysis.symbolic, run.result);
  const Progress progress = terminal::progress();
  profile.timing = orThrow(timeRuns(worker, analysis.model, run.feeds.data, run.config, options.runs, progress));
  if (swept.symbol != nullptr)
    profile.sweep = orThrow(sweep(worker, analysis, run.config, *swept.symbol, swept.sizes, options.runs, progress));
  return profile;
}

void printProfile(const Profile& profile) {
  terminal::print(terminal::styled(profile.timing.summary(), terminal::Style::Bold));
  terminal::print(profile.summary());
  printRows(profile, "Slowest nodes", profile.nodes);
  printRows(profile, "By operator", profile.operators);
  printRows(profile, "By module", profile.families);
  if (profile.sweep) printSweep(*profile.sweep);
}

}  // namespace onnxscope
