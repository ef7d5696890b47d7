#pragma once

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/ids.h"

namespace onnxscope {

struct LoadOptions {
  // Follows links to external data wherever they lead. Only the user may ask for this.
  bool followLinks = false;
};

// Invalid graphs load, and so do models whose external data is missing: they are what people need to look at.
// Ids count up in file order, so the same bytes always give the same ids.
Result<ModelPtr> loadModel(const std::string& path, const LoadOptions& options = {}, const Progress& progress = {});
// A serialised ModelProto, read as if it were the file at `path`, beside which its external data is looked for.
Result<ModelPtr> parseModel(std::string_view bytes, const std::string& path = {}, const LoadOptions& options = {});
// ONNX's text format.
Result<ModelPtr> parseModelText(std::string_view text);

// Fails unless every tensor that names a data file may be read from it. A runtime must not be given the model
// otherwise.
Result<> checkExternalData(const Model& model);
// Fails if the model's file or its external data has changed on disk since it was loaded.
Result<> checkSourceUnchanged(const Model& model);

}  // namespace onnxscope
