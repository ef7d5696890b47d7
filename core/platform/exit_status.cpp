#include "core/platform/exit_status.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/platform/io.h"

namespace onnxscope {

ExitStatus waitForExit(int processId, Reaping reaping) {
  using Kind = ExitStatus::Kind;
  siginfo_t end{};
  if (TEMP_FAILURE_RETRY(waitid(P_PID, processId, &end, WEXITED | (reaping == Reaping::Later ? WNOWAIT : 0))) < 0)
    throwErrno("Waiting for a process");
  if (end.si_code == CLD_EXITED) return {.kind = Kind::Exited, .code = end.si_status};
  ExitStatus status{.kind = Kind::Crashed, .signal = strsignal(end.si_status)};
  if (end.si_status == SIGKILL) status.kind = Kind::Killed;
  if (end.si_status == SIGALRM) status.kind = Kind::TimedOut;
  return status;
}

}  // namespace onnxscope
