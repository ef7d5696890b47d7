#include "app/cli/reports/model_diff.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"

namespace onnxscope {

void printDiff(const ModelDiff& diff) {
  using terminal::print;
  using terminal::Style;
  using terminal::styled;
  constexpr int64_t mostShown = 100;
  print(styled(diff.summary(), diff.changes.empty() ? Style::Success : Style::Bold));
  for (const ModelChange& change : std::span(diff.changes).first(std::min(mostShown, std::ssize(diff.changes)))) {
    const Style style = change.kind == ModelChange::Kind::Added     ? Style::Success
                        : change.kind == ModelChange::Kind::Removed ? Style::Muted
                                                                    : Style::Accent;
    print(fmt::format("  {} {}  {}", styled(fmt::format("{:<9}", kindName(change.kind)), style),
                      styled(diff.placeOf(change), Style::Bold), styled(diff.detailOf(change))));
  }
  if (std::ssize(diff.changes) > mostShown)
    print(fmt::format("  and {}; --json lists them all", counted(std::ssize(diff.changes) - mostShown, "more change")));
  for (const std::string& note : diff.notes) print(styled(note, Style::Muted));
}

}  // namespace onnxscope
