#pragma once

#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/model/ids.h"

namespace onnxscope {

// The files that the model names for its external data, whether or not they could be read.
std::vector<std::string> dataFilesOf(const Model& model);

// The files that a job reads, and so must not write over.
class ProtectedFiles {
 public:
  // `role` finishes "It is …": "a feed". For a folder, the files in it are meant.
  void add(std::string path, std::string role);
  void addDataOf(const Model& model);
  // With its data.
  void addModel(const Model& model);

  // Fails if writing there would replace one of them, under whatever name.
  Result<> checkMayWrite(const std::string& path) const;

 private:
  std::vector<std::pair<std::string, std::string>> files_;
};

}  // namespace onnxscope
