#include "app/cli/reports/changes.h"

#include "app/cli/reports/long_lists.h"
#include "app/cli/terminal.h"

namespace onnxscope {

using terminal::print;
using terminal::Style;
using terminal::styled;

void printChanges(const std::vector<Change>& changes, size_t mostShown) {
  for (const Change& change : firstOf(changes, mostShown)) {
    print("  " + styled(change.subject, Style::Bold));
    if (!change.before.empty()) print("    " + styled("- " + change.before, Style::Muted));
    if (!change.after.empty()) print("    " + styled("+ " + change.after, Style::Accent));
  }
  printOmitted(changes.size(), mostShown);
}

}  // namespace onnxscope
