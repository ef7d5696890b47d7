#pragma once

#include "core/diagnose/examination.h"

namespace onnxscope {

// ONNX Runtime hands the buffer of a tensor that is no longer needed to a later one whose shape has the same numbers
// and names in the file, and fails if that one turns out larger.
struct BufferClash {
  ValueId earlier;
  ValueId later;
};

// Plays that plan through on the feeds. The runtime's own order of nodes may differ, so a run has the last word.
std::optional<BufferClash> findBufferClash(const Examination& exam);

// "gate_out, [1, 6], would get the buffer of act_out, [1, 3]".
std::string clashText(const Examination& exam, const BufferClash& clash);

}  // namespace onnxscope
