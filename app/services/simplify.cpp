#include "app/services/simplify.h"

#include <algorithm>

#include "app/services/proof/equivalence.h"
#include "app/services/sample_runs.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diagnose/evidence/axis_links.h"
#include "core/model/weight_data.h"
#include "core/shapes/infer.h"
#include "providers/api/stopwatch.h"
#include "providers/eigen/evaluator.h"

namespace onnxscope {
namespace {

// People give one name to lengths that they feed differently, and the original often survives that.
bool sharesNamesOnlyWhereNeeded(const Model& model, const Progress& progress) {
  std::map<std::string_view, std::vector<Place>> axesByName;
  for (const ValueId input : model.feedInputs()) {
    const auto& shape = model.value(input).declared.shape;
    for (int axis = 0; shape && axis < std::ssize(*shape); ++axis)
      if (!(*shape)[axis].name.empty()) axesByName[(*shape)[axis].name].push_back({input, axis});
  }
  std::erase_if(axesByName, [](const auto& entry) { return entry.second.size() < 2; });
  if (axesByName.empty()) return true;
  const ShapesPtr fresh = orThrow(
      inferShapes(model, {InferenceOptions::Symbols::FreshPerDynamicAxis}, {.isCancelled = progress.isCancelled}));
  const AxisLinks links(model, *fresh);
  return std::ranges::all_of(axesByName, [&](const auto& entry) { return links.groupsOf(entry.second).size() == 1; });
}

SimplifyOptions optionsFor(const ModelPtr& model, const Progress& progress) {
  return {.evaluate = eigen::evaluate, .trustsAxisNames = sharesNamesOnlyWhereNeeded(*model, progress)};
}

ProvenSimplification simplifyWithFallback(Worker& worker, const ModelPtr& model, const FeedPlan& plan,
                                          const ProviderConfig& config, const Progress& progress) {
  EquivalenceProver prover(worker, model, plan, config, progress);
  const Stopwatch clock;
  SimplifyOptions options = optionsFor(model, progress);
  ProvenSimplification result{.simplification = orThrow(simplify(model, options, progress))};
  result.seconds = clock.seconds();
  if (result.simplification.steps.empty()) return result;
  result.proof = orThrow(prover.prove(result.simplification.model));
  if (result.proof.holds()) return result;

  const ProofStep& failed = *std::ranges::find(result.proof.steps, ProofStep::Outcome::Failed, &ProofStep::outcome);
  result.caution = "Fusions and arithmetic on constants were left out. With them: " + failed.detail;
  options.mayRoundDifferently = false;
  result.simplification = orThrow(simplify(model, options, progress));
  result.proof = orThrow(prover.prove(result.simplification.model));
  return result;
}

}  // namespace

Result<Simplification> simplifyModel(const ModelPtr& model, const Progress& progress) {
  return guarded([&] { return orThrow(simplify(model, optionsFor(model, progress), progress)); });
}

Result<ProvenSimplification> simplifyAndProve(Worker& worker, const ModelPtr& model, const FeedPlan& plan,
                                              const ProviderConfig& config, const Samples& samples,
                                              const Progress& progress) {
  return guarded([&] {
    ProvenSimplification result = simplifyWithFallback(worker, model, plan, config, progress);
    const ProofRequest request{
        .original = model, .edited = result.simplification.model, .config = config, .samples = samples};
    for (ProofStep& step : orThrow(proveOnSamples(worker, request, progress)))
      result.proof.steps.push_back(std::move(step));
    return result;
  });
}

std::string savingsText(const Model& original, const Model& simplified) {
  return fmt::format("{} and {} of weights are now {} and {}", counted(std::ssize(original.allNodes()), "node"),
                     byteSizeText(weightBytes(original)), counted(std::ssize(simplified.allNodes()), "node"),
                     byteSizeText(weightBytes(simplified)));
}

std::string omissionText(const Simplification::Omission& omission) {
  return fmt::format("{0}: needs opset {1}, which `edit --opset {1}` gives, and may then apply in {2}", omission.title,
                     omission.opset, counted(omission.count, "place"));
}

}  // namespace onnxscope
