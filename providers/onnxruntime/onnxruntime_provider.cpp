#include "providers/onnxruntime/onnxruntime_provider.h"

#include "core/model/load.h"
#include "providers/api/node_model.h"
#include "providers/api/runtime_choice.h"
#include "providers/onnxruntime/execution_provider.h"
#include "providers/onnxruntime/model_runner.h"
#include "providers/onnxruntime/session_options.h"

namespace onnxscope {
namespace {

class OnnxRuntimeProvider : public Provider {
 public:
  explicit OnnxRuntimeProvider(const ProviderConfig& config)
      : library_(ort::libraryFor(config)),
        nodeOptions_(ort::nodeSessionOptions(library_, config)),
        // Other execution providers leave a node to the CPU unless they know its shapes.
        nodeDetail_(config.device.empty() ? NodeModel::Detail::Types : NodeModel::Detail::ShapesAndSettings),
        config_(config) {
    if (namesExecutionProvider(config)) startDevice();
  }

  ProviderInfo info() const override {
    if (!traits_) {
      traits_ = {.name = "ONNX Runtime",
                 .version = library_.version(),
                 .newestIrVersion = limitQuotedFor(9999, 13, "max supported IR version: "),
                 .newestOpset = limitQuotedFor(7, 9999, "is till opset "),
                 .needsUniqueNodeNames = true,
                 .trustsStoredShapes = true,
                 .hasContribOperators = true};
    }
    return {"onnxruntime", *traits_, ort::executionProviderNames(library_, config_), library_.path()};
  }

  std::unique_ptr<ModelSession> open(ModelPtr model) override {
    return std::make_unique<ort::ModelRunner>(library_, config_, std::move(model));
  }

  Result<std::vector<Datum>> runNode(const Model& model, const Node& node, int64_t opset,
                                     std::span<const Datum> inputs) override {
    const Result<> checked = model.functionOf(node) ? ort::checkNotPrecompiled(model) : ort::checkNotPrecompiled(node);
    if (!checked) return fail(checked.error());
    const NodeModel single(model, node, opset, inputs, nodeDetail_);
    try {
      ort::Session& session =
          nodeSessions_.get(single, [&](const Model& graph) { return ort::Session(library_, *nodeOptions_, graph); });
      // On the CPU these sessions have no arena for a lent output to hold on to.
      const auto handover = config_.device.empty() ? ort::Session::Outputs::Lent : ort::Session::Outputs::Copied;
      return single.bySlot(session.run(single.feeds(), single.outputNames(), nullptr, handover));
    } catch (const std::exception& error) {
      return fail(single.error(error.what()));
    }
  }

 private:
  // A provider looks for its device only when a session is made. That it has none must not pass for a model's fault.
  void startDevice() try {
    const auto model = parseModelText(R"(<ir_version: 7, opset_import: ["": 13]> g (float[1] x) => (float[1] y) {
      y = Relu(x)
    })");
    firstSession_.emplace(library_, *nodeOptions_, *model.value());
  } catch (const ort::Failure& failure) {
    throw ort::unusableProvider(library_, config_.device, failure.what());
  }

  // No call tells the newest versions that the library reads, but it names them when it refuses a newer model.
  int64_t limitQuotedFor(int irVersion, int opset, std::string_view phrase) const try {
    const auto text = fmt::format(R"(<ir_version: {}, opset_import: ["": {}]> probe () => () {{}})", irVersion, opset);
    if (const Result<ModelPtr> model = parseModelText(text)) ort::Session(library_, *nodeOptions_, **model);
    return 0;
  } catch (const ort::Failure& failure) {
    const char* quote = std::strstr(failure.what(), phrase.data());
    return quote ? std::atoll(quote + phrase.size()) : 0;
  }

  ort::Library& library_;
  ort::Owned<OrtSessionOptions> nodeOptions_;
  NodeModel::Detail nodeDetail_;
  ProviderConfig config_;
  std::optional<ort::Session> firstSession_;  // It keeps the device open.
  NodeModelCache<ort::Session> nodeSessions_;
  mutable std::optional<RuntimeTraits> traits_;  // Finding them takes two sessions.
};

}  // namespace

Result<std::unique_ptr<Provider>> makeOnnxRuntimeProvider(const ProviderConfig& config) try {
  return std::make_unique<OnnxRuntimeProvider>(config);
} catch (const ort::Failure& failure) {
  return fail("{}", failure.what());
}

}  // namespace onnxscope
