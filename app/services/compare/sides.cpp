#include "app/services/compare/sides.h"

#include "core/base/text.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

std::string fileName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

CompareRequest withReferenceModel(CompareRequest request) {
  if (!request.referenceModel) request.referenceModel = request.model;
  return request;
}

// Arrays go by name. Those of numpy.savez(path, *outputs), and a lone array for a lone output, go by position.
NamedData readSaved(const std::string& path, const Model& model) {
  NamedData saved = orThrow(readNpz(path));
  const std::vector<ValueId>& outputs = model.mainGraph().outputs;
  std::vector<std::string> wanted;
  bool isMatched = false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = wanted.emplace_back(model.value(outputs[i]).name);
    std::vector<Datum> items;
    while (const auto item = saved.extract(fmt::format("{}/{}", name, items.size()))) items.push_back(item.mapped());
    if (!items.empty()) saved.try_emplace(name, Datum::Kind::Sequence, std::move(items));
    const bool isLone = outputs.size() == 1 && saved.size() == 1 && !model.findValue(saved.begin()->first);
    if (const auto array = saved.extract(isLone ? std::string(saved.begin()->first) : fmt::format("arr_{}", i)))
      saved.try_emplace(name, array.mapped());
    isMatched |= saved.contains(name);
  }
  std::vector<std::string> strangers;
  for (const auto& [name, datum] : saved)
    if (!model.findValue(name)) strangers.push_back(name);
  if (!isMatched || !strangers.empty())
    refuse("{} holds {}, but the model's outputs are {}", path,
           strangers.empty() ? "none of the outputs" : listed(strangers), listed(wanted));
  return saved;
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

Sides::Sides(CompareRequest wanted)
    : request(withReferenceModel(std::move(wanted))),
      counterparts(referenceModel(), model(), request.referenceModel != request.model && !request.isEditOfReference) {
  if (isSaved()) saved = readSaved(request.savedOutputs, model());
  if (request.referenceModel == request.model) referenceFeeds = request.feeds;
  for (const auto& [name, datum] : request.feeds)
    if (const ValueId input = counterparts.former(model().findValue(name)))
      referenceFeeds[referenceModel().value(input).name] = datum;
}

std::optional<Datum> Sides::steppedReference(ValueId id, const Progress& progress) const {
  if (isSaved()) {
    const auto found = saved.find(model().value(id).name);
    return found == saved.end() ? std::nullopt : std::optional(found->second);
  }
  const ValueId former = counterparts.former(id);
  return former ? Experiment::optional(reference->value(former, progress)) : std::nullopt;
}

std::optional<Datum> Sides::steppedActual(ValueId id, const Progress& progress) const {
  return Experiment::optional(actual->value(id, progress));
}

std::map<ValueId, ValuePair> Sides::pairOutputs(const Model& ran, const NamedData& ofReference,
                                                const NamedData& ofActual) const {
  std::map<ValueId, ValuePair> pairs;
  const std::vector<ValueId>& ours = model().mainGraph().outputs;
  const std::vector<ValueId>& theirs = referenceModel().mainGraph().outputs;
  const std::vector<ValueId>& outputs = ran.mainGraph().outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    ValueId former = counterparts.former(outputs[i]);
    // An output that was renamed, or that an edit put a node in front of, is still in its place.
    const bool isInPlace = i < ours.size() && ours.size() == theirs.size();
    if (isInPlace && !referenceModel().isGraphOutput(former)) former = theirs[i];
    if (!former) continue;
    const auto expected = ofReference.find(referenceModel().value(former).name);
    const auto got = ofActual.find(model().value(outputs[i]).name);
    if (expected != ofReference.end() && got != ofActual.end()) pairs[outputs[i]] = {expected->second, got->second};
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
