#include "core/model/library/checker_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/base/companion.h"

namespace onnxscope::checker {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File fileInMemory() { return {::fdopen(::memfd_create("onnxscope-checker", MFD_CLOEXEC), "w+"), std::fclose}; }

// Not fork alone: a copy of this process could wait for ever on a lock that another thread held.
Result<pid_t> start(std::vector<std::string> arguments, int request, int reply) {
  arguments.insert(arguments.begin(), companionPath("onnxscope-checker"));
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, request, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, reply, replyDescriptor);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return fail("cannot start {}: {}", arguments[0], std::strerror(error));
  return child;
}

}  // namespace

Result<std::string> run(std::string_view who, std::vector<std::string> task, std::string_view model) {
  const File request = fileInMemory();
  const File reply = fileInMemory();
  if (!request || !reply || ::pwrite(::fileno(request.get()), model.data(), model.size(), 0) != std::ssize(model))
    return fail("cannot give the model to {}: {}", who, std::strerror(errno));
  const int replied = ::fileno(reply.get());
  const Result<pid_t> child = start(std::move(task), ::fileno(request.get()), replied);
  if (!child) return fail(child.error());

  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(*child, &status, 0)) < 0) return fail("{} was lost: {}", who, std::strerror(errno));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) return fail("{} did not finish in {} s", who, mostSeconds);
  if (!WIFEXITED(status) || (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != refusedStatus))
    return fail("{} crashed on this model", who);
  std::string bytes(::lseek(replied, 0, SEEK_END), '\0');
  if (::pread(replied, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) return fail("{} gave no whole reply", who);
  if (WEXITSTATUS(status) == refusedStatus) return fail(Error{bytes});
  return bytes;
}

}  // namespace onnxscope::checker
