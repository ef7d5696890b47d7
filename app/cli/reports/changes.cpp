#include "app/cli/reports/changes.h"

#include "app/cli/terminal.h"
#include "core/base/result.h"
#include "core/base/text.h"

namespace onnxscope {

using terminal::print;
using terminal::Style;
using terminal::styled;

void printChanges(const std::vector<Change>& changes) {
  constexpr int64_t mostShown = 40;
  for (int64_t i = 0; i < std::min(mostShown, std::ssize(changes)); ++i) {
    const Change& change = changes[i];
    print("  " + styled(change.subject, Style::Bold));
    if (!change.before.empty()) print("    " + styled("- " + change.before, Style::Muted));
    if (!change.after.empty()) print("    " + styled("+ " + change.after, Style::Accent));
  }
  if (std::ssize(changes) > mostShown) {
    print(fmt::format("  and {}; --json lists them all", counted(std::ssize(changes) - mostShown, "more change")));
  }
}

}  // namespace onnxscope
