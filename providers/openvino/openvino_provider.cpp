#include "providers/openvino/openvino_provider.h"

#include "core/model/node_finder.h"
#include "core/ops/ops.h"
#include "providers/api/node_model.h"
#include "providers/api/runtime_copy.h"
#include "providers/api/stopwatch.h"
#include "providers/eigen/evaluator.h"
#include "providers/openvino/compiled_model.h"

namespace onnxscope {
namespace {

using openvino::CompiledModel;
using openvino::Failure;
using Stage = RunFailure::Stage;

RunFailure located(const Model& model, Stage stage, std::string message) {
  const ErrorLocation location = locateError(model, message);
  return {stage, std::move(message), location.node, location.value, location.exact};
}

// OpenVINO would run on whatever is in an unfed input's memory, and ignore a feed for a weight.
std::optional<RunFailure> feedAll(CompiledModel& compiled, const Model& model, const NamedData& feeds) {
  for (const ValueId input : model.feedInputs()) {
    const std::string& name = model.value(input).name;
    if (!feeds.contains(name))
      return RunFailure{Stage::Feed, fmt::format("The input {} was not fed.", name), {}, input};
  }
  for (const auto& [name, datum] : feeds) {
    const ValueId input = model.findValue(name);
    try {
      const bool unread = input && model.isGraphInput(input) && model.uses(input).empty();
      if (!compiled.feed(name, datum) && !unread) throw Failure(fmt::format("OpenVINO has no input {} to feed.", name));
    } catch (const Failure& failure) {
      return RunFailure{Stage::Feed, failure.what(), {}, input};
    }
  }
  return {};
}

std::vector<KernelTime> withNodes(std::vector<KernelTime> kernels, const Model& model) {
  const NodeFinder finder(model);
  for (KernelTime& kernel : kernels) {
    if (const NodeId node = finder.find(kernel.name).node) kernel.nodes = {node};
  }
  return kernels;
}

// OpenVINO resolves these inside a model, but no sequence can enter or leave one. They only move values.
bool makesOrJoinsSequence(const Node& node) {
  return ops::isAnyOf(node, {"ConcatFromSequence", "SequenceConstruct", "SequenceEmpty", "SplitToSequence"});
}

class OpenVinoSession final : public ModelSession {
 public:
  OpenVinoSession(openvino::Core& core, const ModelPtr& model) : core_(core), model_(withNodeNames(model)) {}

  Result<RunResult> run(const NamedData& feeds, const RunOptions& options) override {
    RunResult result;
    Stage stage = Stage::Load;
    try {
      if (!compiled_ || options.profile != isProfiling_) load(options.profile);
      result.loadSeconds = loadSeconds_;
      if (options.loadOnly) return result;
      result.failure = feedAll(*compiled_, *model_, feeds);
      stage = Stage::Run;
      if (!result.failure) execute(options, result);
    } catch (const Failure& failure) {
      result.failure = located(*model_, stage, failure.what());
    }
    return result;
  }

 private:
  void load(bool profile) {
    compiled_.reset();
    core_.setProfiling(profile);
    isProfiling_ = profile;
    const Stopwatch stopwatch;
    compiled_.emplace(core_, core_.read(*model_), *model_);
    loadSeconds_ = stopwatch.seconds();
  }

  void execute(const RunOptions& options, RunResult& result) {
    for (int i = 0; i < std::max(options.repeats, 1); ++i) {
      const Stopwatch stopwatch;
      compiled_->infer();
      result.runSeconds = stopwatch.seconds();
    }
    std::vector<Datum> outputs = compiled_->outputs();
    const std::vector<ValueId>& ids = model_->mainGraph().outputs;
    if (outputs.size() != ids.size()) {
      throw Failure(fmt::format("OpenVINO gave {} of the model's {} outputs.", outputs.size(), ids.size()));
    }
    for (size_t i = 0; i < ids.size(); ++i) result.outputs[model_->value(ids[i]).name] = std::move(outputs[i]);
    if (options.profile) result.profile = withNodes(compiled_->profile(), *model_);
  }

  openvino::Core& core_;
  ModelPtr model_;
  std::optional<CompiledModel> compiled_;
  double loadSeconds_ = 0;
  bool isProfiling_ = false;
};

class OpenVinoProvider : public Provider {
 public:
  explicit OpenVinoProvider(const ProviderConfig& config) : core_(config) {}

  ProviderInfo info() const override {
    std::vector<std::string> devices = core_.devices();
    std::erase(devices, "CPU");
    const RuntimeTraits traits{.name = "OpenVINO", .version = core_.version(), .needsInputRanks = true};
    return {"openvino", traits, std::move(devices), core_.library().path()};
  }

  std::unique_ptr<ModelSession> open(ModelPtr model) override {
    return std::make_unique<OpenVinoSession>(core_, model);
  }

  Result<std::vector<Datum>> runNode(const Model& model, const Node& node, int64_t opset,
                                     std::span<const Datum> inputs) override {
    if (makesOrJoinsSequence(node)) return eigen::evaluate(node, opset, inputs);
    return runAlone({model, node, opset, inputs, NodeModel::Detail::ShapesAndSettings});
  }

  // Alone, a node can be too dynamic to compile where the nodes around it would have told OpenVINO enough.
  Result<std::vector<Datum>> stepNode(const Model& model, const Node& node, int64_t opset,
                                      std::span<const Datum> inputs, const Dynamism& dynamism) override {
    if (makesOrJoinsSequence(node)) return runNode(model, node, opset, inputs);
    auto outputs = runAlone({model, node, opset, inputs, NodeModel::Detail::ShapesAndSettings, &dynamism});
    return outputs ? outputs : runNode(model, node, opset, inputs);
  }

 private:
  Result<std::vector<Datum>> runAlone(const NodeModel& single) try {
    CompiledModel& compiled =
        nodeModels_.get(single, [&](const Model& graph) { return CompiledModel(core_, core_.read(graph), graph); });
    const NamedData feeds = single.feeds();
    for (const auto& [name, datum] : feeds) compiled.feed(name, datum);
    compiled.infer();
    return single.bySlot(compiled.outputs());
  } catch (const std::exception& error) {
    return fail(single.error(error.what()));
  }

  openvino::Core core_;
  NodeModelCache<CompiledModel> nodeModels_;
};

}  // namespace

Result<std::unique_ptr<Provider>> makeOpenVinoProvider(const ProviderConfig& config) try {
  return std::make_unique<OpenVinoProvider>(config);
} catch (const Failure& failure) {
  return fail("{}", failure.what());
}

}  // namespace onnxscope
