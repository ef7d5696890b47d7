#pragma once

#include "core/model/model.h"
#include "providers/api/step.h"

namespace onnxscope {

// Where the shapes that a file states differ from those of a run.
struct Untruths {
  std::vector<std::string> sentences;
  ModelPtr withoutThem;
};

Untruths findUntruths(const ModelPtr& model, const NamedData& feeds, const StepState& stepped);

}  // namespace onnxscope
