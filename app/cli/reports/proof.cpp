#include "app/cli/reports/proof.h"

#include "app/cli/terminal.h"
#include "app/services/reports/edit_json.h"

namespace onnxscope {

void printProof(const Proof& proof) {
  using terminal::Style;
  using terminal::styled;
  constexpr std::array styles{Style::Success, Style::Failure, Style::Muted, Style::Warning};
  for (const ProofStep& step : proof.steps) {
    terminal::print(
        styled(fmt::format("{:8}", outcomeName(step.outcome)), styles.at(static_cast<size_t>(step.outcome))) +
        styled(step.title) + styled(step.detail.empty() ? "" : ": " + step.detail, Style::Muted));
  }
}

}  // namespace onnxscope
