#include "core/platform/one_shot.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "core/platform/descriptor.h"
#include "core/platform/io.h"
#include "core/platform/spawn.h"

namespace onnxscope::one_shot {
namespace {

constexpr int replyDescriptor = 3;

}  // namespace

Outcome run(std::string_view program, std::vector<std::string> arguments, std::string_view request) {
  const std::string purpose = "Running " + std::string(program);
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC), purpose.c_str());
  const Descriptor requestFile = memoryFile(purpose.c_str(), request);
  const Descriptor replyFile = memoryFile(purpose.c_str());
  arguments.insert(arguments.begin(), helperProgramPath(program));
  // Not fork alone: a copy of this process could wait for ever on a lock that another thread held.
  const int child =
      spawn(std::move(arguments), {nowhere.number(), nowhere.number(), replyFile.number(), requestFile.number()});

  const ExitStatus status = waitForExit(child, Reaping::Now);
  return {status, readMemoryFile(replyFile)};
}

void begin(int mostSeconds) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  alarm(mostSeconds);
}

void finish(std::string_view reply, int exitCode) {
  const bool isWhole = write(replyDescriptor, reply.data(), reply.size()) == std::ssize(reply);
  _exit(isWhole ? exitCode : 1);
}

}  // namespace onnxscope::one_shot
