#include "app/cli/reports/profile.h"

#include "app/cli/reports/bars.h"
#include "app/cli/reports/long_lists.h"
#include "app/cli/terminal.h"

namespace onnxscope {
namespace {

constexpr size_t mostRows = 10;

void printRows(const Profile& profile, std::string_view title, const std::vector<ProfileRow>& rows) {
  using namespace terminal;
  if (rows.empty()) return;
  print(styled(title, Style::Bold));
  for (const ProfileRow& row : firstOf(rows, mostRows)) {
    print(fmt::format("  {:>9} {:5.1f}% {} {}  {}", durationText(row.seconds), 100 * profile.shareOf(row.seconds),
                      styled(barText(row.seconds / rows.front().seconds, 10), Style::Accent), styled(row.name),
                      styled(row.detail, Style::Muted)));
  }
  printOmitted(rows.size(), mostRows);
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

}  // namespace

void printProfile(const Profile& profile) {
  terminal::print(terminal::styled(profile.timing.summary(), terminal::Style::Bold));
  terminal::print(profile.summary());
  printRows(profile, "Slowest nodes", profile.nodes);
  printRows(profile, "By operator", profile.operators);
  printRows(profile, "By module", profile.families);
  if (profile.sweep) printSweep(*profile.sweep);
}

}  // namespace onnxscope
