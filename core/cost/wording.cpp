#include "core/cost/wording.h"

#include "core/base/text.h"
#include "core/layout/wording.h"

namespace onnxscope {
namespace {

std::string asLowerBound(std::string text, double amount, int64_t leftOut) {
  if (leftOut == 0) return text;
  return amount > 0 ? "≥ " + text : "unknown";
}

}  // namespace

std::string parametersText(const Cost& cost) { return layout::roundedCount(cost.parameters); }

std::string multiplyAddsText(const Cost& cost) {
  return asLowerBound(layout::roundedCount(cost.multiplyAdds), cost.multiplyAdds, cost.uncountedNodes);
}

std::string activationsText(const Cost& cost) {
  return asLowerBound(bytesText(cost.activationBytes), cost.activationBytes, cost.unsizedTensors);
}

std::string bytesText(double bytes) { return byteSizeText(static_cast<int64_t>(std::min(bytes, 9e18))); }

std::string peakMemoryText(const ModelCost& cost) {
  return asLowerBound(bytesText(cost.peak.bytes), cost.peak.bytes, cost.total.unsizedTensors);
}

std::string currentSizesText(const ModelCost& cost, bool shortNames) {
  constexpr size_t mostSymbols = 8;
  std::vector<std::string> sizes;
  for (const Symbol& symbol : cost.symbolic->symbols()) {
    const auto size = cost.sizes.find(symbol.identifier);
    if (size == cost.sizes.end()) continue;
    sizes.push_back(
        fmt::format("{} = {}", shortNames ? cost.names.name(symbol.identifier) : symbol.identifier, size->second));
  }
  return listed(sizes, "and", mostSymbols);
}

std::vector<std::string> caveatsOf(const ModelCost& cost) {
  std::vector<std::string> caveats;
  if (const int64_t nodes = cost.total.uncountedNodes; nodes > 0)
    caveats.push_back("The multiply-adds leave out " + counted(nodes, "node") + " of unknown size or operator.");
  if (const int64_t tensors = cost.total.unsizedTensors; tensors > 0)
    caveats.push_back("The memory leaves out " + counted(tensors, "tensor") + " whose size only a run can tell.");
  if (cost.hasLoops()) caveats.emplace_back("A loop counts for one iteration.");
  return caveats;
}

}  // namespace onnxscope
