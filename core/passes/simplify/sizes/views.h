#pragma once

#include "core/passes/simplify/sizes/size_writer.h"

namespace onnxscope::rewrite {

struct ViewRewrite {
  ValueId replacement;
  std::string_view title;
};

// Whether its output has its first input's elements in the same order.
bool isView(const Rewriter& rewriter, const Node& node);
// A simpler way to the output of a view: past the views before it, or with fewer computed sizes.
std::optional<ViewRewrite> simplerView(Rewriter& rewriter, SizeWriter& writer, const Node& view);
// An Expand that names only the sizes that it changes.
std::optional<ViewRewrite> simplerExpand(Rewriter& rewriter, SizeWriter& writer, const Node& expand);

}  // namespace onnxscope::rewrite
