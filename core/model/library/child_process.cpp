#include "core/model/library/child_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/base/guarded.h"

namespace onnxscope {
namespace {

constexpr int mostSeconds = 300;
constexpr int threwStatus = 3;

[[noreturn]] void beChild(const std::function<std::string()>& work, std::FILE* reply) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_DUMPABLE, 0);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM}) std::signal(signal, SIG_DFL);
  const int nowhere = ::open("/dev/null", O_WRONLY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere, stream);
  ::alarm(mostSeconds);

  const Result<std::string> result = guarded(work);
  const std::string& bytes = result ? *result : result.error().message;
  if (std::fwrite(bytes.data(), 1, bytes.size(), reply) != bytes.size() || std::fflush(reply) != 0) ::_exit(1);
  ::_exit(result ? 0 : threwStatus);
}

}  // namespace

Result<std::string> inChildProcess(std::string_view who, const std::function<std::string()>& work) {
  const int memory = ::memfd_create("reply", MFD_CLOEXEC);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> reply(::fdopen(memory, "w"), std::fclose);
  const pid_t child = reply ? ::fork() : -1;
  if (child < 0) return fail("cannot start a process for {}: {}", who, std::strerror(errno));
  if (child == 0) beChild(work, reply.get());

  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) < 0) return fail("{} was lost: {}", who, std::strerror(errno));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) return fail("{} did not finish in {} s", who, mostSeconds);
  if (!WIFEXITED(status) || (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != threwStatus))
    return fail("{} crashed on this model", who);
  std::string bytes(::lseek(memory, 0, SEEK_END), '\0');
  if (::pread(memory, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) return fail("{} gave no whole reply", who);
  if (WEXITSTATUS(status) == threwStatus) return fail(Error{bytes});
  return bytes;
}

}  // namespace onnxscope
