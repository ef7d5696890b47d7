#pragma once

namespace onnxscope {

// Makes Qt draw without a display. Call it before the application is made.
void drawOffscreen();

}  // namespace onnxscope
