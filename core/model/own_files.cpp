#include "core/model/own_files.h"

#include <filesystem>
#include <set>

#include "core/model/model.h"

namespace onnxscope {

std::vector<std::string> dataFilesOf(const Model& model) {
  std::set<std::string> names;
  const auto addAll = [&](const std::vector<Attribute>& attributes) {
    for (const Attribute& attribute : attributes)
      for (const WeightPtr& weight : attribute.tensors) names.insert(weight->externalFile());
  };
  for (const ValueId id : model.allValues())
    if (const WeightPtr& weight = model.value(id).weight) names.insert(weight->externalFile());
  for (const NodeId id : model.allNodes()) addAll(model.node(id).attributes);
  for (const GraphId id : model.functions()) addAll(model.graph(id).function->attributeDefaults);
  names.erase("");
  std::vector<std::string> paths;
  for (const std::string& name : names) paths.push_back(std::filesystem::path(model.path()).parent_path() / name);
  return paths;
}

void ProtectedFiles::add(std::string path, std::string role) { files_.emplace_back(std::move(path), std::move(role)); }

void ProtectedFiles::addDataOf(const Model& model) {
  for (std::string& path : dataFilesOf(model)) add(std::move(path), "the file with the model's weights");
}

void ProtectedFiles::addModel(const Model& model) {
  add(model.path(), "the model");
  addDataOf(model);
}

Result<> ProtectedFiles::checkMayWrite(const std::string& path) const {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (!fs::exists(path, missing)) return {};
  const fs::path folder = fs::absolute(path, missing).parent_path();
  for (const auto& [file, role] : files_) {
    if (fs::equivalent(file, path, missing))
      return fail("{} is {}, so it is not overwritten: choose another name", path, role);
    if (fs::equivalent(file, folder, missing))
      return fail("{} is part of {}, so it is not overwritten: choose another name", path, role);
  }
  return {};
}

}  // namespace onnxscope
