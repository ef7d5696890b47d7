#include "core/platform/python_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/platform/python.h"

namespace onnxscope {
namespace {

constexpr off_t mostOutputRead = 1 << 20;

bool sendWhole(int socket, const char* bytes, size_t count) {
  while (count > 0) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, bytes, count, MSG_NOSIGNAL));
    if (sent < 0) return false;
    bytes += sent;
    count -= sent;
  }
  return true;
}

}  // namespace

PythonProcess::PythonProcess(const std::string& python, std::string_view script)
    : printed_(memfd_create("onnxscope-python", MFD_CLOEXEC), "Starting Python") {
  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  socket_ = Descriptor(ends[0], "Starting Python");
  const Descriptor theirs(ends[1], "Starting Python");
  fcntl(printed_.number(), F_SETFL, O_APPEND);
  id_ = spawn({python, "-B", "-u", "-c", std::string(script)}, {printed_.number(), printed_.number(), theirs.number()},
              isolatedPython({}));
}

PythonProcess::~PythonProcess() {
  if (!ending_) end();
}

std::optional<std::string> PythonProcess::ask(std::string_view request, int mostSeconds) {
  if (ftruncate(printed_.number(), 0) != 0) throw std::system_error(errno, std::generic_category(), "Asking Python");
  uint64_t size = request.size();
  const bool isSent = sendWhole(socket_.number(), reinterpret_cast<const char*>(&size), sizeof size) &&
                      sendWhole(socket_.number(), request.data(), request.size());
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

std::string PythonProcess::output() const {
  std::string text(std::min(lseek(printed_.number(), 0, SEEK_END), mostOutputRead), '\0');
  text.resize(std::max<ssize_t>(pread(printed_.number(), text.data(), text.size(), 0), 0));
  text.erase(text.find_last_not_of(" \r\n") + 1);
  return text;
}

}  // namespace onnxscope
