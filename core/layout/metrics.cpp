#include "core/layout/metrics.h"

#include <algorithm>
#include <cmath>

namespace onnxscope::layout {

double TextMetrics::width(Face face, std::string_view text) const {
  const Advances& advances = faces[static_cast<int>(face)];
  double total = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte < advances.ascii.size()) total += advances.ascii[byte];
    // These two are frequent, and much narrower than an unknown character has to be taken for.
    const bool isSign = byte >= 0xc0 && (text.substr(at).starts_with("×") || text.substr(at).starts_with("·"));
    if (byte >= 0xc0) total += isSign ? advances.ascii['+'] : advances.other;
  }
  return 2 * std::ceil(std::min(total, measure::widestText) / 2);
}

}  // namespace onnxscope::layout
