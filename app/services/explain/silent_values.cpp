#include "app/services/explain/silent_values.h"

#include <algorithm>

#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/tensor/statistics.h"

namespace onnxscope::explain {
namespace {

std::optional<Diagnostic> firstSilentFault(Investigation& investigation) {
  const DiagnosedRun& run = investigation.run;
  // After Step, another run would have to load the whole model first.
  const auto isFlat = [](const auto& output) { return isUniform(output.second); };
  const bool mayRunAgain = !investigation.stepper || std::ranges::any_of(run.result.outputs, isFlat);
  const bool isForeseen = std::ranges::any_of(run.diagnostics, [](const Diagnostic& found) {
    return hasCode(found, {codes::constantOutput, codes::sharedScale, codes::maskValues});
  });
  if (auto overflow = findSwallowedOverflow(investigation)) return overflow;
  return mayRunAgain && !isForeseen ? findConstantOutput(investigation) : std::nullopt;
}

}  // namespace

bool mayHideFault(const DiagnosedRun& run) {
  return !run.result.failure && std::ranges::none_of(run.diagnostics, [](const Diagnostic& found) {
    const bool isWrongAnyway = found.severity == Severity::Error && found.code != codes::unknownFeed;
    return isWrongAnyway || hasCode(found, {codes::nonFinite, codes::swallowedOverflow});
  });
}

void findSilentValues(Investigation& investigation) {
  if (!mayHideFault(investigation.run)) return;
  // A model that cannot be stepped has simply shown nothing.
  auto found = Experiment::optional(guarded([&] { return firstSilentFault(investigation); })).value_or(std::nullopt);
  if (!found) return;
  fillPath(investigation.model(), *found);
  investigation.run.diagnostics.push_back(std::move(*found));
  std::ranges::stable_sort(investigation.run.diagnostics, {}, &Diagnostic::severity);
}

void findOverflowBehindOptimizerFault(Investigation& investigation) {
  Diagnostics& diagnostics = investigation.run.diagnostics;
  if (diagnostics.front().code != codes::optimizerFault) return;
  auto found =
      Experiment::optional(guarded([&] { return findSwallowedOverflow(investigation); })).value_or(std::nullopt);
  if (!found) return;
  fillPath(investigation.model(), *found);
  std::vector<Fix>& fixes = diagnostics.front().fixes;
  fixes.insert(fixes.begin(), found->fixes.begin(), found->fixes.end());
  diagnostics.insert(diagnostics.begin() + 1, std::move(*found));
}

bool isUniform(const Datum& value) {
  if (!value.isTensor() || value.tensor.count() < 2 || value.tensor.type() == ElementType::String) return false;
  const Statistics statistics = statisticsOf(value.tensor);
  return statistics.finite == value.tensor.count() && statistics.min == statistics.max;
}

}  // namespace onnxscope::explain
