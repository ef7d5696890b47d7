#pragma once

#include "app/services/decode/timeline.h"

namespace onnxscope {

// What is known before the first step: the bindings and the forecast. Unless `inFull`, one cache stands for all.
void printLoop(const Timeline& timeline, bool inFull);
// The steps, the text and the findings. Of many steps it leaves out those in the middle.
void printTimeline(const Timeline& timeline);

}  // namespace onnxscope
