#pragma once

#include <atomic>
#include <functional>

#include "providers/worker/transport/channel.h"

namespace onnxscope {

// Where stepping is, in memory that both processes share: it shows progress, and the node that a runtime crashed in.
struct Beacon {
  std::atomic<int32_t> node;
  std::atomic<int64_t> position;
  std::atomic<float> fraction;
};

// onnxscope-worker, seen from the program. It is killed on destruction, and its temporary folder removed.
class WorkerProcess {
 public:
  WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  ~WorkerProcess();

  int id() const { return id_; }
  bool hasEnded() const;
  Channel& channel() { return channel_; }
  Beacon& beacon() { return *beacon_; }

  // Nothing if the process ends first, or if `keepWaiting`, which is asked many times a second, says no.
  std::optional<Packet> awaitPacket(const std::function<bool()>& keepWaiting);
  // The end of what it has printed since the last call.
  std::string takeOutput();
  // Once it has closed the channel: "crashed (Segmentation fault)".
  std::string causeOfDeath();

 private:
  void readOutput();

  int id_ = 0;
  Channel channel_;
  Descriptor outputPipe_;
  std::string output_;
  std::shared_ptr<Beacon> beacon_;
  std::string scratchFolder_;
};

// The program, seen from onnxscope-worker.
struct ParentProcess {
  Channel channel;
  std::shared_ptr<Beacon> beacon;
};

// From now on this process ends as soon as its parent does. Nothing if it was not started by WorkerProcess.
std::optional<ParentProcess> connectToParent(int argc, char** argv);

}  // namespace onnxscope
