#include "providers/onnxruntime/packages.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "core/platform/python.h"
#include "core/platform/shared_library.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope::ort::packages {
namespace {

using Path = std::filesystem::path;

// Python's sys.path. A worker serves one Python all its life.
const std::vector<Path>& packageFolders() {
  static const std::vector<Path> folders = [] {
    std::vector<Path> found;
    if (namedPython().empty()) return found;
    constexpr std::string_view script = R"(import os, sys; os.write(3, os.fsencode("\0".join(sys.path))))";
    constexpr int mostSeconds = 20;
    std::istringstream list(runPython(script, {}, {}, mostSeconds).value_or(""));
    for (std::string folder; std::getline(list, folder, '\0');) {
      if (folder.starts_with('/')) found.emplace_back(folder);
    }
    return found;
  }();
  return folders;
}

std::vector<Path> entriesStartingWith(const Path& folder, std::string_view start) {
  std::vector<Path> entries;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(start)) entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<Path> nvidiaFolders() {
  std::vector<Path> folders;
  for (const Path& packages : packageFolders()) {
    for (const Path& package : entriesStartingWith(packages / "nvidia", "")) folders.push_back(package / "lib");
    folders.push_back(packages / "tensorrt_libs");
  }
  return folders;
}

// A package's name is in lower case.
std::string pluginNameOf(std::string package) {
  for (const std::string_view prefix : {"onnxruntime_", "ep_"}) {
    if (package.starts_with(prefix)) package.erase(0, prefix.size());
  }
  for (const char* usual : {"OpenVINO", "WebGpu", "NvTensorRTRTX", "QNN", "CUDA", "MIGraphX"}) {
    if (deviceKey(usual) == deviceKey(package)) return usual;
  }
  return package;
}

bool loadWithItsNeeds(const Path& library, const std::string& folder) {
  Result<SharedLibrary> loaded = SharedLibrary::open(library);
  while (!loaded && loadMissingLibrary(loaded.error().message, folder)) loaded = SharedLibrary::open(library);
  return loaded.has_value();
}

}  // namespace

std::string runtimeLibrary(const std::string& plugin) {
  std::vector<Path> folders = packageFolders();
  const Path package = Path(plugin).parent_path();
  if (package.filename().string().starts_with("onnxruntime_")) folders.push_back(package.parent_path());
  for (const Path& packages : folders) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(packages / "onnxruntime/capi", ignored)) continue;
    const std::vector<Path> libraries = entriesStartingWith(packages / "onnxruntime/capi", "libonnxruntime.so");
    return libraries.empty() ? "" : libraries.back();
  }
  return {};
}

std::map<std::string, std::string> plugins() {
  std::map<std::string, std::string> libraries;
  for (const Path& packages : packageFolders()) {
    for (const Path& package : entriesStartingWith(packages, "onnxruntime_")) {
      for (const Path& library : entriesStartingWith(package, "libonnxruntime_providers_")) {
        if (library.extension() == ".so" && library.stem() != "libonnxruntime_providers_shared")
          libraries.try_emplace(pluginNameOf(package.filename()), library);
      }
    }
  }
  return libraries;
}

void loadNvidiaLibraries() {
  const std::vector<Path> folders = nvidiaFolders();
  for (const char* name :
       {"libcudart.so.", "libcublasLt.so.", "libcublas.so.", "libnvrtc.so.", "libcurand.so.", "libcufft.so.",
        "libcudnn.so.", "libnvinfer.so.", "libnvinfer_plugin.so.", "libnvonnxparser.so."}) {
    for (const Path& folder : folders) {
      for (const Path& library : entriesStartingWith(folder, name)) loadWithItsNeeds(library, folder);
    }
  }
}

std::string missingLibraryIn(std::string_view message) {
  const size_t end = message.find(": cannot open shared object file");
  if (end == std::string_view::npos) return {};
  message = message.substr(0, end);
  message.remove_prefix(message.rfind(' ') + 1);
  return message.find('/') == std::string_view::npos ? std::string(message) : "";
}

bool loadMissingLibrary(std::string_view message, const std::string& folder) {
  static std::set<std::pair<std::string, std::string>> tried;
  const std::string name = missingLibraryIn(message);
  if (name.empty() || !tried.emplace(name, folder).second) return false;
  std::vector<Path> folders = nvidiaFolders();
  folders.insert(folders.begin(), folder);
  for (const Path& candidate : folders) {
    // A wheel holds no links, so libcudart.so.13 may be called libcudart.so.13.4.36.
    for (const Path& library : entriesStartingWith(candidate, name)) {
      if (loadWithItsNeeds(library, folder)) return true;
    }
  }
  return false;
}

}  // namespace onnxscope::ort::packages
