#include "core/base/companion.h"

#include <fmt/core.h>

#include <filesystem>

namespace onnxscope {

std::string companionPath(std::string_view name) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& path : {folder / name, folder / "../libexec/onnxscope" / name}) {
    if (fs::exists(path)) return path;
  }
  throw std::runtime_error(fmt::format("{}, which is part of onnxscope, is missing from {}.", name, folder.string()));
}

}  // namespace onnxscope
