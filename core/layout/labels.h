#pragma once

#include "core/layout/short_names.h"

namespace onnxscope::layout {

// The type and the shape on an edge: "f32 [batch, seq, 64]".
struct Label {
  struct Range {
    size_t first = 0;
    size_t length = 0;

    bool operator==(const Range&) const = default;
  };

  std::string text;
  std::vector<Range> changes;  // The type and the axes that the card before it has changed, in order.
  bool isUnchanged = false;
};

// It is compared with the one of `inputs` that it is most like. With none, nothing stands out.
Label labelOf(const ShortNames& names, const ValueShape& shape, std::span<const ValueShape* const> inputs = {});

}  // namespace onnxscope::layout
