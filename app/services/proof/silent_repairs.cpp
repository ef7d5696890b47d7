#include "app/services/proof/silent_repairs.h"

#include <algorithm>

#include "app/services/diagnosed_run.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/silent/silent.h"

namespace onnxscope {
namespace {

ptrdiff_t nodesInFloat32(const Model& model, const Shapes& shapes) {
  return std::ranges::count_if(
      model.allNodes(), [&](NodeId id) { return shapes.of(model.node(id).output(0)).element == ElementType::Float32; });
}

bool hasHalves(const Model& model, const Shapes& shapes) {
  return std::ranges::any_of(model.allValues(),
                             [&](ValueId id) { return shapes.of(id).element == ElementType::Float16; });
}

// Only stepping shows such an overflow, so that is done only for an edit that may have been made for one.
bool widensSwallowedOverflow(const Trial& trial, const AnalysisPtr& original, const ProviderConfig& config) {
  if (!hasHalves(trial.original(), *trial.originalShapes) ||
      nodesInFloat32(trial.edited(), *trial.editedShapes) <= nodesInFloat32(trial.original(), *trial.originalShapes))
    return false;
  const auto stepped =
      Experiment::optional(stepAndDiagnose(trial.worker, original, config, {}, trial.experiment.quiet()));
  return stepped && std::ranges::count((*stepped)->diagnostics, codes::swallowedOverflow, &Diagnostic::code) > 0;
}

}  // namespace

std::string repairedSilentFault(const Trial& trial, const AnalysisPtr& original, const ProviderConfig& config) {
  AnalysisPtr edited;
  for (const Diagnostic& found : original->diagnostics) {
    if (!isSilentFault(found)) continue;
    if (!edited)
      edited =
          orThrow(analyse(trial.request.edited, {}, original->runtime, trial.editedShapes, trial.experiment.quiet()));
    const auto countIn = [&](const Analysis& analysis) {
      return std::ranges::count(analysis.diagnostics, found.code, &Diagnostic::code);
    };
    if (countIn(*edited) < countIn(*original)) return found.code;
  }
  return widensSwallowedOverflow(trial, original, config) ? codes::swallowedOverflow : "";
}

}  // namespace onnxscope
