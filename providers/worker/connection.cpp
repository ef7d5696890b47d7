#include "providers/worker/connection.h"

#include <filesystem>

#include "core/model/load.h"
#include "core/model/save.h"
#include "core/platform/python.h"
#include "providers/api/exhaustion.h"
#include "providers/api/external_data.h"
#include "providers/api/runtime_choice.h"
#include "providers/api/runtime_copy.h"
#include "providers/worker/transport/step_marker.h"

namespace onnxscope {
namespace {

constexpr size_t heldModels = 8;
// Enough for a model and its edited copy to be compared.
constexpr size_t heldVersionsOfFile = 2;

// The worker changes its folder, and dlopen would search for a bare name.
std::string absolute(const std::string& path) { return path.empty() ? path : std::filesystem::absolute(path).string(); }

// Sent through memory, such a model would be held several times over. From a file, only the runtime reads all of it.
bool holdsLargeWeightsItself(const Model& model) {
  constexpr double largeBytes = 16 << 20;
  double bytes = 0;
  for (const ValueId id : model.allValues()) {
    if (const WeightPtr data = model.storedData(id)) bytes += static_cast<double>(data->byteSize());
  }
  return bytes > largeBytes && externalDataOf(model).files.empty();
}

}  // namespace

int64_t newKey() {
  static std::atomic<int64_t> last = 0;
  return ++last;
}

Request Remote::begin(const ProviderConfig& config) {
  if (process_ && process_->hasEnded()) end();
  if (!process_) processId_ = process_.emplace("onnxscope-worker").id();
  Request request;
  wire::Config& encoded = *request.message.mutable_config() = encode(config);
  if (config.runtimeLibrary != bundledLibrary) encoded.set_runtime_library(absolute(config.runtimeLibrary));
  encoded.set_custom_op_library(absolute(config.customOpLibrary));
  encoded.set_provider_library(absolute(config.providerLibrary));
  request.message.set_python(namedPython());
  return request;
}

std::shared_ptr<const Numbering> Remote::attach(const ModelPtr& model, Request& request) {
  if (const Result<> unchanged = checkSourceUnchanged(*model); !unchanged) throw Abort{unchanged.error()};
  wire::Model& source = *request.message.mutable_model();
  const auto held = std::ranges::find(models_, model, [](const HeldModel& each) { return each.model.lock(); });
  if (held != models_.end()) {
    models_.splice(models_.begin(), models_, held);
  } else {
    source.set_path(absolute(model->path()));
    // Where all the data may be read, its links are ones that stay near the model or that the user has allowed.
    source.set_follow_links(!externalDataFailure(*model));
    const int64_t key = newKey();
    const std::string copy = fmt::format("{}/model-{}.onnx", process_->scratchFolder(), key);
    // Named here, since "#114" must be our id.
    const ModelPtr named = withNodeNames(model);
    if (!named->isAsLoaded() && holdsLargeWeightsItself(*model) && writeSerialized(*named, copy)) {
      source.set_copy(copy);
    } else if (!model->isAsLoaded()) {
      const Result<std::string> bytes = serializeModel(*named);
      if (!bytes) throw Abort{bytes.error()};
      encode(*bytes, *source.mutable_serialized(), request.memory);
    }
    makeRoomFor(*model);
    models_.push_front({model, model->path(), key, std::make_shared<Numbering>(*model)});
  }
  source.set_key(models_.front().key);
  return models_.front().numbering;
}

void Remote::makeRoomFor(const Model& model) {
  size_t versions = 1;
  models_.remove_if([&](const HeldModel& held) {
    if (held.model.expired()) return true;
    if (held.path.empty() || held.path != model.path()) return false;
    ++versions;
    return versions > heldVersionsOfFile;
  });
  if (models_.size() == heldModels) models_.pop_back();
}

bool Remote::adopt(const std::shared_ptr<const int64_t>& stepperKey) {
  if (std::ranges::any_of(steppers_, [&](const auto& held) { return held.lock() == stepperKey; })) return false;
  steppers_.push_back(stepperKey);
  return true;
}

bool Remote::send(Request request) {
  models_.remove_if([](const HeldModel& held) { return held.model.expired(); });
  for (const HeldModel& held : models_) request.message.add_keep(held.key);
  std::erase_if(steppers_, [&](const auto& held) {
    const auto key = held.lock();
    if (key) request.message.add_keep(*key);
    return !key;
  });
  return process_->channel().send(std::move(request).pack());
}

void Remote::releaseUnwanted() {
  if (process_) send({});
}

Reply Remote::exchange(Request request, const Progress& progress, std::string_view stage) {
  StepMarker& marker = StepMarker::in(process_->sharedPage());
  marker.node = 0;
  marker.fraction = -1;
  bool stopped = false;
  const auto keepWaiting = [&] {
    progress.report(stage, marker.fraction);
    stopped = progress.cancelled();
    return !stopped;
  };
  std::optional<Packet> packet = send(std::move(request)) ? process_->awaitPacket(keepWaiting) : std::nullopt;
  if (stopped) {
    end();
    throw Abort{cancelled().value()};
  }
  if (!packet) throw crash();
  output_ = process_->takeOutput();
  Reply reply = Reply::unpack(*std::move(packet));
  if (!reply.message.has_error()) return reply;
  if (!reply.message.took_all()) {
    models_.clear();
    steppers_.clear();
  }
  throw Abort{{reply.message.error()}};
}

Crash Remote::crash() {
  const ExitStatus status = process_->exitStatus();
  const StepMarker& marker = StepMarker::in(process_->sharedPage());
  Crash crash{crashText(status, process_->takeOutput()), marker.node, marker.position};
  end();
  return crash;
}

void Remote::end() {
  processId_ = 0;
  process_.reset();
  models_.clear();
  steppers_.clear();
}

// A Python's packages and a plugin bring other versions of the libraries that our own providers load, by the same
// names.
std::vector<std::string> Worker::Connection::processKeyOf(const ProviderConfig& config) {
  const std::string python = namedPython();
  return {config.runtimeLibrary, config.providerLibrary, python, python.empty() ? "" : config.provider};
}

Remote& Worker::Connection::remoteFor(const ProviderConfig& config) { return remotes[processKeyOf(config)]; }

Result<> Worker::Connection::call(const ProviderConfig& config, const Progress& progress,
                                  const std::function<void(Remote&)>& talk) {
  std::unique_lock turn(busy, std::defer_lock);
  do {
    if (progress.cancelled()) return cancelled();
    // Not try_lock_for, whose lock the thread sanitizer of GCC 12 does not see.
  } while (!turn.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)));
  Remote& remote = remoteFor(config);
  latest = &remote;
  try {
    talk(remote);
    return {};
  } catch (const Abort& abort) {
    return fail(abort.error);
  } catch (const Crash& crash) {
    return fail("{}", crash.message);
  } catch (const std::exception& error) {
    remote.end();
    return fail("{}", error.what());
  }
}

}  // namespace onnxscope
