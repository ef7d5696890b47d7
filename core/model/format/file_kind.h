#pragma once

#include "core/platform/source_file.h"

namespace onnxscope::format {

bool isLfsPointer(const SourceFile& file);
// For a file that did not load: "a GGUF model, not ONNX; …" when its start or name gives it away, otherwise empty.
std::string describeImpostor(const SourceFile& file);

}  // namespace onnxscope::format
