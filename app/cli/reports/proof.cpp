#include "app/cli/reports/proof.h"

#include "app/cli/terminal.h"

namespace onnxscope {
namespace {

std::string_view outcomeName(ProofStep::Outcome outcome) {
  constexpr std::array names{"passed", "failed", "skipped", "differs"};
  return names.at(static_cast<size_t>(outcome));
}

}  // namespace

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

Json proofJson(const Proof& proof) {
  Json steps = Json::array();
  for (const ProofStep& step : proof.steps)
    steps.push_back({{"title", step.title}, {"outcome", outcomeName(step.outcome)}, {"detail", step.detail}});
  return steps;
}

}  // namespace onnxscope
