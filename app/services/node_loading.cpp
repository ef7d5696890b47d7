#include "app/services/node_loading.h"

#include "core/diagnose/refusals/node_loader.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

Refusal::Kind kindOfRefusal(std::string_view message) {
  const auto says = [&](std::string_view phrase) { return message.find(phrase) != std::string_view::npos; };
  if (says("No Op registered for") || says("is not a registered function/op") || says("No opset import for domain"))
    return Refusal::Kind::UnknownOperator;
  if (says("Could not find an implementation for") || says("Failed to find kernel for")) return Refusal::Kind::NoKernel;
  return Refusal::Kind::Other;
}

}  // namespace

NodeLoaderPtr nodeLoaderFor(std::shared_ptr<Worker> worker, const ProviderConfig& config) {
  // Other devices take or leave a node by its shapes and its neighbours.
  if (!capabilitiesOf(config).loadsNodesAlone || !config.device.empty()) return nullptr;
  const ProviderConfig plain{.provider = config.provider,
                             .optimization = Optimization::None,
                             .threads = 1,
                             .runtimeLibrary = config.runtimeLibrary,
                             .customOpLibrary = config.customOpLibrary};
  const auto load = [worker = std::move(worker), config, plain](const ModelPtr& model, NodeLoader::Optimizer optimizer,
                                                                const Progress& progress) -> NodeLoader::Answer {
    const auto result = worker->run(model, {}, optimizer == NodeLoader::Optimizer::Off ? plain : config,
                                    {.loadOnly = true}, {.isCancelled = progress.isCancelled});
    if (!result && result.error().cancelled) return cancelled();
    // A node that lacks its shapes may crash a runtime that would take it in the model.
    if (!result || !result->failure || result->failure->stage != RunFailure::Stage::Load) return std::nullopt;
    return Refusal{kindOfRefusal(result->failure->message), result->failure->message};
  };
  return std::make_shared<NodeLoader>(load);
}

NodeLoaderPtr nodeLoaderFor(Worker& worker, const ProviderConfig& config) {
  return nodeLoaderFor(std::shared_ptr<Worker>(&worker, [](Worker*) {}), config);
}

}  // namespace onnxscope
