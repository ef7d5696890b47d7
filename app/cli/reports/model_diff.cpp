#include "app/cli/reports/model_diff.h"

#include "app/cli/reports/long_lists.h"
#include "app/cli/terminal.h"

namespace onnxscope {

void printDiff(const ModelDiff& diff) {
  using terminal::print;
  using terminal::Style;
  using terminal::styled;
  constexpr size_t mostShown = 100;
  print(styled(diff.summary(), diff.changes.empty() ? Style::Success : Style::Bold));
  for (const ModelChange& change : firstOf(diff.changes, mostShown)) {
    const Style style = change.kind == ModelChange::Kind::Added     ? Style::Success
                        : change.kind == ModelChange::Kind::Removed ? Style::Muted
                                                                    : Style::Accent;
    print(fmt::format("  {} {}  {}", styled(fmt::format("{:<9}", kindName(change.kind)), style),
                      styled(diff.placeOf(change), Style::Bold), styled(diff.detailOf(change))));
  }
  printOmitted(diff.changes.size(), mostShown);
  for (const std::string& note : diff.notes) print(styled(note, Style::Muted));
}

}  // namespace onnxscope
