#include "core/feeds/recording.h"

#include <algorithm>
#include <filesystem>

#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/feeds/settings.h"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

constexpr int newestRecordingVersion = 1;
constexpr const char* recordingFile = "recording.json";

fs::path sessionFolderOf(const fs::path& path) {
  if (!fs::is_directory(path)) return fs::absolute(path).parent_path();
  if (fs::exists(path / recordingFile)) return path;
  std::vector<std::string> sessions;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.is_directory() && fs::exists(entry.path() / recordingFile)) sessions.push_back(entry.path().filename());
  }
  std::ranges::sort(sessions);
  if (sessions.empty()) refuse("{} is a folder, and no recording: it has no {}", path.string(), recordingFile);
  if (sessions.size() > 1)
    refuse("{} holds {}. Open one of them: {}", path.string(), counted(std::ssize(sessions), "session"),
           listed(sessions, "or"));
  return path / sessions.front();
}

Recording describedBy(const Settings& settings, const fs::path& folder) {
  const int version = valueOf<int>(settings, "version").value_or(0);
  if (version < 1) refuse("it is damaged: it has no version");
  if (version > newestRecordingVersion) {
    refuse("it is a recording of version {}, and this onnxscope reads up to version {}. Upgrade onnxscope", version,
           newestRecordingVersion);
  }
  const std::string model = valueOf<std::string>(settings, "model").value_or("");
  if (model.empty()) refuse("it is damaged: it names no model");
  return {.model = folder / model,
          .providers = listOf<std::string>(settings, "providers"),
          .calls = valueOf<int64_t>(settings, "calls").value_or(0)};
}

}  // namespace

bool isRecording(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) || fs::path(path).filename() == recordingFile;
}

Result<Recording> openRecording(const std::string& path) {
  return guarded([&] {
    const fs::path folder = fs::absolute(sessionFolderOf(path));
    Recording recording;
    readSettings(folder / recordingFile, [&](const Settings& settings) { recording = describedBy(settings, folder); });
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const auto call = numberFrom<int64_t>(entry.path().stem().string());
      if (call > 0 && entry.path().extension() == ".npz") recording.feeds[*call] = entry.path();
      if (std::ssize(recording.feeds) > limits::samples)
        refuse("{} holds more than the limit of {}", folder.string(), counted(limits::samples, "call"));
    }
    if (recording.feeds.empty()) refuse("{} holds no calls. Open its model, {}", folder.string(), recording.model);
    return recording;
  });
}

}  // namespace onnxscope
