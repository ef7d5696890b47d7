#include "core/model/library/checker_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/base/companion.h"

namespace onnxscope::checker {

Result<std::string> run(std::string_view who, std::vector<std::string> task, std::string_view model) {
  const char* purpose = "Starting the onnx checker";
  const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC), purpose);
  const Descriptor request(::memfd_create("onnxscope-request", MFD_CLOEXEC), purpose);
  const Descriptor reply(::memfd_create("onnxscope-reply", MFD_CLOEXEC), purpose);
  if (::pwrite(request.number(), model.data(), model.size(), 0) != std::ssize(model))
    throw std::system_error(errno, std::generic_category(), purpose);
  const int replied = reply.number();
  task.insert(task.begin(), companionPath("onnxscope-checker"));
  // Not fork alone: a copy of this process could wait for ever on a lock that another thread held.
  const pid_t child = spawn(std::move(task), {nowhere.number(), nowhere.number(), replied, request.number()});

  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) < 0) return fail("{} was lost: {}", who, std::strerror(errno));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) return fail("{} did not finish in {} s", who, mostSeconds);
  if (!WIFEXITED(status) || (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != refusedStatus))
    return fail("{} crashed on this model", who);
  std::string bytes(::lseek(replied, 0, SEEK_END), '\0');
  if (::pread(replied, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) return fail("{} gave no whole reply", who);
  if (WEXITSTATUS(status) == refusedStatus) return fail(Error{bytes});
  return bytes;
}

}  // namespace onnxscope::checker
