#include "providers/worker/worker.h"

#include "core/model/library/calls.h"
#include "core/model/load.h"
#include "providers/api/capabilities.h"
#include "providers/api/external_data.h"
#include "providers/api/runtime_choice.h"
#include "providers/worker/connection.h"
#include "providers/worker/transport/loop_codec.h"

namespace onnxscope {
namespace {

// What a runtime must not be given.
std::optional<RunFailure> refusalOf(const Model& model) {
  if (const Result<> calls = checkCalls(model); !calls)
    return RunFailure{RunFailure::Stage::Load, calls.error().message};
  return externalDataFailure(model);
}

// A build lists the execution providers that it was made with, whether or not their libraries and devices are there.
// Each is tried in a process of its own, since it may crash.
void tryExecutionProviders(ProviderConfig config, ProviderInfo& info, const Progress& progress) {
  for (const std::string& device : std::exchange(info.devices, {})) {
    config.device = device;
    const Result<ProviderInfo> loaded = Worker().describe(config, progress);
    if (loaded) info.devices.push_back(device);
    if (!loaded) info.missingDevices[device] = loaded.error().message;
  }
}

}  // namespace

Worker::Worker() : connection_(std::make_unique<Connection>()) {}

Worker::~Worker() = default;

Result<ProviderInfo> Worker::describe(const ProviderConfig& config, const Progress& progress) {
  ProviderInfo info;
  const Result<> done = connection_->call(config, progress, [&](Remote& remote) {
    Request request = remote.begin(config);
    request.message.mutable_describe();
    info = decode(remote.exchange(std::move(request), progress, "Loading the runtime").message.info());
  });
  if (!done) return fail(done.error());
  info.provider = config.provider;
  return info;
}

std::vector<ProviderInfo> Worker::describeAll(const ProviderConfig& config, const Progress& progress) {
  std::vector<ProviderInfo> infos = knownProviders();
  for (ProviderInfo& info : infos) {
    const Capabilities& capabilities = capabilitiesOf({.provider = info.provider});
    const bool ownsLibrary =
        !capabilities.borrowsOperators && capabilities.libraryName == capabilitiesOf(config).libraryName;
    const std::string library = ownsLibrary ? config.runtimeLibrary : "";
    ProviderConfig asked{.provider = info.provider, .runtimeLibrary = library};
    if (takesExecutionProviders(asked)) asked.providerLibrary = config.providerLibrary;
    const Result<ProviderInfo> loaded = describe(asked, progress);
    if (loaded) info = *loaded;
    if (!loaded) info.unavailable = loaded.error().message;
    if (takesExecutionProviders(asked)) tryExecutionProviders(asked, info, progress);
  }
  return infos;
}

Result<RunResult> Worker::run(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config,
                              const RunOptions& options, const Progress& progress) {
  RunResult result{.failure = refusalOf(*model)};
  if (result.failure) return result;
  const Result<> done = connection_->call(config, progress, [&](Remote& remote) {
    Request request = remote.begin(config);
    const auto numbering = remote.attach(model, request);
    encode(feeds, *request.message.mutable_feeds(), request.memory);
    *request.message.mutable_run() = encode(options);
    try {
      result = decodeResult(remote.exchange(std::move(request), progress, "Running"), *numbering, model->path());
      if (!remote.output().empty()) result.log.push_back(remote.output());
    } catch (const Crash& crash) {
      result.failure = {RunFailure::Stage::Crash, crash.message};
    }
  });
  if (!done) return fail(done.error());
  return result;
}

Result<LoopResult> runLoop(Worker& worker, const ModelPtr& model, const ProviderConfig& config, const LoopRun& run,
                           const Progress& progress) {
  LoopResult result{.feeds = run.feeds, .endedRows = run.endedRows, .failure = refusalOf(*model)};
  if (result.failure) return result;
  const Result<> done = worker.connection().call(config, progress, [&](Remote& remote) {
    Request request = remote.begin(config);
    const auto numbering = remote.attach(model, request);
    encode(run, request);
    try {
      result = decodeLoopResult(remote.exchange(std::move(request), progress, "Decoding"), *numbering);
    } catch (const Crash& crash) {
      result.failure = {RunFailure::Stage::Crash, crash.message};
    }
  });
  if (!done) return fail(done.error());
  return result;
}

Result<ModelPtr> Worker::optimizedModel(const ModelPtr& model, const ProviderConfig& config, const Progress& progress) {
  if (const auto refusal = refusalOf(*model)) return fail("{}", refusal->message);
  Reply reply;
  const Result<> done = connection_->call(config, progress, [&](Remote& remote) {
    Request request = remote.begin(config);
    remote.attach(model, request);
    request.message.mutable_optimize();
    reply = remote.exchange(std::move(request), progress, "Optimising");
  });
  if (!done) return fail(done.error());
  return parseModel(decode(reply.message.outcome().optimized_model(), reply.memory), model->path());
}

int Worker::processId() const {
  const Remote* remote = connection_->latest;
  return remote ? remote->processId() : 0;
}

}  // namespace onnxscope
