#include "core/model/format/data_names.h"

#include <algorithm>
#include <filesystem>

#include "core/model/load.h"
#include "core/model/model_data.h"

namespace onnxscope::format {
namespace {

namespace fs = std::filesystem;

bool isSameFile(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

}  // namespace

bool readsDataFrom(const Model& model, const std::string& path) {
  return std::ranges::any_of(model.data().parts.source->dataFiles,
                             [&](const auto& file) { return isSameFile(file->path(), path); });
}

std::string unusedDataPath(const std::string& modelPath) {
  std::string path = modelPath + ".data";
  std::error_code unreadable;
  for (int number = 2; fs::exists(fs::symlink_status(path, unreadable)); ++number)
    path = fmt::format("{}.{}.data", modelPath, number);
  return path;
}

std::vector<std::string> supersededDataPaths(const std::string& modelPath, const Model& replacement) {
  std::vector<std::string> paths;
  if (isSameFile(modelPath, replacement.path())) return paths;
  if (const Result<ModelPtr> old = loadModel(modelPath))
    for (const auto& file : (*old)->data().parts.source->dataFiles)
      if (file->path().starts_with(modelPath + '.') && file->path().ends_with(".data") &&
          !readsDataFrom(replacement, file->path()))
        paths.push_back(file->path());
  if (paths.empty()) return paths;

  // A backup may have any name. Files that are not models are turned down by their first bytes.
  for (const auto& entry : fs::directory_iterator(fs::path(modelPath).parent_path())) {
    const fs::path& sibling = entry.path();
    if (sibling.filename() == fs::path(modelPath).filename()) continue;
    if (const Result<ModelPtr> other = loadModel(sibling))
      std::erase_if(paths, [&](const std::string& path) { return readsDataFrom(**other, path); });
  }
  return paths;
}

}  // namespace onnxscope::format
