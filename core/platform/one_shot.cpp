#include "core/platform/one_shot.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "core/platform/descriptor.h"
#include "core/platform/spawn.h"

namespace onnxscope::one_shot {
namespace {

constexpr int replyDescriptor = 3;

}  // namespace

Outcome run(std::string_view program, std::vector<std::string> arguments, std::string_view request) {
  const std::string purpose = "Running " + std::string(program);
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC), purpose.c_str());
  const Descriptor requestFile(memfd_create("onnxscope-request", MFD_CLOEXEC), purpose.c_str());
  const Descriptor replyFile(memfd_create("onnxscope-reply", MFD_CLOEXEC), purpose.c_str());
  if (pwrite(requestFile.number(), request.data(), request.size(), 0) != std::ssize(request))
    throw std::system_error(errno, std::generic_category(), purpose);
  arguments.insert(arguments.begin(), helperProgramPath(program));
  // Not fork alone: a copy of this process could wait for ever on a lock that another thread held.
  const int child =
      spawn(std::move(arguments), {nowhere.number(), nowhere.number(), replyFile.number(), requestFile.number()});

  Outcome outcome{.status = waitForExit(child, Reaping::Now)};
  outcome.reply.resize(lseek(replyFile.number(), 0, SEEK_END));
  if (pread(replyFile.number(), outcome.reply.data(), outcome.reply.size(), 0) != std::ssize(outcome.reply))
    throw std::system_error(errno, std::generic_category(), purpose);
  return outcome;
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
