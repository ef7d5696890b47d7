#include "core/passes/precision/weight_blocks.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/weight_data.h"

namespace onnxscope {

void forEachBlock(const Weight& weight, int64_t unit, const std::function<void(int64_t, const Tensor&)>& visit) {
  if (!readsInParts(weight)) return visit(0, orThrow(weight.read()));
  const int64_t length = std::max<int64_t>((1 << 18) / unit, 1) * unit;
  for (int64_t first = 0; first < weight.count(); first += length)
    visit(first, orThrow(readElements(weight, first, std::min(length, weight.count() - first))));
}

}  // namespace onnxscope
