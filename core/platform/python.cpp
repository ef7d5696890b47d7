#include "core/platform/python.h"

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <sstream>
#include <thread>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/base/trimmed.h"
#include "core/platform/descriptor.h"
#include "core/platform/exit_status.h"
#include "core/platform/io.h"

namespace onnxscope {
namespace {

std::mutex pythonChoiceMutex;
std::string pythonChoice;

std::string variableOrEmpty(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A relative one would lead into the working folder.
std::vector<std::string> absoluteFoldersIn(const char* variable) {
  std::vector<std::string> folders;
  std::istringstream list(variableOrEmpty(variable));
  for (std::string folder; std::getline(list, folder, ':');) {
    if (folder.starts_with('/')) folders.push_back(folder);
  }
  return folders;
}

bool isProgram(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// False if it had to be killed. Either way it is still to be reaped.
bool endsInTime(int child, int mostSeconds, const Progress& progress) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(mostSeconds);
  while (Clock::now() < deadline && !progress.cancelled()) {
    siginfo_t end{};
    if (waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid != 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  kill(-child, SIGKILL);
  return false;
}

}  // namespace

void choosePython(std::string path) {
  const std::lock_guard lock(pythonChoiceMutex);
  pythonChoice = std::move(path);
}

std::string chosenPython() {
  const std::lock_guard lock(pythonChoiceMutex);
  return pythonChoice;
}

std::string namedPython() {
  std::string name = chosenPython();
  if (name.empty()) name = variableOrEmpty("ONNXSCOPE_PYTHON");
  // Not canonical: a virtual environment's Python is a link, and works only by that name.
  return name.find('/') == std::string::npos ? name : std::filesystem::absolute(name).string();
}

Result<std::string> userPython() {
  std::string name = namedPython();
  if (name.empty()) name = "python3";
  if (name.find('/') != std::string::npos) {
    if (!isProgram(name)) return fail("There is no Python at {}", name);
    return name;
  }
  for (const std::string& folder : absoluteFoldersIn("PATH")) {
    if (const std::string path = fmt::format("{}/{}", folder, name); isProgram(path)) return path;
  }
  return fail("There is no {} on the PATH. Name a Python with --python, or in Tools > Python", name);
}

SpawnOptions isolatedPython(const std::string& modelFolder) {
  std::vector<std::string> modulePath = absoluteFoldersIn("PYTHONPATH");
  std::erase_if(modulePath, [&](const std::string& folder) {
    std::error_code ignored;
    return std::filesystem::equivalent(folder, ".", ignored) ||
           std::filesystem::equivalent(folder, modelFolder, ignored);
  });
  // Before 3.11, Python looks for modules in the folder that it starts in.
  return {.folder = "/",
          .variables = {{"PYTHONPATH", joined(modulePath, ":")},
                        {"PYTHONSAFEPATH", "1"},
                        {"PYTHONINSPECT", ""},
                        {"HF_HUB_OFFLINE", "1"},
                        {"HF_HUB_DISABLE_TELEMETRY", "1"},
                        {"TRANSFORMERS_OFFLINE", "1"}}};
}

Result<std::string> runPython(std::string_view script, std::string_view request, const std::string& modelFolder,
                              int mostSeconds, const Progress& progress) {
  return guarded([&] {
    const std::string python = orThrow(userPython());
    const Descriptor printed = memoryFile("Running Python");
    const Descriptor reply = memoryFile("Running Python");
    const Descriptor input = memoryFile("Running Python", request);
    const int child =
        spawn({python, "-B", "-c", std::string(script)},
              {printed.number(), printed.number(), reply.number(), input.number()}, isolatedPython(modelFolder));
    const bool hasEnded = endsInTime(child, mostSeconds, progress);
    const ExitStatus status = waitForExit(child, Reaping::Now);
    throwIfCancelled(progress);
    if (!hasEnded) refuse("{} gave no answer in {} seconds", python, mostSeconds);
    if (status.kind != ExitStatus::Kind::Exited) refuse("{} crashed ({})", python, status.signal);
    if (status.code == 0) return readMemoryFile(reply);
    const std::string words(trimmed(readMemoryFile(printed)));
    if (words.empty()) refuse("{} ended with status {}", python, status.code);
    refuse("{}", words.substr(words.rfind('\n') + 1));
  });
}

}  // namespace onnxscope
