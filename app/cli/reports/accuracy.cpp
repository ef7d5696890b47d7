#include "app/cli/reports/accuracy.h"

#include "app/cli/reports/long_lists.h"
#include "app/cli/terminal.h"
#include "core/model/model.h"

namespace onnxscope {

void printCulprits(const Model& converted, const std::vector<Culprit>& culprits) {
  using terminal::print;
  using terminal::styled;
  constexpr size_t mostPrinted = 10;
  for (const Culprit& culprit : firstOf(culprits, mostPrinted)) {
    const std::string harm = culprit.samples > 0 ? decibelText(culprit.snrDb) : "";
    const bool tensorNamesNode = !culprit.node || culprit.tensor.starts_with(converted.displayName(culprit.node));
    const std::string place = tensorNamesNode ? "" : " at " + converted.displayName(culprit.node);
    print(
        fmt::format("  {:>10}  {}", harm, styled(fmt::format("{} ({}{})", culprit.tensor, culprit.kindText(), place))));
    if (culprit.why.empty()) continue;
    print(fmt::format("{:14}{}", "",
                      styled(fmt::format("{}: {}", reasonText(culprit.reason), culprit.why), terminal::Style::Muted)));
  }
  printOmitted(culprits.size(), mostPrinted);
}

}  // namespace onnxscope
