#include "core/layout/metrics.h"

#include <algorithm>
#include <cmath>

namespace onnxscope::layout {

double TextMetrics::width(Face face, std::string_view text) const {
  const Advances& advances = faces[static_cast<int>(face)];
  double total = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool startsCharacter = byte >= 0xc0;
    total += byte < advances.ascii.size() ? advances.ascii[byte] : startsCharacter ? advances.other : 0;
  }
  return 2 * std::ceil(std::min(total, measure::widestText) / 2);
}

}  // namespace onnxscope::layout
