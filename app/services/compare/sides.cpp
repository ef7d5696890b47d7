#include "app/services/compare/sides.h"

#include <algorithm>

#include "app/services/compare/unordered.h"
#include "core/base/text.h"
#include "core/diff/matching.h"
#include "core/ops/ops.h"

namespace onnxscope {
namespace {

std::string fileName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

CompareRequest withReferenceModel(CompareRequest request) {
  if (!request.referenceModel) request.referenceModel = request.model;
  return request;
}

Lineage lineageOf(const Model& before, const Model& after, const Progress& progress) {
  std::optional<Lineage> ofEdits = lineageBetween(before, after);
  return ofEdits ? std::move(*ofEdits) : orThrow(matchLineage(before, after, progress));
}

// Only what the other configuration does not share.
std::string distinctText(const ProviderConfig& config, const ProviderConfig& other, const RuntimeTraits& traits) {
  std::string text = traits.name;
  if (config.runtimeLibrary != other.runtimeLibrary) text += ' ' + traits.version;
  if (!config.device.empty()) text += " on " + config.device;
  std::vector<std::string> settings;
  if (config.optimization != other.optimization && config.provider == other.provider)
    settings.push_back(fmt::format("optimisation: {}", optimizationName(config.optimization)));
  if (config.disabledPasses != other.disabledPasses && !config.disabledPasses.empty())
    settings.push_back("without " + listed(config.disabledPasses));
  return settings.empty() ? text : fmt::format("{} ({})", text, joined(settings));
}

}  // namespace

Sides::Sides(CompareRequest wanted, const Progress& progress)
    : request(withReferenceModel(std::move(wanted))),
      lineage(lineageOf(referenceModel(), model(), progress)),
      ports(model(), referenceModel(), lineage, request.isEditOfReference),
      counterparts_(model().valueSlots()) {
  if (isSaved()) {
    SavedOutputs file = readSavedOutputs(request.savedOutputs, model());
    saved = std::move(file.tensors);
    savedModules = std::move(file.modules);
  }
  for (const ValueId id : model().allValues()) counterparts_[id.index] = lineage.values.origin(id);
  for (const auto* pairs : {&ports.inputs, &ports.outputs})
    for (const auto& [ours, theirs] : *pairs)
      if (ours && theirs) counterparts_[ours.index] = theirs;
}

bool Sides::hasSavedInnerValues() const {
  return std::ranges::any_of(saved, [&](const auto& entry) {
    const ValueId id = model().findValue(entry.first);
    return model().producer(id) && !model().isGraphOutput(id);
  });
}

std::optional<Datum> Sides::steppedReference(ValueId id, const Progress& progress) const {
  if (const auto paired = arrayOfValue.find(id); paired != arrayOfValue.end())
    return orThrow(savedModules.file->read(paired->second));
  if (isSaved()) {
    const auto found = saved.find(model().value(id).name);
    return found == saved.end() ? std::nullopt : std::optional(found->second);
  }
  const ValueId former = counterpart(id);
  return former ? Experiment::optional(reference->value(former, progress)) : std::nullopt;
}

std::optional<Datum> Sides::steppedActual(ValueId id, const Progress& progress) const {
  return Experiment::optional(actual->value(id, progress));
}

double Sides::toleranceAt(ValueId id) const {
  return request.tolerance.value_or(std::max(tolerances.of(id), referenceTolerances.of(counterpart(id))));
}

// A tensor may hold nothing but rounding, which its values cannot show, though its operator can. Runtimes approximate
// the tails of some functions only to a distance, and one sum may cancel to other remainders on another runtime.
double Sides::leastScaleOf(ValueId id) const {
  if (hasTwoModels() && request.config == request.referenceConfig) return 0;
  for (int steps = 0; steps < 8 && model().producer(id); ++steps) {
    const Node& node = model().node(model().producer(id));
    if (ops::isAnyOf(node, {"Gelu", "Mish", "Sigmoid", "Softplus", "Swish"})) return 1e-2;
    if (ops::isAnyOf(node, {"ReduceMean", "ReduceSum", "Sub"})) return hasTwoModels() || isSaved() ? 0 : 1e-3;
    if (!ops::has(node, ops::View | ops::Rearranges | ops::Copies | ops::Casts)) break;
    id = node.input(0);
  }
  return 0;
}

// Runs are given one order, but saved outputs cannot be run again.
Difference Sides::differenceAt(ValueId id, const ValuePair& pair) const {
  const ValuePair ordered = isSaved() ? inOneOrder(model(), id, pair) : pair;
  return differenceBetween(ordered.reference, ordered.actual, toleranceAt(id), leastScaleOf(id));
}

std::vector<std::optional<Difference>> Sides::steppedDifferences(std::span<const ValueId> ids,
                                                                 const Progress& progress) const {
  if (!isSaved()) {
    std::vector<ComparedValues> pairs;
    for (const ValueId id : ids) pairs.push_back({id, counterpart(id), toleranceAt(id), leastScaleOf(id)});
    auto differences = Experiment::optional(actual->differencesFrom(*reference, pairs, progress));
    return differences ? std::move(*differences) : std::vector<std::optional<Difference>>(ids.size());
  }
  std::vector<std::optional<Difference>> differences;
  for (const ValueId id : ids) {
    const std::optional<Datum> expected = steppedReference(id, progress);
    const std::optional<Datum> got = expected ? steppedActual(id, progress) : std::nullopt;
    std::optional<Difference>& difference = differences.emplace_back();
    if (got) difference = differenceAt(id, {*expected, *got});
  }
  return differences;
}

std::map<ValueId, ValuePair> Sides::pairOutputs(const Model& ran, const NamedData& ofReference,
                                                const NamedData& ofActual) const {
  std::map<ValueId, ValuePair> pairs;
  for (const ValueId id : ran.mainGraph().outputs) {
    if (!counterpart(id)) continue;
    const auto expected = ofReference.find(referenceModel().value(counterpart(id)).name);
    const auto got = ofActual.find(model().value(id).name);
    if (expected != ofReference.end() && got != ofActual.end()) pairs[id] = {expected->second, got->second};
  }
  return pairs;
}

void nameSides(const CompareRequest& request, Worker& worker, const Progress& progress, Comparison& comparison) {
  const auto text = [&](const ProviderConfig& config, const ProviderConfig& other) {
    return distinctText(config, other, orThrow(worker.describe(config, progress)).traits);
  };
  std::string& reference = comparison.referenceName;
  std::string& actual = comparison.actualName;
  if (!request.savedOutputs.empty()) {
    reference = fileName(request.savedOutputs);
    actual = text(request.config, request.config);
    return;
  }
  reference = text(request.referenceConfig, request.config);
  actual = text(request.config, request.referenceConfig);
  if (request.referenceModel != request.model) {
    const std::string& path = request.model->path();
    const std::string& referencePath = request.referenceModel->path();
    const bool needsFolders = fileName(path) == fileName(referencePath);
    const bool runtimesDiffer = reference != actual;
    const auto named = [&](const std::string& edited, const std::string& file, const std::string& runtime) {
      const std::string name = request.isEditOfReference ? edited : needsFolders ? file : fileName(file);
      return runtimesDiffer ? fmt::format("{} on {}", name, runtime) : name;
    };
    reference = named("the original", referencePath, reference);
    actual = named("the edited model", path, actual);
  }
  if (reference == actual) reference += " (reference)";
}

}  // namespace onnxscope
