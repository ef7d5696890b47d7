#pragma once

#include "app/canvas/painting/overlay.h"
#include "app/style/theme.h"

namespace onnxscope::canvas {

// Fails unless the name ends in .svg, .png or .pdf.
Result<> checkImagePath(const std::string& path);

// Draws all of a scene into a file. Returns what the user should know of the result, which is mostly nothing.
// Any thread may call it.
Result<std::string> exportImage(const layout::Scene& scene, const Emphasis& emphasis, const Theme& theme,
                                const std::string& path);

}  // namespace onnxscope::canvas
