#pragma once

#include <functional>

#include "app/canvas/marks.h"
#include "core/layout/structure.h"

namespace onnxscope {

// Colours every node and module by its amount, on one scale, and writes the amount on it. `amounts` is by node, and a
// module also says what share of `total` it has.
Marks heatMarks(const layout::Structure& structure, const std::vector<double>& amounts, double total,
                const std::function<std::string(double)>& text);

// "41%", "0.3%" or "<0.1%".
std::string percentText(double share);

}  // namespace onnxscope
