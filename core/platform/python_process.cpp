#include "core/platform/python_process.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "core/base/trimmed.h"
#include "core/platform/io.h"
#include "core/platform/python.h"

namespace onnxscope {
namespace {

constexpr size_t mostOutputRead = 1 << 20;

}  // namespace

PythonProcess::PythonProcess(const std::string& python, std::string_view script)
    : printed_(memoryFile("Starting Python")) {
  auto [ours, theirs] = socketPair("Starting Python");
  socket_ = std::move(ours);
  fcntl(printed_.number(), F_SETFL, O_APPEND);
  id_ = spawn({python, "-B", "-u", "-c", std::string(script)}, {printed_.number(), printed_.number(), theirs.number()},
              isolatedPython({}));
}

PythonProcess::~PythonProcess() {
  if (!ending_) end();
}

std::optional<std::string> PythonProcess::ask(std::string_view request, int mostSeconds) {
  if (ftruncate(printed_.number(), 0) != 0) throwErrno("Asking Python");
  uint64_t size = request.size();
  const bool isSent =
      sendAll(socket_, {reinterpret_cast<const char*>(&size), sizeof size}) && sendAll(socket_, request);
  if (isSent && receive(reinterpret_cast<char*>(&size), sizeof size, mostSeconds)) {
    std::string reply(size, '\0');
    if (receive(reply.data(), reply.size(), mostSeconds)) return reply;
  }
  if (!ending_) end();
  return {};
}

bool PythonProcess::receive(char* bytes, size_t count, int mostSeconds) {
  while (count > 0) {
    pollfd source{socket_.number(), POLLIN};
    const timespec limit{.tv_sec = mostSeconds};
    if (TEMP_FAILURE_RETRY(ppoll(&source, 1, &limit, nullptr)) == 0) {
      end();
      ending_ = {ExitStatus::Kind::TimedOut};
      return false;
    }
    const ssize_t received = TEMP_FAILURE_RETRY(read(socket_.number(), bytes, count));
    if (received <= 0) return false;
    bytes += received;
    count -= received;
  }
  return true;
}

// With the programs that it has started.
void PythonProcess::end() {
  kill(-id_, SIGKILL);
  ending_ = waitForExit(id_, Reaping::Now);
}

std::string PythonProcess::output() const { return std::string(trimmed(readMemoryFile(printed_, mostOutputRead))); }

}  // namespace onnxscope
