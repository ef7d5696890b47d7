#pragma once

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/ids.h"

namespace onnxscope {

// A ModelProto. Weights that were inline are inline; external ones still name their files, relative to the folder of
// model.path(). Fails if a weight cannot be read or its external data is refused.
Result<std::string> serializeModel(const Model& model);
// The same bytes, streamed into a file that is replaced in one step.
Result<> writeSerialized(const Model& model, const std::string& path);

// Streams the model, and its external data to a file beside it, and replaces both in one step each. Saving over the
// model's own source works; that snapshot's unread weights are then stale, so load the file again.
Result<> saveModel(const Model& model, const std::string& path, const Progress& progress = {});

}  // namespace onnxscope
