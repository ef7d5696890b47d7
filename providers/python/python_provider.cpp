#include "providers/python/python_provider.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/base/guarded.h"
#include "core/base/replace_all.h"
#include "core/feeds/input_type.h"
#include "core/model/error_location.h"
#include "core/tensor/npy.h"
#include "providers/api/external_data.h"
#include "providers/api/node_model.h"
#include "providers/api/runtime_copy.h"
#include "providers/api/stopwatch.h"
#include "providers/python/host.h"

namespace onnxscope {

extern const char* const tensorRtScript;
extern const char* const openCvScript;

namespace {

using Stage = RunFailure::Stage;

// A model as a file, and what the script has made of it.
class LoadedModel {
 public:
  LoadedModel(python::Host& host, const Model& model) : host_(host), path_(model.path()) {
    if (path_.empty() || !model.isAsLoaded()) path_ = copy_.emplace(model).path();
  }
  LoadedModel(const LoadedModel&) = delete;
  ~LoadedModel() { host_.release(key_); }

  const std::string& path() const { return path_; }
  bool isLoaded() const { return host_.holds(key_); }

  void load(const NamedData& feeds) {
    host_.release(std::exchange(key_, 0));
    key_ = host_.load(path_, feeds);
  }

  std::vector<Datum> run(const NamedData& feeds, const std::vector<std::string>& outputNames) {
    NamedData given = host_.run(key_, feeds);
    std::vector<Datum> outputs;
    for (const std::string& name : outputNames) {
      if (!given.contains(name)) throw RunFailure{Stage::Run, fmt::format("It gave no output '{}'.", name)};
      outputs.push_back(given.at(name));
    }
    return outputs;
  }

 private:
  python::Host& host_;
  std::string path_;
  std::optional<SavedCopy> copy_;
  int64_t key_ = 0;
};

// A target may build for the sizes that it was given. They include the values of a small feed that may be a shape.
NamedData sizesOfFeeds(NamedData feeds) {
  constexpr int64_t mostAxes = 8;
  for (auto& [name, feed] : feeds) {
    const Tensor& tensor = feed.tensor;
    const bool mayBeShape = tensor.rank() <= 1 && tensor.count() <= mostAxes && !isFloating(tensor.type());
    if (!mayBeShape) feed = Datum(Datum::Kind::Sequence, {Tensor::of<int64_t>({tensor.rank()}, tensor.dims())});
  }
  return feeds;
}

Error cannotRun(const ProviderInfo& info) {
  return {fmt::format("{} only builds models here, and cannot run them.", info.traits.name)};
}

class PythonSession final : public ModelSession {
 public:
  PythonSession(python::Host& host, const ModelPtr& model) : host_(host), model_(withNodeNames(model)) {}

  Result<RunResult> run(const NamedData& feeds, const RunOptions& options) override {
    if (host_.info().onlyBuilds && !options.loadOnly) return fail(cannotRun(host_.info()));
    RunResult result{.failure = misfitOf(feeds), .isOnlyBuilt = host_.info().onlyBuilds};
    if (result.failure) return result;
    try {
      load(feeds);
      result.loadSeconds = loadSeconds_;
      // An importer may refuse a node only when it first runs it, so even loading alone runs the model.
      if (!result.isOnlyBuilt) execute(feeds, options, result);
    } catch (const RunFailure& failure) {
      result.failure = located(failure);
      loaded_.reset();
    }
    if (std::string printed = host_.output(); !printed.empty()) result.log.push_back(std::move(printed));
    return result;
  }

 private:
  RunFailure located(const RunFailure& failure) const {
    constexpr size_t mostPrintedQuoted = 2000;
    std::string message = failure.message;
    // An importer may keep the reason for its log.
    const bool needsLog = failure.stage != Stage::Crash && !locateError(*model_, message).node;
    if (const std::string printed = host_.output(); needsLog && !printed.empty())
      message += '\n' + printed.substr(0, mostPrintedQuoted);
    // The user knows nothing of the copy.
    replaceAll(message, loaded_->path(), std::filesystem::path(model_->path()).filename().string());
    const ErrorLocation location = locateError(*model_, message);
    return {failure.stage, std::move(message), location.node, location.value, location.exact};
  }

  // An importer may convert a feed that does not fit, or run on whatever its memory holds.
  std::optional<RunFailure> misfitOf(const NamedData& feeds) const {
    for (const ValueId id : model_->feedInputs()) {
      const Value& input = model_->value(id);
      const auto feed = feeds.find(input.name);
      if (feed == feeds.end())
        return RunFailure{Stage::Feed, fmt::format("The input {} was not fed.", input.name), {}, id};
      const Tensor& fed = feed->second.tensor;
      const bool isAsDeclared = fed.type() == input.declared.element && fits(fed.dims(), patternOf(input.declared));
      if (feed->second.isTensor() && !isAsDeclared) {
        return RunFailure{Stage::Feed,
                          fmt::format("The input {} is {}, but was fed {}.", input.name,
                                      declaredTypeText(input.declared), datumText(feed->second)),
                          {},
                          id};
      }
    }
    return {};
  }

  void load(const NamedData& feeds) {
    if (!loaded_) loaded_.emplace(host_, *model_);
    NamedData sizes = sizesOfFeeds(feeds);
    if (loaded_->isLoaded() && sizes == loadedSizes_) return;
    const Stopwatch stopwatch;
    loaded_->load(feeds);
    loadSeconds_ = stopwatch.seconds();
    loadedSizes_ = std::move(sizes);
  }

  void execute(const NamedData& feeds, const RunOptions& options, RunResult& result) {
    std::vector<std::string> names;
    for (const ValueId id : model_->mainGraph().outputs) names.push_back(model_->value(id).name);
    std::vector<Datum> outputs;
    for (int i = 0; i < std::max(options.repeats, 1); ++i) {
      const Stopwatch stopwatch;
      outputs = loaded_->run(feeds, names);
      result.runSeconds = stopwatch.seconds();
    }
    for (size_t i = 0; i < names.size() && !options.loadOnly; ++i) {
      // numpy lacks some types, which travel as wider ones.
      const ElementType declared = model_->value(model_->mainGraph().outputs[i]).declared.element;
      const Tensor& tensor = outputs[i].tensor;
      result.outputs[names[i]] = numpyTypeFor(declared) == tensor.type() ? orThrow(tensor.cast(declared)) : tensor;
    }
  }

  python::Host& host_;
  ModelPtr model_;
  std::optional<LoadedModel> loaded_;
  NamedData loadedSizes_;
  double loadSeconds_ = 0;
};

class PythonProvider final : public Provider {
 public:
  PythonProvider(const ProviderConfig& config, std::string file, std::string source)
      : host_(config, std::move(file), std::move(source)) {}

  ProviderInfo info() const override { return host_.info(); }

  std::unique_ptr<ModelSession> open(ModelPtr model) override { return std::make_unique<PythonSession>(host_, model); }

  Result<std::vector<Datum>> runNode(const Model& model, const Node& node, int64_t opset,
                                     std::span<const Datum> inputs) override {
    if (host_.info().onlyBuilds) return fail(cannotRun(host_.info()));
    const NodeModel single(model, node, opset, inputs, NodeModel::Detail::ShapesAndSettings);
    try {
      LoadedModel& loaded =
          *nodeModels_.get(single, [&](const Model& graph) { return std::make_unique<LoadedModel>(host_, graph); });
      if (!loaded.isLoaded()) loaded.load(single.feeds());
      return single.bySlot(loaded.run(single.feeds(), single.outputNames()));
    } catch (const RunFailure& failure) {
      return fail(single.error(failure.message));
    }
  }

 private:
  python::Host host_;
  NodeModelCache<std::unique_ptr<LoadedModel>> nodeModels_;
};

std::string sourceOfScript(const std::string& path) {
  const std::ifstream file(path);
  if (!file) refuse("There is no script at {}", path);
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace

Result<std::unique_ptr<Provider>> makePythonProvider(const ProviderConfig& config) {
  return guarded([&]() -> std::unique_ptr<Provider> {
    if (config.provider == "tensorrt") return std::make_unique<PythonProvider>(config, "<tensorrt>", tensorRtScript);
    if (config.provider == "opencv") return std::make_unique<PythonProvider>(config, "<opencv>", openCvScript);
    return std::make_unique<PythonProvider>(config, config.device, sourceOfScript(config.device));
  });
}

}  // namespace onnxscope
