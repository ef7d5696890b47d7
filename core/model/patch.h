#pragma once

#include <map>

#include "core/model/model.h"

// Edits apart from the model that they were made to, so that they can be stored, or applied to a newer version of it.
namespace onnxscope {

struct Patch {
  std::string bytes;               // The parts that changed. The others are only named.
  std::vector<WeightPtr> weights;  // Large weights that the edits made.
};

// `after` was edited from `before`.
Result<Patch> makePatch(const Model& before, const Model& after);

// Whether the model is the very file, with the very data, that the patch was made from.
bool isPatchOf(const Patch& patch, const Model& model);

// What the patch leaves alone keeps its id and comes from `target`, weights included. It fails, and names the part, if
// `target` differs in something that the edits changed or computed a weight from. Stored shapes that no longer fit are
// left as `target` has them.
Result<ModelPtr> applyPatch(const Patch& patch, const ModelPtr& target);

// A patch in a folder of its own.
class PatchFolder {
 public:
  explicit PatchFolder(std::string path) : path_(std::move(path)) {}

  // Replaces the patch in one step. A weight that the last write stored is not written again.
  Result<> write(const Patch& patch);
  // The result does not need the folder any more.
  Result<Patch> read() const;

 private:
  std::string path_;
  std::map<WeightPtr, std::string> stored_;  // With the names of their files.
  int fileCount_ = 0;
};

// For a model that was loaded apart from `base`: parts that have the same name get the same id, as after an edit.
ModelPtr withIdsOf(const Model& base, const Model& other);

}  // namespace onnxscope
