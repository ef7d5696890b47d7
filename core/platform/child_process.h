#pragma once

#include <functional>

#include "core/platform/channel.h"
#include "core/platform/exit_status.h"

namespace onnxscope {

// A helper program that serves requests. It is killed on destruction, and its temporary folder is removed.
class ChildProcess {
 public:
  explicit ChildProcess(std::string_view program);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  int id() const { return id_; }
  bool hasEnded() const;
  const std::string& scratchFolder() const { return scratchFolder_; }
  Channel& channel() { return channel_; }
  // A page of memory, at first all zeros, that both processes see and that outlasts a crash of the child.
  std::byte* sharedPage() { return sharedPage_.get(); }

  // Nothing if the process ends first, or if `keepWaiting`, which is asked many times a second, says no.
  std::optional<Packet> awaitPacket(const std::function<bool()>& keepWaiting);
  // The end of what it has printed since the last call.
  std::string takeOutput();
  // Call it once the child has closed the channel.
  ExitStatus exitStatus();

 private:
  void readOutput();

  int id_ = 0;
  Channel channel_;
  Descriptor outputPipe_;
  std::string output_;
  std::shared_ptr<std::byte> sharedPage_;
  std::string scratchFolder_;
};

// The parent, seen from a ChildProcess.
struct ParentProcess {
  Channel channel;
  std::shared_ptr<std::byte> sharedPage;
};

// From now on this process ends as soon as its parent does. Nothing if it was not started by ChildProcess.
std::optional<ParentProcess> connectToParent(int argc, char** argv);

}  // namespace onnxscope
