#include "providers/worker/worker.h"

#include "core/model/library/calls.h"
#include "providers/api/external_data.h"
#include "providers/api/known_providers.h"
#include "providers/worker/connection.h"

namespace onnxscope {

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
  const std::string_view ownerOfLibrary = config.provider == "openvino" ? "openvino" : "onnxruntime";
  std::vector<ProviderInfo> infos = knownProviders();
  for (ProviderInfo& info : infos) {
    const std::string library = info.provider == ownerOfLibrary ? config.runtimeLibrary : "";
    const Result<ProviderInfo> loaded = describe({.provider = info.provider, .runtimeLibrary = library}, progress);
    if (loaded) info = *loaded;
    if (!loaded) info.unavailable = loaded.error().message;
  }
  return infos;
}

Result<RunResult> Worker::run(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config,
                              const RunOptions& options, const Progress& progress) {
  RunResult result{.failure = externalDataFailure(*model)};
  if (const Result<> calls = checkCalls(*model); !calls)
    result.failure = {RunFailure::Stage::Load, calls.error().message};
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

int Worker::processId() const {
  const Remote* remote = connection_->latest;
  return remote ? remote->processId() : 0;
}

}  // namespace onnxscope
