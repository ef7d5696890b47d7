#pragma once

#include "core/layout/diagram.h"

namespace onnxscope::layout {

enum class LinkRole : uint8_t {
  Stub,  // Too long to follow, or leading backwards: only its two ends are drawn.
  Side,
  Primary,  // The heaviest way into its box.
  Main,     // On the heaviest path through the whole diagram.
};

// The order of a diagram along the direction of the data.
struct Flow {
  std::vector<int> ranks;  // By box, among those of its frame, from 0.
  std::vector<LinkRole> roles;
  int start = 0;  // The boxes at the ends of the main path.
  int end = 0;
};

Flow findFlow(const Structure& structure, const Diagram& diagram, const Progress& progress);

}  // namespace onnxscope::layout
