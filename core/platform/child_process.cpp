#include "core/platform/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>
#include <vector>

#include "core/platform/io.h"
#include "core/platform/spawn.h"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

constexpr int socketNumber = 3;
constexpr int pageNumber = 4;
constexpr size_t pageBytes = 4096;
constexpr std::string_view serveFlag = "--serve";
constexpr int pollMilliseconds = 20;
constexpr size_t keptOutput = 4096;

// Empty if there is no place for one: only profiles and optimised models need it.
std::string makeScratchFolder() {
  std::error_code error;
  std::string path = fs::temp_directory_path(error) / "onnxscope-XXXXXX";
  return !error && mkdtemp(path.data()) ? fs::absolute(path).string() : "";
}

void removeFolder(const std::string& path) {
  std::error_code ignored;
  if (!path.empty()) fs::remove_all(path, ignored);
}

std::shared_ptr<std::byte> mapPage(int file) {
  void* address = mmap(nullptr, pageBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (address == MAP_FAILED) throwErrno("Mapping shared memory");
  return {static_cast<std::byte*>(address), [](std::byte* page) { munmap(page, pageBytes); }};
}

// PR_SET_PDEATHSIG would fire when the thread that started us ends. The socket closes only with the process.
// A signal may have reached the parent too, as at a logout, so the child cleans up before it gives way to one.
void endWithParent(const std::string& scratchFolder) {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t endings;
  sigemptyset(&endings);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&endings, number);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  std::thread([scratchFolder, endings] {
    pollfd sources[] = {{socketNumber, POLLRDHUP}, {signalfd(-1, &endings, SFD_CLOEXEC), POLLIN}};
    TEMP_FAILURE_RETRY(poll(sources, 2, -1));
    removeFolder(scratchFolder);
    raise(SIGKILL);
  }).detach();
}

}  // namespace

ChildProcess::ChildProcess(std::string_view program) {
  const std::string path = helperProgramPath(program);
  auto [ourSocket, theirSocket] = socketPair("Connecting to the worker");
  channel_ = Channel(std::move(ourSocket));
  int ends[2] = {-1, -1};
  outputPipe_ = Descriptor(pipe2(ends, O_CLOEXEC) == 0 ? ends[0] : -1, "Connecting to the worker");
  const Descriptor theirPipe(ends[1], "Connecting to the worker");
  fcntl(outputPipe_.number(), F_SETFL, O_NONBLOCK);
  const Descriptor pageFile = memoryFile("Creating shared memory");
  sharedPage_ = mapPage(ftruncate(pageFile.number(), pageBytes) == 0 ? pageFile.number() : -1);

  scratchFolder_ = makeScratchFolder();
  try {
    id_ = spawn({path, std::string(serveFlag), scratchFolder_},
                {theirPipe.number(), theirPipe.number(), theirSocket.number(), pageFile.number()});
  } catch (...) {
    removeFolder(scratchFolder_);
    throw;
  }
}

ChildProcess::~ChildProcess() {
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
  removeFolder(scratchFolder_);
}

bool ChildProcess::hasEnded() const {
  pollfd socket{channel_.descriptor(), POLLRDHUP};
  return poll(&socket, 1, 0) > 0;
}

std::optional<Packet> ChildProcess::awaitPacket(const std::function<bool()>& keepWaiting) {
  do {
    pollfd sources[] = {{channel_.descriptor(), POLLIN}, {outputPipe_.number(), POLLIN}};
    poll(sources, 2, pollMilliseconds);
    if (sources[1].revents) readOutput();
    if (sources[0].revents) return channel_.receive();
  } while (keepWaiting());
  return {};
}

void ChildProcess::readOutput() {
  char buffer[1 << 16];  // All that a pipe holds.
  const ssize_t count = read(outputPipe_.number(), buffer, sizeof buffer);
  if (count > 0) output_.append(buffer, count);
  if (output_.size() > keptOutput) output_.erase(0, output_.size() - keptOutput);
}

std::string ChildProcess::takeOutput() {
  readOutput();
  output_.erase(output_.find_last_not_of(" \n") + 1);
  return std::exchange(output_, {});
}

ExitStatus ChildProcess::exitStatus() {
  kill(id_, SIGKILL);
  return waitForExit(id_, Reaping::Later);
}

std::optional<ParentProcess> connectToParent(int argc, char** argv) {
  if (argc != 3 || argv[1] != serveFlag) return {};
  const std::string scratchFolder = argv[2];
  if (!scratchFolder.empty()) setenv("TMPDIR", scratchFolder.c_str(), 1);
  const rlimit noCoreFiles{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  setvbuf(stdout, nullptr, _IOLBF, 0);
  fcntl(socketNumber, F_SETFD, FD_CLOEXEC);

  endWithParent(scratchFolder);
  return ParentProcess{Channel(Descriptor(socketNumber, "")), mapPage(pageNumber)};
}

}  // namespace onnxscope
