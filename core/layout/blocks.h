#pragma once

#include "core/layout/flow.h"
#include "core/layout/geometry.h"
#include "core/layout/metrics.h"

namespace onnxscope::layout {

// Where a link enters a card, or a value leaves it.
struct Port {
  double inner = 0;  // On the card.
  double outer = 0;  // On the border of the block.
  Rect label;        // With the mark and the real sizes. An input has one only below its stub.
  Rect stub;
  bool hasStub = false;
  bool hasEdge = false;
};

// A card with the labels and stubs that belong to it, flowing downwards. The origin is the middle of the card's top.
struct Block {
  Rect card;
  Rect extent;
  double inputBend = 0;  // The heights in which ports move between inner and outer.
  double outputBend = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

struct BlockContext {
  const Structure& structure;
  const Diagram& diagram;
  const Flow& flow;
  const TextMetrics& metrics;
  bool horizontal = false;
};

Block blockOf(const BlockContext& context, const Box& box);

int stubCount(const Outlet& outlet, const std::vector<LinkRole>& roles);
// The words on the stub at an outlet: "31 uses".
std::string usesText(int stubLinks);

}  // namespace onnxscope::layout
