#pragma once

#include "core/model/model.h"

namespace onnxscope {

// Whether the node is one of these standard operators. `names` has a space before and after each.
bool isAmong(const Node& node, std::string_view names);
// Each element of its output comes from the elements at that position of its inputs, which broadcast.
bool isElementwise(const Node& node);
// Its output has the elements of its first input, in another shape or order.
bool onlyMoves(const Node& node);

}  // namespace onnxscope
