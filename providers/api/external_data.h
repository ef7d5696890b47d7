#pragma once

#include <set>

#include "core/base/result.h"
#include "providers/api/run.h"

// Getting a model's weight files to a runtime.
namespace onnxscope {

// Data that is missing, short or outside the model's folder. A runtime must not be given such a model.
std::optional<RunFailure> externalDataFailure(const Model& model);

struct ExternalData {
  std::string folder;
  std::set<std::string> files;  // As the model names them.
  bool hasLinks = false;        // As in Hugging Face's cache. Runtimes refuse them for a model in memory.
  bool onlyMainGraph = true;    // All of it is initializers of the main graph.
};

ExternalData externalDataOf(const Model& model);

// For a model that a runtime gets with no folder, and would look for in the current one.
Result<ModelPtr> withAttributeDataInside(const ModelPtr& model);

// For a runtime that needs a file: the model and its data, written to the temporary folder for as long as this lives.
class SavedCopy {
 public:
  // Throws std::runtime_error.
  explicit SavedCopy(const Model& model);
  SavedCopy(const SavedCopy&) = delete;
  ~SavedCopy();

  std::string path() const { return folder_ + "/model.onnx"; }

 private:
  std::string folder_;
};

}  // namespace onnxscope
