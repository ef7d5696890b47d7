#include "providers/onnxruntime/model_runner.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/model/load.h"
#include "core/model/node_finder.h"
#include "core/ops/ops.h"
#include "core/platform/mapped_allocations.h"
#include "providers/api/runtime_choice.h"
#include "providers/api/runtime_copy.h"
#include "providers/api/stopwatch.h"
#include "providers/onnxruntime/kernel_origins.h"
#include "providers/onnxruntime/placement_log.h"
#include "providers/onnxruntime/profile.h"
#include "providers/onnxruntime/session_options.h"

namespace onnxscope::ort {
namespace {

using Stage = RunFailure::Stage;

// The worker's temporary folder is its own, and is removed with it.
std::string scratchPath(std::string_view name) { return std::filesystem::temp_directory_path() / name; }

std::string takeFile(const std::string& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  std::filesystem::remove(path);
  return bytes;
}

std::string_view between(std::string_view text, size_t start, std::string_view before, std::string_view after) {
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

std::vector<std::string> passesIn(const std::vector<LogLine>& log) {
  constexpr std::string_view lead = "GraphTransformer ";
  std::vector<std::string> passes;
  for (const auto& [severity, text] : log) {
    if (!text.starts_with(lead) || text.find(" modified: 1") == std::string::npos) continue;
    const std::string_view pass = between(text, 0, lead, " modified");
    if (std::ranges::find(passes, pass) == passes.end()) passes.emplace_back(pass);
  }
  return passes;
}

void appendWarnings(std::vector<std::string>& lines, const std::vector<LogLine>& log) {
  for (const auto& [severity, text] : log) {
    if (severity == ORT_LOGGING_LEVEL_WARNING) lines.push_back(text);
  }
}

bool isAboutFeeds(std::string_view message) {
  constexpr std::string_view phrases[] = {
      "Unexpected input data type",       "Invalid rank for input", "Invalid input name", "Invalid Feed Input Name",
      "Got invalid dimensions for input", "Missing Input:",         "Input with name:"};
  return std::ranges::any_of(phrases, [&](auto phrase) { return message.find(phrase) != std::string_view::npos; });
}

// The record has the nodes that a provider goes on to compile into one. It lacks most of those of a plugin with a
// layout of its own, such as WebGPU, and releases before 1.24 keep none. The log has those, after all optimisation.
std::vector<Assignment> allAssignments(std::vector<Assignment> recorded, const LoggedPlacement& logged) {
  const bool isRecorded = !recorded.empty();
  std::ranges::copy_if(logged.nodes, std::back_inserter(recorded),
                       [&](const Assignment& each) { return !isRecorded || each.executionProvider != cpuProvider; });
  return recorded;
}

// The runtime does not say which input has the wrong type.
ValueId mistypedInput(const Model& model, const NamedData& feeds) {
  for (const ValueId id : model.mainGraph().inputs) {
    const Value& input = model.value(id);
    const auto feed = feeds.find(input.name);
    if (feed == feeds.end() || input.declared.kind != ValueKind::Tensor) continue;
    if (feed->second.tensor.type() != input.declared.element) return id;
  }
  return {};
}

// The runtime leaves this to each kernel, and those of other execution providers may crash.
void checkAllAreFed(const Model& model, const NamedData& feeds) {
  for (const ValueId id : model.feedInputs()) {
    const Value& input = model.value(id);
    if (input.declared.kind != ValueKind::Optional && !model.uses(id).empty() && !feeds.contains(input.name))
      throw Failure("Missing Input: " + input.name);
  }
}

// Such a node of the runtime's own making is no fusion of the user's.
bool onlyMovesData(const std::string& opType) {
  const ops::Description* description = ops::findDescription("", opType);
  return description != nullptr && (description->traits & (ops::Copies | ops::Casts)) != 0;
}

}  // namespace

Result<> checkNotPrecompiled(const Node& node) {
  if (node.domain != "com.microsoft" || node.opType != "EPContext") return {};
  return fail(
      "An EPContext node holds compiled code, which onnxscope does not load. Open the model that it was compiled "
      "from.");
}

Result<> checkNotPrecompiled(const Model& model) {
  for (const NodeId id : model.allNodes()) {
    if (Result<> checked = checkNotPrecompiled(model.node(id)); !checked) return checked;
  }
  return {};
}

ModelRunner::ModelRunner(Library& library, ProviderConfig config, ModelPtr model)
    : library_(library), config_(std::move(config)), model_(std::move(model)), named_(withNodeNames(model_)) {}

Result<RunResult> ModelRunner::run(const NamedData& feeds, const RunOptions& options) try {
  if (const Result<> checked = checkNotPrecompiled(*model_); !checked) return fail(checked.error());
  if (options.profile) {
    // Profiling is a setting of the session. The optimised graph comes first, so that two sessions are never held.
    session_.reset();
    std::ignore = optimizedModel();
  }
  RunResult result;
  try {
    if (!session_) load(options.profile);
  } catch (const Failure& failure) {
    result.failure = located(Stage::Load, failure.what(), feeds);
  }
  result.loadSeconds = loadSeconds_;
  result.log = loadLog_;
  if (session_) {
    result.placement = placement_;
    result.fallbackReasons = fallbackReasons_;
    if (!options.loadOnly) execute(feeds, options.repeats, result);
    if (options.profile) result.profile = profile();
  }
  if (options.keepOptimizedModel) {
    result.optimizedModel = optimizedModel().value_or(nullptr);
    result.passes = passes_;
  }
  return result;
} catch (const std::exception& error) {
  return fail("{}", error.what());
}

void ModelRunner::load(bool profile) {
  const auto options = sessionOptions(library_, config_);
  if (profile) library_.check(library_.api().EnableProfiling(options.get(), scratchPath("profile").c_str()));
  // At this level the runtime says where each node goes, and why.
  if (namesExecutionProvider(config_))
    library_.check(library_.api().SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_VERBOSE));
  library_.takeLog();
  loadLog_.clear();
  const Stopwatch stopwatch;
  const MappedAllocations whileLoading;
  session_.emplace(library_, *options, *named_);
  loadSeconds_ = stopwatch.seconds();
  if (namesExecutionProvider(config_)) session_->logOnlyWarnings();
  const std::vector<LogLine> log = library_.takeLog();
  appendWarnings(loadLog_, log);
  if (!config_.device.empty()) findPlacement(log);
}

void ModelRunner::execute(const NamedData& feeds, int repeats, RunResult& result) {
  const Model& model = *model_;
  std::vector<std::string> names;
  for (const ValueId output : model.mainGraph().outputs) names.push_back(model.value(output).name);
  try {
    if (namesExecutionProvider(config_)) checkAllAreFed(model, feeds);
    std::vector<Datum> outputs;
    for (int i = 0; i < std::max(repeats, 1); ++i)
      outputs = session_->run(feeds, names, &result.runSeconds, Session::Outputs::Lent);
    for (size_t i = 0; i < names.size(); ++i) result.outputs[names[i]] = std::move(outputs[i]);
    appendWarnings(result.log, library_.takeLog());
  } catch (const Failure& failure) {
    appendWarnings(result.log, library_.takeLog());
    result.failure = located(isAboutFeeds(failure.what()) ? Stage::Feed : Stage::Run, failure.what(), feeds);
  }
}

Result<ModelPtr> ModelRunner::optimizedModel() {
  if (const Result<> checked = checkNotPrecompiled(*model_); !checked) return fail(checked.error());
  if (!optimized_) {
    optimized_ = optimize();
    passes_ = passesIn(library_.takeLog());
  }
  return *optimized_;
}

// A session of its own, so that asking for the optimised model cannot change the run.
Result<ModelPtr> ModelRunner::optimize() {
  const OrtApi& api = library_.api();
  const std::string path = scratchPath("optimized.onnx");
  library_.takeLog();
  try {
    const auto options = sessionOptions(library_, config_);
    library_.check(api.SetOptimizedModelFilePath(options.get(), path.c_str()));
    library_.check(api.SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_INFO));
    library_.check(api.AddSessionConfigEntry(options.get(), "session.disable_prepacking", "1"));
    const Session saving(library_, *options, *named_);
    return parseModel(takeFile(path), model_->path());
  } catch (const Failure& failure) {
    // It cannot save compiled parts or more than 2 GiB. Names alone then map kernels back.
    std::filesystem::remove(path);
    return fail("ONNX Runtime could not save its optimised graph: {}", failure.what());
  }
}

RunFailure ModelRunner::located(Stage stage, std::string message, const NamedData& feeds) {
  const Model& model = *named_;
  ErrorLocation location = locateError(model, message);
  if (stage == Stage::Feed) location = {.value = location.value ? location.value : mistypedInput(model, feeds)};

  constexpr std::string_view lead = "Name:'";
  const std::string kernel(between(message, message.rfind(lead), lead, "' Status Message"));
  if (stage == Stage::Run && !kernel.empty() && !NodeFinder(model).find(kernel).node) {
    location.exact = false;
    if (const Result<ModelPtr> optimized = optimizedModel()) {
      const std::vector<NodeId> origins = kernelOrigins(model, **optimized)[kernel];
      if (!origins.empty()) location.node = origins.front();
    }
  }
  return {stage, std::move(message), location.node, location.value, location.exact};
}

// A node that the runtime has expanded into several counts as the CPU's if any of them is.
void ModelRunner::findPlacement(const std::vector<LogLine>& log) {
  std::map<std::string, std::string> reasons;
  for (const LogLine& line : log) {
    if (const auto fallback = fallbackIn(line.text)) reasons[fallback->node] = fallback->reason;
  }
  const NodeFinder finder(*named_);
  std::optional<KernelOrigins> origins;
  // Only the optimised graph tells where a fusion with a new name comes from. That takes another session.
  const auto originOf = [&](const std::string& kernel) {
    if (!origins) origins = optimizedModel() ? kernelOrigins(*named_, **optimizedModel()) : KernelOrigins();
    const std::vector<NodeId>& nodes = (*origins)[kernel];
    return nodes.empty() ? NodeId{} : nodes.back();
  };
  placement_.clear();
  fallbackReasons_.clear();
  const LoggedPlacement logged = placementIn(log);
  for (const auto& [name, opType, executionProvider] : allAssignments(session_->assignments(), logged)) {
    const bool fellBack = executionProvider == cpuProvider && namesExecutionProvider(config_);
    NodeId node = finder.find(name, opType).node;
    if (!node && fellBack && !onlyMovesData(opType)) node = originOf(name);
    if (!node && fellBack)
      loadLog_.push_back(fmt::format("{} ({}), which the runtime has made, runs on the CPU.", name, opType));
    if (!node) continue;
    if (fellBack || !placement_.contains(node)) placement_[node] = executionProvider;
    if (!fellBack || !reasons.contains(name)) continue;
    if (!fallbackReasons_.contains(node) || !isKeptOnCpuByChoice(reasons[name])) fallbackReasons_[node] = reasons[name];
  }
  if (logged.soleProvider.empty()) return;
  for (const NodeId id : named_->allNodes()) {
    if (!named_->node(id).is("Constant")) placement_[id] = logged.soleProvider;
  }
}

std::vector<KernelTime> ModelRunner::profile() {
  const std::string path = session_->endProfiling();
  // On the CPU it is an ordinary session from now on, which spares the timed runs a load.
  if (namesExecutionProvider(config_)) session_.reset();
  std::vector<KernelTime> kernels = readProfile(path);
  std::filesystem::remove(path);

  KernelOrigins origins;
  if (const Result<ModelPtr> optimized = optimizedModel()) origins = kernelOrigins(*named_, **optimized);
  const NodeFinder finder(*named_);
  for (KernelTime& kernel : kernels) {
    kernel.nodes = origins[kernel.name];
    if (!kernel.nodes.empty()) continue;
    if (const NodeId node = finder.find(kernel.name, kernel.opType).node) kernel.nodes = {node};
  }
  return kernels;
}

}  // namespace onnxscope::ort
