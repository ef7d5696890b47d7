#include "app/services/value_check.h"

#include <algorithm>

#include "app/services/explain/silent_values.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"

namespace onnxscope {

bool needsValueCheck(const DiagnosedRun& run) {
  return !run.result.failure && std::ranges::none_of(run.diagnostics, [](const Diagnostic& found) {
    const bool isWrongAnyway = found.severity == Severity::Error && found.code != codes::unknownFeed;
    return isWrongAnyway || explain::hasCode(found, {codes::nonFinite, codes::swallowedOverflow});
  });
}

Result<DiagnosedRunPtr> checkValues(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress) {
  if (!needsValueCheck(*run)) return run;
  DiagnosedRun checked = *run;
  explain::Investigation investigation{worker, checked, progress};
  return guarded([&]() -> DiagnosedRunPtr {
    explain::addSilentValueFaults(investigation);
    return std::make_shared<const DiagnosedRun>(checked);
  });
}

void explain::addSilentValueFaults(Investigation& investigation) {
  DiagnosedRun& run = investigation.run;
  // After Step, another run would have to load the whole model first.
  const bool mayRunAgain = !investigation.stepper || std::ranges::any_of(run.result.outputs, [](const auto& output) {
    return isUniform(output.second);
  });
  const bool isExplained = std::ranges::any_of(run.diagnostics, [](const Diagnostic& found) {
    return hasCode(found, {codes::constantOutput, codes::sharedScale, codes::maskValues});
  });
  // A model that cannot be stepped has simply shown nothing.
  auto found = Experiment::optional(guarded([&] {
                 auto overflow = findSwallowedOverflow(investigation);
                 return overflow || !mayRunAgain || isExplained ? overflow : findConstantOutput(investigation);
               })).value_or(std::nullopt);
  if (!found) return;
  fillPath(investigation.model(), *found);
  run.diagnostics.push_back(std::move(*found));
  std::ranges::stable_sort(run.diagnostics, {}, &Diagnostic::severity);
}

}  // namespace onnxscope
