#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "core/platform/child_process.h"
#include "providers/worker/transport/codec.h"
#include "providers/worker/worker.h"

namespace onnxscope {

// Ends a call early. Connection::call turns it into a Result.
struct Abort {
  Error error;
};

// The process died while it served a request.
struct Crash {
  std::string message;
  int32_t node = 0;  // From the StepMarker.
  int64_t position = 0;
};

// One worker process, started on demand, and what it holds.
class Remote {
 public:
  // A request for the config's provider.
  Request begin(const ProviderConfig& config);
  // Names the model in the request, and sends it along unless the process has it.
  std::shared_ptr<const Numbering> attach(const ModelPtr& model, Request& request);
  // The process keeps a stepper for as long as its key lives. False if it has this one already.
  bool adopt(const std::shared_ptr<const int64_t>& stepperKey);
  // Throws Abort or Crash.
  Reply exchange(Request request, const Progress& progress, std::string_view stage);
  void releaseUnwanted();

  int processId() const { return processId_; }
  // What the process printed during the last exchange.
  const std::string& output() const { return output_; }
  void end();

 private:
  struct HeldModel {
    std::weak_ptr<const Model> model;  // The process lets go of a model that nobody here can ask for again.
    std::string path;
    int64_t key;
    std::shared_ptr<const Numbering> numbering;
  };

  void makeRoomFor(const Model& model);
  bool send(Request request);
  Crash crash();

  std::optional<ChildProcess> process_;
  std::atomic<int> processId_ = 0;
  std::string output_;
  std::list<HeldModel> models_;  // The most recently used first.
  std::vector<std::weak_ptr<const int64_t>> steppers_;
};

// Unique among models and steppers.
int64_t newKey();

// Two builds of a runtime have one soname and cannot share a process, so each library has its own, and so
// has each Python environment.
struct Worker::Connection {
  std::timed_mutex busy;
  std::map<std::vector<std::string>, Remote> remotes;
  std::atomic<Remote*> latest = nullptr;

  // Equal for configurations that one process serves.
  static std::vector<std::string> processKeyOf(const ProviderConfig& config);
  Remote& remoteFor(const ProviderConfig& config);
  // Waits its turn, and lets `talk` use the process for the config's library.
  Result<> call(const ProviderConfig& config, const Progress& progress, const std::function<void(Remote&)>& talk);
};

}  // namespace onnxscope
