#pragma once

#include "app/services/reports/json.h"
#include "app/services/restore_accuracy.h"

namespace onnxscope {

Json accuracyJson(const ModelAccuracy& accuracy, const Samples& samples);
Json culpritsJson(const Model& converted, const std::vector<Culprit>& culprits);
Json restorationJson(const RestoreRequest& request, const Restoration& restoration);

}  // namespace onnxscope
