#include "core/diagnose/silent/silent.h"

#include <algorithm>
#include <array>

#include "core/diagnose/codes.h"

namespace onnxscope {

bool isSilentFault(const Diagnostic& found) {
  using namespace codes;
  constexpr std::array silent{fixedPositions, lostBatch,    bakedWindow, bakedDivisor,
                              trainingMode,   misusedInput, sharedScale, swallowedOverflow};
  return std::ranges::count(silent, found.code) > 0;
}

}  // namespace onnxscope
