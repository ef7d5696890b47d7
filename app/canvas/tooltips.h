#pragma once

#include "app/canvas/painting/overlay.h"

namespace onnxscope::canvas {

// Plain text, with all that the picture shortens. Empty where there is nothing to say.
std::string toolTipText(const layout::Scene& scene, const Emphasis& emphasis, const Overlay& overlay,
                        const layout::Hit& hit);

}  // namespace onnxscope::canvas
