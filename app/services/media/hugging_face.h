#pragma once

#include "app/services/reports/json.h"
#include "core/base/progress.h"

namespace onnxscope {

struct HuggingFaceMessage {
  Json json;
  std::string arrays;
};

// Has hugging_face.py do a job with one of the files beside the model. Throws an Error if it cannot.
HuggingFaceMessage askHuggingFace(const Model& model, std::string_view job, std::string_view fileName,
                                  HuggingFaceMessage request, const Progress& progress);

}  // namespace onnxscope
