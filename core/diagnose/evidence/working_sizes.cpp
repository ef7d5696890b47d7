#include "core/diagnose/evidence/working_sizes.h"

#include <algorithm>

#include "core/diagnose/wording.h"
#include "core/shapes/equations.h"

namespace onnxscope {
namespace {

constexpr int64_t widestStride = 64;
constexpr int64_t neighbours = 8;
// Beyond it, the samples would overflow.
constexpr int64_t largestSampled = int64_t{1} << 40;

bool worksWith(const Shapes& shapes, Sizes sizes, const std::string& symbol, int64_t size) {
  sizes[symbol] = size;
  return std::ranges::none_of(shapes.requirements(), [&](const Requirement& requirement) {
    return requirement.condition.evaluate(sizes) == Truth::No;
  });
}

// A stride of 4 makes the same of 16 to 19, and only of 16 does it drop nothing.
int64_t withoutRemainder(const Shapes& shapes, const Requirement& broken, Sizes sizes, const std::string& symbol) {
  const int64_t offered = sizes.at(symbol);
  const auto operandsAt = [&](int64_t size) {
    sizes[symbol] = size;
    std::vector<std::optional<int64_t>> operands;
    for (const Place operand : broken.operands) operands.push_back(sizeAt(shapes, operand).evaluate(sizes));
    return operands;
  };
  const auto wanted = operandsAt(offered);
  int64_t low = offered;
  int64_t high = offered;
  while (low > 1 && high - low < widestStride && operandsAt(low - 1) == wanted) --low;
  while (high - low < widestStride && operandsAt(high + 1) == wanted) ++high;
  const int64_t stride = high - low + 1;
  const int64_t multiple = high / stride * stride;
  return stride <= widestStride && worksWith(shapes, sizes, symbol, multiple) ? multiple : offered;
}

// By samples: the neighbours, which show a stride, and those at the far end.
bool worksOnwards(const Shapes& shapes, const Sizes& sizes, const std::string& symbol, bool upwards) {
  const int64_t size = sizes.at(symbol);
  for (int64_t i = 1; i <= neighbours; ++i) {
    for (const int64_t other : {upwards ? size + i : size - i, upwards ? (size << (2 * i)) + 1 : std::min(i, size)}) {
      if (other > 0 && !worksWith(shapes, sizes, symbol, other)) return false;
    }
  }
  return upwards || (size > 1 && worksWith(shapes, sizes, symbol, size / 2));
}

}  // namespace

std::string workingSizesText(const Model& model, const Shapes& shapes, const Requirement& broken, const Sizes& fed,
                             Sizes working, const SymbolNamer& nameOf) {
  std::vector<std::string> changed;
  for (const auto& [symbol, size] : working) {
    if (fed.contains(symbol) && fed.at(symbol) != size) changed.push_back(symbol);
  }
  if (std::ranges::any_of(changed, [&](const std::string& symbol) { return working.at(symbol) > largestSampled; })) {
    return sizesText(model, shapes, changed, working, nameOf);
  }
  if (changed.size() == 1) {
    const std::string& symbol = changed.front();
    const bool upwards = working.at(symbol) > fed.at(symbol);
    if (worksOnwards(shapes, working, symbol, upwards)) {
      return fmt::format("{} is at {} {}", nameOf(model, *shapes.findSymbol(symbol)), upwards ? "least" : "most",
                         working.at(symbol));
    }
  }
  for (const std::string& symbol : changed) working[symbol] = withoutRemainder(shapes, broken, working, symbol);
  return sizesText(model, shapes, changed, working, nameOf);
}

}  // namespace onnxscope
