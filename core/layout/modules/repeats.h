#pragma once

#include "core/layout/modules/sequence.h"

namespace onnxscope::layout {

// A stretch that is one block, several times over, each feeding the next.
struct Repetition {
  Stretch stretch;
  int period = 0;
};

// Items count as the same where their signatures are. The results do not overlap, and are in order.
std::vector<Repetition> findRepetitions(const Sequence& sequence, const std::vector<size_t>& signatures,
                                        const Progress& progress);

}  // namespace onnxscope::layout
