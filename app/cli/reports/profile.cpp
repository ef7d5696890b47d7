#include "app/cli/reports/profile.h"

#include "app/cli/terminal.h"

namespace onnxscope {
namespace {

constexpr size_t mostRows = 10;

void printRows(const Profile& profile, std::string_view title, const std::vector<ProfileRow>& rows) {
  using namespace terminal;
  if (rows.empty()) return;
  print(styled(title, Style::Bold));
  for (const ProfileRow& row : std::span(rows).first(std::min(rows.size(), mostRows)))
    print(fmt::format("  {:>9} {:5.1f}%  {}  {}", durationText(row.seconds), 100 * profile.shareOf(row.seconds),
                      styled(row.name), styled(row.detail, Style::Muted)));
  if (rows.size() > mostRows) print(styled(fmt::format("  and {} more", rows.size() - mostRows), Style::Muted));
}

}  // namespace

void printProfile(const Profile& profile) {
  terminal::print(profile.summary());
  printRows(profile, "Slowest nodes", profile.nodes);
  printRows(profile, "By operator", profile.operators);
  printRows(profile, "By module", profile.modules);
}

}  // namespace onnxscope
